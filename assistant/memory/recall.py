"""Which of the user's facts the model is shown, and which of those an answer drew on."""

import asyncio
from dataclasses import dataclass, field
from itertools import groupby

from assistant.memory.fact_search import FactSearch
from assistant.memory.facts import Fact
from assistant.privacy.gate import PrivacyGate
from assistant.text.words import terms

# What bears on any request, though no vector puts "a cake recipe" near "I am allergic to nuts".
_STANDING = (
    "how I want answers written: their length, format, language, dates and units",
    "my allergies, diet and health",
    "where I live",
)


@dataclass
class Recall:
    """For one turn. `search` is None where memory is off."""

    search: FactSearch | None
    gate: PrivacyGate
    shown: list[Fact] = field(default_factory=list)
    has_unshown: bool = False

    async def load(self, message: str, most: int) -> None:
        """All the facts where they are few: the model sees best which of them matter."""
        if self.search:
            known = await asyncio.to_thread(self.search.facts.items)
            self.has_unshown = len(known) > most
            self._show(
                await asyncio.to_thread(bearing_on, message, self.search, most) if self.has_unshown else known
            )

    async def about(self, query: str) -> list[Fact]:
        self._show(facts := await asyncio.to_thread(self.search.search, query) if self.search else [])
        return facts

    def lines(self) -> str:
        """Oldest first, so that of two that disagree the model reads the newer last."""
        days = groupby(sorted(self.shown, key=lambda fact: fact.learnt), key=lambda fact: fact.when)
        return " ".join(
            f"({when}) " + " ".join(f"{fact.text.rstrip('.')}." for fact in facts) for when, facts in days
        )

    def drawn_on(self, written: str, besides: str) -> list[Fact]:
        """The shown facts whose words are in what the model wrote, and not in what it had `besides`."""
        own = terms(written) - terms(besides)
        return [fact for fact in self.shown if terms(fact.text) & own or fact.text in written]

    def _show(self, facts: list[Fact]) -> None:
        self.shown = list(dict.fromkeys([*self.shown, *facts]))
        self.gate.withhold("\n".join(fact.text for fact in facts))


def bearing_on(message: str, search: FactSearch, most: int) -> list[Fact]:
    """Those nearest to the message, and to each standing concern. This blocks."""
    each = most // (2 * len(_STANDING))
    standing = [fact for concern in _STANDING for fact in search.search(concern, each)]
    return list(dict.fromkeys([*standing, *search.search(message, most - len(standing))]))
