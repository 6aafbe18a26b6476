"""The calculator's operations. A Fraction is exact; a float is an approximation."""

import math
import re
import statistics
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

from dateutil.relativedelta import relativedelta

Number = Fraction | float

MAX_DIGITS = 4000
_MAX_BITS = int(MAX_DIGITS * math.log2(10))
_EXACT_DECIMALS = 20
_SIGNIFICANT_DIGITS = 12
_DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y")


class Undefined(Exception):
    """The sum has no value; the message says why."""


def bounded(value: Number | int) -> Number:
    """Every intermediate value passes through here, so no step can take long."""
    if isinstance(value, float):
        if not math.isfinite(value):
            raise OverflowError
        # The last bits are noise, which floor(log(1000, 10)) would turn into a wrong answer.
        return float(f"{value:.15g}")
    exact = Fraction(value)
    return exact if _bits(exact) <= _MAX_BITS else float(exact)


def power(base: Number, exponent: Number) -> Number:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction):
        root = _exact_root(base, exponent.denominator)
        if root is not None and (_bits(root) - 1) * abs(exponent.numerator) <= _MAX_BITS:
            return root**exponent.numerator
    return math.pow(base, exponent)


def parse_moment(text: str) -> date | time:
    """A day, or a time of day on the 24-hour clock."""
    if re.fullmatch(r"\d\d?:\d\d", text):
        return time.fromisoformat(text.zfill(5))
    if text == "today":
        return date.today()
    for pattern in _DATE_FORMATS:
        try:
            return datetime.strptime(text.replace(",", ""), pattern).date()
        except ValueError:
            continue
    raise Undefined("a date must exist and be written like 2024-03-01")


def whole(value: Number) -> int:
    if value != int(value):
        raise Undefined("a whole number is needed there")
    return int(value)


def format_number(value: Number) -> str:
    """Whole numbers and short decimals in full, anything else to twelve significant digits or so."""
    exact = Fraction(value)
    digits = _SIGNIFICANT_DIGITS
    if isinstance(value, Fraction):
        if exact.denominator == 1:
            return str(exact.numerator)
        terminates = 10**_EXACT_DECIMALS % exact.denominator == 0
        digits = max(digits, len(str(abs(int(exact)))) + (_EXACT_DECIMALS if terminates else 4))
    context = Context(prec=digits)
    shown = context.divide(Decimal(exact.numerator), Decimal(exact.denominator)).normalize(context)
    # Padding an approximation with zeros would pass it off as exact.
    return f"{shown:f}" if -_EXACT_DECIMALS <= shown.adjusted() < digits else f"{shown:e}"


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _exact_root(value: Fraction, degree: int) -> Fraction | None:
    if degree == 1:
        return value
    if degree > 64 or (value < 0 and degree % 2 == 0):
        return None
    top, bottom = (
        math.isqrt(part) if degree == 2 else round(part ** (1 / degree))
        for part in (abs(value.numerator), value.denominator)
    )
    root = Fraction(-top if value < 0 else top, bottom)
    return root if root**degree == value else None


def _round(value: Number, places: Number = 0) -> Fraction:
    """Halves go away from zero, as at school, not to the even neighbour."""
    scale = Fraction(power(Fraction(10), Fraction(whole(places))))
    size = math.floor(abs(Fraction(str(value))) * scale + Fraction(1, 2)) / scale
    return -size if value < 0 else size


def _counting(function: Callable[..., int]) -> Callable[..., int]:
    def count(*values: Number) -> int:
        # The last argument sets how many multiplications there are.
        if (values and values[-1] > MAX_DIGITS) or any(value > 10**12 for value in values):
            raise OverflowError
        return function(*map(whole, values))

    return count


def _trigonometric(function: Callable[[float], float]) -> Callable[[Number], float]:
    def apply(angle: Number) -> float:
        # Pi is inexact, so sin(pi) is merely near zero and tan(pi/2) merely huge.
        value = function(float(angle))
        if abs(value) > 1e13:
            raise ValueError
        return 0.0 if abs(value) < 1e-13 and abs(float(angle)) > 1 else value

    return apply


def _months_between(first: date, second: date) -> int:
    start, end = sorted((first, second))
    return (end.year - start.year) * 12 + end.month - start.month - (end.day < start.day)


CONSTANTS = {"pi": math.pi, "e": math.e}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "percent": lambda value: value / 100,
    "abs": abs,
    "round": _round,
    "floor": math.floor,
    "ceil": math.ceil,
    "int": math.trunc,
    "pow": power,
    "sqrt": lambda value: power(value, Fraction(1, 2)),
    "cbrt": lambda value: power(abs(value), Fraction(1, 3)) * (-1 if value < 0 else 1),
    "exp": math.exp,
    "ln": math.log,
    "log": math.log,
    "log2": math.log2,
    "log10": math.log10,
    **{name: _trigonometric(getattr(math, name)) for name in ("sin", "cos", "tan")},
    **{name: getattr(math, name) for name in ("asin", "acos", "atan", "radians", "degrees")},
    **{name: _counting(getattr(math, name)) for name in ("factorial", "comb")},
    "perm": _counting(lambda count, chosen: math.perm(count, chosen)),
    "gcd": lambda *values: math.gcd(*map(whole, values)),
    "lcm": lambda *values: math.lcm(*map(whole, values)),
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sum": lambda *values: sum(values),
    **dict.fromkeys(("mean", "average", "avg"), lambda *values: sum(values) / Fraction(len(values))),
    "median": lambda *values: statistics.median(values),
    "today": date.today,
    "date": lambda *parts: parts[0] if len(parts) == 1 else date(*map(whole, parts)),
    "add_months": lambda day, months: day + relativedelta(months=whole(months)),
    "days_between": lambda first, second: abs((second - first).days),
    "weeks_between": lambda first, second: Fraction(abs((second - first).days), 7),
    "months_between": _months_between,
    "years_between": lambda first, second: _months_between(first, second) // 12,
}
