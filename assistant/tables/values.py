"""A table's columns, and its cells read as amounts, dates or words."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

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


def ranks(texts: Sequence[str]) -> list[int | None]:
    """Each cell's place by value, from 1, in a column of dates or amounts."""
    for kind in ("date", "amount"):
        keys = [(r.measure, r.value) if r else None for r in readings(kind, texts)]
        if 2 * sum(map(bool, keys)) > sum(map(bool, texts)):
            places = {key: place for place, key in enumerate(sorted(set(filter(None, keys))), 1)}
            return [places[key] if key else len(places) + 1 for key in keys]
    return [None] * len(texts)


def amount_of(text: str) -> Reading | None:
    return readings("amount", [text])[0]


def meets(of: Field, reading: Reading | None) -> bool | None:
    """Whether a cell meets its column's condition. None where that cannot be told."""
    sign, text = _CONDITION.findall(of.keep)[0]
    [wanted] = readings(of.kind, [text])
    if not (reading and wanted) or wanted.measure not in ("", reading.measure):
        return None
    if of.kind == "text" and sign in ("", "!="):
        return (f" {wanted.value} " in f" {reading.value} ") != bool(sign)
    return bool(_SIGNS.get(sign, operator.eq)(reading.value, wanted.value))


def readings(kind: str, texts: Sequence[str]) -> list[Reading | None]:
    """A column's values. Each document has its own way to write one, so the others decide only what it leaves open."""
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
