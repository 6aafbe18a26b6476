"""Serves the page on loopback."""

import logging
import socket
import tempfile
import threading
import webbrowser
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from html import escape
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from assistant.config import Settings
from assistant.core.errors import as_failure
from assistant.page.guard import UPLOAD_BYTES, Guard, add_headers
from assistant.page.hub import HUB, Hub
from assistant.page.rendering import GUARD, screen
from assistant.page.screens import (
    chat,
    checking,
    erasing,
    history,
    library,
    memory,
    running,
    sources,
    subjects,
)


@asynccontextmanager
async def serving(
    settings: Settings, listener: socket.socket, *, incognito: bool = False, yes: bool = False
) -> AsyncIterator[str]:
    """Yields the address, with its token."""
    guard, hub = Guard(listener.getsockname()[1]), Hub(settings, incognito=incognito, yes=yes)
    app = web.Application(middlewares=[guard.middleware(), _explaining], client_max_size=UPLOAD_BYTES)
    app[GUARD], app[HUB] = guard, hub
    app.on_response_prepare.append(add_headers)
    for module in (chat, running, sources, checking, erasing, history, library, memory, subjects):
        app.add_routes(module.routes)
    app.router.add_static("/static", Path(__file__).with_name("static"))
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
    try:
        hub.services.conversations.latest()  # A home that cannot be opened is an error now.
        await runner.setup()
        await web.SockSite(runner, listener).start()
        yield guard.url
    finally:
        await runner.cleanup()
        await hub.aclose()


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
        status, message = {"not_found": 404, "internal": 500}.get(failure.code, 400), str(failure)
        if failure.code == "internal":
            logging.getLogger("assistant").warning("The request failed", exc_info=error)
    if request.headers.get("Sec-Fetch-Dest") == "document":
        return await screen(request, "problem.html", status, message=message)
    return web.Response(text=message, status=status)


@contextmanager
def in_the_browser(url: str) -> Iterator[None]:
    """By way of a private file: a program's arguments, and so the token, are shown to every user of the machine."""
    with tempfile.TemporaryDirectory(prefix="assistant-") as folder:
        file = Path(folder, "open.html")
        file.write_text(f'<meta http-equiv="refresh" content="0;url={escape(url)}">', "utf-8")
        threading.Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()
        yield
