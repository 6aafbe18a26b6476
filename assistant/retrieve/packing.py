"""Fills the evidence budget from ranked passages, in the way that the answer's shape needs."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from assistant.core.documents import Passage
from assistant.retrieve.ranking import Ranked
from assistant.retrieve.research import Found

Following = Callable[[Passage], Passage | None]

_HEADLINES = 4
_CHARACTERS_A_RIVAL = 125
# In the cross-encoder's logits: how far behind the best a passage may be, and what reading on from one costs.
_OFF_TOPIC, _SURE = 9.0, 6.0
_READING_ON, _NEXT_TO_A_FACT = 0.7, 3.0


def pack(found: Found, characters: int) -> list[Ranked]:
    """The best passages with what follows them in their sections, best first. Rankings get equal shares."""
    rankings, following = [ranking for ranking in found.rankings if ranking], found.following
    share = characters // max(len(rankings), 1)
    chosen = [_in_runs(ranking, share, following) for ranking in rankings]
    in_turn = (item for row in zip_longest(*chosen) for item in row if item)
    return list({item.passage: item for item in in_turn}.values())


def _in_runs(found: Sequence[Ranked], characters: int, following: Following) -> list[Ranked]:
    """The second step of a how-to seldom repeats the question's words, so what follows a good passage counts too."""
    waiting, chosen = list(found), dict[Passage, Ranked]()
    is_scored = found[0].relevance is not None
    while waiting and characters > 0:
        waiting.remove(item := max(waiting, key=lambda item: item.score))
        if is_scored and item.score < found[0].score - _OFF_TOPIC:
            break
        if item.passage in chosen or (chosen and len(item.passage.text) > characters):
            continue
        chosen[item.passage] = item
        characters -= len(item.passage.text)
        if (after := following(item.passage)) and after.heading == item.passage.heading:
            waiting.append(Ranked(after, item.score - _READING_ON if is_scored else item.score * 0.8))
    return list(chosen.values())
