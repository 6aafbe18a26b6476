"""Fills the evidence budget: the best passages, grown to their sections."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from assistant.core.documents import Passage
from assistant.retrieve.found import Found
from assistant.retrieve.ranking import Ranked

# In logits, fitted with scripts/bench/retrieval.py: what is this far behind the best only adds to the wait.
_FAR_BEHIND = 10.0


def pack(found: Found, characters: int) -> list[Ranked]:
    """Best first, then the text around those. Rankings get equal shares, and each gets at least one passage."""
    rankings = [ranking for ranking in found.rankings if ranking]
    taken: dict[Passage, Ranked] = {}
    shares = [_fill(found, ranking, characters // len(rankings), taken) for ranking in rankings]
    best = {item.passage: item for row in zip_longest(*shares) for item in row if item}
    return [*best.values(), *(item for passage, item in taken.items() if passage not in best)]


def _fill(found: Found, ranking: Sequence[Ranked], room: int, taken: dict[Passage, Ranked]) -> list[Ranked]:
    """Adds to `taken`, and returns those of the ranking that were chosen."""
    chosen: list[Ranked] = []
    for item in ranking:
        if item.score < ranking[0].score - _FAR_BEHIND:
            break
        if item.passage not in taken:
            if chosen and len(item.passage.text) > room:
                continue
            taken[item.passage] = item
            room -= len(item.passage.text)
            for passage in _around(found, item.passage, room, taken):
                taken[passage] = Ranked(passage, item.score)
                room -= len(passage.text)
        chosen.append(item)
    return chosen


def _around(found: Found, passage: Passage, room: int, taken: dict[Passage, Ranked]) -> list[Passage]:
    """The rest of its section if that fits, or else what follows it, leaving half the room to other places.

    The second step of a how-to, or the items of a list, seldom repeat the question's words.
    """
    section = chain(found.in_section(passage, +1), found.in_section(passage, -1))
    whole, fits = _first((other for other in section if other not in taken), room)
    if fits:
        return whole
    following = (other for other in whole if other.position > passage.position)
    return _first(following, (room - len(passage.text)) // 2)[0]


def _first(passages: Iterable[Passage], room: int) -> tuple[list[Passage], bool]:
    """As many as fit, and whether that is all."""
    kept: list[Passage] = []
    for passage in passages:
        if (room := room - len(passage.text)) < 0:
            return kept, False
        kept.append(passage)
    return kept, True
