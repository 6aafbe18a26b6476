"""Reading pages, within limits on time, size and address."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import aiohttp
from yarl import URL

from assistant.config import Settings
from assistant.core.documents import Document
from assistant.core.errors import AssistantError, MissingPageError, ShellPageError, WalledPageError
from assistant.core.events import Emit, Progress
from assistant.formats.forwarding import forwards_to
from assistant.formats.limits import CUT_SHORT, MB, UNHEARD
from assistant.formats.read import parse
from assistant.text.plain import is_web
from assistant.web.browser import find_browser, render
from assistant.web.connections import (
    check_before_proxy,
    connection_failure,
    open_session,
    proxy_for,
    user_agent,
)
from assistant.web.detached import detached
from assistant.web.episodes import MARK, Media, file_kind, media_in
from assistant.web.policy import check_url, web_url
from assistant.web.region import region_of
from assistant.web.reply import Reply
from assistant.web.sites import read_by_interface
from assistant.web.sites.interface import Interface

PAGE_BYTES = 10 * MB
DOWNLOAD_BYTES = 30 * MB
PAGE_CHARACTERS = 1_000_000
REDIRECTS = 8
SLOW_PAGE_SECONDS = 60  # For a page that the user adds, which no question waits for.

_BROWSERS_AT_ONCE = 2
_ACCEPT = "text/html,application/xhtml+xml,application/pdf;q=0.9,*/*;q=0.8"
_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_WALL_STATUSES = (202, 401, 402, 403, 406, 418, 429, 451, 503, 999)  # 202 comes with a challenge page.
_PARSING_MARGIN = 0.1  # The share of the time allowed that a PDF leaves for its last page.


@dataclass(frozen=True)
class Fetched:
    document: Document
    etag: str | None = None
    last_modified: str | None = None


class Fetcher:
    """Every web request but those of ddgs goes through here. An error's message is a short reason."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._interface = Interface(self._send, settings)
        self._browsers = asyncio.Semaphore(_BROWSERS_AT_ONCE)

    async def fetch(
        self,
        url: str,
        *,
        etag: str | None = None,
        last_modified: str | None = None,
        seconds: float = 10,
        arrived: Callable[[], None] = lambda: None,
        read_media: Callable[[Media], Awaitable[Document]] | None = None,
    ) -> Fetched | None:
        """None means unchanged. The document keeps the address that was asked for, whatever it led to.

        `arrived` is called when an HTML page is downloaded, and only its conversion is left. Without `read_media`,
        a picture or a recording is refused, and an episode's page is read as a page. It has no deadline.
        """
        conditions = conditions_for(etag, last_modified)
        deadline = time.monotonic() + seconds * (1 - _PARSING_MARGIN)
        try:
            async with asyncio.timeout(seconds):
                address = web_url(url)
                if document := await read_by_interface(address, self._interface):
                    return Fetched(_within_limit(replace(document, url=url)))
                reply = await self._follow(address, conditions)
                if reply.status == 304 and conditions:
                    return None
                if reply.status in _WALL_STATUSES:
                    raise WalledPageError(f"the site answered HTTP {reply.status}")
                if reply.status in (404, 410):
                    raise MissingPageError(f"the site answered HTTP {reply.status}")
                if reply.status != 200:
                    raise AssistantError("page", f"the site answered HTTP {reply.status}")
                media = await detached(lambda: media_in(reply))
                if media and media.mark == etag:
                    return None
                if not (media and read_media):
                    if "html" in reply.headers.get("Content-Type", ""):
                        arrived()
                    fetched = await self.read(url, reply, deadline)
                    return _unheard(fetched.document) if media else fetched
        except TimeoutError:
            raise AssistantError("timeout", f"it took longer than {seconds:.3g} s") from None
        return Fetched(replace(await read_media(media), url=url), media.mark)

    async def read(self, url: str, reply: Reply, deadline: float) -> Fetched:
        """An empty shell is rendered first. Its ETag says nothing of what its scripts fetch, so it is not kept."""
        try:
            return await detached(lambda: read_reply(url, reply, deadline))
        except ShellPageError:
            if not (program := find_browser(self._settings)):
                lacking = "is switched off" if self._settings.browser == "off" else "was not found"
                raise WalledPageError(
                    f"it shows no text without JavaScript, and a browser to run it (Chromium, Chrome or Edge) {lacking}."
                ) from None
        async with self._browsers:
            address, markup = await render(program, reply, url.partition("#")[2], self._send, deadline - 1)
        built = Reply(
            web_url(address),
            200,
            {"Content-Type": "text/html; charset=utf-8"},
            markup.encode(errors="replace"),
        )
        try:
            return await detached(lambda: read_reply(url, built, deadline))
        except ShellPageError:
            raise WalledPageError("it showed no text, even with its JavaScript run in a browser.") from None

    async def save(self, url: URL, file: Path, limit: int, emit: Emit) -> None:
        """Download a large file, for as long as it keeps coming."""
        for _ in range(REDIRECTS + 1):
            async with self._request("GET", url, {}, None, guarded=True) as response:
                if target := onward(Reply(url, response.status, response.headers, b"")):
                    url = target
                    continue
                if response.status != 200:
                    raise AssistantError("page", f"{url.host} answered HTTP {response.status}")
                with file.open("wb") as stream:
                    async for piece in _pieces(response, limit):
                        if (stream.tell() + len(piece)) // MB > stream.tell() // MB:
                            emit(
                                Progress(
                                    f"Downloading from {url.host}", stream.tell(), response.content_length
                                )
                            )
                        stream.write(piece)
                return
        raise _too_many_redirects()

    async def download(
        self, url: URL, conditions: Mapping[str, str], *, follow: bool, limit: int | None = None
    ) -> Reply:
        """The reply as it is, whatever its status. `limit` replaces the usual one on its bytes."""
        try:
            async with asyncio.timeout(SLOW_PAGE_SECONDS):
                return await (self._follow if follow else self._get_page)(url, conditions, limit)
        except TimeoutError:
            raise AssistantError("timeout", f"it took longer than {SLOW_PAGE_SECONDS} s") from None

    async def ask_engine(self, url: str, parameters: Mapping[str, str], headers: Mapping[str, str]) -> Reply:
        """A request to a configured search server, which may be private. Redirects are not followed."""
        return await self._get(web_url(url).update_query(parameters), headers, guarded=False)

    async def aclose(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    async def _follow(self, url: URL, extra: Mapping[str, str], limit: int | None = None) -> Reply:
        for _ in range(REDIRECTS + 1):
            reply = await self._get_page(url, extra, limit)
            if not (target := onward(reply)):
                return reply
            url = target
        raise _too_many_redirects()

    async def _send(self, method: str, url: URL, headers: Mapping[str, str], body: bytes | None) -> Reply:
        """For an interface or a page's script. A redirect is followed as a browser would follow it."""
        headers = {"Accept-Language": region_of(self._settings).accept_language, **headers}
        for _ in range(REDIRECTS + 1):
            async with self._request(method, url, headers, body, guarded=True) as response:
                if not (response.status in _REDIRECT_STATUSES and "Location" in response.headers):
                    return Reply(url, response.status, response.headers, await _body(response, None))
                target = web_url(response.headers["Location"], base=url)
            if response.status not in (307, 308):
                method, body = "GET", None
            if target.origin() != url.origin():
                headers = {n: v for n, v in headers.items() if n.lower() not in ("cookie", "authorization")}
            url = target
        raise _too_many_redirects()

    async def _get_page(self, url: URL, extra: Mapping[str, str], limit: int | None) -> Reply:
        language = region_of(self._settings).accept_language
        return await self._get(
            url, {"Accept": _ACCEPT, "Accept-Language": language, **extra}, guarded=True, limit=limit
        )

    async def _get(
        self, url: URL, headers: Mapping[str, str], *, guarded: bool, limit: int | None = None
    ) -> Reply:
        async with self._request("GET", url, headers, None, guarded=guarded) as response:
            body = await _body(response, limit) if response.status == 200 else b""
            return Reply(url, response.status, response.headers, body)

    @asynccontextmanager
    async def _request(
        self, method: str, url: URL, headers: Mapping[str, str], body: bytes | None, *, guarded: bool
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        if self._settings.offline:
            raise AssistantError("offline", "offline mode is on; turn it off to use the web")
        proxy = proxy_for(url)
        if guarded:
            check_url(url, self._settings.allow_hosts)
        if proxy and not is_web(proxy):
            raise AssistantError("config", "only HTTP proxies work; set HTTP_PROXY and HTTPS_PROXY to one")
        if guarded and proxy:
            await check_before_proxy(url, self._settings.allow_hosts)
        session = self._session(guarded=guarded and not proxy)
        headers = {"User-Agent": user_agent(url, self._settings), **headers}
        try:
            async with session.request(
                method, url, headers=headers, data=body, proxy=proxy, allow_redirects=False
            ) as response:
                yield response
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise connection_failure(error, url, bool(proxy)) from None

    def _session(self, *, guarded: bool) -> aiohttp.ClientSession:
        """Two pools, so that a page never reuses a connection that skipped the address check."""
        if guarded not in self._sessions:
            self._sessions[guarded] = open_session(self._settings.allow_hosts if guarded else None)
        return self._sessions[guarded]


async def _body(response: aiohttp.ClientResponse, limit: int | None) -> bytes:
    media = response.content_type
    if file_kind(response.url, media) or media.startswith("font/"):
        return b""
    limit = limit or (PAGE_BYTES if media.startswith("text/") else DOWNLOAD_BYTES)
    return b"".join([piece async for piece in _pieces(response, limit)])


async def _pieces(response: aiohttp.ClientResponse, limit: int) -> AsyncIterator[bytes]:
    """Counts bytes after decompression, which aiohttp's own read() does not."""
    too_large = AssistantError("too_large", f"it is larger than {limit // MB} MB")
    if (response.content_length or 0) > limit:
        raise too_large
    size = 0
    async for piece in response.content.iter_chunked(65_536):
        if (size := size + len(piece)) > limit:
            raise too_large
        yield piece


def _too_many_redirects() -> AssistantError:
    return AssistantError("page", f"it redirects more than {REDIRECTS} times")


def _unheard(page: Document) -> Fetched:
    """With no validators, so that it is fetched again once its recording is asked for."""
    return Fetched(replace(page, notices=(*page.notices, UNHEARD)))


def conditions_for(etag: str | None, last_modified: str | None) -> dict[str, str]:
    headers = {
        "If-None-Match": None if (etag or "").startswith(MARK) else etag,
        "If-Modified-Since": last_modified,
    }
    return {name: value for name, value in headers.items() if value}


def onward(reply: Reply) -> URL | None:
    """Where a reply sends its reader. A page that reloads itself, or opens an app, stays where it is."""
    if reply.status in _REDIRECT_STATUSES and "Location" in reply.headers:
        return web_url(reply.headers["Location"], base=reply.url)
    is_page = reply.status == 200 and "html" in reply.headers.get("Content-Type", "")
    if is_page and (target := forwards_to(reply.body, reply.headers.get("Refresh", ""))):
        with suppress(AssistantError):
            url = web_url(target, base=reply.url)
            return url if url.with_fragment(None) != reply.url.with_fragment(None) else None
    return None


def read_reply(url: str, reply: Reply, deadline: float) -> Fetched:
    if kind := file_kind(reply.url, reply.headers.get("Content-Type", "")):
        raise AssistantError("unsupported", f"it is {kind} data, not text")
    document = parse(reply.body, str(reply.url), reply.headers.get("Content-Type"), deadline=deadline)
    document = _within_limit(replace(document, url=url))
    # What may have been cut short must not be confirmed as unchanged.
    if time.monotonic() > deadline or CUT_SHORT in document.notices:
        return Fetched(document)
    return Fetched(document, *validators(reply))


def validators(reply: Reply) -> tuple[str | None, str | None]:
    return _validator(reply, "ETag"), _validator(reply, "Last-Modified")


def _within_limit(document: Document) -> Document:
    if len(document.text) > PAGE_CHARACTERS:
        notice = f"Only the first {PAGE_CHARACTERS:,} of {len(document.text):,} characters were kept."
        kept = document.text[:PAGE_CHARACTERS]
        document = replace(document, text=kept, notices=(*document.notices, notice))
    return document


def _validator(reply: Reply, name: str) -> str | None:
    value = reply.headers.get(name, "")
    return value if value and value.isascii() and value.isprintable() else None
