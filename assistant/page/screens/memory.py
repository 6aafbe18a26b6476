"""The facts that are remembered."""

import asyncio

from aiohttp import web

from assistant.app.adding import remember, take_back
from assistant.app.work import Work
from assistant.core.errors import UsageError
from assistant.page.hub import HUB
from assistant.page.rendering import fields, screen, some

routes = web.RouteTableDef()


@routes.get("/memory")
async def listing(request: web.Request) -> web.Response:
    facts = await asyncio.to_thread(request.app[HUB].services.facts.items, superseded=True)
    return await screen(
        request, "memory.html", **some(request, sorted(facts, key=lambda f: (bool(f.superseded), -f.id)))
    )


@routes.post("/memory/add")
async def add(request: web.Request) -> web.Response:
    hub, text = request.app[HUB], (await fields(request))["text"]

    async def run(work: Work) -> str:
        await hub.settled()
        return await remember(hub.services, text, work.emit)

    hub.start_job("Remembering", run)
    raise web.HTTPSeeOther("/memory")


@routes.post("/memory/{id}/edit")
async def edit(request: web.Request) -> web.Response:
    request.app[HUB].services.facts.edit(request.match_info["id"], (await fields(request))["text"])
    raise web.HTTPSeeOther("/memory")


@routes.post("/memory/{id}/restore")
async def restore(request: web.Request) -> web.Response:
    request.app[HUB].services.facts.restore(request.match_info["id"])
    raise web.HTTPSeeOther("/memory")


@routes.post("/memory/undo")
async def undo(request: web.Request) -> web.Response:
    hub = request.app[HUB]
    # The button names its fact, so that an old one takes back no newer fact.
    if not ((fact := hub.services.facts.undoable()) and str(fact.id) == (await fields(request))["about"]):
        raise UsageError("That can no longer be taken back here. Forget it under Memory.")
    hub.start_job("Memory", lambda _: take_back(hub.services, fact))
    return web.Response(status=205)
