"""What stands behind an answer: its sources at their quotes, its files, and the answer as a file."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from assistant.app.browsing import file_of
from assistant.core.answers import Claim, Source, quotes_from
from assistant.export.content import title
from assistant.export.saving import SUFFIXES, as_file
from assistant.page.answers import marked
from assistant.page.hub import HUB, Hub
from assistant.page.rendering import html, number, part, screen
from assistant.page.screens import media
from assistant.page.screens.chat import NOT_HERE, Shown, by_id
from assistant.text.words import words

routes = web.RouteTableDef()
_AROUND = 4  # Passages before and after a quote.
# Anything else is downloaded and never shown, since HTML and SVG can hold a script.
_SHOWN = {
    ".pdf": "application/pdf",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    **media.PLAYED,
}


@routes.get("/answers/{id}/sources/{n}")
async def source(request: web.Request) -> web.Response:
    shown, cited, claim, quotes = _cited(request)
    hub = request.app[HUB]
    text = await asyncio.to_thread(_in_context, hub, cited, quotes)
    file, rows = _file_of(request, cited), None
    if cited.origin == "computed":
        from assistant.app.rows import rows_behind

        quotes = []  # All of it is the quote.
        sheets = (_file_of(request, s) for s in shown.state.answer.sources if s.origin == "computed")
        rows = await rows_behind(cited, list(dict.fromkeys(filter(None, sheets))))
    values = (
        cited,
        claim,
        marked(text, quotes),
        f"{shown.address}/sources/{cited.n}",
        request.query_string,
        file,
        media.view_of(file, cited),
        await asyncio.to_thread(media.episode_of, hub, cited),
        rows,
    )
    if request.headers.get("Sec-Fetch-Dest") == "empty":
        return html(part("source", *values))
    return await screen(request, "source.html", values=values)


@routes.get("/answers/{id}/sources/{n}/file")
async def original(request: web.Request) -> web.FileResponse:
    return serve_file(_file_of(request, _cited(request)[1]))


@routes.get("/answers/{id}/sources/{n}/page.png")
async def pictured_page(request: web.Request) -> web.Response:
    from assistant.formats.pdf import picture

    _, cited, _, quotes = _cited(request)
    if not ((file := _file_of(request, cited)) and cited.page):
        raise web.HTTPNotFound(text=NOT_HERE)
    return web.Response(
        body=await asyncio.to_thread(picture, file, cited.page, quotes), content_type="image/png"
    )


@routes.get("/answers/{id}/sources/{n}/picture.jpg")
async def marked_picture(request: web.Request) -> web.Response:
    _, cited, _, quotes = _cited(request)
    return await asyncio.to_thread(media.marked_picture, _present(_file_of(request, cited)), cited, quotes)


@routes.get("/answers/{id}/sources/{n}/clip.wav")
async def clip(request: web.Request) -> web.Response:
    cited = _cited(request)[1]
    return await asyncio.to_thread(media.clip, _present(_file_of(request, cited)), cited)


@routes.get("/answers/{id}/outputs/{n}")
async def output(request: web.Request) -> web.FileResponse:
    file = next(iter(_shown(request).outputs[number(request.match_info["n"]) :]), None)
    return serve_file(None if not file or file.is_symlink() else file)


@routes.get("/answers/{id}/save{suffix}")
async def save(request: web.Request) -> web.Response:
    answer, suffix = _shown(request).state.answer, request.match_info["suffix"]
    if suffix not in SUFFIXES:
        raise web.HTTPNotFound(text=f"An answer can be saved as {', '.join(SUFFIXES)}.")
    name = ("table" if answer.table else "-".join(words(title(answer))[:6]) or "answer") + suffix
    return web.Response(body=await asyncio.to_thread(as_file, answer, suffix), headers=_download(name))


def _present(file: Path | None) -> Path:
    if not (file and file.is_file()):
        raise web.HTTPNotFound(text=NOT_HERE)
    return file


def serve_file(file: Path | None) -> web.FileResponse:
    file = _present(file)
    kind = _SHOWN.get(file.suffix.lower())
    headers = {"Content-Type": kind} if kind else _download(file.name)
    # Safari applies the policy to its own viewer, which the page's would block.
    if kind == "application/pdf":
        headers["Content-Security-Policy"] = "frame-ancestors 'none'"
    return web.FileResponse(file, headers=headers)


def _download(name: str) -> dict[str, str]:
    return {
        "Content-Type": "application/octet-stream",
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='', errors='replace')}",
        "Content-Security-Policy": "default-src 'none'; sandbox",
    }


def _shown(request: web.Request) -> Shown:
    return by_id(request.app[HUB], request.match_info["id"])


def _cited(request: web.Request) -> tuple[Shown, Source, Claim | None, list[str]]:
    shown = _shown(request)
    answer = shown.state.answer
    if not (found := [s for s in answer.sources if s.n == number(request.match_info["n"])]):
        raise web.HTTPNotFound(text=NOT_HERE)
    chosen = answer.claims[number(request.query["claim"]) :][:1] if "claim" in request.query else []
    return shown, found[0], next(iter(chosen), None), quotes_from(found[0], chosen or answer.claims)


def _file_of(request: web.Request, cited: Source) -> Path | None:
    """Only a file of the library, or one that was attached to this conversation."""
    if not (file := file_of(cited.url)):
        return None
    services = request.app[HUB].services
    if services.library.lookup(cited.url):
        return file
    turns = services.conversations.turns(request.match_info["id"].rpartition("-")[0])
    return file if any(file == given.resolve() for turn in turns for given in turn.attached.files) else None


def _in_context(hub: Hub, cited: Source, quotes: Sequence[str]) -> str:
    """The text around the quote, while the library still has it. Otherwise the answer's own copy."""
    if cited.origin == "computed":
        return cited.text
    library = hub.services.research.pages
    passages = library.passages([held.id]) if quotes and (held := library.lookup(cited.url)) else []
    places = [
        at
        for at, passage in enumerate(passages)
        if passage.page == cited.page and any(said in " ".join(passage.text.split()) for said in quotes)
    ]
    near = sorted({at for place in places for at in range(max(place - _AROUND, 0), place + _AROUND + 1)})
    pieces = []
    for at in (at for at in near if at < len(passages)):
        if at > 0 and at - 1 not in near:
            pieces.append("…")
        pieces.append(passages[at].text)
    return "\n\n".join(pieces) or cited.text
