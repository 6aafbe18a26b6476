"""library: pages read, documents and ZIM files."""

from __future__ import annotations

from contextlib import aclosing
from typing import TYPE_CHECKING

import click

from assistant.cli.options import Group
from assistant.core.errors import AssistantError
from assistant.text.plain import one_line

if TYPE_CHECKING:
    from assistant.app.values import Report
    from assistant.cli.invocation import Invocation


@click.group(cls=Group, no_args_is_help=False)
def library() -> None:
    """Pages read, your documents and ZIM files."""


@library.command(saves=True)
@click.argument(
    "targets", metavar="FILE_FOLDER_OR_URL...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option("--crawl", is_flag=True, help="Add every page under the address.")
@click.option("--max-pages", type=int, metavar="N", help="The most pages that --crawl keeps of a site (500).")
async def add(cli: Invocation, targets: tuple[str, ...], crawl: bool, max_pages: int | None) -> int:
    """Add files, folders, pages, whole sites or ZIM archives."""
    services = await cli.with_models()
    from assistant.app import adding

    report = await adding.add(
        services, targets, cli.report, crawl=crawl, max_pages=max_pages, approve=cli.prompts.approve
    )
    added, unchanged = len(report.added) + len(report.changed), len(report.unchanged)
    if len(report.failed) == 1 and not (added or unchanged or report.remarks()):
        raise AssistantError("library", "Could not add {}: {}".format(*report.failed[0]))
    counts = {"added": added, "unchanged": unchanged}
    return _finish(cli, report, counts, f"Added {added}, unchanged {unchanged}, failed {len(report.failed)}.")


@library.command(saves=True)
async def sync(cli: Invocation) -> int:
    """Bring added folders, files and sites up to date."""
    services = await cli.with_models()
    from assistant.app import adding

    report = await adding.sync(services, cli.report, cli.prompts.approve)
    added, changed = len(report.added), len(report.changed)
    # A renamed file has changed, though its text has not.
    counts = {"added": added, "changed": changed + len(report.renamed)}
    return _finish(cli, report, counts, f"Added {added}, changed {changed}, failed {len(report.failed)}.")


def _finish(cli: Invocation, report: Report, counts: dict[str, int], summary: str) -> int:
    data = counts | {"removed": len(report.removed), "left_out": dict(report.left_out)}
    return cli.taken_in("add", report.failed, data, " ".join([summary, *report.remarks()]))


@library.command("list")
async def list_items(cli: Invocation) -> None:
    """List what the library holds."""
    from assistant.app import browsing
    from assistant.app.values import Site
    from assistant.core.wording import age

    items, folders = browsing.items(cli.services), cli.services.library.places.folders()
    shown = ("id", "url", "title", "origin", "retrieved", "published", "size", "pages", "state", "max_pages")
    lines = [f"{'':4}  {'folder':<8}  {one_line(folder.path, 2000)}: {folder.summary}" for folder in folders]
    listed = []
    for item in items:
        kind, remark = ("site", f": {item.summary}") if isinstance(item, Site) else (item.origin, "")
        listed.append({name: getattr(item, name) for name in shown if hasattr(item, name)})
        lines.append(
            f"{item.id:>4}  {kind:<8}  {age(item.retrieved):<14}  {one_line(item.title, 60)}  "
            f"{one_line(item.url, 2000)}{remark}"
        )
    cli.result({"items": listed, "folders": [vars(folder) for folder in folders]}, "\n".join(lines))
    if not lines:
        cli.report.say("The library is empty. `assistant library add PATH` adds to it.")


@library.command()
@click.argument("item", metavar="ID_URL_OR_PATH")
async def show(cli: Invocation, item: str) -> None:
    """Print the text of one item, or the addresses of a site's pages."""
    from assistant.app.browsing import item_with_text
    from assistant.app.services import Services

    # Looking saves nothing, so the next sync still reports what has changed.
    async with aclosing(Services(cli.settings, incognito=True)) as services:
        (current := services.current_library).refresh()
        stored, text = item_with_text(current, item)
    data = {name: getattr(stored, name) for name in ("id", "url", "title", "published", "retrieved")}
    cli.cited(data | {"text": text}, text or stored.title)


@library.command(saves=True)
@click.argument("items", metavar="ID_URL_OR_PATH...", nargs=-1, required=True)
async def remove(cli: Invocation, items: tuple[str, ...]) -> None:
    """Erase items, folders or sites from the library. Your own files are not touched."""
    await cli.erase(cli.services.eraser.plan_removal(items))


@library.command(saves=True)
async def reindex(cli: Invocation) -> None:
    """Rebuild the vectors from the stored text."""
    from assistant.setup.downloads import in_thread

    services = await cli.with_models()
    await in_thread(services.vectors.rebuild, cli.report)
    model = services.settings.embed_model
    cli.result({"embed_model": model}, f"Rebuilt the index with {model}.")
