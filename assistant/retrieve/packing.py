"""Fills the evidence budget: the best passages, grown into their sections."""

from collections.abc import Sequence
from itertools import zip_longest

from assistant.core.documents import Passage
from assistant.retrieve.found import Found
from assistant.retrieve.ranking import Ranked

# In logits, fitted with scripts/bench/retrieval.py: what is this far behind the best only adds to the wait.
_FAR_BEHIND = 12.0


def pack(found: Found, characters: int) -> list[Ranked]:
    """Best first. Rankings get equal shares, and each gets its best passage however long that is."""
    rankings = [ranking for ranking in found.rankings if ranking]
    shares = [_fill(found, ranking, max(characters // len(rankings), 1)) for ranking in rankings]
    in_turn = (item for row in zip_longest(*shares) for item in row if item)
    return list({item.passage: item for item in in_turn}.values())


def _fill(found: Found, ranking: Sequence[Ranked], characters: int) -> list[Ranked]:
    """A how-to's second step, or a list's items, seldom repeat the question's words. So neighbours compete too.

    One is worth as much as the passage beside it, less the part of the budget that it takes: a section of the
    best passage that would take it all ends far behind.
    """
    waiting, chosen, room = list(ranking), dict[Passage, Ranked](), characters
    while waiting and room > 0:
        waiting.remove(item := max(waiting, key=lambda item: item.score))
        if item.score < ranking[0].score - _FAR_BEHIND:
            break
        if item.passage in chosen or (chosen and len(item.passage.text) > room):
            continue
        chosen[item.passage] = item
        room -= len(item.passage.text)
        # Fused ranks have no logits: there, taking the whole budget costs the whole score.
        scale = _FAR_BEHIND if ranking[0].relevance is not None else ranking[0].score
        for neighbour in found.neighbours(item.passage):
            waiting.append(Ranked(neighbour, item.score - scale * len(neighbour.text) / characters))
    return list(chosen.values())
