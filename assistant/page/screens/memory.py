"""The facts that are remembered."""

import asyncio
from functools import partial

from aiohttp import web

from assistant.app.adding import remember
from assistant.app.work import Work
from assistant.core.errors import UsageError
from assistant.page.hub import HUB
from assistant.page.rendering import fields, screen, some

routes = web.RouteTableDef()


@routes.get("/memory")
async def listing(request: web.Request) -> web.Response:
    facts = await asyncio.to_thread(partial(request.app[HUB].services.facts.items, superseded=True))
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
    facts = request.app[HUB].services.facts
    # The button names its fact, so that an old one takes back no newer fact.
    if not ((fact := facts.undoable()) and str(fact.id) == (await fields(request))["about"]):
        raise UsageError("That can no longer be taken back here. Forget it under Memory.")

    async def run(work: Work) -> str:
        restored = await asyncio.to_thread(facts.undo, fact)
        return " ".join([f"Took back “{fact.text}”.", *(f"“{old.text}” holds again." for old in restored)])

    request.app[HUB].start_job("Memory", run)
    return web.Response(status=205)
