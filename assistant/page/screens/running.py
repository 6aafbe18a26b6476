"""Following, answering and stopping whatever runs."""

import json
from contextlib import suppress

from aiohttp import web

from assistant.core.approval import ASKED_EACH_TIME, EDITABLE, Approval
from assistant.page.hub import HUB
from assistant.page.rendering import GUARD, fields, part
from assistant.page.screens.chat import of_asked

routes = web.RouteTableDef()


@routes.get("/work/{id}/events")
async def events(request: web.Request) -> web.StreamResponse:
    """Each event holds the HTML of the slots that have changed. A new stream starts with all, so nothing is missed."""
    hub = request.app[HUB]
    work = hub.work(request.match_info["id"])
    asked, sent = hub.asked(work), dict[str, str]()
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    with suppress(ConnectionError):
        async for _ in work.frames():
            if not request.app[GUARD].browser(request):  # It has been revoked.
                return response
            slots = {name: part(name, work) for name in ("progress", "steps", "draft", "notices", "question")}
            changed = {name: text for name, text in slots.items() if sent.get(name) != text}
            await response.write(f"data: {json.dumps(changed)}\n\n".encode())
            sent = slots
        if not request.app[GUARD].browser(request):
            return response
        if asked:
            ending = part("turn", of_asked(hub, asked))
        else:
            ending = part("check", work) if work in hub.checks else part("job", work, work is hub.setup)
        await response.write(f"event: done\ndata: {json.dumps(ending)}\n\n".encode())
        work.seen = True
    return response


@routes.post("/work/{id}/stop")
async def stop(request: web.Request) -> web.Response:
    request.app[HUB].work(request.match_info["id"]).stop()
    return web.Response(status=204)


@routes.post("/work/{id}/reply")
async def reply(request: web.Request) -> web.Response:
    work, form = request.app[HUB].work(request.match_info["id"]), await fields(request)
    for asked in (question.request for question in work.questions if question.id == form["question"]):
        text = form["text"].replace("\r\n", "\n")
        edited = text if asked.kind in EDITABLE and text != asked.text else None
        granted = form["choice"] in ("yes", "always") and edited != ""
        always = granted and form["choice"] == "always" and asked.kind not in ASKED_EACH_TIME
        ticked = frozenset(at for at in range(len(asked.optional)) if form[f"tick{at}"])
        work.reply(form["question"], Approval(granted, always, edited, ticked))
    return web.Response(status=204)


@routes.post("/setup")
async def set_up_again(request: web.Request) -> web.Response:
    if (hub := request.app[HUB]).setup.done:
        hub.set_up_again(thorough=bool((await fields(request))["thorough"]))
    return web.Response(status=205)
