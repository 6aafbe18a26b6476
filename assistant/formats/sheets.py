"""A sheet as people lay it out: tables under and beside each other, with titles above and notes below."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from assistant.formats import limits
from assistant.formats.grid import (
    SAMPLE_ROWS,
    Row,
    Spanned,
    header_index,
    is_header,
    markdown_table,
    shape,
    split_header,
    trimmed,
    used_columns,
    values,
)
from assistant.formats.marks import comment
from assistant.text.plain import one_line

_LONGEST_TITLE = 120


@dataclass
class Sheet:
    """Only cells that hold something are kept, by row and column, so that time follows the data."""

    name: str
    cells: defaultdict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: list[range] = field(default_factory=list)
    merged: list[tuple[range, range]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def add_comment(self, row: int, column: int, text: str) -> None:
        """It names its row and cell, and stays out of the table, where it would spoil a figure."""
        cells = self.cells.get(row, {})
        about = ", ".join(
            dict.fromkeys(cells[at][:_LONGEST_TITLE] for at in (min(cells, default=0), column) if at in cells)
        )
        self.remarks.append(comment(text, about=about))

    def text(self) -> str:
        parts = list(filter(None, [*self.remarks, sheet_text(self._rows())]))
        return "\n\n".join([f"## {self.name}", *parts]) if parts else ""

    def _rows(self) -> list[Row]:
        used = {column for row in self.cells.values() for column in row}
        _check_width(len(used))
        for rows, columns in self.merged:
            self._fill(rows, [column for column in used if column in columns], columns.start)
        hidden = {column for column in used if any(column in span for span in self.hidden_columns)}
        order = sorted(used | {column + 1 for column in used})[:-1]
        lines: list[Row] = []
        previous = 0
        for at, cells in sorted(self.cells.items()):
            lines += [[]] * min(at - previous - 1, 2)
            row, previous = [cells.get(column, "") for column in order], at
            for column in hidden & cells.keys():
                if shape(cells[column]) in ("text", "year"):
                    row[order.index(column)] = type(cells[column])(f"{cells[column]} (hidden column)")
                    hidden.remove(column)
            lines.append([*row, "(hidden row)"] if at in self.hidden_rows else row)
        return lines

    def _fill(self, rows: range, columns: list[int], first: int) -> None:
        """A merged name holds for all that it covers. A merged sum stays single, or it would be counted twice."""
        text = self.cells.get(rows.start, {}).get(first, "")
        if text and shape(text) != "number":
            for at in takewhile(self.cells.__contains__, rows):
                self.cells[at] |= {c: text if c == first else Spanned(text[:_LONGEST_TITLE]) for c in columns}


def hidden_sheets(names: Sequence[str]) -> list[str]:
    listed = one_line(", ".join(f"“{name}”" for name in names), 300)
    return [f"Hidden sheets were left out: {listed}. Unhide one to have it read."] if names else []


def sheet_text(rows: Sequence[Row]) -> str:
    """A table's title becomes its heading, which each passage of its rows then carries."""
    blocks: list[str] = []
    number, is_titled = 0, False
    bands = (band for side in _side_by_side(rows) for band in _stacked(side))
    for part in (part for band in bands for part in _side_by_side(band)):
        start, end = header_index(part), _notes_index(part)
        above, table, below = (
            list(filter(any, some)) for some in (part[:start], part[start:end], part[end:])
        )
        if len(table) < 2 and (above or below or blocks):
            blocks += map(_line, [*above, *table, *below])
            continue
        number, titles = number + 1, list(map(_line, above))
        if 0 < len(title := ", ".join(titles)) <= _LONGEST_TITLE:
            blocks, is_titled = [*blocks, f"### {title}"], True
        else:
            blocks += [f"### Table {number}", *titles] if is_titled else titles
        blocks += [markdown_table(*split_header(trimmed(table), spread=True)), *map(_line, below)]
    return "\n\n".join(filter(None, blocks))


def _line(row: Row) -> str:
    return " ".join(" ".join(values(row)).split()).lstrip("# ")


def _check_width(columns: int) -> None:
    if columns > limits.TABLE_COLUMNS:
        raise limits.too_large(f"{limits.TABLE_COLUMNS:,} columns")


def _side_by_side(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """An empty column parts two tables if each has its own names and figures, and its own extent."""
    used, start = used_columns(rows), 0
    _check_width(len(used))
    for gap in (column - 1 for column in used[1:] if column - 1 not in used):
        left, right = (
            [row[start:gap] for row in rows[: 4 * SAMPLE_ROWS]],
            [row[gap : gap + SAMPLE_ROWS] for row in rows[: 4 * SAMPLE_ROWS]],
        )
        if _extent(left) != _extent(right) and _stands_alone(left) and _stands_alone(right):
            yield [row[start:gap] for row in rows]
            start = gap
    yield [row[start:] for row in rows] if start else rows


def _extent(rows: Sequence[Row]) -> list[int]:
    filled = [at for at, row in enumerate(rows) if len(values(row)) > 1]
    return filled[:1] + filled[-1:]


def _stands_alone(rows: Sequence[Row]) -> bool:
    table = trimmed([row for row in rows if len(values(row)) > 1])
    first, last = _extent(rows) or (0, 0)
    return (
        len(table) > max(1, 0.7 * (last - first + 1))
        and not any(shape(row[0]) == "number" for row in table if row)
        and any(shape(cell) == "number" for row in table for cell in row)
    )


def _stacked(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Empty rows part two tables only if a header follows them. The titles just above it go with it."""
    if rows and all(map(any, rows)):
        yield rows
        return
    start, last, cut = 0, None, None
    for at, row in enumerate(rows):
        if not any(row):
            cut = at if cut is None else cut
        elif len(values(row)) < 2:
            cut = at if cut is not None and not any(rows[at - 1]) else cut  # The lines before it were notes.
        else:
            if last is not None and cut is not None and _opens_table(rows, start, last, at):
                yield rows[start:cut]
                start = cut
            last, cut = at, None
    if any(map(any, rows[start:])):
        yield rows[start:]


def _opens_table(rows: Sequence[Row], start: int, last: int, at: int) -> bool:
    """The table so far runs from `start` to `last`."""
    row = rows[at]
    if any(shape(cell) == "number" for cell in row):
        return False
    before = [other for other in rows[max(start, last - SAMPLE_ROWS) : last + 1] if len(values(other)) > 1]
    runs = (list(run) for is_filled, run in groupby(rows[at + 1 : at + SAMPLE_ROWS], key=any) if is_filled)
    if not (after := next(runs, None)):
        return False
    if len(before) < 2:  # A header may stand apart from its rows.
        return False
    is_apart = at - last > 2 and used_columns([row]) == used_columns([row, *after]) != used_columns(before)
    return is_header(row, after) or is_apart or (len(after) > 1 and is_header(row, before[1:]))


def _notes_index(rows: Sequence[Row]) -> int:
    """Where the lines start that stand apart under the last full row."""
    last = next((at for at in reversed(range(len(rows))) if len(values(rows[at])) > 1), len(rows))
    return next((at for at in range(last, len(rows)) if not any(rows[at])), len(rows))
