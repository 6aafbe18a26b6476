"""The screens that search and erase what is stored."""

import asyncio
from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from assistant.core.wording import count
from assistant.memory.conversations import Mention
from assistant.text.plain import one_line
from assistant.tui.chat import Chat
from assistant.tui.screens.browser import Browser, Item
from assistant.tui.screens.dialogs import Confirm, ask


class StoreBrowser(Browser[Item]):
    """A browser over something that the user can search and erase."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "Search", key_display="/"),
        Binding("down", "leave_search", show=False),
    ]

    def __init__(self, chat: Chat, words: str = "") -> None:
        super().__init__(one_line(words))
        self.chat, self.services = chat, chat.services

    def compose_top(self) -> ComposeResult:
        yield Input(self.words, placeholder="Press / to search", compact=True, select_on_focus=False)

    def action_search(self) -> None:
        self.query_one(Input).focus()

    def action_leave_search(self) -> None:
        self._list.focus()

    def on_input_submitted(self) -> None:
        self._list.focus()

    def on_input_changed(self, message: Input.Changed) -> None:
        if message.value.strip() != self.words:
            self.words = message.value.strip()
            self._list.highlighted = None
            self.reload()

    async def erase(self, title: str, name: str, verb: str, eraser: Callable[[], list[Mention]]) -> None:
        """Ask, erase, and then offer to delete the messages that still mention it."""
        self.chat.require_idle()
        warning = "\n".join(
            [*(one_line(line, 300) for line in name.splitlines()), "", "This cannot be undone."]
        )
        if not await ask(self.app, Confirm(title, warning, verb, "Keep")):
            return
        await self.chat.backend.settled()
        self.chat.backend.stop_indexing()
        if mentions := await asyncio.to_thread(eraser):
            listing = "\n".join(f"{one_line(m.title, 30)}: {one_line(m.text, 120)}" for m in mentions)
            question = f"Still mentioned in {count(len(mentions), 'message')}. Delete those too?"
            if await ask(self.app, Confirm(question, listing, "Delete", "Keep")):
                await asyncio.to_thread(self.services.eraser.delete_mentions, mentions)
        self.reload()
        await self.chat.reread()
        for file in self.services.eraser.outputs.take_deleted():
            self.chat.app.transcript.note(f"Deleted the file {file}")
