"""The pages that were read and the documents that were added."""

import asyncio
import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from assistant.core.wording import count
from assistant.library.importing import add_to_library
from assistant.library.library import Stored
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


def paths_in(text: str) -> list[str]:
    """One path as typed, spaces and all, or several as a shell or a drag from a file manager writes them."""
    names = [text]
    # os.path takes any text; pathlib raises on an unknown ~user or an overlong name.
    if not os.path.exists(os.path.expanduser(text)):  # noqa: PTH110, PTH111
        with suppress(ValueError):
            names = [name.strip('"') for name in shlex.split(text, posix=os.name != "nt")]
    return [os.path.expanduser(name) for name in names]  # noqa: PTH111


async def add_documents(chat: Chat, targets: str) -> str:
    """Import, showing progress above the prompt, and say what happened."""
    services = chat.services
    await chat.backend.settled()
    chat.backend.stop_indexing()
    chat.app.activity.show("Adding to the library")
    try:
        library, vectors, fetcher = await asyncio.to_thread(
            lambda: (services.library, services.vectors, services.fetcher)
        )
        report = await add_to_library(library, vectors, fetcher, paths_in(targets), chat.backend.emit)
    finally:
        asyncio.get_running_loop().call_soon(chat.app.activity.clear)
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
        Binding("o", "open", "Open in browser"),
        Binding("d,delete", "remove", "Remove"),
    ]

    def find(self, words: str) -> Sequence[Stored]:
        (library := self.services.current_library).refresh()
        items = library.items()
        if not words:
            return items
        inside = {passage.document for passage in library.lexical(words, 100)}
        return [
            item for item in items if item.id in inside or words.lower() in f"{item.title} {item.url}".lower()
        ]

    def label(self, item: Stored) -> Content:
        return labelled(item.title or item.url, site(item.url))

    def describe(self, item: Stored) -> Content:
        text = printable(self.services.current_library.document(item.id).text).expandtabs(4)
        rest = f"\n\n… `assistant library show {item.id}` prints all of it." if len(text) > _PREVIEW else ""
        kept = f"{_ORIGINS[item.origin]} {dated(item.retrieved)}"
        published = f"Published {dated(item.published)}" if item.published else ""
        return Content.assemble(
            heading(item.title, item.url, kept, published), text[:_PREVIEW], (rest, "dim")
        )

    def action_add(self) -> None:
        self.chat.app.attempt(self._add())

    async def _add(self) -> None:
        if targets := await ask(self.app, TextQuestion("Add a file, folder or address")):
            self._frame.border_subtitle = "Adding…"
            try:
                self.app.notify(await add_documents(self.chat, targets), markup=False)
            finally:
                self.reload()

    def action_open(self) -> None:
        if self.chosen:
            open_link(self.app, self.chosen.url)

    def action_remove(self) -> None:
        if item := self.chosen:
            self.chat.app.attempt(
                self.erase(
                    "Remove this from the library?",
                    item.title or item.url,
                    "Remove",
                    lambda: self.services.eraser.remove_documents([item.id]),
                )
            )
