"""Checking a pasted text, claim by claim."""

import asyncio
import shutil
from dataclasses import replace

from aiohttp import web

from assistant.app.browsing import held_documents
from assistant.app.checking import check_text
from assistant.app.work import Work
from assistant.core.documents import Document
from assistant.core.events import Finished
from assistant.formats.read import read_file
from assistant.page.hub import HUB, Check
from assistant.page.rendering import fields, lines, screen
from assistant.page.screens.attaching import uploaded
from assistant.text.plain import is_web

routes = web.RouteTableDef()


@routes.get("/check")
@routes.get("/check/{id}")
async def form(request: web.Request) -> web.Response:
    id = request.match_info.get("id")
    return await screen(request, "check.html", work=request.app[HUB].check(id) if id else None)


@routes.post("/check")
async def check(request: web.Request) -> web.Response:
    hub, sent = request.app[HUB], await fields(request)
    named, documents = lines(sent["against"]), []
    against: list[str | Document] = [name for name in named if is_web(name)]
    against += await asyncio.to_thread(
        held_documents, hub.services, [name for name in named if not is_web(name)]
    )
    if ticked := (await request.post()).getall("kept", ()):
        # If that check is gone, this fails: the text must not be searched for in place of its files.
        documents = [file for at, file in enumerate(hub.check(sent["earlier"]).files) if str(at) in ticked]
    files = await uploaded(request, hub.uploads(None))
    try:
        for file in files:
            document = await asyncio.to_thread(read_file, file)
            documents.append(replace(document, url=f"attached:/{file.name}"))
    finally:
        for file in files:
            shutil.rmtree(file.parent)

    async def run(work: Work) -> None:
        await hub.settled()
        answer = await check_text(
            hub.services,
            sent["text"],
            against=[*against, *documents],
            question=sent["question"],
            emit=work.emit,
            approve=work.approve,
        )
        work.take(Finished("complete", answer))

    work = hub.keep(Check(sent["text"], run))
    work.named, work.question, work.files = sent["against"], sent["question"], documents
    raise web.HTTPSeeOther(f"/check/{work.id}")
