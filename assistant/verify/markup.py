"""The Markdown of an answer: which parts are code, which are citations, and which are claims."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace

from assistant.core.answers import UNVERIFIED
from assistant.text.citations import citation_runs
from assistant.text.sentences import sentence_spans

INLINE_CODE = re.compile(r"``[^\n]+?``|`[^`\n]+`")
TABLE_RULE = re.compile(r"(?=.*-)[\s|:-]+")
_OWN_MARK = re.compile(
    rf"[ \t]?(?:\[(?:[Ss]ources? |\^)\d+(?:(?:, ?|[-–])\d+)*\]|\[\d+\](?=\(\w+:)|{re.escape(UNVERIFIED)})(?:\(\w+:[^)\s]*\))?"
)
# "(Okonkwo & Lind, 2021, p. 14)", "(Lind et al. 2021; Oke, 2019)", "(p. 14)" and "(source 2)".
_PAGES = r"pp?\. ?\d+(?:[-–]\d+)?"
_WORK = rf"[A-Z][^\d();]{{1,60}}(?:,| et al\.) (?:19|20)\d\d[a-z]?(?:, {_PAGES})?"
_REFERENCE = re.compile(rf" ?\((?:{_WORK}(?:; {_WORK})*|{_PAGES}|(?i:source|passage)s? \d+)\)")
_LINK = re.compile(r"(?<![\w\])])!?\[([^\[\]\n]*)\]\(([^)\s]*)\)")
_FENCE = re.compile(
    r"^[ \t]*(?:(?:[-*+]|\d+[.)])[ \t]+)?(?P<fence>`{3,}|~{3,})[ \t]*(?P<language>\w*)[^`\n]*$\n?(?P<code>.*?)(?:^[ \t]*(?P=fence)[^\n]*$|\Z)",
    re.DOTALL | re.MULTILINE,
)
_MARKER = re.compile(r"\s*(?:[-*+>•]\s+|\d+[.)]\s+|#{1,6}\s+|Step \d+[.:]\s+)*")
_CELL = re.compile(r"(?:\\\||[^|\s])(?:(?:\\\||[^|])*(?:\\\||[^|\s]))?")
# A question, or hashtags alone.
_NO_STATEMENT = re.compile(r".*[?？][^\w\"”'’)]*|(?:[^\w#]*#\w+)+\W*")
_WRAPPED_FROM = 50  # characters
_EMPHASISED = re.compile(r"\*\*[^*]+\*\*:?")

# A table's row as values, each under the name of its column.
Cells = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Statement:
    """What is checked as one: a sentence, an item, a table's cell, or a block of code.

    `lead_in` is the line that ends in a colon above an item or a block. `cells` are those of a cell's row,
    with their headers, and `column` is its place among them. `language` is the label of a block.
    """

    text: str
    lead_in: str = ""
    cells: Cells = ()
    code: str = ""
    column: int = 0
    language: str = ""


@dataclass(frozen=True)
class Placed:
    """Where a statement takes its mark. A block takes it on its lead-in, and has no place without one.

    A note on it goes at `after`: the end of its block, paragraph, list or table.
    """

    start: int
    end: int
    statement: Statement
    after: int = 0


def blocks(markdown: str) -> Iterator[tuple[str, str | None]]:
    """The text in order, each part with its code if it is a fenced block, and with None if it is prose."""
    position = 0
    for fence in _FENCE.finditer(markdown):
        yield markdown[position : fence.start()], None
        yield fence[0], fence["code"]
        position = fence.end()
    yield markdown[position:], None


def without_citations(markdown: str, known: str = "") -> str:
    """Drops citations, and link addresses that the text `known` lacks. Code and `items[0]` stay as written."""
    return "".join(_uncited(text, known) if code is None else text for text, code in blocks(markdown))


def _uncited(prose: str, known: str) -> str:
    masked = _masked(prose)
    cuts = [mark.span() for mark in _OWN_MARK.finditer(masked)]
    cuts += [(start - (masked[start - 1 : start] == " "), end) for start, end in citation_runs(masked)]
    for link in _LINK.finditer(masked):
        if link[1].isdigit() or not link[2] or link[2] not in known:
            cuts += [(link.start(), link.start(1)), (link.end(1), link.end())]
    kept, position = [], 0
    for start, end in sorted(cuts):
        kept.append(prose[position:start])
        position = max(position, end)
    return "".join([*kept, prose[position:]])


def _masked(prose: str) -> str:
    """Inline code is blanked, with every offset kept, so that nothing in it is taken for punctuation."""
    return INLINE_CODE.sub(lambda code: "`" + "X" * (len(code[0]) - 2) + "`", prose)


def statements(markdown: str) -> list[Placed]:
    """Headings, table headers, questions and hashtags are none, and a lead-in is one only with what it leads to."""
    found: list[Placed] = []
    offset, lead_in = 0, None
    for text, code in blocks(markdown):
        if code is None:
            said, lead_in = _in_prose(_unwrapped(text), offset)
            ends = [offset + gap.start() for gap in re.finditer(r"\n[ \t]*\n(?![ \t])|\s*\Z", text)]
            found += [replace(placed, after=ends[bisect_left(ends, placed.end)]) for placed in said]
        elif code.strip():
            words = lead_in.statement.text if lead_in else ""
            label = fence["language"].lower() if (fence := _FENCE.match(text)) else ""
            block = Statement(f"{words} `{' '.join(code.split())}`".strip(), words, code=code, language=label)
            start, end = (lead_in.start, lead_in.end) if lead_in else (offset, offset)
            found.append(Placed(start, end, block, offset + len(text)))
        offset += len(text)
    if not found and _EMPHASISED.fullmatch(bold := markdown.strip()) and not _leads_in(bold):
        start = markdown.index(bold)
        return [Placed(start, start + len(bold), Statement(_worded(bold)), len(markdown))]
    return found


def _unwrapped(prose: str) -> str:
    """With a space for each line break that only wraps a sentence, so that every offset stays."""

    def joined(paragraph: re.Match[str]) -> str:
        text, *others = lines = paragraph[0].split("\n")
        width, is_finished = max(map(len, lines)), lines[-1].rstrip(" \"”')*").endswith((".", "!", "?", ":"))
        for line, following in zip(lines, others, strict=False):
            word = following.split()[0]
            is_full = width >= _WRAPPED_FROM and len(f"{line} {word}") > width * 0.9
            goes_on = not re.match(r"[#|]", line.lstrip()) and not re.search(r"[:|]\**\s*$", line)
            opens = re.match(r"\s*(?:[-*+>•] |\d+[.)] |[#|])", following)
            wraps = (
                goes_on
                and not opens
                and ((is_full and is_finished) or (word[0].islower() and len(line) >= _WRAPPED_FROM // 2))
            )
            text += (" " if wraps else "\n") + following
        return text

    return re.sub(r"(?m)^[^\S\n]*\S.*(?:\n[^\S\n]*\S.*)+", joined, prose)


def _in_prose(prose: str, offset: int) -> tuple[list[Placed], Placed | None]:
    """Also gives the lead-in that the prose ends with."""
    found: list[Placed] = []
    lines = prose.split("\n")
    header, last = "", None
    above: list[tuple[int, str]] = []  # The open lead-ins, each with its depth.
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        marker = _MARKER.match(line)
        skip = marker.end() if marker else 0
        start, body, listed = offset + skip, line[skip:].rstrip(), bool(line[:skip].strip())
        offset += len(line) + 1
        if not re.search(r"[^\W_]", body):
            continue
        depth, last = len(line) - len(line.lstrip()) + listed, None
        above = [lead for lead in above if lead[0] < depth and "#" not in line[:skip]]
        if "|" in body and "|" in following and TABLE_RULE.fullmatch(following):
            header = body
        elif body.startswith("|") or (header and "|" in body):
            found += _in_row(header, body, start)
        elif "#" not in line[:skip] and not _is_label(body, following, listed=listed):
            header, lead_in = "", above[-1][1] if above else ""
            for begin, end in sentence_spans(_masked(body)):
                placed = Placed(start + begin, start + end, Statement(_worded(body[begin:end]), lead_in))
                if _leads_in(body[begin:end]):
                    last = placed
                    above.append((depth, placed.statement.text))
                elif re.search(r"[^\W_]", said := placed.statement.text) and not _NO_STATEMENT.fullmatch(
                    said
                ):
                    found.append(placed)
    return found, last


def _in_row(header: str, row: str, offset: int) -> list[Placed]:
    """The first cell says what the others are about. A cell's sentences stand alone, so that none covers for another."""
    cells = cells_of(_worded(header), _worded(row))
    written = [cell for cell in _CELL.finditer(row) if _worded(cell[0]).strip("-–—")]
    found = []
    for at, cell in list(enumerate(written[: len(cells)]))[len(cells) > 1 :]:
        start = offset + cell.start()
        for begin, end in _sentences_of_cell(_masked(cell[0])):
            said = (*cells[:at], (cells[at][0], _worded(cell[0][begin:end])), *cells[at + 1 :])
            statement = Statement(read_row(tuple(dict.fromkeys((said[0], said[at])))), cells=said, column=at)
            found.append(Placed(start + begin, start + end, statement))
    return found


