"""Reads how long a report should be. Asked along with the outline, a small model overlooks it."""

import json
import re
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import create_model

from assistant.models.preamble import examples
from assistant.models.prompt import Part
from assistant.text.plain import one_line
from assistant.turn.state import Turn

_WORDS = {"not said": None, "short": 250, "one page": 450, "two pages": 900, "long": 1400}
_FEWEST_WORDS, _MOST_WORDS = 100, 3000
_NUMBER = re.compile(r"\d(?:[,. ]?\d{3}|\d\d)\b")
_WORKED = {"The 2019 Skerry flood and its cost": "not said", "Bees in winter, 350 words or so": "350 words"}


async def words_asked_for(turn: Turn) -> int | None:
    lengths = _lengths(turn.message.text)
    one_of: Any = Literal
    shape = create_model("Length", length=(one_of[tuple(lengths)], ...))
    worked = [
        (_request(asked, _lengths(asked)), json.dumps({"length": length}, separators=(",", ":")))
        for asked, length in _WORKED.items()
    ]
    parts = [*examples(worked), Part("request", "user", _request(turn.message.text, lengths))]
    reply = await turn.model.structured(
        "length", turn.prompt(*parts, conversation=False), shape, max_tokens=20
    )
    return lengths[reply.model_dump()["length"]] if reply else None


def _lengths(message: str) -> dict[str, int | None]:
    """Only a number that the message has can be its length. The model says whether it is one."""
    numbers = [int(re.sub(r"\D", "", number)) for number in _NUMBER.findall(message)]
    return _WORDS | {f"{n} words": min(max(n, _FEWEST_WORDS), _MOST_WORDS) for n in numbers}


def _request(asked: str, lengths: Iterable[str]) -> str:
    """The model cannot see the schema, so it is told the lengths to choose from."""
    return f"Request: {one_line(asked, 1500)}\nHow long does it say that the report should be: {', '.join(lengths)}?"
