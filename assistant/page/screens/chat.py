"""Asking, and reading a conversation."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from aiohttp import web

from assistant.app.browsing import added_places
from assistant.app.recording import PastTurn, past_turns
from assistant.app.session import WAYS, request_for
from assistant.app.turn_state import TurnState
from assistant.app.turns import Request
from assistant.app.work import Work, new_id
from assistant.core.errors import UsageError
from assistant.page.guard import is_typed
from assistant.page.hub import HUB, Asked, Hub
from assistant.page.rendering import fields, html, number, part, screen, templates, within
from assistant.page.screens.attaching import uploaded

routes = web.RouteTableDef()
_TURNS_AT_A_TIME = 20
NOT_HERE = "That is no longer kept. Reload the conversation."


@dataclass(frozen=True)
class Shown:
    """A turn on the page. It has a `work` while it is running."""

    id: str
    request: Request
    state: TurnState
    outputs: Sequence[Path] = ()
    work: Work | None = None

    @property
    def address(self) -> str:
        return f"/answers/{self.id}"


def of_saved(hub: Hub, conversation: str, turn: PastTurn) -> Shown:
    answer, files = turn.state.answer, hub.services.eraser.outputs.of(conversation)
    made = [file for file in files if str(file) in answer.answer or str(file) in answer.files]
    return Shown(f"{conversation}-{turn.id}", turn.request, turn.state, made)


def of_asked(hub: Hub, asked: Asked) -> Shown:
    """Once it has ended, it goes by the id under which it was saved, if it was."""
    work = asked.work
    if work.done and (saved := past_turns(hub.services, asked.conversation, 1, after=asked.after)):
        if saved[0].state.answer.answer != work.state.answer.answer:
            return of_saved(hub, asked.conversation, saved[0])  # Another program has erased or gone on.
        return of_saved(hub, asked.conversation, replace(saved[0], state=work.state))
    charts = [Path(file) for file in work.state.answer.files]
    return Shown(work.id, asked.request, work.state, charts, None if work.done else work)


def by_id(hub: Hub, id: str) -> Shown:
    conversation, _, turn = id.rpartition("-")
    if not conversation:
        work = hub.work(id)
        return (
            of_asked(hub, asked)
            if (asked := hub.asked(work))
            else Shown(id, request_for(work.title), work.state)
        )
    for saved in past_turns(hub.services, conversation, 1, before=number(turn) + 1, after=number(turn) - 1):
        return of_saved(hub, conversation, saved)
    raise web.HTTPNotFound(text=NOT_HERE)


@routes.get("/")
async def home(request: web.Request) -> web.Response:
    typed = request.query.get("q", "").strip()
    if typed and is_typed(request) and request.method == "GET":
        # A link in another program looks typed too, so this may search and do nothing else.
        request.app[HUB].ask(conversation := new_id(), replace(request_for(typed), only_searches=True), None)
        raise web.HTTPSeeOther(f"/c/{conversation}")
    return await _chat(
        request, new_id(), [], typed=typed, space=request.query.get("space", ""), saved=None, more=None
    )


@routes.get("/c/{id}")
async def conversation(request: web.Request) -> web.Response:
    hub, id = request.app[HUB], request.match_info["id"]
    conversations, asked = hub.services.conversations, hub.turns.get(id)
    before = number(request.query["before"]) if "before" in request.query else None
    turns = await asyncio.to_thread(past_turns, hub.services, id, _TURNS_AT_A_TIME + 1, before=before)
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
    paths, hosts = await asyncio.to_thread(added_places, request.app[HUB].services)
    return await screen(request, "chat.html", id=id, turns=turns, paths=paths, hosts=hosts, **values)


@routes.post("/c/{id}/ask")
async def ask(request: web.Request) -> web.Response:
    """A question that was `edited` keeps the files of its turn."""
    hub, id, form = await _form(request)
    if not form["text"]:
        raise UsageError("The message is empty. Type a question.")
    chosen = await asyncio.to_thread(within, hub, form)
    earlier = by_id(hub, form["edited"]).request if form["edited"] else request_for("")
    files = [*earlier.files, *await uploaded(request, hub.uploads(id))]
    asking = request_for(form["text"], form["way"] or "auto", files=files, within=chosen)
    return _start(hub, id, replace(asking, attached=earlier.attached), form)


@routes.post("/c/{id}/again")
async def again(request: web.Request) -> web.Response:
    """The button names its turn, as another tab may have asked something since. A remedy also names a `way`."""
    hub, id, form = await _form(request)
    asking = by_id(hub, form["turn"]).request
    if form["way"]:
        other = request_for("", form["way"])
        asking = replace(asking, mode=other.mode, strategy=other.strategy)
    return _start(hub, id, asking, form)


async def _form(request: web.Request) -> tuple[Hub, str, dict[str, str]]:
    hub, id, form = request.app[HUB], request.match_info["id"], await fields(request)
    if not re.fullmatch(r"[0-9a-z-]{1,64}", id) or (form["way"] or "auto") not in WAYS:
        raise UsageError("This page is out of date. Reload it, and ask again.")
    hub.require_idle(id)
    return hub, id, form


def _start(hub: Hub, id: str, asking: Request, form: dict[str, str]) -> web.Response:
    return html(part("turn", of_asked(hub, hub.ask(id, asking, form["space"] or None))))


@routes.get("/opensearch.xml")
async def description(request: web.Request) -> web.Response:
    text = templates.get_template("opensearch.xml").render(origin=f"{request.scheme}://{request.host}")
    return web.Response(text=text, content_type="application/opensearchdescription+xml")
