"""Gives a column the type that its writer meant. The column as a whole decides."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from operator import not_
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
        return _filled(list(compress(self.written, map(not_, self.values))))


def typed(written: Sequence[str], usual_mark: str = ".") -> Column:
    """`usual_mark` is the decimal mark of the table's other columns. A kind needs most of the filled cells."""
    distinct = list(dict.fromkeys(written))
    spread = written[:: len(written) // _SAMPLE + 1]
    cells, sample = _narrowed(distinct), _narrowed(_filled(spread) or _filled(distinct[:_SAMPLE]))
    # However often "n/a" or "pending" is repeated, it counts once.
    sample = [cell for cell in sample if _has_digit(cell)] + list({c for c in sample if not _has_digit(c)})
    days = sum(any(times.day_of(times.day_and_time(c)[0], first) for first in (True, False)) for c in sample)
    amounts = sum(bool(parse(pattern)) for pattern in patterns_of(sample))
    if days and 2 * (days + sum(bool(times.from_day_number(cell)) for cell in sample)) > len(sample):
        column = _dates(cells)
    elif 2 * sum(map(times.durations(sample).__contains__, sample)) > len(sample):
        column = _durations(cells)
    elif 2 * amounts > len(sample) and not _CODE.search("\n".join(distinct)):
        column = Column("number", cells, *read_amounts(cells, usual_mark))
    else:
        return Column.of_text(written)
    value_of = dict(zip(distinct, column.values, strict=True))
    return replace(column, written=written, values=list(map(value_of.__getitem__, written)))


def as_day_numbers(column: Column) -> Column | None:
    """The dates that a column of numbers would be in Excel. None unless each could be one."""
    is_bare = column.kind == "number" and not column.unit
    if is_bare and all(map(times.from_day_number, filter(None, column.values))):
        return replace(_dates(column.values), written=column.written)
    return None


def _narrowed(cells: list[str]) -> list[str]:
    joined = "\n".join(cells)
    return joined.translate(_NARROW).split("\n") if _WIDE.search(joined) else cells


def _filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if any(map(str.isalnum, cell))]


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _dates(cells: Sequence[str]) -> Column:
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
    return Column(kind, cells, list(map(moments.__getitem__, cells)), doubt=doubt)


def _durations(cells: Sequence[str]) -> Column:
    seconds = times.durations(cells)
    unit = "h:mm:ss" if any(value % 60 for value in seconds.values()) else "h:mm"
    return Column("interval", cells, [str(seconds.get(cell, "")) for cell in cells], unit)
