"""Remembered facts, and where each came from."""

import asyncio
from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from assistant.core.wording import age
from assistant.memory.facts import Fact
from assistant.tui.screens.browser import StoreBrowser, heading, labelled
from assistant.tui.screens.dialogs import TextQuestion, ask
from assistant.tui.wording import dated


class MemoryScreen(StoreBrowser[Fact]):
    HEADING = "Memory"
    EMPTY = "Nothing is remembered yet. Say “remember that…” in a conversation, or press a."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "add", "Add"),
        Binding("e", "edit", "Edit"),
        Binding("d,delete", "forget", "Forget"),
    ]

    def find(self, words: str) -> Sequence[Fact]:
        facts = self.services.facts.items()
        if not words:
            return facts
        # The search matches whole words; a word still being typed matches as plain text.
        found = [
            *self.services.facts.search(words, 50),
            *(f for f in facts if words.lower() in f.text.lower()),
        ]
        return list({fact.id: fact for fact in found}.values())

    def label(self, item: Fact) -> Content:
        return labelled(item.text, age(item.learnt), 56)

    def describe(self, item: Fact) -> Content:
        titles = [c.title for c in self.services.conversations.items() if c.id == item.conversation]
        where = f"In the conversation “{titles[0]}”" if titles else ""
        return heading(item.text, f"Learnt {dated(item.learnt)}", f"From: {item.source}", where)

    def action_add(self) -> None:
        self.chat.app.attempt(self._add())

    async def _add(self) -> None:
        if text := await ask(self.app, TextQuestion("What should be remembered?")):
            saved = await asyncio.to_thread(lambda: self.services.facts.add(text, source="added in /memory"))
            for old in saved.replaced:
                self.chat.app.tell(f"This replaces: {old.text}")
            self.reload()

    def on_option_list_option_selected(self) -> None:
        self.action_edit()

    def action_edit(self) -> None:
        if self.chosen:
            self.chat.app.attempt(self._edit(self.chosen))

    async def _edit(self, fact: Fact) -> None:
        if text := await ask(self.app, TextQuestion("Edit this fact", fact.text)):
            await asyncio.to_thread(lambda: self.services.facts.edit(fact.id, text))
            self.reload()

    def action_forget(self) -> None:
        if fact := self.chosen:
            self.chat.app.attempt(
                self.erase(
                    "Forget this fact?",
                    fact.text,
                    "Forget",
                    lambda: self.services.eraser.forget_fact(fact.id),
                )
            )
