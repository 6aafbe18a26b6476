"""Renders a page that is built by script, in the Chromium, Chrome or Edge that the user has.

The browser has no network of its own: it can resolve no address. Whatever the page asks for is fetched by us, through
the same guard as any other request, and handed to it.
"""

import asyncio
import os
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from assistant.config import Settings
from assistant.core.errors import AssistantError, WalledPageError
from assistant.formats.limits import HTML_BYTES, MB
from assistant.web.policy import web_url
from assistant.web.reply import Reply, Send

_PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"),
    *(f"/Applications/{n}.app/Contents/MacOS/{n}" for n in ("Google Chrome", "Chromium", "Microsoft Edge")),
    *(
        rf"{os.environ[folder]}\{program}.exe"
        for program in (r"Google\Chrome\Application\chrome", r"Microsoft\Edge\Application\msedge")
        for folder in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
        if folder in os.environ
    ),
)
# For what is not a request, and so never comes to us: preconnections, sockets and WebRTC.
_NO_NETWORK = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)
_MEMORY = "--js-flags=--max-old-space-size=512"
# Pictures, fonts, beacons and frames add no text to the page.
_NEEDED = ("script", "stylesheet", "xhr", "fetch")
_MOST_REQUESTS, _MOST_BYTES = 300, 40 * MB
# These describe one connection, or the body as it was before we unpacked it.
_NOT_RELAYED = {"host", "connection", "content-length", "content-encoding", "transfer-encoding"}
_OUR_OWN = {"user-agent", "accept-encoding", "accept-language"}
_GLANCE_SECONDS = 0.25
# A page is done when nothing has been on its way or changed for so long. With little text, it is waited for longer.
_STILL_SECONDS, _STILL_AND_BARE_SECONDS, _BARE_CHARACTERS = 0.5, 3.0, 100


def find_browser(settings: Settings) -> str | None:
    if settings.browser == "off":
        return None
    return next(filter(None, map(shutil.which, [settings.browser] if settings.browser else _PROGRAMS)), None)


async def render(program: str, shell: Reply, fragment: str, send: Send, deadline: float) -> tuple[str, str]:
    """The address and the HTML of the page once it is still, or as it stands at the `deadline`."""
    from playwright.async_api import Error, async_playwright

    relay = _Relay(shell, send)
    async with async_playwright() as driver:
        try:
            browser = await driver.chromium.launch(
                executable_path=program,
                args=[*_NO_NETWORK, _MEMORY],
                # Chromium cannot use its sandbox as root, which is how containers run.
                chromium_sandbox=os.name == "nt" or os.geteuid() != 0,
                handle_sigint=False,
            )
        except Error:
            raise WalledPageError(f"it is built by script, and {program} did not start.") from None
        try:
            context = await browser.new_context(service_workers="block", accept_downloads=False)
            page = await context.new_page()
            await context.route("**", lambda route: relay.answer(route, page))
            await page.goto(str(shell.url) + (f"#{fragment}" if fragment else ""), wait_until="commit")
            await _until_still(page, relay, deadline)
            markup = await page.evaluate(f"document.documentElement.outerHTML.slice(0, {HTML_BYTES})")
            if relay.refusal:
                raise relay.refusal
            return page.url, str(markup)
        except Error:
            raise WalledPageError("it is built by script, and the browser could not show it.") from None
        finally:
            relay.stop()


async def _until_still(page: Any, relay: "_Relay", deadline: float) -> None:
    from playwright.async_api import Error

    shown, since = "", time.monotonic()
    while time.monotonic() < deadline and not relay.refusal:
        await asyncio.sleep(_GLANCE_SECONDS)
        text = None
        with suppress(Error):  # It is going on to another page.
            text = await page.evaluate("document.readyState == 'complete' ? document.body.innerText : null")
        if not isinstance(text, str) or text != shown or relay.waiting:
            shown, since = str(text), time.monotonic()
        patience = _STILL_SECONDS if len(shown) > _BARE_CHARACTERS else _STILL_AND_BARE_SECONDS
        if time.monotonic() - since > patience:
            return


class _Relay:
    """`refusal` is why the page could not be followed, if a script sent its reader elsewhere."""

    def __init__(self, shell: Reply, send: Send) -> None:
        self.waiting: set[asyncio.Task[Any]] = set()
        self.refusal: AssistantError | None = None
        self._shell: Reply | None = shell
        self._send = send
        self._requests = self._bytes = 0

    async def answer(self, route: Any, page: Any) -> None:
        from playwright.async_api import Error

        request = route.request
        with suppress(Error, asyncio.CancelledError):  # The page has closed meanwhile.
            is_page = request.is_navigation_request() and request.frame == page.main_frame
            if not (is_page or request.resource_type in _NEEDED):
                await route.abort()
                return
            self.waiting.add(task := asyncio.create_task(self._reply_to(request)))
            try:
                reply = await task
            except AssistantError as error:
                self.refusal = error if is_page else self.refusal
                await route.abort()
            else:
                await route.fulfill(status=reply.status, headers=_relayed(reply.headers), body=reply.body)
            finally:
                self.waiting.discard(task)

    def stop(self) -> None:
        self._requests = _MOST_REQUESTS
        for task in self.waiting:
            task.cancel()

    async def _reply_to(self, request: Any) -> Reply:
        if shell := self._shell:
            self._shell = None
            return shell
        self._requests += 1
        if self._requests > _MOST_REQUESTS or self._bytes > _MOST_BYTES:
            raise AssistantError("too_large", "its scripts ask for too much")
        headers = {n: v for n, v in _relayed(await request.all_headers()).items() if n not in _OUR_OWN}
        reply = await self._send(request.method, web_url(request.url), headers, request.post_data_buffer)
        self._bytes += len(reply.body)
        return reply


def _relayed(headers: Mapping[str, str]) -> dict[str, str]:
    """The values of a repeated header, such as Set-Cookie, go one a line."""
    relayed: dict[str, str] = {}
    for name, value in headers.items():
        if (name := name.lower()) not in _NOT_RELAYED and value.isprintable():
            relayed[name] = f"{relayed[name]}\n{value}" if name in relayed and name == "set-cookie" else value
    return relayed
