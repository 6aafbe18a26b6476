"""The facts that are remembered."""

import asyncio
from functools import partial

from aiohttp import web

from assistant.memory.facts import checked
from assistant.page.hub import HUB
from assistant.page.rendering import fields, screen, some
from assistant.page.work import Work

routes = web.RouteTableDef()


@routes.get("/memory")
async def listing(request: web.Request) -> web.Response:
    facts = await asyncio.to_thread(partial(request.app[HUB].services.facts.items, superseded=True))
    return await screen(
        request, "memory.html", **some(request, sorted(facts, key=lambda f: (bool(f.superseded), -f.id)))
    )


@routes.post("/memory/add")
async def add(request: web.Request) -> web.Response:
    hub, text = request.app[HUB], checked((await fields(request))["text"])

    async def run(work: Work) -> str:
        await hub.settled()
        judge = partial(hub.services.outdated_by, emit=work.emit)
        saved = await hub.services.memory.keep(text, judge, work.emit, source="added by you")
        return "\n".join(["Remembered.", *(f"It replaces: {old.text}" for old in saved.replaced)])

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
