"""Checking a pasted text, claim by claim."""

import asyncio
import shutil
from dataclasses import replace

from aiohttp import web

from assistant.app.checking import check_text
from assistant.core.documents import Document
from assistant.core.errors import UsageError
from assistant.formats.read import read_file
from assistant.library.scope import documents_in
from assistant.page.hub import HUB, Hub
from assistant.page.rendering import fields, lines, screen, uploaded, within
from assistant.page.work import Work
from assistant.text.plain import is_web

routes = web.RouteTableDef()
_MOST_DOCUMENTS = 200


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
    against += await asyncio.to_thread(_held, hub, [name for name in named if not is_web(name)])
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
        work.answer = replace(answer, notices=list(dict.fromkeys([*work.notices, *answer.notices])))

    raise web.HTTPSeeOther(f"/check/{hub.start_check(sent['text'], run).id}")


def _held(hub: Hub, paths: list[str]) -> list[Document]:
    if not paths:
        return []
    chosen, library = (
        within(hub, {"sites": "", "since": "", "paths": "\n".join(paths)}),
        hub.services.current_library,
    )
    library.refresh()
    if len(ids := documents_in(library.store, chosen)) > _MOST_DOCUMENTS:
        raise UsageError(f"A text is checked against at most {_MOST_DOCUMENTS} documents. Name fewer.")
    if not ids:  # With no source, the text would be searched for on the web.
        raise UsageError("The library holds no document there. Name another file or folder, or attach it.")
    return [library.document(id) for id in ids]
