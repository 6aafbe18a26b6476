"""One round over a site: the first reading, and every sync. Each page is saved with its links as it is read."""

import asyncio
import hashlib
import time
from contextlib import AsyncExitStack
from dataclasses import replace

from yarl import URL

from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, Progress
from assistant.core.remedies import Remedy
from assistant.core.wording import count
from assistant.library import stand_ins
from assistant.library.library import Library
from assistant.library.sites import Page, Site, SitePages, add_site
from assistant.library.syncing import Report
from assistant.store.failures import FATAL
from assistant.text.plain import one_line
from assistant.web import links
from assistant.web.detached import detached
from assistant.web.fetch import SLOW_PAGE_SECONDS, Fetcher, conditions_for, onward, validators
from assistant.web.policy import check_url, web_url
from assistant.web.reply import Reply
from assistant.web.urls import canonical
from assistant.web.visitor import PUBLIC_GAP_SECONDS, SiteAwayError, Visitor, is_public_site

# A trap of copies, redirects or empty pages never fills the limit on pages, so requests have one too.
_REQUESTS_PER_PAGE, _SPARE_REQUESTS = 4, 100
_FAILURES_IN_A_ROW = 3  # Then the front page shows whether the whole site is down.
_CANONICAL_STEPS = 3
_STOOD_IN_FOR = "the site shows one page in place of several"
_TEMPORARY, _GONE = (302, 303, 307), (404, 410)


async def read_site(
    library: Library, address: str, max_pages: int | None, report: Report, emit: Emit
) -> None:
    """Adds a site and reads it. One that has nothing but a move to another folder of its host is read there."""
    crawl = Crawl(library, await new_site(library, address, max_pages), report, emit)
    try:
        await crawl.run()
    except AssistantError as error:
        if error.code != "page" or not crawl.moved_to:
            raise
        emit(Notice(f"{one_line(address)} has moved to {one_line(crawl.moved_to)}, which is read instead."))
        await Crawl(library, await new_site(library, crawl.moved_to, max_pages), report, emit).run()


async def new_site(library: Library, address: str, max_pages: int | None) -> Site:
    url = web_url(address)
    if library.settings.offline:
        raise AssistantError("offline", "offline mode is on; turn it off to use the web")
    check_url(url, library.settings.allow_hosts)
    details = canonical(str(url)), links.scope_of(url), await is_public_site(url), max_pages
    return await asyncio.to_thread(add_site, library, *details)


