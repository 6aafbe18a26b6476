"""Where sentences begin and end."""

import re

from sentencex import get_sentence_boundaries

from assistant.text.language import language_of

# Markdown that the splitter does not know: emphasis and citations end their sentence, and a number opens its item.
_TRAILING = re.compile(r"(?:\*+(?=\s|$))?(?: ?\[\d+(?:, ?\d+)*\])*")
_ITEM_NUMBER = re.compile(r"\s*\d{1,2}\.")
# The splitter takes the "15)" of "(23 − 15)" for the number of an item, if a line has two such.
_ENDS_IN_A_NUMBER = re.compile(r"(?<=[\s(])\d+(?=\))")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Start and end of each sentence or line. Only white space lies between them."""
    language = language_of(text)
    spans = []
    for line in re.finditer(r"[^\n]+", text):
        start = 0
        for end in _ends(line[0], language):
            if (piece := line[0][start:end]).strip():
                at = line.start() + start
                spans.append((at + len(piece) - len(piece.lstrip()), at + len(piece.rstrip())))
            start = end
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def _ends(line: str, language: str) -> list[int]:
    ends = {len(line)}
    # A lone surrogate, which the splitter refuses, becomes one question mark.
    shown = _ENDS_IN_A_NUMBER.sub(lambda number: "%" * len(number[0]), line.encode(errors="replace").decode())
    for found in get_sentence_boundaries(language, shown):
        end = found["start_index"] + len(found["text"].rstrip())
        if not _ITEM_NUMBER.fullmatch(line, 0, end) and (trailing := _TRAILING.match(line, end)):
            ends.add(trailing.end())
    return sorted(ends)
