"""Asking, and reading a conversation."""

import asyncio
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from aiohttp import web

from assistant.app.session import WAYS
from assistant.core.answers import Answer
from assistant.core.errors import UsageError
from assistant.memory.conversations import SavedTurn
from assistant.page.guard import is_typed
from assistant.page.hub import HUB, Asked, Hub
from assistant.page.rendering import GUARD, fields, html, number, part, screen, templates, uploaded, within
from assistant.page.work import Work, new_id

routes = web.RouteTableDef()
_TURNS_AT_A_TIME = 20


@dataclass(frozen=True)
class Shown:
    """A turn on the page. `address` is its answer's. With a `work` that is not done, it is still running."""

    message: str
    answer: Answer
    address: str
    files: list[Path]
    outputs: list[Path]
    work: Work | None = None


def of_saved(hub: Hub, conversation: str, turn: SavedTurn, work: Work | None = None) -> Shown:
    answer = turn.answer or Answer("", status="cancelled")
    made = [file for file in hub.services.eraser.outputs.of(conversation) if str(file) in answer.answer]
    return Shown(
        turn.message, answer, f"/answers/{conversation}-{turn.id}", list(turn.attached.files), made, work
    )


def of_asked(hub: Hub, asked: Asked) -> Shown:
    """Once it has ended, it is shown as it was saved, if it was."""
    work = asked.work
    if work.done and (saved := hub.services.conversations.turns(asked.conversation, 1, after=asked.after)):
        return of_saved(hub, asked.conversation, saved[0], work)
    answer = replace(work.answer, status="cancelled") if work.result else work.answer
    return Shown(work.title, answer, f"/answers/{work.id}", list(asked.options.get("files", ())), [], work)


@routes.get("/")
async def home(request: web.Request) -> web.Response:
    typed = request.query.get("q", "").strip()
    if typed and is_typed(request) and request.method == "GET":
        # A link in another program looks typed too, so this may search and do nothing else.
        request.app[HUB].ask(conversation := new_id(), typed, None, {"only_searches": True})
        raise web.HTTPSeeOther(f"/c/{conversation}")
    return await _chat(
        request, new_id(), [], typed=typed, space=request.query.get("space", ""), saved=None, more=None
    )


@routes.get("/c/{id}")
async def conversation(request: web.Request) -> web.Response:
    hub, id = request.app[HUB], request.match_info["id"]
    conversations, asked = hub.services.conversations, hub.turns.get(id)
    before = number(request.query["before"]) if "before" in request.query else None
    turns = await asyncio.to_thread(conversations.turns, id, _TURNS_AT_A_TIME + 1, before=before)
    saved = conversations.get(id) if turns or not asked else None
    more = f"/c/{id}?before={turns[1].id}" if len(turns) > _TURNS_AT_A_TIME else None
    # Once it has ended and another program has gone on with the conversation, it is one turn among others.
    if asked and (before or (asked.work.done and sum(turn.id > asked.after for turn in turns) > 1)):
        asked = None
    shown = [of_saved(hub, id, t) for t in turns[-_TURNS_AT_A_TIME:] if not asked or t.id <= asked.after]
    shown += [of_asked(hub, asked)] if asked else []
    hub.services.watches.mark_read(id)
    return await _chat(request, id, shown, typed="", space=saved and saved.space, saved=saved, more=more)


async def _chat(request: web.Request, id: str, turns: list[Shown], **values: Any) -> web.Response:
    folders = await asyncio.to_thread(request.app[HUB].services.library.places.of_kind, "folder")
    return await screen(request, "chat.html", id=id, turns=turns, folders=list(folders), **values)


@routes.post("/c/{id}/ask")
async def ask(request: web.Request) -> web.Response:
    hub, id, form = request.app[HUB], request.match_info["id"], await fields(request)
    if not re.fullmatch(r"[0-9a-z-]{1,64}", id) or (form["way"] or "auto") not in WAYS:
        raise UsageError("This page is out of date. Reload it, and ask again.")
    if not form["text"]:
        raise UsageError("The message is empty. Type a question.")
    hub.require_idle(id)
    mode, strategy = WAYS[form["way"] or "auto"]
    chosen = await asyncio.to_thread(within, hub, form)
    options = {
        "mode": mode,
        "strategy": strategy,
        "within": chosen,
        "files": await uploaded(request, hub.uploads(id)),
    }
    return html(part("turn", of_asked(hub, hub.ask(id, form["text"], form["space"] or None, options))))


@routes.post("/c/{id}/again")
async def again(request: web.Request) -> web.Response:
    hub, id, form = request.app[HUB], request.match_info["id"], await fields(request)
    saved = hub.services.conversations.turns(id, 1)
    if last := hub.turns.get(id):
        text, options = last.work.title, last.options
    elif saved:
        text, attached = saved[0].message, saved[0].attached
        options = {"files": attached.files, "attached": attached.piped, "mode": saved[0].mode}
    else:
        raise UsageError("There is nothing to try again. Ask something first.")
    return html(part("turn", of_asked(hub, hub.ask(id, text, form["space"] or None, options))))


@routes.get("/opensearch.xml")
async def description(request: web.Request) -> web.Response:
    text = templates.get_template("opensearch.xml").render(port=request.app[GUARD].port)
    return web.Response(text=text, content_type="application/opensearchdescription+xml")
