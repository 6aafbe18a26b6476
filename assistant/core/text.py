"""Plain-text helpers that several layers must agree on."""

import re
import unicodedata

# Scripts written without spaces between words: Thai, kana, Han; and Hangul, which glues its particles on.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"

_ESCAPE_SEQUENCE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"
_CONTROL = re.compile(
    _ESCAPE_SEQUENCE + "|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_WORD = re.compile(rf"([{UNSPACED}]+)|((?:(?![{UNSPACED}])[^\W_])+)")
_BOUNDARY = re.compile(
    r"""(?<![.!?…])[.!?…]+["'”’)*]*(?: ?\[\d+(?:, ?\d+)*\])*(?=\s)|[。！？]+[”」』）]*|\n"""
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|Sr|Jr|St|Mt|Ft|Gen|Gov|Sen|Rep|Lt|Col|Sgt|Capt|Rev|Inc|Corp|Co|Ltd|Bros|Nr"
    r"|vs?|ca|bzw|approx|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|Fig)|(?<![\w'’°])[A-Z]|\.[A-Za-z]|^\s*\d{1,2})$"
)
_CONTINUATION = re.compile(r"[ \t]*[a-z]+\b")
_NUMBER = re.compile(r" \d")

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after also am an and any are as at be been being but by can could did do does for from had
        has have he her hers him his how i if in into is it its me my of on or our s she should so some than
        that the their them then there these they this those to us was we were what when where which while
        who whom whose why will with would you your""",
    )
)


def printable(text: str) -> str:
    """Drop escape sequences and control characters, which could drive a terminal or reorder a line."""
    return _CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n").replace("\f", "\n\n"))


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def words(text: str) -> list[str]:
    """Lower-case words without accents. Unspaced scripts give overlapping pairs of characters."""
    found: list[str] = []
    for unspaced, word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold()):
        if unspaced:
            found += [unspaced[i : i + 2] for i in range(max(1, len(unspaced) - 1))]
        elif word.isascii():
            found.append(word)
        else:
            found.append(
                "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
            )
    return found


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


def is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))
