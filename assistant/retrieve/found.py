"""What a search found."""

import itertools
from collections.abc import Sequence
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

    def as_one(self) -> "Found":
        """The first ranking, with each other's best passage beside its own best.

        What compares two things is found by the whole question. A name alone finds little but its introduction.
        """
        leaders = [ranking[0] for ranking in self.rankings if ranking]
        level = [replace(item, score=leaders[0].score) for item in leaders]
        return replace(self, rankings=[[*level, *self.rankings[0][1:]]]) if level else self

    def neighbours(self, passage: Passage) -> list[Passage]:
        """The next passage and the one before, if they are under the same heading."""
        places = [(passage.url, passage.position + step) for step in (+1, -1)]
        if (passage.url, passage.position) in self._by_place:
            near = [self._by_place[place] for place in places if place in self._by_place]
        else:
            clauses = "WHERE d.url = ? AND p.position = ?"
            near = [other for place in places for other in stored.select(self.library.store, clauses, *place)]
        return [other for other in near if other.heading == passage.heading]

    @cached_property
    def _by_place(self) -> dict[tuple[str, int], Passage]:
        return {(passage.url, passage.position): passage for passage in self.in_hand}
