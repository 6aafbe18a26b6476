"""Files, folders, sites and the pages that were read."""

import asyncio
from collections.abc import Awaitable, Callable

from aiohttp import web

from assistant.core.errors import UsageError
from assistant.core.wording import count
from assistant.library.importing import add_to_library, sync_library
from assistant.library.library import Stored
from assistant.library.sites import contents_of, entries, site_named
from assistant.library.syncing import Report
from assistant.library.zim import file_path
from assistant.page.hub import HUB, Hub
from assistant.page.rendering import fields, lines, number, screen, some
from assistant.page.screens.sources import serve_file
from assistant.page.work import Work

routes = web.RouteTableDef()
_SHOWN_CHARACTERS, _NAMED = 100_000, 20


@routes.get("/library")
async def listing(request: web.Request) -> web.Response:
    library, words = request.app[HUB].services.library, request.query.get("find", "").strip()

    def find() -> list[Stored]:
        inside = {passage.document for passage in library.lexical(words, 200)} if words else set()
        wanted = words.casefold()
        return [i for i in entries(library) if i.id in inside or wanted in f"{i.title} {i.url}".casefold()]

    folders = await asyncio.to_thread(library.places.folders)
    return await screen(
        request, "library.html", words=words, folders=folders, **some(request, await asyncio.to_thread(find))
    )


@routes.get("/library/{id}")
async def show(request: web.Request) -> web.Response:
    library, id = request.app[HUB].services.library, str(number(request.match_info["id"]))
    item = (site := site_named(library, id)) or library.resolve(id)
    text = contents_of(library, site) if site else library.document(item.id).text
    return await screen(
        request, "document.html", item=item, text=text[:_SHOWN_CHARACTERS], cut=text[_SHOWN_CHARACTERS:]
    )


@routes.get("/library/{id}/file")
async def original(request: web.Request) -> web.FileResponse:
    item = request.app[HUB].services.library.stored(number(request.match_info["id"]))
    return serve_file(file_path(item.url) if item and item.url.startswith("file:") else None)


@routes.post("/library/add")
async def add(request: web.Request) -> web.Response:
    hub, form = request.app[HUB], await fields(request)
    if not (targets := lines(form["target"])):
        raise UsageError("Give the path of a file or folder, or a web address.")
    own, crawl = hub.services, bool(form["crawl"])
    _start(
        hub,
        f"Adding {targets[0]}",
        lambda w: add_to_library(own.library, own.vectors, own.fetcher, targets, w.emit, crawl=crawl),
    )
    raise web.HTTPSeeOther("/library")


@routes.post("/library/sync")
async def sync(request: web.Request) -> web.Response:
    own = request.app[HUB].services
    _start(
        request.app[HUB],
        "Syncing the library",
        lambda work: sync_library(own.library, own.vectors, work.emit),
    )
    raise web.HTTPSeeOther("/library")


def _start(hub: Hub, title: str, read: Callable[[Work], Awaitable[Report]]) -> None:
    async def run(work: Work) -> str:
        await hub.settled()
        report = await read(work)
        counts = f"Added {len(report.added):,}, changed {len(report.changed):,}, unchanged {len(report.unchanged):,}."
        failures = [f"Could not add {target}: {reason}" for target, reason in report.failed[:_NAMED]]
        more = [f"{count(len(report.failed) - _NAMED, 'more')} failed."] * (len(report.failed) > _NAMED)
        return "\n".join([" ".join([counts, *report.remarks()]), *failures, *more])

    hub.start_job(title, run)
