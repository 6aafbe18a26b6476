"""Saved conversations."""

import asyncio
from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.events import Click

from assistant.app.values import Conversation
from assistant.core.wording import age, count
from assistant.text.plain import one_line
from assistant.tui.screens.browser import heading, labelled
from assistant.tui.screens.dialogs import TextQuestion, ask
from assistant.tui.status import SEPARATOR
from assistant.tui.stored.browser import StoreBrowser
from assistant.tui.wording import dated

_PREVIEWED_TURNS = 8


class HistoryScreen(StoreBrowser[Conversation]):
    HEADING = "History"
    EMPTY = "No conversation has been saved yet."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "resume", "Resume", priority=True),
        Binding("r", "rename", "Rename"),
        Binding("d,delete", "delete", "Delete"),
    ]

    def find(self, words: str) -> Sequence[Conversation]:
        return self.services.find_conversations(words, self.chat.session.space)

    def label(self, item: Conversation) -> Content:
        is_open = item.id == self.chat.session.conversation
        return labelled(item.title, "open now" if is_open else age(item.updated))

    def describe(self, item: Conversation) -> Content:
        facts = SEPARATOR.join([count(item.turns, "turn"), dated(item.updated), item.id])
        return heading(item.title, facts) + Content("\n\n").join(
            Content.assemble(
                (f"› {one_line(turn.message)}\n", "$text-primary"),
                one_line(turn.answer.answer, 400) if turn.answer else "",
            )
            for turn in self.services.conversations.turns(item.id, _PREVIEWED_TURNS)
        )

    def on_click(self, event: Click) -> None:
        if event.chain == 2 and event.widget is self._list:
            self.action_resume()

    def action_resume(self) -> None:
        if self.focused is not self._list:
            self._list.focus()
        elif item := self.chosen:
            self.close(None)
            if item.id != self.chat.session.conversation:
                self.chat.app.attempt(self.chat.open(item.id))

    def action_rename(self) -> None:
        if self.chosen:
            self.chat.app.attempt(self._rename(self.chosen))

    async def _rename(self, item: Conversation) -> None:
        if title := await ask(self.app, TextQuestion("Rename this conversation", item.title)):
            await asyncio.to_thread(self.services.conversations.rename, item.id, title)
            self.reload()

    def action_delete(self) -> None:
        if item := self.chosen:
            self.chat.app.attempt(self.erase(lambda eraser: eraser.plan_conversation(item.id)))
