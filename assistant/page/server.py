"""Serves the page on loopback, and when asked also on the home network."""

import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from aiohttp import web
from aiohttp.typedefs import Handler

from assistant.config import Settings
from assistant.core.errors import as_failure
from assistant.page import screens
from assistant.page.browsers import Browsers
from assistant.page.guard import UPLOAD_BYTES, Guard, Share, add_headers
from assistant.page.hub import HUB, Hub
from assistant.page.rendering import GUARD, html, screen, templates

SCREENS = [import_module(f"{screens.__name__}.{module.name}") for module in iter_modules(screens.__path__)]


@asynccontextmanager
async def serving(
    settings: Settings,
    listener: socket.socket,
    shared: socket.socket | None = None,
    *,
    incognito: bool = False,
    yes: bool = False,
) -> AsyncIterator[Guard]:
    """`listener` is on loopback. `shared` is served with TLS, to paired devices."""
    folder = settings.home / "page"
    guard = Guard(listener.getsockname()[1], Browsers(folder / "browsers.json", saves=not incognito))
    hub = Hub(settings, incognito=incognito, yes=yes)
    app = web.Application(
        middlewares=[_locking, guard.middleware(), _explaining], client_max_size=UPLOAD_BYTES
    )
    app[GUARD], app[HUB] = guard, hub
    app.on_response_prepare.append(add_headers)
    for module in SCREENS:
        app.add_routes(module.routes)
    app.router.add_static("/static", Path(__file__).with_name("static"))
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
    try:
        hub.services.conversations.latest()  # A home that cannot be opened is an error now.
        hub.sweep_uploads()
        await runner.setup()
        await web.SockSite(runner, listener).start()
        if shared:
            from assistant.page.network import certificate_for

            address, port = shared.getsockname()
            certificate = certificate_for(address, folder, saves=not incognito)
            guard.share = Share(f"{address}:{port}", certificate.issuer, certificate.fingerprint)
            guard.share.pairing.renew()
            await web.SockSite(runner, shared, ssl_context=certificate.context).start()
        yield guard
    finally:
        await runner.cleanup()
        await hub.aclose()


@web.middleware
async def _locking(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A browser that is not let in gets a screen that shows nothing of the user's."""
    try:
        return await handler(request)
    except (web.HTTPUnauthorized, web.HTTPTooManyRequests) as refusal:
        if request.headers.get("Sec-Fetch-Dest") != "document":
            raise
        locked = templates.get_template("locked.html").render(message=refusal.text, can_pair=request.secure)
        return html(locked, refusal.status)


@web.middleware
async def _explaining(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPClientError as refusal:
        status, message = refusal.status, refusal.text or ""
        if request.match_info.http_exception:
            message = "There is nothing at this address."
    except web.HTTPSeeOther as onward:
        # The page's script goes there itself. Followed by `fetch` too, a job's result would count as seen.
        if request.method == "POST" and "X-Redirect" in request.headers:
            return web.Response(status=204, headers={"Location": str(onward.location)})
        raise
    except web.HTTPException:
        raise
    except Exception as error:
        failure = as_failure(error)
        status, message = {"not_found": 404, "internal": 500}.get(failure.code, 400), failure.message
        if failure.code == "internal":
            logging.getLogger("assistant").warning("The request failed", exc_info=error)
    if request.headers.get("Sec-Fetch-Dest") == "document":
        return await screen(request, "problem.html", status, message=message)
    return web.Response(text=message, status=status)
