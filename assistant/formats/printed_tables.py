"""Tables on printed pages: where one starts, and how it goes on over a page break."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from assistant.formats.grid import (
    SAMPLE_ROWS,
    Label,
    Row,
    header_index,
    is_header,
    shape,
    split_header,
    table_text,
)
from assistant.formats.layout import Line

# A page number or a word such as "continued" may stand between the two parts.
_LINES_BETWEEN = 2


def printed_table(lines: list[Line]) -> str:
    rows, start = _rows(lines)
    return "\n\n".join([*(line.text for line in lines[:start]), table_text(rows)])


def carry_headers(pages: Sequence[list[Line]]) -> None:
    """Rows that go on after a page break or a subheading get their table's header and columns."""
    for before, page in pairwise([[], *pages]):
        _carry(before, page, 0)
        for at, line in enumerate(page):  # The page grows meanwhile.
            if at and page[at - 1].cells and not line.cells:
                _carry(page[:at], page, at)


def _carry(before: list[Line], page: list[Line], since: int) -> None:
    last = next((line for line in reversed(before[-1 - _LINES_BETWEEN :]) if line.cells), None)
    if last is None:
        return
    header, body = split_header(_rows([line for line in before if line.bands is last.bands])[0])
    # Among words alone, another table's header cannot be told from a row.
    has_figures = any(shape(cell) not in ("text", "blank") for cell in last.cells or ())
    opening = page[since : since + 1 + _LINES_BETWEEN * has_figures]
    start = next((at for at, line in enumerate(opening, since) if line.fits(last.bands)), None)
    if not header or start is None or not (has_figures or (last is before[-1] and not since)):
        return
    first = page[start]
    rows = [first, *takewhile(lambda line: line.cells and line.bands is first.bands, page[start + 1 :])]
    placed = [replace(line) for line in rows]
    for line in placed:
        line.place_in(last.bands)
    cells = placed[0].cells or []
    is_same_table = 2 * sum(line.fits(last.bands) for line in rows) > len(rows)
    # On one page, the rows must also be as wide: two tables often share their right edge.
    is_same_table &= not since or len(first.bands) == len(last.bands)
    if is_same_table and cells != list(header) and not is_header(cells, body[-SAMPLE_ROWS:]):
        page[start : start + len(rows)] = [replace(placed[0], cells=list(map(Label, header))), *placed]


def _rows(lines: list[Line]) -> tuple[list[Row], int]:
    """The rows from the header on, and how many lines stand above it."""
    rows: list[Row] = [line.cells or [] for line in lines]
    start = header_index(rows)
    is_sure = start and any(
        is_header(rows[at], rows[at + 1 : at + SAMPLE_ROWS]) for at in range(start, min(start + 2, len(rows)))
    )
    return (rows[start:], start) if is_sure and start <= _LINES_BETWEEN else (rows, 0)
