"""A restricted expression evaluator: it walks a syntax tree and never runs anything."""

import ast
import operator
import re
import warnings
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from assistant.compute import arithmetic
from assistant.compute.arithmetic import CONSTANTS, FUNCTIONS, MAX_DIGITS, Number, Undefined
from assistant.compute.notation import to_python
from assistant.core.errors import AssistantError
from assistant.text.plain import one_line

MAX_LENGTH = 1000

_OPERATORS: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: arithmetic.power,
}
_SYNTAX = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Constant, ast.Name, ast.List, ast.Load, ast.UAdd, ast.USub)
# Written like this, it may as well be a date, a telephone number, a span of years or "24/7".
_AMBIGUOUS = re.compile(r"(?:\+\d+[ -])?(?:\(?\d+\)? ?)?\d+(?:[-–/x]\d+)+|[\d.,]+ ?[%a-z ]+")


def calculate(expression: str) -> str:
    """The value of a sum, as plain digits, or as an ISO date or time."""
    try:
        source, tree = _parse(expression)
        value = _evaluate(tree, source)
        if isinstance(value, time):
            return value.isoformat("minutes")
        return value.isoformat() if isinstance(value, date) else arithmetic.format_number(value)
    except Undefined as error:
        reason = str(error)
    except ZeroDivisionError:
        reason = "it divides by zero"
    except OverflowError:
        reason = "the result is too large"
    except ValueError:
        reason = "a function is not defined for that value"
    except (TypeError, AttributeError):
        reason = "a function or operator has the wrong number or kind of arguments"
    except RecursionError:
        reason = "it has too many terms"
    raise AssistantError("calculator", f"Cannot calculate `{one_line(expression, 80)}`: {reason}.")


def bare_expression(message: str) -> str | None:
    """The sum in a message that holds nothing else, so that no model has to read it."""
    text = " ".join(message.split()).rstrip("?.= ")
    is_ambiguous = _AMBIGUOUS.fullmatch(text) and "=" not in message
    if len(text) > MAX_LENGTH or is_ambiguous or not any(map(str.isdigit, text)):
        return None
    try:
        _, tree = _parse(text)
    except Undefined:
        return None
    return text if any(isinstance(node, ast.BinOp | ast.Call) for node in ast.walk(tree)) else None


def _parse(expression: str) -> tuple[str, ast.expr]:
    if len(expression) > MAX_LENGTH:
        raise Undefined(f"it is longer than {MAX_LENGTH} characters")
    source = to_python(expression)
    unreadable = Undefined("write one expression of numbers, + - * / ^ % and brackets, such as 17% * 2340")
    if "#" in source:
        raise unreadable
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise unreadable from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id not in FUNCTIONS and node.id not in CONSTANTS:
            raise Undefined(f"`{one_line(node.id, 30)}` is not a number or a known function")
        if not isinstance(node, _SYNTAX) and type(node) not in _OPERATORS:
            raise unreadable
    return source, tree


def _evaluate(node: ast.expr, source: str) -> Number | date | time:
    value: Any
    match node:
        case ast.Constant(str(text)):
            value = arithmetic.parse_moment(text)
        case ast.Constant(literal) if type(literal) in (int, float):
            value = _literal(ast.get_source_segment(source, node) or "")
        case ast.Name(name) if name in CONSTANTS:
            value = CONSTANTS[name]
        case ast.UnaryOp(sign, operand):
            value = _apply(ast.Mult(), -1 if isinstance(sign, ast.USub) else 1, _evaluate(operand, source))
        case ast.BinOp(left, sign, right):
            first, second = _evaluate(left, source), _evaluate(right, source)
            # As on a pocket calculator, 80 - 25% is 60.
            if isinstance(sign, ast.Add | ast.Sub) and _is_percentage(right) and not _is_percentage(left):
                second = _apply(ast.Mult(), first, second)
            value = _apply(sign, first, second)
        case ast.Call(ast.Name(name), arguments) if name in FUNCTIONS:
            flat = [item for a in arguments for item in (a.elts if isinstance(a, ast.List) else [a])]
            value = FUNCTIONS[name](*(_evaluate(item, source) for item in flat))
        case _:
            raise Undefined("a number is missing")
    return value if isinstance(value, date | time) else arithmetic.bounded(value)


def _literal(digits: str) -> Fraction:
    """Read from the text, since Python's own reading of 0.1 is already inexact."""
    if not re.fullmatch(r"[\d_.]+(?:e[+-]?\d+)?", digits):
        raise Undefined("numbers must be decimal")
    if abs(int(digits.partition("e")[2] or 0)) > MAX_DIGITS:
        raise OverflowError
    return Fraction(Decimal(digits))


def _apply(sign: ast.operator, first: Any, second: Any) -> Any:
    """A date moves by days, and a time by minutes."""
    if isinstance(first, time):
        start = datetime.combine(date.today(), first)
        if isinstance(second, time):
            return _OPERATORS[type(sign)](start, datetime.combine(start, second)).seconds // 60
        return _OPERATORS[type(sign)](start, timedelta(minutes=arithmetic.whole(second))).time()
    if isinstance(first, date) and not isinstance(second, date):
        second = timedelta(days=arithmetic.whole(second))
    value = _OPERATORS[type(sign)](first, second)
    return value.days if isinstance(value, timedelta) else value


def _is_percentage(node: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Name("percent")):
            return True
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            return _is_percentage(left) and _is_percentage(right)
    return False
