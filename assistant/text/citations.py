"""Telling a citation from an index: "in 1932 [1]" cites, and "items[0]" does not."""

import re
from itertools import pairwise

from assistant.core.answers import NONE_CONFIRMED, UNVERIFIED
from assistant.text.words import UNSPACED

# How the check's notes open. Each is a line of its own.
CONTRADICTED, NOT_CONFIRMED = "> Contradicted by: ", "> Not confirmed: "

_ADDED = re.compile(
    rf"{re.escape(NONE_CONFIRMED)}\n\n|\n\n{NOT_CONFIRMED}.*| (?:\[(?:\d+|unverified)\])+(?=[\s.!?:。|]|$)"
)
_RUN = re.compile(r"(?:\[\d{1,4}(?:(?:, ?|[-–])\d{1,4})*\])+")
_SUBSCRIPTED = re.compile(rf"(?![{UNSPACED}])[\w)\]]")


def citation_runs(text: str) -> list[tuple[int, int]]:
    """Where each run such as `[1][2]` stands. Sources are numbered from 1, and a name takes no citation."""
    runs = []
    for run in _RUN.finditer(text):
        before = text[max(0, run.start() - 6) : run.start()]
        # No name is all digits, so "in 1932[1]" cites.
        attached = _SUBSCRIPTED.match(before[-1:]) and not re.search(r"(?<![\w])\d+$", before)
        if not attached and not re.search(r"(?<!\d)0", run[0]) and not before.rstrip().endswith("="):
            runs.append(run.span())
    return runs


def without_marks(answer: str) -> str:
    """An answer without the marks that a model would imitate. A quote that contradicts it stays."""
    return _ADDED.sub("", answer)


def split_marks(text: str) -> list[str]:
    """Text and marks by turns, as `re.split` gives them. A mark is a run of citations, or `UNVERIFIED`."""
    unverified = [mark.span() for mark in re.finditer(re.escape(UNVERIFIED), text)]
    edges = [0, *(edge for span in sorted([*citation_runs(text), *unverified]) for edge in span), len(text)]
    return [text[start:end] for start, end in pairwise(edges)]
