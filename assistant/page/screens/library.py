"""Files, folders, sites and the pages that were read."""

import asyncio
import os
from collections.abc import Awaitable, Callable

from aiohttp import web

from assistant.app import adding, browsing
from assistant.app.finding import find_in_library
from assistant.app.values import Report
from assistant.app.work import Work
from assistant.core.errors import UsageError
from assistant.page.hub import HUB, Hub
from assistant.page.rendering import fields, lines, number, screen, some
from assistant.page.screens.sources import serve_file
from assistant.text.plain import is_web, one_line

routes = web.RouteTableDef()
_SHOWN_CHARACTERS = 100_000


@routes.get("/library")
async def listing(request: web.Request) -> web.Response:
    services, words = request.app[HUB].services, request.query.get("find", "").strip()
    found = await asyncio.to_thread(find_in_library, services, words)
    folders = await asyncio.to_thread(services.library.places.folders)
    return await screen(
        request,
        "library.html",
        words=words,
        folders=folders,
        file_of=browsing.file_of,
        **some(request, found),
    )


@routes.get("/library/{id}")
async def show(request: web.Request) -> web.Response:
    library, id = request.app[HUB].services.current_library, str(number(request.match_info["id"]))
    item, text = await asyncio.to_thread(browsing.item_with_text, library, id)
    return await screen(
        request, "document.html", item=item, text=text[:_SHOWN_CHARACTERS], cut=text[_SHOWN_CHARACTERS:]
    )


@routes.get("/library/{id}/file")
async def original(request: web.Request) -> web.FileResponse:
    item = request.app[HUB].services.current_library.stored(number(request.match_info["id"]))
    return serve_file(browsing.file_of(item.url) if item else None)


@routes.post("/library/add")
async def add(request: web.Request) -> web.Response:
    hub, form = request.app[HUB], await fields(request)
    if not (targets := lines(form["target"])):
        raise UsageError("Give the path of a file or folder, or a web address.")
    crawl = bool(form["crawl"])
    # Refused now, the form keeps what was typed.
    for target in targets:
        if crawl and not is_web(adding.site_address(target)):
            raise UsageError("A site is added by its address, such as example.org/guide.")
        if not (crawl or "://" in target or os.path.exists(os.path.expanduser(target))):  # noqa: PTH110, PTH111
            raise UsageError(
                f"There is no file or folder “{one_line(target)}”. A web page starts with https://."
            )
    _start(
        hub,
        f"Adding {targets[0]}",
        lambda work: adding.add(hub.services, targets, work.emit, crawl=crawl, approve=work.approve),
    )
    raise web.HTTPSeeOther("/library")


@routes.post("/library/sync")
async def sync(request: web.Request) -> web.Response:
    hub = request.app[HUB]
    _start(hub, "Syncing the library", lambda work: adding.sync(hub.services, work.emit, work.approve))
    raise web.HTTPSeeOther("/library")


def _start(hub: Hub, title: str, read: Callable[[Work], Awaitable[Report]]) -> None:
    async def run(work: Work) -> str:
        await hub.settled()
        return adding.outcome(await read(work))

    hub.start_job(title, run)
