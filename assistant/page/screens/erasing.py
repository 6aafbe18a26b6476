"""Deleting anything. The first press gets the question, of which the server keeps nothing; its answer comes back here."""

import asyncio
from collections.abc import Callable

from aiohttp import web

from assistant.app.erasing import Erasure
from assistant.app.work import Work
from assistant.page.hub import HUB
from assistant.page.rendering import fields, html, templates

routes = web.RouteTableDef()


@routes.post("/c/{id}/delete")
async def conversation(request: web.Request) -> web.Response:
    hub = request.app[HUB]
    hub.require_idle(request.match_info["id"])
    return await _erase(request, hub.services.eraser.plan_conversation, "/history")


@routes.post("/library/remove")
async def document(request: web.Request) -> web.Response:
    return await _erase(
        request, lambda item: request.app[HUB].services.eraser.plan_removal([item]), "/library"
    )


@routes.post("/memory/{id}/forget")
async def fact(request: web.Request) -> web.Response:
    return await _erase(request, lambda id: request.app[HUB].services.eraser.plan_facts([id]), "/memory")


@routes.post("/watches/{id}/remove")
async def watch(request: web.Request) -> web.Response:
    return await _erase(request, request.app[HUB].services.eraser.plan_watch, "/watches")


@routes.post("/spaces/remove")
async def space(request: web.Request) -> web.Response:
    return await _erase(request, request.app[HUB].services.eraser.plan_space, "/spaces")


async def _erase(request: web.Request, plan: Callable[[str], Erasure], back: str) -> web.Response:
    hub, form = request.app[HUB], await fields(request)
    item = request.match_info.get("id") or form["item"]
    erasure = await asyncio.to_thread(plan, item)
    if not form["agreed"]:
        question = templates.get_template("erasing.html")
        return html(question.render(erasure=erasure, action=request.rel_url.raw_path, item=item))

    async def run(work: Work) -> str:
        hub.stop_indexing()
        # Each ticked mention is a field, named by its key.
        erased = await asyncio.to_thread(hub.services.eraser.carry_out, erasure, form)
        hub.forget_ended()
        return erased.summary

    hub.start_job("Deleting", run)
    raise web.HTTPSeeOther(back)
