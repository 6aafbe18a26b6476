"""space: folders, sites and instructions under one name."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from assistant.cli.options import Group, words
from assistant.text.plain import one_line

if TYPE_CHECKING:
    from assistant.app.values import Space
    from assistant.cli.invocation import Invocation


@click.group(cls=Group, no_args_is_help=False)
def space() -> None:
    """Folders, sites and instructions under one name, with their own conversations."""


@space.command(saves=True)
@words("name", "NAME...")
@click.option("--in", "paths", metavar="PATH", multiple=True, help="A file or folder; may be repeated.")
@click.option(
    "--site", "sites", metavar="SITE", multiple=True, help="A site or a section of one; may be repeated."
)
@click.option("--instructions", metavar="TEXT", help="How to answer in this space.")
async def add(
    cli: Invocation,
    name: str,
    paths: tuple[str, ...],
    sites: tuple[str, ...],
    instructions: str | None,
) -> None:
    """Save a space, or change the parts of it that are given. Its files are added to the library."""
    services = await cli.with_models() if paths else cli.services
    saved = await services.save_space(name, paths or None, sites or None, instructions, cli.report)
    cli.result(saved.to_json(), _lines(saved))


@space.command("list")
async def list_spaces(cli: Invocation) -> None:
    """List the spaces."""
    spaces = cli.services.spaces.items()
    empty = "There are no spaces. `assistant space add NAME --in PATH` makes one."
    cli.listing([item.to_json() for item in spaces], list(map(_lines, spaces)), empty)


@space.command(saves=True)
@words("name", "NAME...")
async def remove(cli: Invocation, name: str) -> None:
    """Remove a space. Its documents and conversations stay."""
    await cli.erase(cli.services.eraser.plan_space(name))


def _lines(space: Space) -> str:
    parts = [*(f"in {path}" for path in space.paths), *(f"site {site}" for site in space.sites)]
    if space.instructions:
        parts.append(f"“{space.instructions}”")
    return "\n    ".join(one_line(line, 2000) for line in [space.name, *parts])
