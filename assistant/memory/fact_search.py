"""Finding facts by their words and by their meaning. Every method blocks.

When the embedding model is out of reach, words alone serve.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from assistant.core.errors import AssistantError
from assistant.library import bm25, similarity
from assistant.memory.facts import Fact, Facts, spelling
from assistant.memory.meaning import Meaning
from assistant.store.database import as_id
from assistant.text.words import STOP_WORDS, terms, words

if TYPE_CHECKING:
    from assistant.library.similarity import Vectors

# In the units of `Meaning.nearness`: on a like subject; and on the very same one.
RELATED, CLOSE = 2.5, 6.0


class FactSearch:
    def __init__(self, facts: Facts, meaning: Meaning) -> None:
        self.facts = facts
        self.meaning = meaning

    def search(self, text: str, limit: int = 5, least: float = RELATED) -> list[Fact]:
        """Best first. One shared word makes a fact related, and two make it close."""
        facts = self.facts.items()[::-1]
        near, telling = self._nearness(text, facts), " ".join(_telling(text))
        scores = {fact: max(score, 0) for fact, score in zip(facts, near, strict=True)}
        for place, fact in enumerate(_holding(telling, facts)):
            several = len(terms(fact.text) & terms(telling)) > 1
            # With no vectors to agree, the words must do.
            scores[fact] += (CLOSE if several or not any(near) else RELATED) + 1 / (place + 1)
        return sorted((f for f in facts if scores[f] >= least), key=lambda f: -scores[f])[:limit]

    def _nearness(self, text: str, facts: Sequence[Fact]) -> list[float]:
        with suppress(AssistantError):
            if facts:
                vectors, query = self.vectors(facts), self.meaning.query(text)
                return self.meaning.nearness(query, vectors @ query)
        return [0.0] * len(facts)

    def named(self, id_or_words: str) -> list[Fact]:
        """The fact with this id or text, or else those that hold every word. A number is always an id."""
        facts, name = self.facts.items(superseded=True), id_or_words.strip()
        if name.isdecimal():
            return [fact for fact in facts if fact.id == as_id(name)]
        if exact := [fact for fact in facts if spelling(fact.text) == spelling(name)]:
            return exact
        for word in _telling(name) or [""]:
            facts = _holding(word, facts)
        return sorted(facts, key=lambda fact: fact.id)

    def vectors(self, facts: Sequence[Fact]) -> "Vectors":
        """Those that are missing are made now."""
        store = self.facts.store
        kept = similarity.read(store, "facts", [fact.id for fact in facts]) if self.meaning.is_current else {}
        if missing := [fact for fact in facts if fact.id not in kept]:
            made = self.meaning.vectors([fact.text for fact in missing])
            kept |= {fact.id: similarity.packed(vector) for fact, vector in zip(missing, made, strict=True)}
            if not store.read_only:
                with store.transaction():
                    self.meaning.adopt()
                    for fact in missing:  # It may have been edited meanwhile.
                        store.change(
                            "UPDATE facts SET vector = ? WHERE id = ? AND text = ?",
                            *(kept[fact.id], fact.id, fact.text),
                        )
        return similarity.unpacked([kept[fact.id] for fact in facts])


def _telling(text: str) -> list[str]:
    # A lone letter is what an apostrophe leaves of "I'm" or "don't".
    found = dict.fromkeys(words(text))
    return [word for word in found if word not in STOP_WORDS and not (len(word) == 1 and "a" <= word <= "z")]


def _holding(query: str, facts: Sequence[Fact]) -> list[Fact]:
    return [facts[at] for at in bm25.places(query, [fact.text for fact in facts])]
