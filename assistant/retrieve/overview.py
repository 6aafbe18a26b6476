"""What to read of a text that is too long to be read whole."""

from collections.abc import Sequence
from itertools import chain, pairwise, zip_longest

from assistant.core.documents import Passage

# What a summary leads with. The reranker finds it wherever it stands.
CONCLUSION = "conclusion: the main findings, verdict or recommendation"


def overview(passages: Sequence[Passage], concluding: Sequence[Passage], characters: int) -> list[Passage]:
    """In turn: the opening, the conclusion, and the starts of sections from all over. In the text's own order."""
    place = {passage: at for at, passage in enumerate(passages)}
    starts = [p for before, p in pairwise(passages) if _section(before) != _section(p)]
    chosen: set[Passage] = set()
    for passage in chain(*zip_longest(passages, concluding, _spread(starts), _spread(passages))):
        if passage in place and passage not in chosen and len(passage.text) <= characters:
            chosen.add(passage)
            characters -= len(passage.text)
    return sorted(chosen, key=place.__getitem__)


def _section(passage: Passage) -> tuple[str, str]:
    return passage.url, passage.heading


def _spread(passages: Sequence[Passage]) -> list[Passage]:
    """Ordered so that any first few are far apart: by their places' binary digits, read backwards."""
    width = len(passages).bit_length()
    return [passages[at] for at in sorted(range(len(passages)), key=lambda at: f"{at:0{width}b}"[::-1])]
