"""The pages that were read and the documents that were added."""

import asyncio
import os
import re
import shlex
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import ExitStack, suppress
from typing import Any, ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from assistant.core.errors import UsageError
from assistant.core.events import Emit
from assistant.core.wording import count
from assistant.library.importing import add_to_library, sync_library
from assistant.library.library import Library, Stored
from assistant.library.sites import Site, contents_of, entries, list_sites
from assistant.library.syncing import Report
from assistant.library.vectors import VectorIndex
from assistant.text.plain import one_line, printable
from assistant.tui.chat import Chat
from assistant.tui.screens.browser import heading, labelled
from assistant.tui.screens.dialogs import TextQuestion, ask
from assistant.tui.screens.sources import open_link
from assistant.tui.stored.browser import StoreBrowser
from assistant.tui.wording import dated, site

_PREVIEW = 6000
_FAILURES_LISTED = 10
_ORIGINS = {"web": "Page read", "document": "Document added", "zim": "Archive added"}
_CRAWL = re.compile(r"(?<!\S)--crawl(?!\S)")
_LIMIT = re.compile(r"(?<!\S)--max-pages(?:=|\s+|$)(\S*)")


def paths_in(text: str) -> list[str]:
    """One path as typed, spaces and all, or several as a shell or a drag from a file manager writes them."""
    names = [text]
    # os.path takes any text; pathlib raises on an unknown ~user or an overlong name.
    if not os.path.exists(os.path.expanduser(text)):  # noqa: PTH110, PTH111
        with suppress(ValueError):
            names = [name.strip('"') for name in shlex.split(text, posix=os.name != "nt")]
    return [os.path.expanduser(name) for name in names]  # noqa: PTH111


async def add_documents(chat: Chat, typed: str) -> str:
    """`typed` may hold --crawl and --max-pages, as on the command line."""
    limit = _LIMIT.search(typed)
    if limit and not re.fullmatch(r"[0-9]{1,9}", limit[1]):
        raise UsageError("--max-pages takes a number, as in /add URL --crawl --max-pages 200.")
    targets, crawl = _CRAWL.subn("", _LIMIT.sub("", typed))
    names, max_pages = paths_in(targets.strip()), int(limit[1]) if limit else None

    async def add(library: Library, vectors: VectorIndex, emit: Emit) -> Report:
        fetcher = await asyncio.to_thread(lambda: chat.services.fetcher)
        return await add_to_library(
            library, vectors, fetcher, names, emit, crawl=crawl > 0, max_pages=max_pages
        )

    return await _take_in(chat, "Adding to the library", add)


async def _take_in(
    chat: Chat, activity: str, work: Callable[[Library, VectorIndex, Emit], Coroutine[Any, Any, Report]]
) -> str:
    """Import, showing progress above the prompt, and say what happened."""
    services = chat.services
    await chat.backend.settled()
    chat.backend.stop_indexing()
    chat.app.activity.show(activity)
    with ExitStack() as ending:
        ending.callback(asyncio.get_running_loop().call_soon, chat.app.activity.clear)
        library, vectors = await asyncio.to_thread(lambda: (services.library, services.vectors))
        at_first = services.settings
        task = asyncio.create_task(work(library, vectors, chat.backend.emit))
        ending.callback(task.cancel)
        # A site takes minutes, and /offline must hold at once.
        while not (await asyncio.wait([task], timeout=0.05))[0]:
            if services.settings.offline and not at_first.offline:
                return "Stopped, since offline mode is on. What was read is kept; a sync does the rest."
    report = task.result()
    lines = [f"Added {count(len(report.added) + len(report.changed), 'document')} to the library."]
    lines += [f"{len(report.unchanged)} unchanged."] if report.unchanged else []
    lines += report.remarks()
    lines += [
        f"✗ {one_line(target)}: {one_line(why, 400)}" for target, why in report.failed[:_FAILURES_LISTED]
    ]
    if len(report.failed) > _FAILURES_LISTED:
        lines.append(f"✗ {len(report.failed) - _FAILURES_LISTED} more failed.")
    return "\n".join(lines)


class LibraryScreen(StoreBrowser[Stored]):
    HEADING = "Library"
    EMPTY = "The library is empty. Pages that are read land here; press a to add a file, folder or address."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "add", "Add"),
        Binding("s", "sync", "Sync"),
        Binding("o", "open", "Open in browser"),
        Binding("d,delete", "remove", "Remove"),
    ]

    def find(self, words: str) -> Sequence[Stored]:
        (library := self.services.current_library).refresh()
        if not words:
            return entries(library)
        items = [*list_sites(library), *library.items()]  # A search shows the pages of sites too.
        inside = {passage.document for passage in library.lexical(words, 100)}
        return [
            item for item in items if item.id in inside or words.lower() in f"{item.title} {item.url}".lower()
        ]

    def label(self, item: Stored) -> Content:
        return labelled(item.title or item.url, item.summary if isinstance(item, Site) else site(item.url))

    def describe(self, item: Stored) -> Content:
        library = self.services.current_library
        whole = contents_of(library, item) if isinstance(item, Site) else library.document(item.id).text
        text = printable(whole).expandtabs(4)
        rest = f"\n\n… `assistant library show {item.id}` prints all of it." if len(text) > _PREVIEW else ""
        kept = f"{'Site read' if isinstance(item, Site) else _ORIGINS[item.origin]} {dated(item.retrieved)}"
        published = f"Published {dated(item.published)}" if item.published else ""
        return Content.assemble(
            heading(item.title, item.url, kept, published), text[:_PREVIEW], (rest, "dim")
        )

    def action_add(self) -> None:
        self.chat.app.attempt(self._add())

    async def _add(self) -> None:
        if targets := await ask(self.app, TextQuestion("Add a file, folder or address (--crawl: a site)")):
            await self._show_outcome("Adding…", add_documents(self.chat, targets))

    def action_sync(self) -> None:
        syncing = _take_in(self.chat, "Syncing the library", sync_library)
        self.chat.app.attempt(self._show_outcome("Syncing…", syncing))

    async def _show_outcome(self, activity: str, work: Awaitable[str]) -> None:
        self._frame.border_subtitle = activity
        try:
            self.chat.app.notify(await work, markup=False)
        finally:
            self.reload()

    def action_open(self) -> None:
        if self.chosen:
            open_link(self.app, self.chosen.url)

    def action_remove(self) -> None:
        if item := self.chosen:
            self.chat.app.attempt(self.erase(lambda eraser: eraser.plan_removal([item.id])))
