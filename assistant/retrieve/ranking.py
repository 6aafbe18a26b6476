"""Orders candidate passages for a question."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from urllib.parse import unquote

from assistant.core.documents import Passage, day_of
from assistant.models.reranker import Reranker
from assistant.text.words import terms

_FUSION_OFFSET = 20
# In the cross-encoder's logits, fitted with scripts/bench/retrieval.py. It cannot tell this year's winner from
# last year's, and a page's opening often gives the answer in other words than the question's.
_NEWEST_BONUS, _OPENING_BONUS, _NAMED_BONUS = 3.0, 2.0, 3.0


@dataclass(frozen=True)
class Ranked:
    """`relevance` is the cross-encoder's own score, where it was used."""

    passage: Passage
    score: float
    relevance: float | None = None


def fuse(*rankings: Sequence[Passage]) -> list[Ranked]:
    """Reciprocal rank fusion."""
    scores: dict[Passage, float] = {}
    for ranking in rankings:
        for place, passage in enumerate(ranking):
            scores[passage] = scores.get(passage, 0) + 1 / (_FUSION_OFFSET + place)
    return best_first(Ranked(passage, score) for passage, score in scores.items())


def rerank(reranker: Reranker, question: str, passages: Sequence[Passage]) -> list[Ranked]:
    scores = reranker.scores(question, [in_context(passage) for passage in passages])
    return best_first(
        Ranked(passage, score + _NEWEST_BONUS * newness + _bonus(passage, question), score)
        for passage, score, newness in zip(passages, scores, _newness(passages), strict=True)
    )


def _bonus(passage: Passage, question: str) -> float:
    """A page whose title is in the question, or a file whose name is, has been asked for, whatever words it uses."""
    asked, title = terms(question), {word for word in terms(passage.title) if not word.isdigit()}
    is_file = passage.origin == "document" and passage.url.startswith("file:")
    name = terms(unquote(passage.url.rpartition("/")[2]).rpartition(".")[0]) if is_file else set()
    named = 1 if name and name <= asked else len(title & asked) / max(len(title), 1)
    return _NAMED_BONUS * named + (_OPENING_BONUS if passage.position == 0 else 0)


def best_first(items: Iterable[Ranked]) -> list[Ranked]:
    return sorted(items, key=lambda item: -item.score)


def in_context(passage: Passage) -> str:
    """A passage often names its subject only in the heading above it, or in the name of its file."""
    context = passage.heading or passage.title
    if passage.origin == "document" and passage.url.startswith("file:"):
        name = unquote(passage.url.rpartition("/")[2])
        context = context if name == context else f"{name}: {context}"
    return f"{context}. {passage.text}"


def _newness(passages: Sequence[Passage]) -> list[float]:
    """From 1 for the newest candidate, so that an old subject is not punished. No date counts as middling."""
    days = [_day(passage.published) for passage in passages]
    newest = max((day for day in days if day), default=0)
    return [math.exp((day - newest) / 365) if day else 0.5 for day in days]


def _day(published: str | None) -> int | None:
    return min(day, date.today()).toordinal() if (day := day_of(published)) else None
