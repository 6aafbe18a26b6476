"""News tells one fact many times over, so a model that is shown a sure sentence needs few others."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from assistant.core.answers import Source
from assistant.retrieve.ranking import WORTH_READING
from assistant.text.sentences import sentences
from assistant.text.words import terms

Relevance = Callable[[str, Sequence[str]], list[float] | None]

_SURE = 5.0  # In the cross-encoder's logits.
_HEADLINES = 2
_RANK_COST = 0.5  # For each place that a passage is behind the best, which may be the newer.
_NEW_TERMS = 3
_SHARE_OF_BUDGET = 0.44


def surest(sources: Sequence[Source], question: str, characters: int, relevance: Relevance) -> list[Source]:
    """The sources, best first, cut to their best sentences and a headline or two. Whole, if none is sure."""
    if not (sources and sources[0].published and all(map(_is_web_prose, sources))):
        return list(sources)
    pieces = [(s, sentence) for s in sources if s.text != s.title for sentence in sentences(s.text)]
    scores = relevance(question, [sentence for _, sentence in pieces]) if pieces else None
    if not scores or max(scores) < _SURE:
        return list(sources)
    scored = [
        (score - _RANK_COST * sources.index(source), source, sentence)
        for (source, sentence), score in zip(pieces, scores, strict=True)
    ]
    scored.sort(key=lambda piece: -piece[0])
    room, known, kept = _SHARE_OF_BUDGET * characters, terms(question), dict[Source, set[str]]()
    for score, source, sentence in scored:
        if kept and len(terms(sentence) - known) < _NEW_TERMS:
            continue
        if kept and (len(sentence) > room or score < scored[0][0] - WORTH_READING):
            break
        kept.setdefault(source, set()).add(sentence)
        room, known = room - len(sentence), known | terms(sentence)
    cut = [replace(s, text="\n".join(t for t in sentences(s.text) if t in kept[s])) for s in kept]
    titles = {source.title for source in cut}
    others = {s.title: replace(s, text=s.title, heading="") for s in sources if s.title not in titles}
    return [*cut, *list(others.values())[:_HEADLINES]]


def _is_web_prose(source: Source) -> bool:
    """The user's own files say a thing once, and a line of code or of a table cannot stand alone."""
    return source.origin == "web" and "```" not in source.text and not source.text.startswith("|")
