"""The screens that search and erase what is stored."""

import asyncio
from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from assistant.app.erasing import Eraser, Erasure
from assistant.core.approval import Approval, ApprovalRequest
from assistant.text.plain import one_line
from assistant.tui.chat import Chat
from assistant.tui.screens.browser import Browser, Item
from assistant.tui.screens.dialogs import ApprovalDialog, ask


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

    async def erase(self, plan: Callable[[Eraser], Erasure]) -> None:
        await erase(self.chat, plan)
        self.reload()


async def erase(chat: Chat, plan: Callable[[Eraser], Erasure]) -> None:
    """Ask the one question, and show what went."""

    async def approve(request: ApprovalRequest) -> Approval:
        approval = await ask(chat.app, ApprovalDialog(request)) or Approval(granted=False)
        if approval.granted:
            await chat.backend.settled()
            chat.backend.stop_indexing()
        return approval

    chat.require_idle()
    erasure = await asyncio.to_thread(lambda: plan(chat.services.eraser))
    erased = await chat.services.eraser.erase(erasure, approve)
    if erased.names:
        await chat.reread()
    for remark in erased.remarks:
        chat.app.transcript.note(remark)
