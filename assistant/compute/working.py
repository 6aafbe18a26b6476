"""Word problems. The model reasons in prose, where it picks the right sum, and its arithmetic is then redone."""

import re
from collections.abc import Sequence

from pydantic import BaseModel, Field

from assistant.text.plain import one_line

_NUMBER = re.compile(r"""("[^"]*"|'[^']*')|(?<![\w.])\d+(?:,\d{3}(?!\d))*(?:\.\d+)?""")
_MOST_CHARACTERS = 2000


class Calculation(BaseModel):
    expression: str
    result: str


class Working(BaseModel):
    calculations: list[Calculation] = Field(min_length=1, max_length=6)


def as_expression(calculations: Sequence[Calculation], problem: str) -> str:
    """The last calculation, with each result of an earlier one replaced by what it stands for."""
    given, known, expression = set(_numbers(problem)), dict[str, str](), ""
    # A model often ends by repeating a number, which calculates nothing.
    sums = [item for item in calculations if not _NUMBER.fullmatch(item.expression.strip())]
    for calculation in sums or calculations:
        expression = _NUMBER.sub(
            lambda number: known.get(number[0].replace(",", ""), number[0]),
            calculation.expression.partition("=")[0].strip(),
        )
        if len(expression) > _MOST_CHARACTERS:
            return ""
        for result in _numbers(calculation.result)[-1:]:
            if result not in given:
                known[result] = f"abs({expression})" if "-" in calculation.result else f"({expression})"
    return one_line(expression, _MOST_CHARACTERS)


def _numbers(text: str) -> list[str]:
    return [number[0].replace(",", "") for number in _NUMBER.finditer(text) if not number[1]]
