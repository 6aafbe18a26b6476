"""The entries of a reference page that bear on a question.

A command takes several options, and each meets only a part of the question. The reranker looks for one passage that
meets all of it, and prefers prose. So the best page's entries are also matched by their words, and shown in brief.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from assistant.core.documents import Passage
from assistant.library import bm25
from assistant.library.chunking import is_entry
from assistant.text.sentences import sentence_spans

_LEAST_DESCRIPTION = 60
_OF_THE_BEST = 0.5  # Of the page's best score. An entry with less shares only a common word.


def matching_entries(question: str, page: Sequence[Passage], limit: int) -> list[Passage]:
    """Their openings, best first. An entry is matched whole, however many passages it takes."""
    if not any(map(is_entry, page)):
        return []
    parts = [list(run) for _, run in groupby(page, key=lambda p: p.heading if is_entry(p) else p.position)]
    wholes = (replace(part[0], text="\n".join(p.text for p in part)) for part in parts)
    scores = bm25.scores(bm25.terms(question), dict(enumerate(map(bm25.columns, wholes))))
    least = _OF_THE_BEST * max(scores.values(), default=0)
    firsts = [parts[at][0] for at, score in scores.items() if score >= least]
    return [_opening(entry) for entry in filter(is_entry, firsts)][:limit]


def _opening(entry: Passage) -> Passage:
    """The term and the first sentence or two. A block of code is not cut."""
    enough = entry.text.find("\n") + _LEAST_DESCRIPTION
    end = next((end for _, end in sentence_spans(entry.text) if end > enough), len(entry.text))
    return entry if "```" in entry.text[:end] else replace(entry, text=entry.text[:end])
