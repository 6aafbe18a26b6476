"""Carries out a request to remember or to forget, and keeps what the user says of their life in passing."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from assistant.config import Settings
from assistant.core.approval import ApprovalRequest, Approver
from assistant.core.budget import BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, Progress
from assistant.core.remedies import Remedy
from assistant.memory import changes, statements
from assistant.memory.erasure import Erased, Erasure
from assistant.memory.fact_search import CLOSE
from assistant.memory.facts import OVERHEARD, Saved
from assistant.memory.memory import Memory
from assistant.models.model import Model
from assistant.text.plain import literal


class Forgets(Protocol):
    def plan_facts(self, ids: Iterable[int | str]) -> Erasure: ...

    async def erase(self, erasure: Erasure, approve: Approver) -> Erased: ...


@dataclass
class MemoryRequests:
    """For one turn. Only the user's own message is ever a source. `attended`: a person can be asked."""

    memory: Memory
    eraser: Callable[[], Forgets]
    settings: Settings
    model: Model
    approve: Approver
    emit: Emit
    conversation: str | None
    saves: bool
    attended: bool

    async def remember(self, fact: str) -> str:
        if not (self.settings.memory and self.saves):
            reason = "memory is off" if self.saves else "this chat is incognito"
            return f"I did not save that, because {reason}. I will know it in this conversation only."
        saved = await self._keep(fact, "said in a conversation")
        if saved.is_new:
            self.emit(Notice("This is kept across conversations.", Remedy("undo_memory", str(saved.fact.id))))
        return f"Remembered: {saved.fact.text}" + "".join(
            f"\n\nThis replaces: {old.text}" for old in saved.replaced
        )

    async def forget(self, named: str) -> str:
        """The user always confirms: "forget about London" may be a figure of speech."""
        if not self.saves:
            return "Nothing was erased, because this chat is incognito and changes nothing that is saved."
        eraser, search = self.eraser(), self.memory.fact_search
        facts = await asyncio.to_thread(search.named, named)
        if not facts and self.attended:  # A guess by meaning needs someone to read it.
            facts = await asyncio.to_thread(search.search, named, 1, CLOSE)
        if not facts:
            self.emit(Notice("No memory matches.", Remedy("list", "memory")))
            return "I have no such memory."
        erasure = await asyncio.to_thread(eraser.plan_facts, [fact.id for fact in facts])
        erased = await eraser.erase(erasure, self.approve)
        if not erased.names:
            return "Nothing was erased, as it was not confirmed."
        reply = "Forgotten." if len(facts) == 1 else f"Forgotten: {len(facts)} memories."
        return "\n\n".join([reply, *map(literal, erased.remarks)])

    async def learn(self, message: str) -> None:
        """It follows the answer, so as not to delay it. Neither a failure nor a stop here costs the answer."""
        with suppress(AssistantError, BudgetSpent, asyncio.CancelledError):
            if self.settings.memory and self.saves:
                await self._learn(message)

    async def _learn(self, message: str) -> None:
        memory = self.memory
        way = self.settings.learn or memory.facts.way_of_learning()
        if way == "off" or (way != "auto" and not self.attended) or len(message) > statements.LONGEST:
            return
        self.emit(Progress("Looking for something to remember"))
        fact = await statements.lasting_fact(message, self.model)
        if not fact or await asyncio.to_thread(memory.facts.known, fact) is not None:
            return
        if way == "ask" and not (await self.approve(ApprovalRequest("remember", fact))).granted:
            return
        if way is None and not await self._may_learn_from_now_on(fact):
            return
        saved = await self._keep(fact, OVERHEARD)
        replaced = "".join(f" It replaces “{old.text}”." for old in saved.replaced)
        undo = Remedy("undo_memory", str(saved.fact.id))
        self.emit(Notice(f"Remembered “{saved.fact.text}”.{replaced}", undo))

    async def _may_learn_from_now_on(self, fact: str) -> bool:
        granted = (await self.approve(ApprovalRequest("learn", fact))).granted
        await asyncio.to_thread(self.memory.facts.choose_way_of_learning, "auto" if granted else "off")
        if not granted:
            self.emit(
                Notice("From now on, only what you ask me to remember is kept.", Remedy("setting", "learn"))
            )
        return granted

    async def _keep(self, text: str, source: str) -> Saved:
        judge = partial(changes.outdated, model=self.model)
        return await self.memory.keep(text, judge, self.emit, source=source, conversation=self.conversation)
