"""Settings: the model, searching, instructions and memory, and the browsers that are let in."""

from typing import Any

from aiohttp import web
from markupsafe import Markup

from assistant.app.configuring import ModelChoice, change_settings, model_choices
from assistant.app.work import Work
from assistant.core.errors import AssistantError, UsageError
from assistant.page.guard import Share
from assistant.page.hub import HUB
from assistant.page.rendering import GUARD, fields, screen

routes = web.RouteTableDef()


@routes.get("/settings")
async def show(request: web.Request) -> web.Response:
    services, guard = request.app[HUB].services, request.app[GUARD]
    try:
        models, failure = await model_choices(services.settings), None
    except AssistantError as error:
        models, failure = list[ModelChoice](), error
    return await screen(
        request,
        "settings.html",
        settings=services.settings,
        learn=services.settings.learn or services.facts.way_of_learning() or "",
        models=models,
        failure=failure,
        share=guard.share,
        qr=_qr(guard.share) if guard.share and guard.share.pairing.code and not request.secure else "",
        browsers=guard.browsers.items(),
        own=guard.browser(request),
    )


def _qr(share: Share) -> Markup:
    import segno

    code = segno.make_qr(share.pairing_url)
    return Markup(code.svg_inline(omitsize=True, light="#fff", title="The QR code that pairs a device"))


@routes.post("/settings/model")
async def choose_model(request: web.Request) -> web.Response:
    hub, name = request.app[HUB], (await fields(request))["name"]
    if not name:
        raise UsageError("Give a model's name, such as llama3.2.")

    async def run(work: Work) -> str:
        hub.setup.stop()  # It may be waiting to be told whether to download the model before this one.
        await hub.settled()
        try:
            await hub.switch_model(name, work.approve, work.emit, save=True)
        finally:
            hub.set_up_again()
        return f"{name} answers from now on."

    hub.start_job(f"Changing to {name}", run)
    raise web.HTTPSeeOther("/settings")


@routes.post("/settings")
async def save(request: web.Request) -> web.Response:
    hub, form = request.app[HUB], await fields(request)
    wanted: dict[str, Any] = {name: bool(form[name]) for name in ("memory", "offline", "share_queries")}
    wanted |= {
        "search": form["search"],
        "searxng_url": form["searxng_url"] or None,
        "instructions": form["instructions"].replace("\r\n", "\n"),
    }
    # An address holds a secret, so the form names the saved ones by their place in the list.
    places = [place for place in hub.services.settings.notify if place != "desktop"]
    kept = [place for at, place in enumerate(places) if form[f"place{at}"]]
    wanted["notify"] = tuple(
        dict.fromkeys(filter(None, [form["desktop"] and "desktop", *kept, form["place"]]))
    )
    if form["brave_key"]:  # The saved key is never sent to the browser, so an empty field keeps it.
        wanted["brave_key"] = form["brave_key"]
    if form["learn"] and hub.services.settings.learn:
        wanted["learn"] = form["learn"]
    was_offline = hub.services.settings.offline
    notices = change_settings(hub.services, wanted)
    if form["learn"] in ("ask", "auto", "off") and not hub.services.incognito:
        hub.services.facts.choose_way_of_learning(form["learn"])
    if wanted["offline"] != was_offline:  # Set-up is what refuses a cloud model while offline.
        hub.set_up_again()
        for work in hub.works if wanted["offline"] else ():
            if work is not hub.setup:  # A crawl takes minutes, and offline must hold at once.
                work.stop()

    async def run(work: Work) -> str:
        for notice in notices:
            work.take(notice)
        return "Saved."

    hub.start_job("Settings", run)
    raise web.HTTPSeeOther("/settings")


@routes.post("/devices/pair")
async def pair(request: web.Request) -> web.Response:
    """Only at this machine, so that a device that is about to be revoked cannot let in another."""
    if request.secure or not (share := request.app[GUARD].share):
        raise UsageError("A device is paired from the computer, while the page is shared.")
    share.pairing.renew()
    raise web.HTTPSeeOther("/settings")


@routes.post("/devices/revoke")
async def revoke(request: web.Request) -> web.Response:
    request.app[GUARD].browsers.revoke((await fields(request))["id"])
    raise web.HTTPSeeOther("/settings")


@routes.get("/devices/assistant.crt")
async def issuer(request: web.Request) -> web.Response:
    if not (share := request.app[GUARD].share):
        raise web.HTTPNotFound(text="The page is not shared, so it has no certificate.")
    return web.Response(body=share.issuer, content_type="application/x-x509-ca-cert")
