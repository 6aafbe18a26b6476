"""Checking a pasted text, claim by claim."""

import asyncio
import shutil
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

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


@dataclass
class _Sources:
    """What a text was checked against, which the form offers again. An upload is kept in memory alone."""

    named: str = ""
    question: str = ""
    files: list[Document] = field(default_factory=list)


_SOURCES: WeakKeyDictionary[Work, _Sources] = WeakKeyDictionary()


@routes.get("/check")
@routes.get("/check/{id}")
async def form(request: web.Request) -> web.Response:
    id = request.match_info.get("id")
    work = request.app[HUB].work(id) if id else None
    kept = _SOURCES.get(work) if work else None
    return await screen(request, "check.html", work=work, kept=kept or _Sources())


@routes.post("/check")
async def check(request: web.Request) -> web.Response:
    hub, sent = request.app[HUB], await fields(request)
    named, sources = lines(sent["against"]), _Sources(sent["against"], sent["question"])
    against: list[str | Document] = [name for name in named if is_web(name)]
    against += await asyncio.to_thread(
        held_documents, hub.services, [name for name in named if not is_web(name)]
    )
    if ticked := (await request.post()).getall("kept", ()):
        # If that check is gone, this fails: the text must not be searched for in place of its files.
        earlier = _SOURCES[hub.work(sent["earlier"])]
        sources.files = [file for at, file in enumerate(earlier.files) if str(at) in ticked]
    files = await uploaded(request, hub.uploads(None))
    try:
        for file in files:
            document = await asyncio.to_thread(read_file, file)
            sources.files.append(replace(document, url=f"attached:/{file.name}"))
    finally:
        for file in files:
            shutil.rmtree(file.parent)

    async def run(work: Work) -> None:
        await hub.settled()
        answer = await check_text(
            hub.services,
            sent["text"],
            against=[*against, *sources.files],
            question=sent["question"],
            emit=work.emit,
            approve=work.approve,
        )
        work.take(Finished("complete", answer))

    _SOURCES[work := hub.start_check(sent["text"], run)] = sources
    raise web.HTTPSeeOther(f"/check/{work.id}")
