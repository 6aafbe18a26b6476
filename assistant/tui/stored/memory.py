"""Remembered facts: where each came from, what it replaced and when it was last used."""

import asyncio
from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from assistant.app.adding import remember
from assistant.app.values import Fact
from assistant.core.errors import UsageError
from assistant.core.wording import age
from assistant.text.plain import one_line
from assistant.tui.screens.browser import heading, labelled
from assistant.tui.screens.dialogs import Picker, TextQuestion, ask
from assistant.tui.stored.browser import StoreBrowser
from assistant.tui.wording import dated

_WAYS = {
    "auto": "Keep lasting facts that I mention, and tell me",
    "ask": "Ask before keeping each one",
    "off": "Keep only what I ask you to remember",
}


class MemoryScreen(StoreBrowser[Fact]):
    HEADING = "Memory"
    EMPTY = "Nothing is remembered yet. Say “remember that…” in a conversation, or press a."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "add", "Add"),
        Binding("e", "edit", "Edit"),
        Binding("d,delete", "forget", "Forget"),
        Binding("r", "restore", "Restore"),
        Binding("o", "open", "Origin"),
        Binding("l", "learning", "Learn"),
    ]

    def find(self, words: str) -> Sequence[Fact]:
        facts = self.services.facts.items(superseded=True)[::-1]
        facts.sort(key=lambda fact: bool(fact.superseded))
        if not words:
            return facts
        # The search matches whole words; a word still being typed matches as plain text.
        typed = [fact for fact in facts if words.casefold() in fact.text.casefold()]
        return list({f.id: f for f in (*typed, *self.services.memory.fact_search.search(words, 20))}.values())

    def label(self, item: Fact) -> Content:
        if item.superseded:
            return Content.assemble((one_line(item.text, 56), "dim strike"), ("  replaced", "dim"))
        return labelled(item.text, age(item.learnt), 56)

    def describe(self, item: Fact) -> Content:
        facts = self.services.facts
        titles = [c.title for c in self.services.conversations.items() if c.id == item.conversation]
        details = heading(
            item.text,
            f"Learnt {dated(item.learnt)}",
            f"From: {item.source}",
            f"In the conversation “{titles[0]}”" if titles else "",
            f"Last used {dated(item.used)}" if item.used else "Not used yet",
        )
        if item.superseded:
            newer = f" by “{one_line(facts.get(item.superseded_by).text)}”" if item.superseded_by else ""
            details += Content(f"Replaced {dated(item.superseded)}{newer}. Press r to use it again.\n\n")
        if older := facts.earlier_versions(item.id):
            lines = "".join(
                f"\n{one_line(old.text, 400)} (until {(old.superseded or '')[:10]})" for old in older
            )
            details += Content.assemble(("It replaced", "dim"), lines)
        return details

    def action_add(self) -> None:
        self.chat.app.attempt(self._add())

    async def _add(self) -> None:
        self._require_saving()
        self.chat.require_idle()
        if text := await ask(self.app, TextQuestion("What should be remembered?")):
            with self.chat.app.activity.during():
                self.chat.app.tell(await remember(self.services, text, self.chat.backend.emit))
            self.reload()

    def on_option_list_option_selected(self) -> None:
        self.action_edit()

    def action_edit(self) -> None:
        if self.chosen:
            self.chat.app.attempt(self._edit(self.chosen))

    async def _edit(self, fact: Fact) -> None:
        self._require_saving()
        if text := await ask(self.app, TextQuestion("Edit this fact", fact.text)):
            await asyncio.to_thread(lambda: self.services.facts.edit(fact.id, text))
            self.reload()

    def action_forget(self) -> None:
        if fact := self.chosen:
            self.chat.app.attempt(self.erase(lambda eraser: eraser.plan_facts([fact.id])))

    def action_restore(self) -> None:
        if self.chosen:
            self.chat.app.attempt(self._restore(self.chosen))

    async def _restore(self, fact: Fact) -> None:
        self._require_saving()
        if not fact.superseded:
            raise UsageError("This fact is in use. Only one that was replaced can be restored.")
        await asyncio.to_thread(self.services.facts.restore, fact.id)
        self.reload()

    def action_open(self) -> None:
        if self.chosen and (conversation := self.chosen.conversation):
            self.close(None)
            self.chat.app.attempt(self.chat.open(conversation))
        elif self.chosen:
            self.notify("This fact comes from no saved conversation.")

    def action_learning(self) -> None:
        self.chat.app.attempt(self._choose_way())

    async def _choose_way(self) -> None:
        self._require_saving()
        if fixed := self.services.settings.learn:
            raise UsageError(f"The setting `learn` is “{fixed}”. Remove it to choose here.")
        current = await asyncio.to_thread(self.services.facts.way_of_learning)
        if way := await ask(self.app, Picker("Learning as you talk", _WAYS, current or "")):
            await asyncio.to_thread(self.services.facts.choose_way_of_learning, way)

    def _require_saving(self) -> None:
        if self.services.incognito:
            raise UsageError("This chat is incognito, so nothing can be saved.")
