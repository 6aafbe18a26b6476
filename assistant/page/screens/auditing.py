"""Auditing a draft's citations."""

import asyncio
import shutil

from aiohttp import web

from assistant.app.work import Work
from assistant.audits import results
from assistant.audits.audit import audit
from assistant.audits.drafts import Draft, fetch_draft, read_draft
from assistant.audits.web_page import style
from assistant.core.errors import UsageError
from assistant.core.events import Finished
from assistant.page.hub import HUB, Check
from assistant.page.rendering import fields, screen
from assistant.page.screens.attaching import uploaded
from assistant.text.plain import is_web

routes = web.RouteTableDef()


@routes.get("/audit")
@routes.get("/audit/{id}")
async def form(request: web.Request) -> web.Response:
    id = request.match_info.get("id")
    return await screen(request, "audit.html", work=request.app[HUB].check(id) if id else None)


@routes.get("/audit.css")
async def styles(request: web.Request) -> web.Response:
    return web.Response(text=style(), content_type="text/css")


@routes.post("/audit")
async def start(request: web.Request) -> web.Response:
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
        check.audit = found = await audit(hub.services, draft, work.emit, work.approve)
        work.take(Finished("complete", results.as_answer(found)))

    check = hub.keep(Check(text, run))
    raise web.HTTPSeeOther(f"/audit/{check.id}")


@routes.get(r"/audit/{id}/save{suffix:\.(html|docx|md)}")
async def save(request: web.Request) -> web.Response:
    if not (found := request.app[HUB].check(request.match_info["id"]).audit):
        raise web.HTTPNotFound(text="There is no finished audit at this address.")
    suffix = request.match_info["suffix"]
    return web.Response(
        body=await asyncio.to_thread(results.as_file, found, suffix),
        headers={"Content-Disposition": f'attachment; filename="audit{suffix}"'},
    )
