"""Gives a column the type that its writer meant. The column as a whole decides."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from assistant.sheets import times
from assistant.sheets.amounts import parse, patterns_of, read_amounts

Kind = Literal["text", "number", "date", "timestamp", "interval"]

# As East Asian keyboards type figures, and as word processors space them.
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | dict.fromkeys(
    map(ord, "\u00a0\u202f"), 32
)
_WIDE = re.compile("[\uff01-\uff5e\u00a0\u202f]")
# "007" and "+447700900123" are no amounts.
_CODE = re.compile(r"^'?(?:0\d+|\+\d{9,}|\d{30,})$", re.MULTILINE)
_SAMPLE = 200


@dataclass(frozen=True)
class Column:
    """Its cells as they are `written`, and their `values` as SQL reads them: an interval in seconds, and null if empty.

    With a `doubt`, no result may rest on the column.
    """

    kind: Kind
    written: Sequence[str]
    values: Sequence[str]
    unit: str = ""
    doubt: str = ""

    @classmethod
    def of_text(cls, cells: Sequence[str]) -> "Column":
        return cls("text", cells, cells)

    @cached_property
    def unread(self) -> list[str]:
        """The cells that are not of the column's kind."""
        return _filled([cell for cell, value in zip(self.written, self.values, strict=True) if not value])


def typed(written: Sequence[str], usual_mark: str = ".") -> Column:
    """`usual_mark` is the decimal mark of the table's other columns. A kind needs most of the filled cells."""
    joined = "\n".join(written)
    cells = joined.translate(_NARROW).split("\n") if _WIDE.search(joined) else written
    spread = cells[:: len(cells) // _SAMPLE + 1]
    sample = _filled(spread) or _filled(list(dict.fromkeys(cells))[:_SAMPLE])
    # However often "n/a" or "pending" is repeated, it counts once.
    sample = [cell for cell in sample if _has_digit(cell)] + list({c for c in sample if not _has_digit(c)})
    days = sum(any(times.day_of(times.day_and_time(c)[0], first) for first in (True, False)) for c in sample)
    if days and 2 * (days + sum(bool(times.from_day_number(cell)) for cell in sample)) > len(sample):
        return _dates(written, cells)
    if 2 * sum(map(times.durations(sample).__contains__, sample)) > len(sample):
        return _durations(written, cells)
    amounts = sum(bool(parse(pattern)) for pattern in patterns_of(sample))
    if 2 * amounts <= len(sample) or _CODE.search(joined):
        return Column.of_text(written)
    return Column("number", written, *read_amounts(cells, usual_mark))


def as_day_numbers(column: Column) -> Column | None:
    """The dates that a column of numbers would be in Excel. None unless each could be one."""
    is_bare = column.kind == "number" and not column.unit
    if is_bare and all(map(times.from_day_number, filter(None, column.values))):
        return _dates(column.written, column.values)
    return None


def _filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if any(map(str.isalnum, cell))]


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _dates(written: Sequence[str], cells: Sequence[str]) -> Column:
    parts = {cell: times.day_and_time(cell) for cell in dict.fromkeys(cells)}
    days = dict.fromkeys(day for day, _ in parts.values())
    day_first, month_first = (
        {text: day.isoformat() for text in days if (day := times.day_of(text, first))}
        for first in (True, False)
    )
    read, doubt = max(day_first, month_first, key=len), ""
    if day_first.keys() - month_first.keys() and month_first.keys() - day_first.keys():
        doubt = "has the day first in some dates, and the month first in others"
    elif len(day_first) == len(month_first) and day_first != month_first:
        example = next(text for text in day_first if day_first[text] != month_first[text])
        doubt = f"does not show whether the day or the month comes first in {example}"
    moments = {
        cell: f"{read[day]} {time}".rstrip() if day in read else times.from_day_number(cell)
        for cell, (day, time) in parts.items()
    }
    kind: Kind = "timestamp" if any(" " in moment for moment in moments.values()) else "date"
    return Column(kind, written, list(map(moments.__getitem__, cells)), doubt=doubt)


def _durations(written: Sequence[str], cells: Sequence[str]) -> Column:
    seconds = times.durations(set(cells))
    unit = "h:mm:ss" if any(value % 60 for value in seconds.values()) else "h:mm"
    return Column("interval", written, [str(seconds.get(cell, "")) for cell in cells], unit)
