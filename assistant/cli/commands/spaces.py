"""space: folders, sites and instructions under one name."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from assistant.cli.options import command, joined

if TYPE_CHECKING:
    from assistant.app.values import Space
    from assistant.cli.invocation import Invocation


@click.group(no_args_is_help=False)
def space() -> None:
    """Folders, sites and instructions under one name, with their own conversations."""


@space.command()
@click.argument("name", nargs=-1, required=True)
@click.option("--in", "paths", metavar="PATH", multiple=True, help="A file or folder; may be repeated.")
@click.option(
    "--site", "sites", metavar="SITE", multiple=True, help="A site or a section of one; may be repeated."
)
@click.option("--instructions", metavar="TEXT", help="How to answer in this space.")
@command
async def add(
    cli: Invocation,
    name: tuple[str, ...],
    paths: tuple[str, ...],
    sites: tuple[str, ...],
    instructions: str | None,
) -> None:
    """Save a space, or change the parts of it that are given. Its files are added to the library."""
    cli.refuse_incognito()
    async with cli.services_with_models(chat=False, reranker=False) if paths else cli.services() as services:
        saved = await services.save_space(
            joined(name, "name"), paths or None, sites or None, instructions, cli.report
        )
    cli.result(saved.to_json(), _lines(saved))


@space.command("list")
@command
async def list_spaces(cli: Invocation) -> None:
    """List the spaces."""
    async with cli.services() as services:
        spaces = services.spaces.items()
    empty = "There are no spaces. `assistant space add NAME --in PATH` makes one."
    cli.listing([item.to_json() for item in spaces], list(map(_lines, spaces)), empty)


@space.command()
@click.argument("name", nargs=-1, required=True)
@command
async def remove(cli: Invocation, name: tuple[str, ...]) -> None:
    """Remove a space. Its documents and conversations stay."""
    from assistant.cli.erasing import erase

    cli.refuse_incognito()
    async with cli.services() as services:
        await erase(cli, services.eraser, services.eraser.plan_space(joined(name, "name")))


def _lines(space: Space) -> str:
    from assistant.text.plain import one_line

    parts = [*(f"in {path}" for path in space.paths), *(f"site {site}" for site in space.sites)]
    if space.instructions:
        parts.append(f"“{space.instructions}”")
    return "\n    ".join(one_line(line, 2000) for line in [space.name, *parts])
