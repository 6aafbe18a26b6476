"""Checking a pasted text, claim by claim."""

import asyncio
import shutil

from aiohttp import web

from assistant.app.browsing import held_documents
from assistant.app.checking import check_text
from assistant.core.documents import Document
from assistant.core.events import Finished
from assistant.formats.read import read_file
from assistant.page.hub import HUB
from assistant.page.rendering import fields, lines, screen
from assistant.page.screens.attaching import uploaded
from assistant.page.work import Work
from assistant.text.plain import is_web

routes = web.RouteTableDef()


@routes.get("/check")
@routes.get("/check/{id}")
async def form(request: web.Request) -> web.Response:
    id = request.match_info.get("id")
    return await screen(request, "check.html", work=request.app[HUB].work(id) if id else None)


@routes.post("/check")
async def check(request: web.Request) -> web.Response:
    hub, sent = request.app[HUB], await fields(request)
    named = lines(sent["against"])
    against: list[str | Document] = [name for name in named if is_web(name)]
    against += await asyncio.to_thread(
        held_documents, hub.services, [name for name in named if not is_web(name)]
    )
    files = await uploaded(request, hub.uploads(None))

    async def run(work: Work) -> None:
        try:
            against.extend([await asyncio.to_thread(read_file, file) for file in files])
        finally:
            for file in files:
                shutil.rmtree(file.parent)
        await hub.settled()
        answer = await check_text(
            hub.services,
            sent["text"],
            against=against,
            question=sent["question"],
            emit=work.emit,
            approve=work.approve,
        )
        work.take(Finished("complete", answer))

    raise web.HTTPSeeOther(f"/check/{hub.start_check(sent['text'], run).id}")
