"""Cutting a document into passages that can be read, and cited, on their own."""

import re
from collections.abc import Iterator
from functools import partial

from assistant.core.documents import PAGE_BREAK, Document, Passage, own_day
from assistant.formats.kinds import LANGUAGES
from assistant.library.code import cut_source
from assistant.library.fences import block_end, cut_block
from assistant.text.entries import Entry, entry_at
from assistant.text.plain import one_line
from assistant.text.sentences import sentence_spans

TARGET = 320
LIMIT = 600
CODE_LIMIT = 900
_SHORT = 100
_NAME = 120  # Of a heading or a term, where it is repeated.
_DEEPEST_ENTRY = 5

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
# A numbered clause, or a line that asks something with the line that answers it.
_CLAUSE = re.compile(
    r"^ {0,12}(?:(?P<number>(?:\d{1,3}\.)+\d{0,3}|\(?\w{1,4}\))[ \t]"
    r"|(?P<question>.{1,120}[?？])\n\n?(?!.*[?？]$)).*\S",
    re.MULTILINE,
)
_TABLE_RULE = re.compile(r"(?=.*-)[ \t|:-]+")


def chunk(document: Document) -> list[Passage]:
    pieces: list[tuple[str, str, int | None]]
    suffix = document.url[document.url.rfind(".") :].lower()
    if suffix in LANGUAGES and _is_one_block(block := document.text.split("\n")):
        pieces = [(text, heading, None) for text, heading in cut_source(block, CODE_LIMIT)]
    else:
        paged = PAGE_BREAK in document.text or suffix == ".pdf"
        pieces = [
            (text, heading, page if paged else None)
            for section, page, lines in _sections(document.text, document.title)
            for text, heading in _cut_entries(lines, section)
        ]
    passage = partial(Passage, document.url, document.title, citation=document.citation)
    labels: dict[int | None, str] = dict(enumerate(document.page_labels, 1))
    return [
        passage(
            text,
            heading,
            page,
            own_day(document.url, heading) or document.published,
            position=position,
            page_label=labels.get(page),
        )
        for position, (text, heading, page) in enumerate(pieces)
    ]


def is_entry(passage: Passage) -> bool:
    """Whether it is a term with its description, or with a piece of it."""
    return without_term(passage.heading, passage.text) != passage.heading


def without_term(heading: str, text: str) -> str:
    """The heading of a passage, less the term with which an entry's text opens anyway."""
    term, _, description = text.partition("\n")
    return f" > {heading}".removesuffix(f" > {one_line(term, _NAME)}")[3:] if description else heading


def _is_one_block(lines: list[str]) -> bool:
    return len(lines) > 2 and lines[-1].startswith("```") and block_end(lines, 0) == len(lines)


def _sections(text: str, title: str) -> Iterator[tuple[str, int, list[str]]]:
    """Runs of lines that share a heading and a page. A heading names all those above it, bar the title."""
    trail: dict[int, str] = {}
    heading = ""
    for page, page_text in enumerate(text.split(PAGE_BREAK), 1):
        lines: list[str] = []
        bare: tuple[int, str] | None = None
        page_lines, code_end = page_text.split("\n"), 0
        for at, line in enumerate(page_lines):
            if at >= code_end:
                code_end = block_end(page_lines, at)
            match = None if at < code_end or len(line) > TARGET else _HEADING.fullmatch(line)
            if not match:
                lines.append(line)
                bare = None if line.strip() else bare
                continue
            level, name = len(match[1]), match[2].strip().removesuffix(" " + match[1])
            # A heading with nothing under it would otherwise be found nowhere.
            yield heading, page, [bare[1]] if bare and bare[0] >= level else lines
            trail = {depth: above for depth, above in trail.items() if depth < level} | {level: name}
            chain = [part for depth, part in trail.items() if depth > 1 or part not in title] or [name]
            heading = " > ".join(one_line(part, _NAME) for part in chain)
            lines, bare = [], (level, name)
        yield heading, page, [bare[1]] if bare else lines