def _sentences_of_cell(cell: str) -> list[tuple[int, int]]:
    """Cells are full of abbreviations, so only a capital opens a further sentence."""
    spans: list[tuple[int, int]] = []
    for begin, end in sentence_spans(cell):
        if spans and not _worded(cell[begin:end])[:1].isupper():
            spans[-1] = (spans[-1][0], end)
        else:
            spans.append((begin, end))
    return spans


def cells_of(header: str, row: str) -> Cells:
    names, values = ([c.strip() for c in re.split(r"(?<!\\)\|", r.strip().strip("|"))] for r in (header, row))
    names += [""] * (len(values) - len(names))
    return tuple((name, value) for name, value in zip(names, values, strict=False) if value.strip("-–—"))


def read_row(cells: Cells) -> str:
    return ", ".join(f"{name}: {value}" if name else value for name, value in cells) + "."


def _worded(markdown: str) -> str:
    return " ".join(_LINK.sub(r"\1", markdown).replace("**", "").split())


def _leads_in(sentence: str) -> bool:
    return sentence.rstrip("*").endswith((":", "："))


def without_references(sentence: str) -> str:
    """A reference stays in the text that is shown, but claims nothing."""
    return _REFERENCE.sub("", sentence)


def _is_label(body: str, following: str, *, listed: bool) -> bool:
    """A bold line heads what follows it, unless it is a sentence or one of a list's items."""
    if not _EMPHASISED.fullmatch(body) or body.rstrip("*").endswith((".", "!", "。", ":")):
        return False
    return not listed or following.startswith((" ", "\t"))
