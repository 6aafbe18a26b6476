"""Fills the evidence budget from ranked passages, in the way that the answer's shape needs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from assistant.core.documents import Passage
from assistant.core.intent import Shape
from assistant.retrieve.links import linked
from assistant.retrieve.ranking import WORTH_READING, Ranked, headlines
from assistant.retrieve.research import Found
from assistant.text.sentences import sentence_spans
from assistant.text.words import terms

Following = Callable[[Passage], Passage | None]

_HEADLINES = 4
_CHARACTERS_A_RIVAL = 125
# In the cross-encoder's logits: how far behind the best a passage may be, and what reading on from one costs.
_OFF_TOPIC, _SURE = 9.0, 6.0
_READING_ON, _NEXT_TO_A_FACT = 0.7, 3.0


def pack(found: Found, characters: int) -> list[Ranked]:
    """The best passages with what follows them in their sections, best first. Rankings get equal shares."""
    return select(found.rankings, "", "compare", characters, found.following)


def select(
    rankings: Sequence[Sequence[Ranked]], question: str, shape: Shape, characters: int, following: Following
) -> list[Ranked]:
    """Each side of a comparison gets an equal share. Other rankings are of one need in several wordings."""
    if shape != "compare":
        best = {item.passage: item for item in sorted(chain(*rankings), key=lambda item: item.score)}
        rankings = [sorted(best.values(), key=lambda item: -item.score)]
    rankings = [ranking for ranking in rankings if ranking]
    share = characters // max(len(rankings), 1)
    chosen = [
        _for_a_fact(ranking, question, share, following)
        if shape == "fact"
        else _in_runs(ranking, share, following)
        for ranking in rankings
    ]
    in_turn = (item for row in zip_longest(*chosen) for item in row if item)
    return list({item.passage: item for item in in_turn}.values())


def _for_a_fact(
    found: Sequence[Ranked], question: str, characters: int, following: Following
) -> list[Ranked]:
    """The best passage often names the subject, and leaves the answer to the next."""
    best = found[0]
    titles = headlines(found, terms(f"{question} {best.passage.text}"))[:_HEADLINES]
    rivals = list(found[1 : max(characters // _CHARACTERS_A_RIVAL, 2)])
    characters -= sum(len(item.passage.text) for item in titles)
    after = following(best.passage)
    if after and after.heading == best.passage.heading and best.relevance is not None:
        rivals.append(Ranked(after, best.score - _NEXT_TO_A_FACT))
    chosen = {item.passage: item for item in [best, *linked(found, question)]}
    characters -= sum(len(passage.text) for passage in chosen)
    is_sure = best.passage.origin == "web" or (best.relevance or 0) >= _SURE
    for item in sorted(rivals, key=lambda item: -item.score):
        if best.relevance is not None and item.score < best.score - (
            WORTH_READING if is_sure else _OFF_TOPIC
        ):
            break
        if item.passage not in chosen and (text := _opening(item.passage.text, characters)):
            chosen[item.passage] = replace(item, passage=replace(item.passage, text=text))
            characters -= len(text)
    return [*chosen.values(), *titles]


def _opening(text: str, characters: int) -> str:
    """As many whole sentences as fit. Code and tables come whole or not at all."""
    if len(text) <= characters:
        return text
    if "```" in text or "|" in text:
        return ""
    return text[: max((end for _, end in sentence_spans(text) if end <= characters), default=0)]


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
