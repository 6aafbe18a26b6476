"""The sources' own sentence, to show in place of one that the check cannot confirm."""

from collections.abc import Sequence

from assistant.core.answers import Source
from assistant.retrieve.selection import Selector
from assistant.verify.excerpts import Excerpt, closest, keys_of, premise

_LEAST_HELD = 0.5
_CANDIDATES = 4
_RELEVANT = 0.0  # In the cross-encoder's logits.


def nearest_sentence(
    answer: str, sources: Sequence[Source], question: str, selector: Selector
) -> Excerpt | None:
    """It holds most of what the answer adds to the question, and bears on the question. This blocks."""
    added = keys_of(answer) - keys_of(question)
    ranked, _ = closest(answer, sources, question)
    holders = [e for e in ranked if added and len(added & e.keys) >= _LEAST_HELD * len(added)][:_CANDIDATES]
    return _best(question, holders, selector)


def closest_to(statement: str, sources: Sequence[Source], selector: Selector) -> Excerpt | None:
    """The sentence that tells most nearly of the same thing, whether or not it agrees. This blocks."""
    return _best(statement, closest(statement, sources, "")[0][: 2 * _CANDIDATES], selector)


def _best(question: str, candidates: Sequence[Excerpt], selector: Selector) -> Excerpt | None:
    scores = selector.relevance(question, [premise([e]) for e in candidates]) if candidates else None
    return candidates[scores.index(max(scores))] if scores and max(scores) >= _RELEVANT else None
