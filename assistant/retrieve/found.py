"""What a search found."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from assistant.core.documents import Passage
from assistant.library import passages as stored
from assistant.library.library import Library
from assistant.retrieve.ranking import Ranked, best_first


@dataclass(frozen=True)
class Found:
    """One ranking for each thing that is needed, best first, and the text around those passages."""

    rankings: list[list[Ranked]]
    in_hand: Sequence[Passage]
    library: Library

    @property
    def best(self) -> float | None:
        """The cross-encoder's highest score, where it was used."""
        return max((i.relevance for r in self.rankings for i in r if i.relevance is not None), default=None)

    def beside(self, rankings: Sequence[Sequence[Ranked]]) -> "Found":
        """Joined by other rankings for the same needs."""
        joined = itertools.zip_longest(self.rankings, rankings, fillvalue=())
        return replace(self, rankings=[best_first([*ours, *theirs]) for ours, theirs in joined])

    def in_section(self, passage: Passage, step: int) -> Iterator[Passage]:
        """The passages after this one under the same heading, or with a step of -1 those before it."""
        clauses = "WHERE d.url = ? AND p.position = ?"
        for position in itertools.count(passage.position + step, step):
            other = self._by_place.get((passage.url, position))
            if (passage.url, passage.position) not in self._by_place:
                other = next(iter(stored.select(self.library.store, clauses, passage.url, position)), None)
            if not other or other.heading != passage.heading:
                return
            yield other

    @cached_property
    def _by_place(self) -> dict[tuple[str, int], Passage]:
        return {(passage.url, passage.position): passage for passage in self.in_hand}
