"""Reads a column as people write it: "1.234,50", "(4,700)", "£45", "3 May 2025". The column as a whole decides."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from dateutil import parser

Value = int | float | str | None

_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # As East Asian keyboards type figures.
_UNIT = r"[^\w\s().,+−–-]|[A-Z]{1,2}\$|[A-Z]{3}"
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–])? ?(?P<before>{_UNIT})? ?(?P<inner>[-−–])?"
    rf"(?P<digits>\d[\d.,' \u00a0\u202f]*?|\.\d+) ?(?P<after>{_UNIT}|[^\W\d_]{{1,3}})?(?P<trailing>-)?(?(open)\))"
)
# Each decimal mark, with the figures that it can spell. Indian grouping is in twos.
_SPELLINGS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,' \u00a0\u202f]\d{2,3})*[,' \u00a0\u202f]\d{3})(?:\.\d+)?"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.' \u00a0\u202f]\d{3})+)(?:,\d+)?"),
}
_IN_FIGURES = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?:[ ,T]+\d\d?:\d\d.*)?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ ,T]+\d\d?:\d\d.*)?")
_SAMPLE = 200


@dataclass(frozen=True)
class Column:
    """`unread` counts cells that are not of the column's kind. With a `doubt`, no result may rest on it."""

    kind: Literal["text", "number", "date"]
    values: Sequence[Value]
    unit: str = ""
    unread: int = 0
    doubt: str = ""


def decimal_marks(cells: Sequence[str]) -> set[str]:
    """Those that a figure here can only be read with."""
    figures = (found["digits"] for cell in set(cells) if (found := _AMOUNT.fullmatch(cell)))
    fitting = ([mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(f)] for f in figures)
    return {marks[0] for marks in fitting if len(marks) == 1}


def typed(cells: Sequence[str], usual_mark: str = ".") -> Column:
    """`usual_mark` is the decimal mark of the table's other columns. A kind needs most of the filled cells."""
    written, cells = cells, [cell if cell.isascii() else cell.translate(_NARROW) for cell in cells]
    distinct = list(dict.fromkeys(cell for cell in cells if any(map(str.isalnum, cell))))
    sample = distinct[:_SAMPLE]
    if 2 * sum(bool(_day(cell, True) or _day(cell, False)) for cell in sample) > len(sample):
        return _dates(cells, distinct)
    # A code such as 00731 is no amount.
    is_code = any(re.fullmatch(r"0\d{2,}", cell) for cell in sample)
    if not is_code and 2 * sum(_is_amount(cell) for cell in sample) > len(sample):
        return _numbers(cells, distinct, usual_mark)
    return Column("text", [cell or None for cell in written])


def _is_amount(cell: str) -> bool:
    found = _AMOUNT.fullmatch(cell)
    return bool(found and any(spelling.fullmatch(found["digits"]) for spelling in _SPELLINGS.values()))


def _numbers(cells: Sequence[str], distinct: Sequence[str], usual_mark: str) -> Column:
    marks, doubt = decimal_marks(distinct), ""
    mark = min(marks) if marks else usual_mark
    read: dict[str, Value] = {}
    units = set()
    for cell in distinct:
        if (found := _AMOUNT.fullmatch(cell)) and _SPELLINGS[mark].fullmatch(found["digits"]):
            whole, _, fraction = found["digits"].partition(mark)
            digits = re.sub(r"\D", "", whole)
            size = float(f"{digits}.{fraction}") if fraction or len(digits) > 18 else int(digits)
            signs = (found[name] for name in ("open", "sign", "inner", "trailing"))
            read[cell] = -size if any(sign and sign != "+" for sign in signs) else size
            units |= {found["before"], found["after"]} - {None}
    if len(marks) > 1:
        doubt = "has both a point and a comma as its decimal mark"
    elif len(units) > 1:
        doubt = f"mixes {' and '.join(sorted(units)[:4])}"
    return _column("number", cells, distinct, read, "".join(units) if len(units) == 1 else "", doubt)


def _dates(cells: Sequence[str], distinct: Sequence[str]) -> Column:
    day_first, month_first = (
        {cell: day.isoformat() for cell in distinct if (day := _day(cell, first))} for first in (True, False)
    )
    read, doubt = max(day_first, month_first, key=len), ""
    if day_first.keys() - month_first.keys() and month_first.keys() - day_first.keys():
        doubt = "has the day first in some dates, and the month first in others"
    elif len(day_first) == len(month_first) and day_first != month_first:
        example = next(cell for cell in day_first if day_first[cell] != month_first[cell])
        doubt = f"does not show whether the day or the month comes first in {example}"
    return _column("date", cells, distinct, dict(read), "", doubt)


def _column(
    kind: Literal["number", "date"],
    cells: Sequence[str],
    distinct: Sequence[str],
    read: dict[str, Value],
    unit: str,
    doubt: str,
) -> Column:
    others = set(distinct) - read.keys()
    return Column(kind, list(map(read.get, cells)), unit, sum(cell in others for cell in cells), doubt)


def _day(cell: str, day_first: bool) -> date | None:
    with suppress(ValueError, OverflowError):
        if found := _YEAR_FIRST.fullmatch(cell):
            return date(*map(int, found.groups()))
        if found := _IN_FIGURES.fullmatch(cell):
            first, second, year = found.groups()
            day, month = (first, second) if day_first else (second, first)
            return datetime.strptime(
                f"{day} {month} {year}", f"%d %m {'%Y' if len(year) == 4 else '%y'}"
            ).date()
        if len(cell) < 40 and re.search(r"[^\W\d]{3}", cell) and re.search(r"\d", cell):
            # What the cell leaves out comes from the default, so a whole date is the same under two.
            one, other = (
                parser.parse(cell, default=datetime(y, y % 10, y % 10), ignoretz=True) for y in (2001, 2002)
            )
            return one.date() if one.date() == other.date() else None
    return None
