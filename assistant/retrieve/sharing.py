"""Shares passages out among a report's sections, so that an early one does not take what a later one needs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean, pstdev

from assistant.core.documents import Passage
from assistant.retrieve.packing import Following
from assistant.retrieve.ranking import Ranked
from assistant.text.words import terms

Closeness = Callable[[list[str]], list[float]]
Relevance = Callable[[list[str]], list[float] | None]

# In the cross-encoder's logits.
_NEAR_THE_HEADING = 2.0  # For each standard deviation, since embedding models differ in their range.
_ALREADY_TOLD, _NO_SENTENCES = 6.0, 6.0
_FAR_BEHIND = 8.0
_A_PLACE, _DOWN_A_LIST = 0.4, 0.1
_ITEM = re.compile(r"^\s*(?:\d+[.)]|[-*])\s", re.MULTILINE)
_ENDINGS = tuple('.!:;|`")”。')


def on_the_subject(found: Sequence[Ranked], relevance: Relevance) -> list[Ranked]:
    """Without the pages that have a section's words, such as "advantages", about something else.

    The section's best page stays: a person's life may never name what the report is about.
    """
    scores = found and relevance([f"{item.passage.title}. {item.passage.text}" for item in found])
    if not scores:
        return list(found)
    least = max(scores) - _FAR_BEHIND
    pages = {item.passage.url for item, score in zip(found, scores, strict=True) if score > least}
    pages.add(max(found, key=lambda item: item.score).passage.url)
    return [item for item in found if item.passage.url in pages]


def for_heading(found: Sequence[Ranked], closeness: Closeness, following: Following) -> list[Ranked]:
    """Scored by how far each is behind the best.

    The cross-encoder likes any passage of a page on the report's subject, even its byline. `closeness`, of the
    bare text to the bare heading, tells which of them are about this part of it.
    """
    if not found:
        return []
    near = closeness([_without_its_title(item.passage) for item in found]) or [0.0] * len(found)
    usual, spread = fmean(near), pstdev(near) or 1.0
    scored: dict[Passage, Ranked] = {}
    for place, (item, close) in enumerate(zip(found, near, strict=True)):
        score = -_A_PLACE * place if item.relevance is None else item.score
        score += _NEAR_THE_HEADING * (close - usual) / spread - _NO_SENTENCES * _in_labels(item.passage.text)
        scored[item.passage] = replace(item, score=score)
    for item in list(scored.values()):
        score, passage = item.score, item.passage
        while (after := following(passage)) and _continues_a_list(passage, after):
            score, passage = score - _DOWN_A_LIST, after
            if passage in scored and scored[passage].score >= score:
                break
            scored[passage] = replace(scored.get(passage, item), passage=passage, score=score)
    best = max(item.score for item in scored.values())
    return [replace(i, score=i.score - best) for i in scored.values() if i.score > best - _FAR_BEHIND]


def _without_its_title(passage: Passage) -> str:
    heading = passage.heading.rpartition(" > ")[2]
    return passage.text if heading in ("", passage.title) else f"{heading}. {passage.text}"


def _in_labels(text: str) -> float:
    """A menu or a table of contents has all the right words, and says nothing."""
    return sum(len(line) for line in text.splitlines() if not line.rstrip().endswith(_ENDINGS)) / len(text)


def _continues_a_list(passage: Passage, after: Passage) -> bool:
    """Items seldom repeat the words that introduce them."""
    last = passage.text.rpartition("\n")[2]
    is_open = last.endswith(":") or _ITEM.match(last)
    return bool(is_open and _ITEM.search(after.text) and after.heading == passage.heading)


def share_out(candidates: Sequence[Sequence[Ranked]], characters: int) -> list[list[Ranked]]:
    """Fills each section, the best fit of all first. A passage serves two only where little else is found."""
    waiting = [(section, item) for section, items in enumerate(candidates) for item in items]
    words = {item.passage: terms(item.passage.text) for _, item in waiting}
    shares: list[list[Ranked]] = [[] for _ in candidates]
    told: set[str] = set()

    def worth(choice: tuple[int, Ranked]) -> float:
        own = words[choice[1].passage]
        return choice[1].score - _ALREADY_TOLD * len(own & told) / max(len(own), 1)

    while waiting:
        waiting.remove(best := max(waiting, key=worth))
        section, item = best
        share = shares[section]
        if not share or sum(len(chosen.passage.text) for chosen in [*share, item]) <= characters:
            share.append(item)
            told |= words[item.passage]
    return shares
