"""Saved conversations: the same ones as in the terminal."""

import asyncio

from aiohttp import web

from assistant.app.watching import UNCHANGED, Watcher, in_plain_text
from assistant.app.work import Work
from assistant.page.hub import HUB
from assistant.page.rendering import fields, screen, some

routes = web.RouteTableDef()


@routes.get("/history")
async def listing(request: web.Request) -> web.Response:
    services, words = request.app[HUB].services, request.query.get("find", "").strip()
    found = await asyncio.to_thread(services.find_conversations, words, request.query.get("space") or None)
    return await screen(request, "history.html", words=words, **some(request, found))


@routes.post("/c/{id}/rename")
async def rename(request: web.Request) -> web.Response:
    request.app[HUB].services.conversations.rename(request.match_info["id"], (await fields(request))["title"])
    raise web.HTTPSeeOther("/history")


@routes.post("/c/{id}/recheck")
async def recheck(request: web.Request) -> web.Response:
    hub = request.app[HUB]
    found = hub.services.conversations.get(request.match_info["id"])

    async def run(work: Work) -> str:
        return in_plain_text(await Watcher(hub.services, work.emit).recheck(found.id)) or UNCHANGED

    hub.start_job("Reading the sources again", run)
    raise web.HTTPSeeOther(f"/c/{found.id}")
