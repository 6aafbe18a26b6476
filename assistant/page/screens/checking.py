"""Checking claim by claim: a pasted text against its sources, or a draft against its citations."""

import asyncio
import shutil
from dataclasses import replace

from aiohttp import web

from assistant.app.browsing import held_documents
from assistant.app.checking import check_text
from assistant.app.work import Work
from assistant.audits import results
from assistant.audits.audit import audit
from assistant.audits.drafts import Draft, fetch_draft, read_draft
from assistant.audits.web_page import style
from assistant.core.documents import Document
from assistant.core.errors import UsageError
from assistant.core.events import Finished
from assistant.formats.read import read_file
from assistant.page.hub import HUB, Check
from assistant.page.rendering import fields, lines, screen
from assistant.page.screens.attaching import uploaded
from assistant.text.plain import is_web

routes = web.RouteTableDef()


@routes.get("/check")
@routes.get("/check/{id}")
@routes.get("/audit")
@routes.get("/audit/{id}")
async def form(request: web.Request) -> web.Response:
    kind, id = request.rel_url.parts[1], request.match_info.get("id")
    return await screen(request, f"{kind}.html", work=request.app[HUB].check(id) if id else None)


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


@routes.get("/audit.css")
async def audit_styles(request: web.Request) -> web.Response:
    return web.Response(text=style(), content_type="text/css")


@routes.post("/audit")
async def start_audit(request: web.Request) -> web.Response:
    hub, text = request.app[HUB], (await fields(request))["text"]
    if bool(text) + len((await request.post()).getall("attached", ())) != 1:
        raise UsageError("Give one draft: paste its text or its address, or attach its file.")
    files = await uploaded(request, hub.uploads(None))

    async def read() -> Draft:
        if not files:
            is_address = is_web(text) and len(text.split()) == 1
            return await (
                fetch_draft(hub.services.fetcher, text) if is_address else asyncio.to_thread(Draft.of, text)
            )
        try:
            return await asyncio.to_thread(read_draft, files[0])
        finally:
            shutil.rmtree(files[0].parent)

    async def run(work: Work) -> None:
        draft = await read()
        await hub.settled()
        started.audit = found = await audit(hub.services, draft, work.emit, work.approve)
        work.take(Finished("complete", results.as_answer(found)))

    started = hub.keep(Check(text, run))
    raise web.HTTPSeeOther(f"/audit/{started.id}")


@routes.get(r"/audit/{id}/save{suffix:\.(html|docx|md)}")
async def save_audit(request: web.Request) -> web.Response:
    if not (found := request.app[HUB].check(request.match_info["id"]).audit):
        raise web.HTTPNotFound(text="There is no finished audit at this address.")
    suffix = request.match_info["suffix"]
    return web.Response(
        body=await asyncio.to_thread(results.as_file, found, suffix),
        headers={"Content-Disposition": f'attachment; filename="audit{suffix}"'},
    )
