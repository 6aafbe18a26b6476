"""Fills the evidence budget: the best passages, grown into their sections, and short documents whole."""

from collections.abc import Container
from dataclasses import replace

from assistant.core.documents import Passage
from assistant.retrieve.found import Found
from assistant.retrieve.ranking import Ranked

# In logits, fitted with scripts/bench/retrieval.py: what is this far behind the best only adds to the wait.
_FAR_BEHIND = 12.0
_SHORT_CHARACTERS = 1000
_NEWS_PER_PAGE = 2


def pack(found: Found, characters: int, seen: Container[str] = ()) -> list[Ranked]:
    """Best first, and the best however long it is. Passages whose text was `seen` are passed over.

    A how-to's second step, or a list's items, seldom repeat the question's words. So neighbours compete too. One is
    worth as much as the passage beside it, less the part of the budget that it takes.
    """
    waiting, chosen, room = [*found.ranking, *found.entries()], dict[tuple[str, int], Ranked](), characters
    short = max(_SHORT_CHARACTERS, characters // 3)

    def added(passage: Passage) -> int:
        """The characters that it would add. An entry takes the place of its own opening."""
        before = chosen.get((passage.url, passage.position))
        return (
            0
            if passage.text in seen
            else max(0, len(passage.text) - len(before.passage.text if before else ""))
        )

    while waiting and room > 0:
        waiting.remove(item := max(waiting, key=lambda item: item.score))
        best = found.ranking[0]
        if item.score < best.score - _FAR_BEHIND:
            break
        if not (cost := added(item.passage)) or (chosen and cost > room):
            continue
        whole = found.whole(item.passage.url, min(short, room) if chosen else short)
        for passage in (item.passage, *whole):
            if cost := added(passage):
                chosen[passage.url, passage.position] = replace(item, passage=passage)
                room -= cost
        # Fused ranks have no logits: there, taking the whole budget costs the whole score.
        scale = _FAR_BEHIND if best.relevance is not None else best.score
        for neighbour in found.neighbours(item.passage):
            waiting.append(Ranked(neighbour, item.score - scale * len(neighbour.text) / characters))
    return list(chosen.values())


def newest_first(found: Found) -> Found:
    """For news: the best passages of each page, in the order of the pages' dates.

    The reranker prefers the page that explains a subject, which is often the oldest.
    """
    pages: dict[str, list[Ranked]] = {}
    for item in found.ranking:
        if item.score >= found.ranking[0].score - _FAR_BEHIND:
            pages.setdefault(item.passage.url, []).append(item)
    by_date = sorted(pages.values(), key=lambda page: page[0].passage.published or "", reverse=True)
    leaders = [item for page in by_date for item in page[:_NEWS_PER_PAGE]]
    level = [replace(item, score=found.ranking[0].score) for item in leaders]
    return replace(found, ranking=[*level, *found.ranking])
