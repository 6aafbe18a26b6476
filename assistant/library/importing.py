"""Adding files, folders, pages, sites and ZIM archives, and syncing them. A rerun resumes where one stopped."""

import asyncio
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.core.approval import Approver, refuse
from assistant.core.documents import Document
from assistant.core.errors import AssistantError, UsageError
from assistant.core.events import Emit, Event, Notice, Progress
from assistant.core.remedies import Remedy
from assistant.library.identity import signature, size_and_date
from assistant.library.library import Library
from assistant.library.sites import list_sites
from assistant.library.syncing import NEEDS_SPEECH_MODEL, Report, Sync, read_for_library, reason
from assistant.library.vectors import VectorIndex
from assistant.library.zim import file_path
from assistant.media.addresses import MediaReader
from assistant.media.speech_model import offer
from assistant.store.failures import FATAL
from assistant.text.plain import is_web, one_line

if TYPE_CHECKING:
    from assistant.web.fetch import Fetcher

_MOST_PAGES = 100_000


async def add_to_library(
    library: Library,
    vectors: VectorIndex,
    fetcher: "Fetcher",
    targets: Sequence[str],
    emit: Emit,
    *,
    crawl: bool = False,
    max_pages: int | None = None,
    approve: Approver = refuse,
) -> Report:
    """With `crawl`, an address stands for all the pages under it. A site that is known keeps its limit."""
    library.store.require_writable()
    if max_pages is not None and not (crawl and 0 < max_pages <= _MOST_PAGES):
        raise UsageError(
            f"A limit of pages is for a whole site, and from 1 to {_MOST_PAGES:,}.", Remedy("crawl")
        )
    if crawl and not any(map(is_web, targets)):
        raise UsageError("A whole site needs a web address, such as https://example.org/docs/.")
    report, places = Report(), []
    for target in dict.fromkeys(targets):
        with _noting_failure(report, target):
            if crawl and is_web(target):
                from assistant.library.crawling import read_site

                await read_site(library, target, max_pages, report, emit)
            elif is_web(target):
                emit(Progress(f"Reading {one_line(target)}"))
                media = MediaReader(fetcher, library.settings, library.store.home, approve, emit)
                added = await _add_page(library, fetcher, target, media)
                (report.added if added else report.unchanged).append(target)
                for notice in added.notices if added else ():
                    emit(Notice(f"{one_line(target)}: {notice}"))
            else:
                places += await asyncio.to_thread(_add_place, library, target, report)
    if places:
        await _follow(library, Sync(library, report).steps(places, retry=True), approve, emit)
    await _embed(vectors, emit)
    return report


async def sync_library(
    library: Library, vectors: VectorIndex, emit: Emit, approve: Approver = refuse
) -> Report:
    library.store.require_writable()
    await _follow(library, Sync(library, report := Report()).steps(retry=True), approve, emit)
    for site in await asyncio.to_thread(list_sites, library):
        if library.settings.offline:
            emit(Notice(f"Offline: {one_line(site.url)} was left as it is."))
            continue
        from assistant.library.crawling import Crawl

        with _noting_failure(report, site.url):
            await Crawl(library, site, report, emit).run()
    await _embed(vectors, emit)
    return report


@contextmanager
def _noting_failure(report: Report, target: str) -> Iterator[None]:
    try:
        yield
    except AssistantError as error:
        if error.code in FATAL:
            raise
        report.failed.append((target, error.message))
    except (OSError, ValueError, RuntimeError) as error:
        report.failed.append((target, reason(error)))


async def _follow(library: Library, steps: Iterator[Event], approve: Approver, emit: Emit) -> None:
    offered = False
    while event := await asyncio.to_thread(lambda: next(steps, None)):
        emit(event)
        if event is NEEDS_SPEECH_MODEL and not offered:
            offered = True
            try:
                await offer(library.settings, approve, emit)
            except AssistantError as error:  # The other files can still be read.
                emit(Notice(error.message, error.remedy))


def _add_place(library: Library, target: str, report: Report) -> list[str]:
    """The path to sync, if there is one. An archive is searched where it lies, so it is never out of step."""
    if not target.strip():
        raise ValueError("the name is empty")
    path = (file_path(target) if target.startswith("file://") else Path(target).expanduser()).resolve()
    status = path.stat()
    if path.suffix.lower() != ".zim" or path.is_dir():
        library.places.add(str(path), "folder" if path.is_dir() else "file")
        return [str(path)]
    stored, mark = library.lookup(path.as_uri()), size_and_date(signature(status))
    if stored and stored.etag == mark:
        report.unchanged.append(str(path))
    else:
        archive, origin, size = read_for_library(library, path)
        library.keep(archive, origin, etag=mark, size=size)
        report.added.append(str(path))
    return []


async def _add_page(library: Library, fetcher: "Fetcher", url: str, media: MediaReader) -> Document | None:
    from assistant.web.fetch import SLOW_PAGE_SECONDS

    stored = library.lookup(url)
    etag, modified = (stored.etag, stored.last_modified) if stored else (None, None)
    fetched = None
    if not (stored and library.settings.offline):
        fetched = await fetcher.fetch(
            url, etag=etag, last_modified=modified, seconds=SLOW_PAGE_SECONDS, read_media=media
        )
    if fetched:
        document, etag, modified = fetched.document, fetched.etag, fetched.last_modified
    elif stored:
        document = library.document(stored.id)
    else:
        raise AssistantError("page", "The server sent no page. Try again later.")
    return await asyncio.to_thread(_keep, library, document, etag, modified)


def _keep(library: Library, document: Document, etag: str | None, modified: str | None) -> Document | None:
    if not document.text.strip():
        raise AssistantError("empty", "It holds no text.")
    old = library.lookup(document.url)
    same = old and old.origin == "document" and library.document(old.id).text == document.text
    library.keep(document, "document", etag=etag, last_modified=modified)
    return None if same else document


async def _embed(vectors: VectorIndex, emit: Emit) -> None:
    loop, stop = asyncio.get_running_loop(), threading.Event()

    def relay(event: Event) -> None:
        if not stop.is_set():
            loop.call_soon_threadsafe(emit, event)

    try:
        await asyncio.to_thread(vectors.erase_deleted)
        await asyncio.to_thread(vectors.catch_up, relay, stop=stop, origins=["document"])
    except AssistantError as error:
        if error.code in FATAL:
            raise
        emit(
            Notice(
                f"The text is saved and can be found by its words, but not yet by meaning. {error.message}",
                error.remedy,
            )
        )
    finally:
        stop.set()
