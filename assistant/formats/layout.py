"""Pieces of text with their places on a page, put in reading order as lines and table rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median, median_low

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# In line heights: a wider gap than any between two words.
CELL_GAP = 0.9
_MARKER = re.compile(r"[^\w\s]|\(?\w{1,3}[.)]|[\d.]{1,8}\.\d?\d?")
_COLUMN_LINES = 3


@dataclass(slots=True)
class Piece:
    """Words on one line with no wide gap between them. `top` is less than `bottom`."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def is_level_with(self, other: "Piece") -> bool:
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared > 0.5 * min(self.height, other.height)


@dataclass(slots=True)
class Line(Piece):
    """A row of a table has `cells`, which stand in the `bands` of its columns."""

    parts: Sequence[Piece] = ()
    cells: list[str] | None = None
    bands: Sequence[Sequence[float]] = ()

    def place_in(self, bands: Sequence[Sequence[float]]) -> None:
        cells = [""] * len(bands)
        for piece in self.parts:
            overlaps = [min(right, piece.right) - max(left, piece.left) for left, right in bands]
            at = overlaps.index(max(overlaps))
            cells[at] = f"{cells[at]} {piece.text}".strip()
        self.cells, self.bands = cells, bands

    def fits(self, bands: Sequence[Sequence[float]]) -> bool:
        covered = [[band for band in bands if band[0] < p.right and p.left < band[1]] for p in self.parts]
        return (
            len(covered) > 1
            and all(len(some) == 1 for some in covered)
            and len({s[0][0] for s in covered}) == len(covered)
        )


def arrange(pieces: Sequence[Piece], depth: int = 0) -> list[Line]:
    rows = _rows(pieces)
    if depth < 20 and (columns := _columns(rows)):
        gutter, start, end = columns
        inside = [piece for row in rows[start:end] for piece in row]
        sides = [[p for p in inside if p.left < gutter], [p for p in inside if p.left >= gutter]]
        if _is_right_to_left(inside):
            sides.reverse()
        above, below = ([piece for row in part for piece in row] for part in (rows[:start], rows[end:]))
        return [line for part in (above, *sides, below) for line in arrange(part, depth + 1)]
    lines: list[Line] = []
    rows = list(map(_joined, rows))
    for in_table, run in groupby(range(len(rows)), key=lambda at: _is_in_table(rows, at)):
        alike = [rows[at] for at in run]
        lines += (line for part in _parted(alike) for line in _table(part)) if in_table else map(_line, alike)
    return lines


def _parted(rows: list[list[Piece]]) -> Iterator[list[list[Piece]]]:
    """A running head or foot stands well apart from a table, in other columns."""
    gaps = [row[0].top - above[0].bottom for above, row in pairwise(rows)]
    start, usual = 0, median_low(gaps or [0])
    for at in sorted({1, len(gaps)}) if gaps else ():
        if gaps[at - 1] > 2 * max(usual, rows[at][0].height) and len(rows[at]) != len(rows[at - 1]):
            yield rows[start:at]
            start = at
    yield rows[start:]


def _is_in_table(rows: list[list[Piece]], at: int) -> bool:
    """A label or a wrapped cell between rows stays in the table, so that the rows below keep their header."""
    if len(rows[at]) > 1:
        return True
    above = next((row for row in reversed(rows[max(0, at - 3) : at]) if len(row) > 1), None)
    below = next((row for row in rows[at + 1 : at + 4] if len(row) > 1), None)
    if not above or not below or len(above) != len(below):
        return False
    piece = rows[at][0]
    aligned = all(a.left < b.right and b.left < a.right for a, b in zip(above[1:], below[1:], strict=True))
    is_close = piece.top - max(p.bottom for p in rows[at - 1]) < 1.2 * piece.height
    return aligned and is_close and sum(piece.left < p.right and p.left < piece.right for p in below) < 2


