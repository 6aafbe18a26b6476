"""read and run, which need no model."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from assistant.cli.options import Command, joined

if TYPE_CHECKING:
    from assistant.cli.invocation import Invocation


@click.command(cls=Command)
@click.argument("target", metavar="URL_OR_FILE", type=click.Path(readable=False))
async def read(cli: Invocation, target: str) -> None:
    """Print the main text of a page, a file, a picture or a recording, as Markdown."""
    from assistant.core.events import Notice, Progress

    joined((target,), "address")
    cli.report(Progress(f"Reading {target}"))
    document = await cli.services.read(target, cli.report, cli.prompts.approve)
    for notice in document.notices:
        cli.report(Notice(notice))
    data = {name: getattr(document, name) for name in ("url", "title", "published", "text", "notices")}
    titled = not document.title or document.title in document.text.partition("\n")[0]
    cli.cited(data, document.text if titled else f"# {document.title}\n\n{document.text}")


@click.command(cls=Command)
@click.argument("code")
@click.option(
    "--file",
    "files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Copy a file into the sandbox; may be repeated.",
)
async def run(cli: Invocation, code: str, files: tuple[Path, ...]) -> int:
    """Run Python in the sandbox. - reads standard input."""
    from assistant.cli.piped import read_input
    from assistant.core.events import Notice, Progress

    if code == "-":
        code = await read_input(cli.report, wait=True)
    joined((code,), "code")
    cli.report(Progress("Running"))
    sandbox = cli.services.new_sandbox(time.strftime("run-%Y%m%d-%H%M%S"))
    cli.opened.push_async_callback(sandbox.aclose)
    ran = await sandbox.run(code, files=files, emit=cli.report)
    cli.result(ran.to_json(), "\n".join(filter(None, [ran.stdout.removesuffix("\n"), ran.result])))
    if not cli.json:
        for problem in filter(None, [ran.stderr, ran.error]):
            cli.report.say(problem.rstrip())
        for notice in [*ran.notices, *(f"Wrote {file}" for file in ran.files)]:
            cli.report(Notice(notice))
    return 0 if ran.success else 1
