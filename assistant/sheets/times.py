"""Dates and durations as people and spreadsheets write them."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, timedelta

from dateutil import parser

_IN_FIGURES = re.compile(r"(\d\d?) ?[-/.] ?(\d\d?) ?[-/.] ?(\d{4}|\d\d)\.?")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)[.日]?")
_CLOCK = r"(\d{1,5}):([0-5]\d)(?::([0-5]\d))?(\.\d+)?(?: ?([AaPp])\.?[Mm]\.?)?"
_DURATION = re.compile(rf"(-)?{_CLOCK}")
_TIME_OF_DAY = re.compile(rf"(?:,? (?:at )?|T){_CLOCK} ?(?:Z|[A-Z]{{3,4}}|[-+]\d\d(?::?\d\d)?)?$")
_IN_UNITS = re.compile(
    r"(?:(\d+(?:\.\d+)?) ?h(?:ours?|rs?)? ?)?(?:(\d+) ?m(?:inutes?|ins?)? ?)?(?:(\d+) ?s(?:econds?|ecs?)?)?",
    re.IGNORECASE,
)
_EXCEL_EPOCH = datetime(1899, 12, 30)
_DAY_NUMBER = re.compile(r"\d{5}(?:[.,]\d+)?")
_DAY_NUMBERS = range(25569, 55153)  # 1970 to 2050.


def day_and_time(cell: str) -> tuple[str, str]:
    """The time is as the clock showed it, and empty at midnight or where there is none."""
    if ":" not in cell or not (found := _TIME_OF_DAY.search(cell)):
        return cell, ""
    hours, minutes, seconds, _, half = found.groups()
    time = f"{_hour(hours, half):02}:{minutes}:{seconds or '00'}"
    return cell[: found.start()], time if "00:00:00" < time < "24" else ""


def day_of(text: str, day_first: bool) -> date | None:
    with suppress(ValueError, OverflowError):
        if found := _YEAR_FIRST.fullmatch(text):
            return date(*map(int, found.groups()))
        if found := _IN_FIGURES.fullmatch(text):
            first, second, year = found.groups()
            day, month = (first, second) if day_first else (second, first)
            whole_year = int(year) if len(year) == 4 else datetime.strptime(year, "%y").year
            return date(whole_year, int(month), int(day))
        if len(text) < 40 and re.search(r"[^\W\d]{3}", text) and re.search(r"\d", text):
            # What the cell leaves out comes from the default, so a whole date is the same under two.
            one, other = (
                parser.parse(text, default=datetime(y, y % 10, y % 10), ignoretz=True) for y in (2001, 2002)
            )
            return one.date() if one.date() == other.date() else None
    return None


def from_day_number(cell: str) -> str:
    """The date that Excel keeps as this number, with any time. Empty for a number of another size."""
    if not _DAY_NUMBER.fullmatch(cell) or int(cell[:5]) not in _DAY_NUMBERS:
        return ""
    moment = _EXCEL_EPOCH + timedelta(seconds=round(float(cell.replace(",", ".")) * 86400))
    return str(moment).removesuffix(" 00:00:00")


def durations(cells: Collection[str]) -> dict[str, float]:
    """The seconds of those that are durations or times of day.

    "9:45" is hours and minutes, unless the column also has "1:02:10" or "9:45.3", as the times of a race do.
    """
    clocks = {cell: found for cell in cells if (found := _DURATION.fullmatch(cell))}
    is_race = any(found[4] or found[5] for found in clocks.values())
    read = {}
    for cell, found in clocks.items():
        sign, first, second, third, fraction, half = found.groups()
        seconds = _hour(first, half) * 3600 + int(second) * 60 + int(third or 0)
        if is_race and not (third or half):
            seconds //= 60
        read[cell] = (seconds + float(fraction or 0)) * (-1 if sign else 1)
    spelt = {cell: found.groups() for cell in cells if cell and (found := _IN_UNITS.fullmatch(cell))}
    # "5 m" alone may be a length, and "8 h" alone is a number with its unit.
    if read or len({at for parts in spelt.values() for at, part in enumerate(parts) if part}) > 1:
        for cell, parts in spelt.items():
            read[cell] = sum(float(part or 0) * size for part, size in zip(parts, (3600, 60, 1), strict=True))
    return read


def clock(seconds: float, with_seconds: bool = False) -> str:
    """As h:mm or h:mm:ss, however many hours there are."""
    minutes, rest = divmod(round(abs(seconds), 2), 60)
    text = f"{'-' if seconds < 0 else ''}{int(minutes) // 60}:{int(minutes) % 60:02}"
    return f"{text}:{rest:05.2f}".removesuffix(".00") if rest or with_seconds else text


def _hour(hours: str, half: str | None) -> int:
    if not half:
        return int(hours)
    return int(hours) % 12 + (12 if half in "Pp" else 0)