class Crawl:
    def __init__(self, library: Library, site: Site, report: Report, emit: Emit) -> None:
        self._library, self._site, self._report, self._emit = library, site, report, emit
        self._pages = SitePages(library, site.id)
        # Its own connections, since a question that is asked meanwhile may close those that it used.
        self._fetcher = Fetcher(library.settings)
        self._visitor = Visitor(self._fetcher, emit, PUBLIC_GAP_SECONDS if site.public else 0, URL(site.url))
        self.moved_to = ""
        self._failures = 0
        self._first_miss = ""
        self._notices: list[Notice] = []
        # Stored pages that now show something else altogether, by their addresses.
        self._held: dict[str, tuple[Page, Document]] = {}

    async def run(self) -> None:
        """Raises if the site is out of reach, or has nothing to read. No page is dropped then."""
        async with AsyncExitStack() as held:
            held.push_async_callback(self._fetcher.aclose)
            try:
                held.enter_context(self._library.store.lock(f"site-{self._site.id}", timeout=0))
            except TimeoutError:
                raise AssistantError("library", "another assistant is reading this site now") from None
            await asyncio.to_thread(self._pages.begin_round)
            try:
                if await self._step():
                    async for listed in self._visitor.listed(URL(self._site.url), self._site.scope):
                        await asyncio.to_thread(self._pages.queue, listed)
                while await self._step():
                    pass
                if await asyncio.to_thread(self._pages.count, "gone") > 1:
                    await self._require_front_page(lost=_GONE)
                await asyncio.to_thread(self._settle_held)
                while await self._step():  # The copies of the pages that have just changed.
                    pass
                notice = await asyncio.to_thread(self._finish)
            except SiteAwayError as error:
                raise await asyncio.to_thread(self._give_up, error.message) from None
        self._tell()
        if notice:
            self._emit(Notice(notice))

    async def _step(self) -> bool:
        page, progress = await asyncio.to_thread(self._next)
        self._emit(progress)
        if page:
            await self._visit(page)
        if self._failures >= _FAILURES_IN_A_ROW:
            await self._require_front_page()
        return bool(page)

    def _next(self) -> tuple[Page | None, Progress]:
        pages, limit = self._pages, self._site.max_pages
        page, read = pages.next(), pages.count("read", "held")
        stored = pages.count("due", "read", "held", "skipped", "failed")
        is_spent = self._visitor.requests >= _REQUESTS_PER_PAGE * limit + _SPARE_REQUESTS
        if page and not page.document and (stored >= limit or is_spent):
            page = None
        expected = min(read + pages.due(), max(limit, stored)) if page else read
        return page, Progress(f"Reading {one_line(self._site.scope, 60)}", read, expected)

    async def _require_front_page(self, lost: tuple[int, ...] = ()) -> None:
        try:
            status = (await self._visitor.get(URL(self._site.url), {})).status
        except AssistantError as error:
            raise SiteAwayError(error.message) from None
        if status >= 500 or status in lost:
            raise SiteAwayError(f"the site answered HTTP {status}")
        self._failures = 0

    async def _visit(self, page: Page, chain: tuple[str, ...] = ()) -> None:
        """`chain` holds the pages that wait for this one, their canonical address."""
        url = URL(page.url)
        known = conditions_for(page.etag, page.last_modified) if page.document or page.digest == "" else {}
        try:
            if not await self._visitor.allows(url):
                return await self._pass_over(page, "barred by robots.txt", "the site's robots.txt forbids it")
            if await asyncio.to_thread(self._is_markdown_copy, page):
                return await self._pass_over(page, "duplicate", "it repeats another page")
            reply = await self._visitor.get(url, known)
            status = f"the site answered HTTP {reply.status}"
            if reply.status >= 500:
                raise AssistantError("page", status)
            self._failures = 0
            if reply.status == 304 and known:
                if page.owns:
                    self._report.unchanged.append(page.url)
                state = replace(page, state="read" if page.document else "skipped")
                await asyncio.to_thread(self._pages.save, state)
            elif target := onward(reply):
                await self._move(page, reply, target)
            elif reply.status == 200:
                await self._read(page, reply, chain)
            elif reply.status in _GONE:
                await self._pass_over(page, "not found", status, gone=True)
            elif page.owns:
                raise AssistantError("page", status)
            else:
                await self._pass_over(page, "closed", status)
        except AssistantError as error:
            if error.code in FATAL or isinstance(error, SiteAwayError):
                raise
            if error.code in ("unsupported", "too_large", "refused") and not page.owns:
                return await self._pass_over(page, "unreadable", error.message)
            self._failures += 1
            self._first_miss = self._first_miss or error.message
            self._report.failed.append((page.url, error.message))
            await asyncio.to_thread(self._pages.save, replace(page, state="failed"))

    def _is_markdown_copy(self, page: Page) -> bool:
        """llms.txt names a page by its address with ".md" added."""
        stem = page.url.removesuffix(".md")
        twins = (self._pages.at(stem + end) for end in ("", "/", ".html") if stem != page.url)
        return not page.owns and any(twin and (twin.document or twin.state == "removed") for twin in twins)

    async def _move(self, page: Page, reply: Reply, target: URL) -> None:
        """The target is queued like any link, and so meets the scope, robots.txt and the guard."""
        inside = links.under(self._site.scope, [str(target)], target)
        await asyncio.to_thread(self._pages.queue, inside)
        # A temporary redirect may lead to a sign-in or to an apology.
        moved = reply.status not in _TEMPORARY
        if moved and not page.document:
            page = _without_text(page, reply)
        # A move to a folder above would take in far more than was asked for.
        is_beside = links.same_host(target, URL(page.url)) and not self._site.scope.startswith(
            links.scope_of(target)
        )
        if moved and is_beside and not inside and not await asyncio.to_thread(self._pages.documents):
            self.moved_to = self.moved_to or str(target)
        why = "" if inside else f"it leads to {one_line(str(target), 200)}; add that address instead"
        await self._pass_over(page, "" if inside else "leading elsewhere", why, gone=moved)

    async def _read(self, page: Page, reply: Reply, chain: tuple[str, ...]) -> None:
        deadline = time.monotonic() + SLOW_PAGE_SECONDS
        found, declared = await detached(lambda: links.in_page(reply, self._site.scope))
        await asyncio.to_thread(self._pages.queue, [*filter(None, [declared]), *found])
        try:
            fetched = await self._fetcher.read(page.url, reply, deadline)
        except AssistantError as error:
            if page.owns:
                raise
            await self._pass_over(_without_text(page, reply), "unreadable", error.message)
            return
        original = None
        # A careless template names the front page as the canonical address of every page.
        if declared and declared not in (*chain, page.url) and not self._is_front(declared):
            original = await asyncio.to_thread(self._pages.at, declared)
            if original and original.state == "due" and len(chain) < _CANONICAL_STEPS:
                await self._visit(original, (*chain, page.url))
                original = await asyncio.to_thread(self._pages.at, declared)
        page = replace(page, etag=fetched.etag, last_modified=fetched.last_modified)
        await asyncio.to_thread(self._keep, page, fetched.document, original)
        self._tell()

    def _tell(self) -> None:
        while self._notices:
            self._emit(self._notices.pop(0))

    def _is_front(self, address: str) -> bool:
        url = URL(address)
        return address == self._site.url or (url.path == "/" and not url.query_string)

    def _keep(self, page: Page, document: Document, original: Page | None) -> None:
        """`original` is the page that this one names as its canonical address."""
        library, pages = self._library, self._pages
        digest = hashlib.sha256(document.text.encode(errors="replace")).hexdigest()
        with library.store.transaction():
            if not (current := pages.at(page.url)) or current.state == "removed":
                return
            same = page.owns and digest == page.digest
            if not (original and original.state in ("read", "held", "removed")) or (
                page.owns and original.document == page.document
            ):
                if not same and self._must_wait(current, document):
                    self._held[page.url] = page, document
                    pages.save(replace(current, state="held"))
                    return
                original = pages.with_same_text(page, digest)
            if original and page.owns:
                pages.release_copies(page)
                pages.save(replace(current, state="gone"))
            elif original:
                self._report.left_out["duplicate"] += 1
                pages.save(replace(page, state="read", document=original.document, digest=digest))
            if original:
                return
            if page.owns and not same:
                pages.release_copies(page)
            kept = library.keep(document, "document", etag=page.etag, last_modified=page.last_modified)
            pages.save(replace(page, state="read", document=kept, digest=digest))
        report = self._report
        (report.unchanged if same else report.changed if page.owns else report.added).append(page.url)
        if not same:
            self._notices += [Notice(f"{one_line(page.url)}: {notice}") for notice in document.notices]

    def _must_wait(self, page: Page, new: Document) -> bool:
        """Whether a stored page would lose its text. Only the whole round shows if an apology has taken its place."""
        if not (page.owns and page.document) or page.state == "held":
            return False
        return stand_ins.replaces(new.text, self._library.document(page.document).text)

    def _settle_held(self) -> None:
        """Save the held pages, but for those that show the same as others. Until now, a kill lost none of them."""
        pages = self._pages
        # A host that has lost a site answers 404 to everything, or shows one page of its own for it.
        if pages.count("read", "held") == 1 and pages.count("gone") > 1:
            raise SiteAwayError(_STOOD_IN_FOR)
        apologies = stand_ins.among({url: document.text for url, (_, document) in self._held.items()})
        for url, (page, document) in self._held.items():
            if url not in apologies:
                self._keep(page, document, None)
            elif stored := pages.at(url):
                pages.save(replace(stored, state="failed"))
                self._report.failed.append((url, _STOOD_IN_FOR))
        if self._site.url in apologies:
            raise SiteAwayError(_STOOD_IN_FOR)

    async def _pass_over(self, page: Page, kind: str, why: str, *, gone: bool = False) -> None:
        """A stored copy stays, unless the site says that the page is `gone`."""
        self._first_miss = self._first_miss or why
        if kind and not page.owns:
            self._report.left_out[kind] += 1
        if page.owns and gone:
            await asyncio.to_thread(self._pages.release_copies, page)
        state = replace(page, state="gone" if page.owns and gone else "skipped")
        await asyncio.to_thread(self._pages.save, state if page.owns else replace(state, document=None))

    def _finish(self) -> str:
        pages, site = self._pages, self._site
        if not pages.at(site.url):
            return f"{one_line(site.url)} was removed while it was being read."
        read, due = pages.count("read"), pages.due()
        if read == 0:
            raise SiteAwayError(self._first_miss or "it has no page to read")
        self._report.removed += pages.drop_gone()
        pages.set_state("limited" if due else "complete")
        if due:
            return (
                f"{one_line(site.url)} has more than the limit of {count(site.max_pages, 'page')} allows: "
                f"{count(due, 'link')} not followed. Add it again with a higher limit for more."
            )
        return ""

    def _give_up(self, why: str) -> AssistantError:
        pages, why = self._pages, why.rstrip(".")
        if not (kept := len(pages.documents())):
            pages.remove()
            return AssistantError("page", f"{why}.")
        pages.set_state("unreachable")
        return AssistantError("page", f"{why}. The library keeps its {count(kept, 'page')}.", Remedy("sync"))


def _without_text(page: Page, reply: Reply) -> Page:
    """It is remembered as it is, so that a sync need not download it again."""
    etag, last_modified = validators(reply)
    return replace(page, digest="", etag=etag, last_modified=last_modified)
