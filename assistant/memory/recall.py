"""Which of the user's facts the model is shown."""

import asyncio
from dataclasses import dataclass, field

from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice
from assistant.core.intent import Intent
from assistant.memory import concerns
from assistant.memory.fact_search import CLOSE, FactSearch
from assistant.memory.facts import Fact
from assistant.privacy.gate import PrivacyGate

_ABOUT_THE_USER, _FOR_ADVICE, _OTHERWISE = 12, 6, 3
_IMPERSONAL = 0.6


@dataclass
class Recall:
    """For one turn. `search` is None where memory is off."""

    search: FactSearch | None
    gate: PrivacyGate
    emit: Emit
    saves: bool
    shown: list[Fact] = field(default_factory=list)
    _has_looked: bool = False

    async def facts_for(self, intent: Intent) -> list[str]:
        """Oldest first, so that of two that disagree the model reads the newer last."""
        if self.search and not self._has_looked:
            self._has_looked = True
            await self.show(await asyncio.to_thread(bearing_on, intent, self.search))
        return [fact.dated for fact in sorted(self.shown, key=lambda fact: fact.learnt)]

    async def show(self, facts: list[Fact]) -> None:
        """Whatever shows facts to the model calls this: the gate, the user and the record all learn of it."""
        if not (facts and self.search):
            return
        self.shown = list(dict.fromkeys([*self.shown, *facts]))
        self.gate.withhold("\n".join(fact.text for fact in facts))
        self.emit(Notice("From memory: " + "; ".join(f"“{fact.text}”" for fact in facts)))
        if self.saves:
            await asyncio.to_thread(self.search.facts.mark_used, facts)


def bearing_on(intent: Intent, search: FactSearch) -> list[Fact]:
    """Best first. This blocks."""
    if intent.action == "earlier" or not (known := search.facts.items()):
        return []
    close = search.search(intent.question, _OTHERWISE, CLOSE)
    if intent.action == "recall":
        related = search.search(intent.question, _FOR_ADVICE)
        return related if close else list(dict.fromkeys([*related, *known[::-1]]))[:_ABOUT_THE_USER]
    if intent.action == "tell" or intent.is_local or not _depends_on_who_asks(intent.question, search):
        return close
    return list(dict.fromkeys([*close, *concerns.bearing_on(intent.question, search, _FOR_ADVICE)]))[
        :_FOR_ADVICE
    ]


def _depends_on_who_asks(question: str, search: FactSearch) -> bool:
    try:
        return search.meaning.kinds([question])[0].other < _IMPERSONAL
    except AssistantError:
        return False
