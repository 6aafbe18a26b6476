"""Timed words as Markdown: a sentence or two under each time, so that a citation can play from there."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from assistant.core.moments import heading_at
from assistant.formats.text import visible
from assistant.text.sentences import sentence_spans

# A sentence that starts within this time of a heading stays under it.
_SECTION_SECONDS = 3.5
# Automatic captions have no full stops, so a longer sentence than this is cut where its cues begin.
_SENTENCE_CHARACTERS = 300


class Cue(NamedTuple):
    """What is said from `start` to `end`, in seconds."""

    start: float
    end: float
    text: str
    speaker: str = ""


def transcript(cues: Iterable[Cue]) -> str:
    tidy = (cue._replace(text=" ".join(visible(cue.text).split())) for cue in cues)
    sections: list[str] = []
    for speaker, said in groupby((cue for cue in tidy if cue.text), lambda cue: cue.speaker):
        since = None
        for start, sentence in _sentences(list(said)):
            if since is not None and start - since < _SECTION_SECONDS:
                sections[-1] += f" {sentence}"
                continue
            since = start
            line = f"{visible(speaker)}: {sentence}" if speaker else sentence
            # Spoken words must not pass for a heading, and so for another time.
            sections.append(f"## {heading_at(start)}\n\n{line.lstrip('#`~ ')}")
    return "\n\n".join(sections)


def _sentences(cues: Sequence[Cue]) -> Iterator[tuple[float, str]]:
    """Each with its start. One that starts inside a cue is timed by how much of the cue comes before it."""
    text = " ".join(cue.text for cue in cues)
    offsets = [0, *accumulate(len(cue.text) + 1 for cue in cues)]
    for first, last in sentence_spans(text):
        cuts = [first, last]
        if last - first > _SENTENCE_CHARACTERS:
            cuts[1:1] = offsets[bisect_right(offsets, first) : bisect_right(offsets, last - 1)]
        for start, end in pairwise(cuts):
            if piece := text[start:end].strip():
                at = bisect_right(offsets, end - len(text[start:end].lstrip())) - 1
                cue, share = cues[at], max(start - offsets[at], 0) / len(cues[at].text)
                yield cue.start + share * max(cue.end - cue.start, 0), piece