def _cut_entries(lines: list[str], heading: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Texts with their headings. No passage holds parts of two entries."""
    start = at = 0
    while at < len(lines) and depth < _DEEPEST_ENTRY:
        if (end := block_end(lines, at)) == at and (entry := entry_at(lines, at)):
            yield from ((text, heading) for text in _cut_section(lines[start:at]))
            yield from _cut_entry(entry, heading, depth)
            start = end = entry.end
        at = max(end, at + 1)
    yield from ((text, heading) for text in _cut_section(lines[start:]))


def _cut_entry(entry: Entry, above: str, depth: int) -> Iterator[tuple[str, str]]:
    """The term ends the heading and opens the text, in each piece of a long description too."""
    name = one_line(entry.term, _NAME)
    heading = f"{above} > {name}" if above else name
    whole = "\n".join([entry.term, *entry.description]).rstrip()
    if len(whole) <= LIMIT and entry.term != whole:
        yield whole, heading
        return
    pieces = list(_cut_entries(entry.description, heading, depth + 1))
    if not pieces or pieces[0][1] != heading or len(entry.term) > TARGET:
        yield from ((text, heading) for text in _cut_prose(entry.term))
    for index, (text, under) in enumerate(pieces):
        term = name if index or len(entry.term) > TARGET else entry.term
        yield f"{term}\n{text}" if under == heading else text, under


def _cut_section(lines: list[str]) -> Iterator[str]:
    prose_start = at = 0
    while at < len(lines):
        if (end := block_end(lines, at)) > at:
            yield from _cut_code("\n".join(lines[prose_start:at]), lines[at:end])
            prose_start = end
        elif (end := _table_end(lines, at)) > at:
            yield from _cut_prose("\n".join(lines[prose_start:at]))
            yield from _cut_table([line.strip() for line in lines[at:end] if not _TABLE_RULE.fullmatch(line)])
            prose_start = end
        at = max(end, at + 1)
    yield from _cut_prose("\n".join(lines[prose_start:]))


def _cut_code(prose: str, block: list[str]) -> Iterator[str]:
    """A code block says little without the words that lead up to it, so as many as fit go with it."""
    prose = prose.strip()
    starts = [start for start, _ in _spans(prose, LIMIT)]
    last_sentence = len(prose) - starts[-1] + 2 if starts else 0
    pieces = cut_block(block, CODE_LIMIT, spare=last_sentence if last_sentence <= TARGET else 0)
    room = CODE_LIMIT - len(pieces[0]) - 2 if pieces else 0
    wanted = min(room, max(TARGET, last_sentence))
    lead = next((start for start in starts if len(prose) - start <= wanted), len(prose))
    yield from _cut_prose(prose[:lead])
    if prose[lead:]:
        pieces[0] = f"{prose[lead:]}\n\n{pieces[0]}"
    yield from pieces


def _table_end(lines: list[str], start: int) -> int:
    if "|" not in lines[start] or start + 1 == len(lines) or "|" not in lines[start + 1]:
        return start
    if not (lines[start].lstrip().startswith("|") or _TABLE_RULE.fullmatch(lines[start + 1])):
        return start
    end = start
    while end < len(lines) and "|" in lines[end] and block_end(lines, end) == end:
        end += 1
    return end


def _cut_table(rows: list[str]) -> Iterator[str]:
    if len(rows) < 2:
        yield from _cut_prose("".join(rows))
        return
    header, *body = rows
    if len(header) > TARGET:
        yield from _cut_prose(header)
    # A table that has no header has an empty one.
    top, group = header * bool(header.strip("| ")), ""
    for row in body:
        if group and len(group) + len(row) >= max(TARGET, min(2 * len(header), LIMIT)):
            yield group
            group = ""
        if len(header) + len(row) < LIMIT:
            group = f"{group or top}\n{row}".lstrip()
        else:
            yield from _cut_wide_row(header, row)
    if group:
        yield group


def _cut_wide_row(header: str, row: str) -> Iterator[str]:
    """Each cell is named by its column, and each piece starts with the row's first cell."""
    names, cells = ([cell.strip() for cell in re.split(r"(?<!\\)\|", r.strip("|"))] for r in (header, row))
    names += [""] * (len(cells) - len(names))
    named = [f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=False) if cell]
    key = one_line(named[0], 80) if named else ""
    for index, piece in enumerate(_cut_prose("\n".join(named), LIMIT - len(key) - 1)):
        yield f"{key}\n{piece}" if index else piece


def _cut_prose(text: str, limit: int = LIMIT) -> Iterator[str]:
    """A clause that is too long for one passage is cut by itself, and each piece has its number or question."""
    start = 0
    for clause in _CLAUSE.finditer(_unwrapped(text)):
        if len(clause[0]) > limit:
            yield from _windows(text[start : clause.start()], limit)
            label, start = clause["number"] or clause["question"], clause.end()
            for index, piece in enumerate(_windows(text[clause.start() : start], limit - len(label) - 3)):
                yield f"{label} … {piece}" if index else piece
    yield from _windows(text[start:], limit)


def _windows(text: str, limit: int) -> Iterator[str]:
    windows: list[tuple[int, int]] = []
    for start, end in _spans(text, limit):
        if windows:
            first, last = windows[-1]
            # Join when that lands nearer the target than stopping short would.
            nearer = (end - first) - TARGET < TARGET - (last - first)
            if end - first <= limit and (nearer or last - first < _SHORT):
                windows[-1] = (first, end)
                continue
        windows.append((start, end))
    if len(windows) > 1 and (tail := windows[-1])[1] - tail[0] < _SHORT and tail[1] - windows[-2][0] <= limit:
        windows[-2:] = [(windows[-2][0], tail[1])]
    return (piece for start, end in windows if (piece := text[start:end].strip()))


def _spans(text: str, limit: int) -> Iterator[tuple[int, int]]:
    """Whole clauses and sentences. Those too long for one passage are broken at a comma, a space or anywhere."""
    unwrapped = _unwrapped(text)
    clauses = [clause.span() for clause in _CLAUSE.finditer(unwrapped) if len(clause[0]) <= limit]
    reached = 0
    for start, end in sorted([*clauses, *sentence_spans(unwrapped)], key=lambda span: (span[0], -span[1])):
        if end <= reached:
            continue
        reached = end
        while end - start > limit:
            low, high = start + TARGET // 2, start + TARGET + _SHORT
            clause = max(text.rfind(mark, low, high) for mark in ("; ", ", ", "，", "、", "；"))
            cut = (clause if clause > 0 else text.rfind(" ", low, high)) + 1 or start + TARGET
            yield start, cut
            start = cut
        yield start, end


def _unwrapped(text: str) -> str:
    """Text wrapped at a fixed width breaks lines inside sentences. The swap keeps every offset."""
    return re.sub(r"(?<=[^\s.!?:])\n(?=[a-zà-ÿ])|(?<=[a-z,] [a-z]{2})\n(?=\w)|(?<=,)\n(?=\w)", " ", text)