def _rows(pieces: Sequence[Piece]) -> list[list[Piece]]:
    rows: list[list[Piece]] = []
    for piece in sorted(pieces, key=lambda piece: piece.top + piece.bottom):
        if rows and piece.is_level_with(rows[-1][0]) and piece.is_level_with(rows[-1][-1]):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return [sorted(row, key=lambda piece: piece.left) for row in rows]


def _columns(rows: list[list[Piece]]) -> tuple[float, int, int] | None:
    """The longest run of rows that a gutter divides into two columns of running text."""
    edges = Counter(round(piece.left) for row in rows for piece in row)
    found = []
    for edge, _ in edges.most_common(8):
        gutter, start = edge - 2, 0
        for crossed, group in groupby(rows, key=lambda row: any(p.left < gutter < p.right for p in row)):
            run = list(group)
            if not crossed and _divides_prose(run, gutter):
                found.append((gutter, start, start + len(run)))
            start += len(run)
    return max(found, key=lambda run: (run[2] - run[1], run[0]), default=None)


def _divides_prose(rows: list[list[Piece]], gutter: float) -> bool:
    before = [side[-1] for row in rows if (side := [p for p in row if p.left < gutter])]
    after = [side[0] for row in rows if (side := [p for p in row if p.left >= gutter])]
    if min(len(before), len(after)) < _COLUMN_LINES:
        return False
    if _is_prose(before) and _is_prose(after):
        return True
    # Beside a column of prose there may be a figure or a table. Unlike cells, they do not share its lines.
    shared = len(before) + len(after) - len(rows)
    return (
        (_is_prose(before) or _is_prose(after))
        and len(rows) > 12
        and shared < 0.7 * min(len(before), len(after))
    )


def _is_prose(pieces: list[Piece]) -> bool:
    """Long lines, of which some go on from the line above. The cells of a table start afresh."""
    long = [piece for piece in pieces if piece.right - piece.left > 7 * piece.height]
    going_on = sum(piece.text[0].isalpha() and not piece.text[0].isupper() for piece in long)
    return 2 * len(long) > len(pieces) and 5 * going_on >= len(long)


def _joined(row: list[Piece]) -> list[Piece]:
    """Join what belongs together: words drawn apart, a bullet and its item, a currency sign and its sum."""
    cells = [row[0]]
    for piece in row[1:]:
        last = cells[-1]
        is_marker = (
            len(row) == 2 and _MARKER.fullmatch(last.text) and piece.left - last.right < 4 * piece.height
        )
        is_near = piece.left - last.right < 0.6 * min(piece.height, last.height) and piece.text not in "$£€"
        if is_near or is_marker or last.text in "$£€" or piece.text in ")%":
            cells[-1] = _line([last, piece])
        else:
            cells.append(piece)
    return cells


def _line(row: list[Piece]) -> Line:
    text = " ".join(piece.text for piece in (row[::-1] if _is_right_to_left(row) else row))
    longest = max(row, key=lambda piece: len(piece.text))
    return Line(text, row[0].left, longest.top, max(piece.right for piece in row), longest.bottom, row)


def _table(rows: list[list[Piece]]) -> Iterator[Line]:
    """Columns are the bands that the fuller rows cover, so an empty cell keeps its place."""
    if sum(len(row) > 1 for row in rows) < 2:
        yield from map(_line, rows)
        return
    usual = median(len(row) for row in rows if len(row) > 1)
    bands: list[list[float]] = []
    for piece in sorted((p for row in rows if len(row) >= usual for p in row), key=lambda p: p.left):
        if bands and piece.left < bands[-1][1]:
            bands[-1][1] = max(bands[-1][1], piece.right)
        else:
            bands.append([piece.left, piece.right])
    if _is_right_to_left([piece for row in rows for piece in row]):
        bands.reverse()
    for line in map(_line, rows):
        if len(bands) > 1:
            line.place_in(bands)
        yield line


def _is_right_to_left(pieces: Sequence[Piece]) -> bool:
    text = "".join(piece.text for piece in pieces)
    return not text.isascii() and 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))
