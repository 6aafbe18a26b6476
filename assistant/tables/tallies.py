"""Filters, totals and the order of a table's rows. All are computed, from confirmed cells alone."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from assistant.core.tables import Row
from assistant.sheets.amounts import decimal_marks
from assistant.sheets.columns import typed
from assistant.text.words import words
from assistant.verify.figures import figures

_SIGNS = {"<=": operator.le, ">=": operator.ge, "!=": operator.ne, "<": operator.lt, ">": operator.gt}
_CONDITION = re.compile(r"\s*(<=|>=|!=|<|>)?=?\s*(.*)", re.DOTALL)


@dataclass(frozen=True)
class Field:
    """One column. `ask` is what to find in each document, such as "the total". With `options`, a cell is one of those.

    `keep` is a condition such as "unpaid" or "< 2026-01-01". `then` is show, total, ascending or descending.
    """

    name: str
    kind: str
    ask: str
    keep: str = ""
    then: str = "show"
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reading:
    """A cell as a value. Those of one `measure` compare by `value`, and those of one `unit` add up by `number`."""

    value: float | str
    measure: str = ""
    number: Decimal = Decimal(0)
    unit: str = ""


@dataclass
class Total:
    """`sums` has one for each unit. The rows that are `missing` might belong in it, and are not."""

    column: str
    sums: dict[str, Decimal] = field(default_factory=dict)
    rows: int = 0
    missing: list[Row] = field(default_factory=list)


def tally(fields: Sequence[Field], rows: Sequence[Row]) -> tuple[list[Row], list[Total]]:
    """The rows in order, each with whether it matches, and the totals of those that do."""
    read = [_readings(f.kind, [row.cells[at].confirmed for row in rows]) for at, f in enumerate(fields)]
    judged = []
    for place, row in enumerate(rows):
        met = [_meets(f, column[place]) for f, column in zip(fields, read, strict=True) if f.keep]
        judged.append(replace(row, matches=False if False in met else None if None in met else True))
    totals = [_total(f, judged, column) for f, column in zip(fields, read, strict=True) if f.then == "total"]
    order = list(range(len(rows)))
    for f, column in reversed(list(zip(fields, read, strict=True))):
        if f.then in ("ascending", "descending"):
            known = {at: (r.measure, r.value) for at in order if (r := column[at])}
            order = sorted(known, key=known.__getitem__, reverse=f.then == "descending") + [
                at for at in order if at not in known
            ]
    return [judged[at] for at in order], totals


def ranks(texts: Sequence[str]) -> list[int | None]:
    """Each cell's place by value, from 1, in a column of dates or amounts."""
    for kind in ("date", "amount"):
        keys = [(r.measure, r.value) if r else None for r in _readings(kind, texts)]
        if 2 * sum(map(bool, keys)) > sum(map(bool, texts)):
            places = {key: place for place, key in enumerate(sorted(set(filter(None, keys))), 1)}
            return [places[key] if key else len(places) + 1 for key in keys]
    return [None] * len(texts)


def _total(of: Field, rows: Sequence[Row], column: Sequence[Reading | None]) -> Total:
    total = Total(of.name)
    for row, reading in zip(rows, column, strict=True):
        if row.matches and reading:
            total.sums[reading.unit] = total.sums.get(reading.unit, Decimal(0)) + reading.number
            total.rows += 1
        elif row.matches is not False:
            total.missing.append(row)
    return total


def _meets(of: Field, reading: Reading | None) -> bool | None:
    sign, text = _CONDITION.findall(of.keep)[0]
    [wanted] = _readings(of.kind, [text])
    if not (reading and wanted) or wanted.measure not in ("", reading.measure):
        return None
    if of.kind == "text" and sign in ("", "!="):
        return (f" {wanted.value} " in f" {reading.value} ") != bool(sign)
    return bool(_SIGNS.get(sign, operator.eq)(reading.value, wanted.value))


def _readings(kind: str, texts: Sequence[str]) -> list[Reading | None]:
    """Each document has its own way to write a figure, so the others decide only what it leaves open."""
    if kind == "amount":
        marks = decimal_marks(texts)
        return [_amount(text, marks) for text in texts]
    if kind == "date":
        together = typed(texts)
        usual = together.values if together.kind == "date" and not together.doubt else [None] * len(texts)
        alone = (typed([text]) for text in texts)
        days = (
            c.values[0] if c.kind == "date" and not c.doubt else d for c, d in zip(alone, usual, strict=True)
        )
        return [Reading(day) if day else None for day in days]
    return [Reading(" ".join(words(text))) if text else None for text in texts]


def _amount(text: str, marks: set[str]) -> Reading | None:
    spelt = [typed([text], mark) for mark in marks or "."]
    if spelt[0].kind == "number":
        if len({column.values[0] for column in spelt}) > 1:  # "1.234", among both ways of writing
            return None
        number, unit = Decimal(str(spelt[0].values[0])), spelt[0].unit
        return Reading(float(number), unit, number, unit)
    found = [figure for figure in figures(text) if not figure.optional]
    if len(found) != 1 or found[0].measure in ("day", "month") or found[0].measure.startswith("="):
        return None
    figure = found[0]
    sign = {"dollars": "$", "euros": "€", "sterling": "£"}.get(figure.measure)
    unit = sign or (words(figure.written)[-1].removesuffix("s") + "s" if figure.measure else "")
    return Reading(figure.number * figure.size, sign or figure.measure, Decimal(str(figure.number)), unit)
