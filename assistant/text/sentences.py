"""Where sentences begin and end."""

import re

_BOUNDARY = re.compile(
    r"""(?<![.!?…])[.!?…]+["'”’)*]*(?: ?\[\d+(?:, ?\d+)*\])*(?=\s)|[。！？]+[”」』）]*|\n"""
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|Sr|Jr|St|Mt|Ft|Gen|Gov|Sen|Rep|Lt|Col|Sgt|Capt|Rev|Inc|Corp|Co|Ltd|Bros|Nr"
    r"|Hon|Pres|Supt|Adm|Maj|Cmdr|Fr|Messrs|Mme|Mlle"
    r"|vs?|ca|bzw|approx|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|Fig)|(?<![\w'’°])[A-Z]|\.[A-Za-z]|^\s*\d{1,2})$"
)
_CONTINUATION = re.compile(r"[ \t]*[a-z]+\b")
_NUMBER = re.compile(r" \d")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Start and end of each sentence or line. Only white space lies between them."""
    ends, start = [], 0
    for boundary in _BOUNDARY.finditer(text):
        if not _is_inside_sentence(text, start, boundary):
            ends.append(start := boundary.end())
    spans = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        piece = text[start:end]
        if piece.strip():
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def _is_inside_sentence(text: str, start: int, boundary: re.Match[str]) -> bool:
    if boundary[0][0] in "\n。！？":
        return False
    before = text[max(start, boundary.start() - 12) : boundary.start()]
    if boundary[0] == "." and _ABBREVIATION.search(before):
        return True
    if before.endswith("No") and _NUMBER.match(text, boundary.end()):
        return True
    return bool(_CONTINUATION.match(text, boundary.end()))
