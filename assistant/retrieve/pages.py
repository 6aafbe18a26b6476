"""Reads web pages into the library, asking their servers only when the stored copy is stale."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from assistant.core.documents import Document, Hit, Passage
from assistant.core.errors import AssistantError, WalledPageError
from assistant.core.events import Emit, Notice, PageRead, PageSkipped, Progress
from assistant.formats.limits import UNHEARD
from assistant.library.library import Library
from assistant.store.failures import FATAL
from assistant.text.words import terms

if TYPE_CHECKING:
    from assistant.media.addresses import MediaReader
    from assistant.web.fetch import Fetcher

Reader = Callable[..., Coroutine[Any, Any, int]]

PAGES = 8
DEADLINE_SECONDS = 10.0
# It is part of the title, which every list of sources, export and prompt shows.
SNIPPET_LABEL = "[search snippet] "
# Once most pages are in, a straggler is not worth the whole deadline.
_MOST = 0.7
_STRAGGLER_SECONDS = 1.0
# Until then, a page that has been silent this long has the next result read beside it.
_STALLED_SECONDS = 2.5
_UNREACHABLE = ("network", "timeout", "offline")


async def read_page(
    library: Library,
    fetcher: "Fetcher",
    hit: Hit,
    emit: Emit,
    seconds: float = 30,
    *,
    arrived: Callable[[], None] = lambda: None,
    live: bool = False,
    read_media: "MediaReader | None" = None,
) -> int:
    """The page's id in the library. `arrived` is called once nothing more is awaited from the network.

    With `live`, a saved copy is used only if the server confirms it.
    """
    stored = await asyncio.to_thread(library.lookup, hit.url)
    if stored and stored.title.startswith(SNIPPET_LABEL):
        stored = None
    # An abstract must not replace a page that the user added.
    if hit.abstract and not (stored and stored.origin == "document"):
        arrived()
        paper = Document(hit.url, hit.title, hit.abstract, hit.published, citation=hit.citation)
        kept = await asyncio.to_thread(library.keep, paper, "web")
        emit(PageRead(hit.url, hit.title))
        return kept
    is_unheard = stored and read_media and UNHEARD in library.document(stored.id).notices
    if stored and stored.fresh and not (live or is_unheard):
        emit(PageRead(hit.url, stored.title, cached=True))
        return stored.id
    try:
        etag, modified = (stored.etag, stored.last_modified) if stored else (None, None)
        fetched = await fetcher.fetch(
            hit.url,
            etag=etag,
            last_modified=modified,
            seconds=seconds,
            arrived=arrived,
            read_media=read_media,
        )
    except AssistantError as error:
        if live or not stored or not (error.code in _UNREACHABLE or isinstance(error, WalledPageError)):
            raise
        emit(Notice(f"{hit.url} could not be reached, so the copy from {stored.retrieved[:10]} was used."))
        emit(PageRead(hit.url, stored.title, cached=True))
        return stored.id
    arrived()
    if fetched is None:
        assert stored, "only a stored page is revalidated"
        await asyncio.to_thread(library.touch, hit.url)
        emit(PageRead(hit.url, stored.title, cached=True))
        return stored.id
    page = fetched.document
    page = replace(page, title=page.title or hit.title, published=page.published or hit.published)
    if hit.citation:  # The index's title says if the paper was retracted.
        page = replace(page, title=hit.title, citation=hit.citation)
    kept = await asyncio.to_thread(
        library.keep, page, "web", etag=fetched.etag, last_modified=fetched.last_modified
    )
    emit(PageRead(hit.url, page.title))
    for notice in page.notices:
        emit(Notice(f"{page.title}: {notice}"))
    return kept


async def read_pages(
    library: Library,
    fetcher: "Fetcher",
    hits: Sequence[Hit],
    emit: Emit,
    *,
    wanted: int = PAGES,
    live: bool = False,
) -> list[int]:
    """Goes down the hits until `wanted` pages are in or time is up. The ids are in the order of the hits.

    A page that fails or is late is skipped, and said to be. One that is closed to programs is also stood in
    for by its snippet, which does not count as a page.
    """
    reading = _Reading(partial(read_page, library, fetcher, live=live), hits, emit, wanted)
    outcomes = await reading.run()
    for outcome in outcomes:
        if isinstance(outcome, AssistantError) and outcome.code in FATAL:
            raise outcome
    kept = []
    for hit, outcome in zip(hits, outcomes, strict=False):
        if isinstance(outcome, int):
            kept.append(outcome)
        elif isinstance(outcome, WalledPageError) and hit.snippet and not live:
            snippet = Document(hit.url, SNIPPET_LABEL + hit.title, hit.snippet, hit.published)
            kept.append(await asyncio.to_thread(library.keep, snippet, "web"))
            emit(PageSkipped(hit.url, f"{outcome.message.partition('. ')[0]}; its search snippet is used"))
        else:
            late = isinstance(outcome, asyncio.CancelledError)
            emit(PageSkipped(hit.url, "it was much slower than the others" if late else str(outcome)))
    if missed := sum(not isinstance(outcome, int) for outcome in outcomes):
        emit(Notice(f"{missed} of {len(outcomes)} pages could not be read"))
    return kept


class _Reading:
    """Decides when to start on another hit, and when to stop waiting."""

    def __init__(self, read: Reader, hits: Sequence[Hit], emit: Emit, wanted: int) -> None:
        self._read, self._hits, self._emit, self._wanted = read, hits, emit, wanted
        self._tasks: list[asyncio.Task[int]] = []
        self._arrived: set[int] = set()
        self._deadline = time.monotonic() + DEADLINE_SECONDS

    async def run(self) -> list[int | BaseException]:
        """An outcome for each hit that was tried, in order."""
        try:
            await self._wait_for_most()
            # A long page that is slow only to convert is no straggler.
            if converting := [self._tasks[index] for index in self._arrived]:
                await asyncio.wait(converting)
        finally:
            for task in self._tasks:
                task.cancel()
            outcomes = await asyncio.gather(*self._tasks, return_exceptions=True)
        return outcomes

    async def _wait_for_most(self) -> None:
        stalled: set[asyncio.Task[int]] = set()
        give_up = None
        while (read := sum(task.done() and not task.exception() for task in self._tasks)) < self._wanted:
            if self._start(self._wanted - read - len(self._pending() - stalled)):
                give_up = None
            if not (pending := self._pending()):
                return
            expected = min(self._wanted, read + len(pending))
            self._emit(Progress("Reading pages", read, expected))
            if read >= _MOST * expected:
                give_up = give_up or time.monotonic() + _STRAGGLER_SECONDS
            patience = give_up - time.monotonic() if give_up else _STALLED_SECONDS
            done, _ = await asyncio.wait(pending, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
            if not done:
                if give_up:
                    return
                stalled = pending - {self._tasks[index] for index in self._arrived}

    def _start(self, count: int) -> bool:
        seconds, first = self._deadline - time.monotonic(), len(self._tasks)
        if seconds > DEADLINE_SECONDS / 10:
            for index, hit in enumerate(self._hits[first : first + max(count, 0)], first):
                reading = self._read(hit, self._emit, seconds, arrived=partial(self._arrived.add, index))
                self._tasks.append(asyncio.create_task(reading))
        return len(self._tasks) > first

    def _pending(self) -> set[asyncio.Task[int]]:
        return {task for task in self._tasks if not task.done()}


def without_spare_snippets(passages: Sequence[Passage]) -> list[Passage]:
    """A page that was read is the better source for whatever a snippet only repeats."""
    read = [passage for passage in passages if not passage.title.startswith(SNIPPET_LABEL)]
    snippets = [passage for passage in passages if passage.title.startswith(SNIPPET_LABEL)]
    said = [terms(passage.text) for passage in read] if snippets else []
    return [*read, *(s for s in snippets if not any(map(terms(s.text).issubset, said)))]
