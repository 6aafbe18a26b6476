"""Amounts as people write them: "1.234,50", "(4,700)", "£45", "1.25E+03", "80.00 DR".

A long column has only a few patterns, such as "£9,999.99". Each is parsed once, and says where its cells have their digits.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from babel.numbers import is_currency

_UNIT = r"[^\w\s().,+−–<>~≈≤≥±-]|[A-Z]{1,2}\$|[A-Z]{3}"
_AMOUNT = re.compile(
    rf"'?(?P<before_bracket>{_UNIT})? ?(?P<open>\()? ?(?P<sign>[-+−–])? ?(?P<before>{_UNIT}|Rs\.?|[Kk]r\.?)? ?"
    r"(?P<inner>[-−–])? ?(?P<digits>\d[\d.,'’ ]*?|[.,]\d+)(?P<exponent>[eE][-+]?\d\d?)?"
    rf" ?(?P<after>{_UNIT}|°[CF]|[^\W\d_]{{1,3}})?(?P<trailing>[-−])?(?(open) ?\))(?: ?(?P<after_bracket>{_UNIT}))?"
)
_SIDE = re.compile(r"^(?P<first>DR|DB|CR)\b\.?|(?<![^\W\d])(?P<last>DR|DB|CR)\.?$", re.IGNORECASE)
# Each decimal mark, with the figures that it can spell. Indian grouping is in twos.
_SPELLINGS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,'’ ]\d{2,3})*[,'’ ]\d{3})(?:\.\d+)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,\d+)?"),
}
_PLAIN = {mark: str.maketrans(dict.fromkeys(".,'’ ") | {mark: "."}) for mark in _SPELLINGS}
_NINES = str.maketrans("12345678", "9" * 8)
_CURRENCIES = {"GBP": "£", "EUR": "€", "USD": "$", "US$": "$"}
_SCALES = {"%", "k", "K", "m", "M", "mn", "bn", "B"}
_LONGEST = 60


@dataclass(frozen=True)
class Pattern:
    """`marks` are the decimal marks that it can be read with. `side` is a bank's DR or CR."""

    digits: slice
    marks: frozenset[str]
    is_negative: bool
    has_exponent: bool
    unit: str
    side: str


def patterns_of(cells: Sequence[str]) -> list[str]:
    """Each cell with 9 for every digit but 0. No cell holds a line break."""
    return "\n".join(cells).translate(_NINES).split("\n") if cells else []


def parse(pattern: str) -> Pattern | None:
    if len(pattern) > _LONGEST:
        return None
    side = None if pattern.endswith("dB") else _SIDE.search(pattern)  # Decibels are no debit.
    rest = _SIDE.sub(lambda mark: " " * len(mark[0]), pattern) if side else pattern
    found = _AMOUNT.fullmatch(rest, len(rest) - len(rest.lstrip()), len(rest.rstrip()))
    if not found:
        return None
    marks = frozenset(mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(found["digits"]))
    if not marks:
        return None
    unit = found["before"] or found["before_bracket"] or ""
    if len(unit) == 3 and unit.isalpha() and not is_currency(unit):  # INV-2601 is a code, and no debt.
        return None
    after = found["after"] or found["after_bracket"] or ""
    unit = _CURRENCIES.get(unit, unit)
    after = _CURRENCIES.get(after, after)
    return Pattern(
        slice(found.start("digits"), found.end("exponent" if found["exponent"] else "digits")),
        marks,
        any(found[name] not in (None, "+") for name in ("open", "sign", "inner", "trailing")),
        bool(found["exponent"]),
        unit if unit == after else unit + after,
        (side["first"] or side["last"]).upper().replace("DB", "DR") if side else "",
    )


def decimal_marks(cells: Sequence[str]) -> set[str]:
    """Those that a figure here can only be read with."""
    return _certain_marks(filter(None, map(parse, set(patterns_of(cells)))))


def read_amounts(cells: Sequence[str], usual_mark: str) -> tuple[list[str], str, str]:
    """Plain decimals, which are empty for a cell that is no amount; their unit; and any doubt about them.

    `usual_mark` decides a column such as "1.234", "2.500", which shows no decimal mark of its own.
    """
    patterns = patterns_of(cells)
    parsed = {pattern: found for pattern in set(patterns) if (found := parse(pattern))}
    marks = _certain_marks(parsed.values())
    mark = min(marks, default=usual_mark)
    readable = {pattern: found for pattern, found in parsed.items() if mark in found.marks}
    # A zero needs no unit and no side.
    telling = [found for pattern, found in readable.items() if "9" in pattern]
    sides, units = {found.side for found in telling}, {found.unit for found in telling}
    # On a card's statement, only refunds are marked.
    negative_side = "CR" if sides == {"CR", ""} else "DR"
    signed = {
        pattern: ("-" if found.is_negative or found.side == negative_side else "", found.digits)
        for pattern, found in readable.items()
    }
    unread = ("", slice(0))
    figures = [
        sign + cell[digits]
        for cell, (sign, digits) in zip(cells, (signed.get(p, unread) for p in patterns), strict=True)
    ]
    values = "\n".join(figures).translate(_PLAIN[mark]).split("\n")
    if any(found.has_exponent for found in readable.values()):
        values = [value and f"{Decimal(value).normalize():f}" for value in values]
    unit = [min(units - {""}, default=""), f"{negative_side} negative" if negative_side in sides else ""]
    return values, ", ".join(filter(None, unit)), _doubt(marks, units, sides)


def _certain_marks(patterns: Iterable[Pattern]) -> set[str]:
    return {min(pattern.marks) for pattern in patterns if len(pattern.marks) == 1}


def _doubt(marks: Collection[str], units: set[str], sides: Collection[str]) -> str:
    named = sorted(units - {""})
    if len(marks) > 1:
        return "has both a point and a comma as its decimal mark"
    if len(named) > 1:
        return f"mixes {' and '.join(named[:4])}"
    if "" in units and named and named[0].lstrip("£$€") in _SCALES:
        return f"has {named[0]} on only some of its figures"
    if len(sides) == 3:
        return "has DR or CR on only some of its figures"
    return ""
