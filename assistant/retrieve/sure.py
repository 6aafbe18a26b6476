"""News tells one fact many times over, so a sentence that surely answers needs few others."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from assistant.core.documents import Passage
from assistant.retrieve.ranking import WORTH_READING, Ranked, headlines
from assistant.text.sentences import sentences
from assistant.text.words import terms

Relevance = Callable[[str, Sequence[str]], list[float] | None]

_SURE = 6.0  # In the cross-encoder's logits.
_PASSAGES, _HEADLINES = 6, 2
_OWN_WEIGHT = 0.6  # Of a sentence's own score, against that of its passage.
_NEW_TERMS = 3
_SHARE_OF_BUDGET = 0.44


def sure_sentences(
    found: Sequence[Ranked], question: str, characters: int, relevance: Relevance
) -> list[Ranked]:
    """The best passages, cut to their best sentences, and a headline or two. Empty where none is sure."""
    best = found[:_PASSAGES]
    if not (best and best[0].passage.published and all(map(_is_web_prose, best))):
        return []
    pieces = [(item, sentence) for item in best for sentence in sentences(item.passage.text)]
    scores = relevance(question, [sentence for _, sentence in pieces])
    if not scores or max(scores) < _SURE:
        return []
    scored = [
        (item.score + _OWN_WEIGHT * (score - (item.relevance or 0)), item, sentence)
        for (item, sentence), score in zip(pieces, scores, strict=True)
    ]
    scored.sort(key=lambda piece: -piece[0])
    room, known, kept = _SHARE_OF_BUDGET * characters, terms(question), dict[Ranked, set[str]]()
    for score, item, sentence in scored:
        if kept and len(terms(sentence) - known) < _NEW_TERMS:
            continue
        if kept and (len(sentence) > room or score < scored[0][0] - WORTH_READING):
            break
        kept.setdefault(item, set()).add(sentence)
        room, known = room - len(sentence), known | terms(sentence)
    known |= terms(" ".join(item.passage.title for item in kept))
    cut = [replace(item, passage=_cut_to(item.passage, chosen)) for item, chosen in kept.items()]
    return [*cut, *headlines(found, known)[:_HEADLINES]]


def _is_web_prose(item: Ranked) -> bool:
    """The user's own files say a thing once, and a line of code or of a table cannot stand alone."""
    text = item.passage.text
    return item.passage.origin == "web" and "```" not in text and not text.startswith("|")


def _cut_to(passage: Passage, chosen: set[str]) -> Passage:
    return replace(passage, text="\n".join(s for s in sentences(passage.text) if s in chosen))
