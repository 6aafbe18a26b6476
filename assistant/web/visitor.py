"""Asking one site for many pages: one at a time, with pauses, and as its robots.txt allows."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress

from protego import Protego
from yarl import URL

from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, Progress
from assistant.text.plain import one_line
from assistant.web import links
from assistant.web.connections import Resolver
from assistant.web.fetch import Fetcher
from assistant.web.policy import web_url
from assistant.web.reply import Reply

AGENT = "assistant"
PUBLIC_GAP_SECONDS = 0.25
BACKOFF_SECONDS = (2, 4, 8, 16, 32)
_LONGEST_WAIT = 300
_MOST_SITEMAPS = 50


class SiteAwayError(AssistantError):
    """Nothing more should be asked of the site for now."""

    def __init__(self, reason: str) -> None:
        super().__init__("network", reason)


async def is_public_site(url: URL) -> bool:
    """Whether anyone could read it. In doubt, it is private."""
    with suppress(AssistantError, OSError):
        return not url.user and bool(await asyncio.wait_for(Resolver(()).resolve(url.raw_host or ""), 5))
    return False


class Visitor:
    """After each reply it rests for as long as the reply took, and at least `gap` seconds."""

    def __init__(self, fetcher: Fetcher, emit: Emit, gap: float, start: URL) -> None:
        self.requests = 0
        self._fetcher, self._emit, self._gap = fetcher, emit, gap
        self._origin = start.origin()
        self._rules: dict[URL, Protego] = {}
        self._away: dict[URL, str] = {}
        self._not_before = 0.0

    async def allows(self, url: URL) -> bool:
        """A link may name the site with "www." or "http:" where only that twin is dead. Then the link alone fails."""
        if url.origin() not in self._away:
            try:
                return bool((await self._robots(url)).can_fetch(str(url), AGENT))
            except SiteAwayError as error:
                if url.origin() == self._origin:
                    raise
                self._away[url.origin()] = error.message
        raise AssistantError("network", self._away[url.origin()])

    async def get(
        self, url: URL, conditions: Mapping[str, str], *, follow: bool = False, limit: int | None = None
    ) -> Reply:
        self.requests += 1
        for backoff in BACKOFF_SECONDS:
            if (wait := self._not_before - time.monotonic()) > _LONGEST_WAIT:
                raise SiteAwayError(f"the site asks for a pause of {wait / 60:,.0f} minutes")
            if wait > 1:
                self._emit(Progress(f"Giving {url.raw_host} a pause of {wait:.0f} s"))
            await asyncio.sleep(wait)
            began = time.monotonic()
            try:
                reply = await self._fetcher.download(url, conditions, follow=follow, limit=limit)
            finally:
                self._not_before = time.monotonic() + max(self._gap, time.monotonic() - began)
            says_when = "Retry-After" in reply.headers
            if reply.status != 429 and not (reply.status == 503 and says_when):
                return reply
            self._gap = max(self._gap, min(2 * self._gap + PUBLIC_GAP_SECONDS, BACKOFF_SECONDS[-1]))
            self._not_before = time.monotonic() + max(self._gap, reply.pause if says_when else backoff)
        raise SiteAwayError(f"the site keeps answering HTTP {reply.status}")

    async def listed(self, start: URL, scope: str) -> AsyncIterator[list[str]]:
        """The pages that the site's sitemaps and llms.txt name, a file at a time.

        robots.txt may name a sitemap on any host. Only the pages in `scope` are taken from it.
        """
        folder = start.origin().with_path("/" + scope.partition("/")[2], encoded=True)
        usual = [str(at / name) for name in ("llms.txt", "sitemap.xml") for at in (folder, start.origin())]
        named = list((await self._robots(start)).sitemaps)
        seen: set[str] = set()
        while address := next((one for one in (*usual, *named) if one not in seen), None):
            if len(seen) == _MOST_SITEMAPS:
                self._emit(Notice(f"Only the site's first {_MOST_SITEMAPS} sitemaps were read."))
                return
            seen.add(address)
            try:
                reply = await self._listing(web_url(address, start), start)
            except SiteAwayError:
                raise
            except AssistantError as error:
                if address in named or error.code == "too_large":
                    self._emit(Notice(f"The sitemap {one_line(address)} was not read: {error.message}."))
                continue
            if address.endswith("/llms.txt"):
                pages = await asyncio.to_thread(links.in_markdown, reply.body)
            else:
                pages, further = await asyncio.to_thread(links.in_sitemap, reply.body)
                named += further
            yield await asyncio.to_thread(links.under, scope, pages, reply.url)

    async def _listing(self, url: URL, start: URL) -> Reply:
        """Another host has its own rules and pauses, and its failure says nothing of the site."""
        if not links.same_host(url, start):
            try:
                return await Visitor(self._fetcher, self._emit, self._gap, url)._listing(url, url)
            except SiteAwayError as error:
                raise AssistantError("network", error.message) from None
        if not await self.allows(url):
            raise AssistantError("refused", "robots.txt forbids it")
        reply = await self.get(url, {}, follow=True, limit=links.SITEMAP_BYTES)
        if reply.status != 200:
            raise AssistantError("page", f"the site answered HTTP {reply.status}")
        return reply

    async def _robots(self, url: URL) -> Protego:
        """As RFC 9309 has it: a missing file allows everything, and one that is out of reach nothing."""
        if (origin := url.origin()) not in self._rules:
            try:
                reply = await self.get(origin / "robots.txt", {}, follow=True)
            except AssistantError as error:
                raise SiteAwayError(error.message) from None
            if reply.status >= 500:
                raise SiteAwayError(f"the site answered HTTP {reply.status}")
            self._rules[origin] = rules = Protego.parse(reply.body.decode("utf-8-sig", "replace"))
            self._gap = max(self._gap, rules.crawl_delay(AGENT) or 0)
            self._not_before = max(self._not_before, time.monotonic() + self._gap)
        return self._rules[origin]
