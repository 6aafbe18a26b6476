"""What a search found."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from assistant.core.documents import Passage
from assistant.core.moments import seconds_in
from assistant.library import passages as stored
from assistant.library.library import Library
from assistant.retrieve.entries import matching_entries
from assistant.retrieve.ranking import Ranked, best_first

_SHORT_PASSAGES = 40  # A document with more is not looked at whole.


@dataclass(frozen=True)
class Found:
    """Passages, best first, and the text around them."""

    ranking: list[Ranked]
    in_hand: Sequence[Passage]
    library: Library
    question: str = ""

    @property
    def best(self) -> float | None:
        """The cross-encoder's highest score, where it was used."""
        return max((item.relevance for item in self.ranking if item.relevance is not None), default=None)

    def beside(self, others: Sequence[Ranked]) -> "Found":
        """Joined by another ranking for the same question."""
        return replace(self, ranking=best_first([*self.ranking, *others]))

    def entries(self) -> list[Ranked]:
        """Those of the best page that match the question, in brief. Each is level with the passage of its rank."""
        page = self._between(self.ranking[0].passage.url, 0, sys.maxsize) if self.ranking else []
        matching = matching_entries(self.question, page, len(self.ranking))
        return [Ranked(entry, item.score) for entry, item in zip(matching, self.ranking, strict=False)]

    def neighbours(self, passage: Passage) -> list[Passage]:
        """The next passage and the one before, if they are under the same heading. A time is no subject.

        What lies next to an entry's opening is the rest of its passage.
        """
        near = self._between(passage.url, passage.position - 1, passage.position + 1)
        if fuller := [p for p in near if p.position == passage.position and p.text != passage.text]:
            return fuller
        if seconds_in(passage.heading) is None:
            near = [p for p in near if p.heading == passage.heading]
        return [p for p in reversed(near) if p.position != passage.position]

    def whole(self, url: str, characters: int) -> list[Passage]:
        """All the passages of a document, if it is no longer than this."""
        passages = self._between(url, 0, _SHORT_PASSAGES)
        is_short = len(passages) <= _SHORT_PASSAGES and sum(len(p.text) for p in passages) <= characters
        return passages if is_short else []

    def _between(self, url: str, first: int, last: int) -> list[Passage]:
        if url in self._by_url:
            return [passage for passage in self._by_url[url] if first <= passage.position <= last]
        clauses = "WHERE d.url = ? AND p.position BETWEEN ? AND ? ORDER BY p.position"
        return stored.select(self.library.store, clauses, url, first, last)

    @cached_property
    def _by_url(self) -> dict[str, list[Passage]]:
        documents: dict[str, list[Passage]] = {}
        for passage in self.in_hand:
            documents.setdefault(passage.url, []).append(passage)
        return documents
