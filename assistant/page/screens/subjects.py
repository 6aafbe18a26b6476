"""Spaces and watches."""

import asyncio

from aiohttp import web

from assistant.app.browsing import added_places, sites_in
from assistant.app.watching import Watcher, summary
from assistant.app.work import Work
from assistant.core.errors import UsageError
from assistant.page.hub import HUB
from assistant.page.rendering import fields, lines, screen, within

routes = web.RouteTableDef()


@routes.get("/spaces")
async def spaces(request: web.Request) -> web.Response:
    paths, hosts = await asyncio.to_thread(added_places, request.app[HUB].services)
    return await screen(request, "spaces.html", paths=paths, hosts=hosts)


@routes.post("/spaces/save")
async def save_space(request: web.Request) -> web.Response:
    hub, form = request.app[HUB], await fields(request)
    ticked = await request.post()
    paths = [*map(str, ticked.getall("path", ())), *lines(form["paths"])]
    sites = [*map(str, ticked.getall("site", ())), *sites_in(form["sites"])]
    if form["new"] and (taken := hub.services.spaces.find(form["name"])):
        raise UsageError(f"There is a space called “{taken.name}” already. Edit it, or choose another name.")
    # Refused now, the form keeps what was typed.
    await asyncio.to_thread(hub.services.filter, sites, paths, None)

    async def run(work: Work) -> str:
        await hub.settled()
        return f"Saved {(await hub.services.save_space(form['name'], paths, sites, form['instructions'], work.emit)).name}."

    hub.start_job("Saving the space", run)
    raise web.HTTPSeeOther("/spaces")


@routes.get("/watches")
async def watches(request: web.Request) -> web.Response:
    return await screen(request, "watches.html", items=request.app[HUB].services.watches.items())


@routes.post("/watches/add")
async def add_watch(request: web.Request) -> web.Response:
    hub, form = request.app[HUB], await fields(request)
    if not form["text"]:
        raise UsageError("Type the question to watch.")
    chosen = await asyncio.to_thread(within, hub, form)

    async def run(work: Work) -> str:
        await hub.ready()
        _, answer = await Watcher(hub.services, work.emit).add(
            form["text"],
            sites=chosen.sites,
            paths=chosen.paths,
            space=form["space"] or None,
            approve=work.approve,
        )
        return answer.answer

    hub.start_job(f"Watching: {form['text']}", run)
    raise web.HTTPSeeOther("/watches")


@routes.post("/watches/run")
async def run_watches(request: web.Request) -> web.Response:
    hub, which = request.app[HUB], (await fields(request))["id"]
    chosen = [hub.services.watches.get(which)] if which else hub.services.watches.items()

    async def run(work: Work) -> str:
        await hub.ready()
        results = await Watcher(hub.services, work.emit).run(chosen)
        work.state.notices.clear()
        return summary(results)

    hub.start_job("Looking again", run)
    raise web.HTTPSeeOther("/watches")
