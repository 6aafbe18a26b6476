"""Deleting anything. The first press gets the question, of which the server keeps nothing; its answer comes back here."""

import asyncio
from collections.abc import Callable
from functools import partial

from aiohttp import web

from assistant.app.erasing import Eraser, Erasure
from assistant.app.work import Work
from assistant.page.hub import HUB
from assistant.page.rendering import fields, html, templates


async def _erase(plan: Callable[[Eraser, str], Erasure], back: str, request: web.Request) -> web.Response:
    hub, form = request.app[HUB], await fields(request)
    item = request.match_info.get("id") or form["item"]
    if plan is Eraser.plan_conversation:
        hub.require_idle(item)
    erasure = await asyncio.to_thread(plan, hub.services.eraser, item)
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


routes = [
    web.post("/c/{id}/delete", partial(_erase, Eraser.plan_conversation, "/history")),
    web.post("/library/remove", partial(_erase, lambda eraser, id: eraser.plan_removal([id]), "/library")),
    web.post("/memory/{id}/forget", partial(_erase, lambda eraser, id: eraser.plan_facts([id]), "/memory")),
    web.post("/watches/{id}/remove", partial(_erase, Eraser.plan_watch, "/watches")),
    web.post("/spaces/remove", partial(_erase, Eraser.plan_space, "/spaces")),
]
