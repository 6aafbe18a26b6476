"""The pages that were read and the documents that were added."""

import asyncio
import os
import re
import shlex
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from assistant.app import adding, browsing
from assistant.app.finding import Match, find_in_library
from assistant.app.values import Report, Site
from assistant.core.errors import UsageError
from assistant.core.events import Emit
from assistant.text.plain import printable
from assistant.tui.chat import Chat
from assistant.tui.screens.browser import heading, labelled
from assistant.tui.screens.dialogs import TextQuestion, ask
from assistant.tui.screens.sources import open_link
from assistant.tui.stored.browser import StoreBrowser
from assistant.tui.wording import dated, site

_PREVIEW = 6000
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
    add = partial(
        adding.add, chat.services, names, crawl=crawl > 0, max_pages=max_pages, approve=chat.approve
    )
    return await _take_in(chat, "Adding to the library", add)


async def _take_in(chat: Chat, activity: str, work: Callable[[Emit], Coroutine[Any, Any, Report]]) -> str:
    """Import, showing progress above the prompt, and say what happened."""
    services = chat.services
    await chat.backend.settled()
    chat.backend.stop_indexing()
    with chat.app.activity.during(activity), ExitStack() as ending:
        at_first = services.settings
        task = asyncio.create_task(work(chat.backend.emit))
        ending.callback(task.cancel)
        # A site takes minutes, and /offline must hold at once.
        while not (await asyncio.wait([task], timeout=0.05))[0]:
            if services.settings.offline and not at_first.offline:
                return "Stopped, since offline mode is on. What was read is kept; a sync does the rest."
    return adding.outcome(task.result())


class LibraryScreen(StoreBrowser[Match]):
    HEADING = "Library"
    EMPTY = "The library is empty. Pages that are read land here; press a to add a file, folder or address."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "add", "Add"),
        Binding("s", "sync", "Sync"),
        Binding("o", "open", "Open in browser"),
        Binding("d,delete", "remove", "Remove"),
    ]

    def find(self, words: str) -> Sequence[Match]:
        return find_in_library(self.services, words)

    def label(self, match: Match) -> Content:
        item = match.item
        return labelled(item.title or item.url, item.summary if isinstance(item, Site) else site(item.url))

    def describe(self, match: Match) -> Content:
        item = match.item
        _, whole = browsing.item_with_text(self.services.current_library, str(item.id))
        text = printable(whole).expandtabs(4)
        rest = f"\n\n… `assistant library show {item.id}` prints all of it." if len(text) > _PREVIEW else ""
        kept = f"{'Site read' if isinstance(item, Site) else _ORIGINS[item.origin]} {dated(item.retrieved)}"
        published = f"Published {dated(item.published)}" if item.published else ""
        excerpt = [(part, "bold reverse" if is_match else "italic") for part, is_match in match.excerpt]
        if excerpt:
            excerpt.append(("\n\n", ""))
        return Content.assemble(
            heading(item.title, item.url, kept, published), *excerpt, text[:_PREVIEW], (rest, "dim")
        )

    def action_add(self) -> None:
        self.chat.app.attempt(self._add())

    async def _add(self) -> None:
        if targets := await ask(self.app, TextQuestion("Add a file, folder or address (--crawl: a site)")):
            await self._show_outcome("Adding…", add_documents(self.chat, targets))

    def action_sync(self) -> None:
        syncing = _take_in(
            self.chat, "Syncing the library", partial(adding.sync, self.services, approve=self.chat.approve)
        )
        self.chat.app.attempt(self._show_outcome("Syncing…", syncing))

    async def _show_outcome(self, activity: str, work: Awaitable[str]) -> None:
        self._frame.border_subtitle = activity
        try:
            self.chat.app.notify(await work, markup=False)
        finally:
            self.reload()

    def action_open(self) -> None:
        if self.chosen:
            open_link(self.app, self.chosen.item.url)

    def action_remove(self) -> None:
        if match := self.chosen:
            self.chat.app.attempt(self.erase(lambda eraser: eraser.plan_removal([match.item.id])))
