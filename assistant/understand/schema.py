"""The replies that the router may give.

The server samples from this schema, so what is left out cannot be chosen, and what is not asked for costs no
time: a plain question's reply has no copy of the question.
"""

import functools
import operator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, create_model

from assistant.core.intent import Shape
from assistant.text.language import LANGUAGES

SEARCHES = ("search", "news", "files")
_TEXTS = ("creative", "poem", "role-play", "code", "letter", "edit", "translation")
# A model chooses "write" for a report or "how do I write…", but it names the kind rightly. These need sources.
RESEARCHED = {"report": "report", "how-to": "steps", "information": "explain"}
# The model's names for shapes. It takes "Which airline…?" for a list, unless a fact is called "one".
SHAPES: dict[str, Shape] = {
    "one": "fact",
    "list": "list",
    "steps": "steps",
    "compare": "compare",
    "explain": "explain",
    "report": "report",
}
# How far back each period can reach: "last week" may have begun 13 days ago.
PERIOD_DAYS = {
    "any time": None,
    "today": 0,
    "yesterday": 1,
    "this week": 7,
    "last week": 14,
    "last month": 62,
    "this year": 366,
}
_Queries = Annotated[list[str], Field(min_length=1, max_length=3)]
# Asked for queries, a model rewords a how-to. A manual is found by the names of what it describes.
_Commands = Annotated[list[str], Field(max_length=2)]
_Sides = Annotated[list[str], Field(min_length=2, max_length=3)]


@dataclass(frozen=True)
class Choices:
    """`follows`: there is a conversation to lean on. `long`: the message would be a poor query.

    `tools` are those of the actions that name a tool.
    """

    actions: tuple[str, ...]
    follows: bool = False
    long: bool = False
    attached: bool = False
    tools: tuple[str, ...] = ()


@functools.lru_cache(maxsize=64)
def reply_schema(choices: Choices) -> type[BaseModel]:
    question = {"earlier_topic": str, "same_topic": bool, "question": str} if choices.follows else {}
    shapes, languages = tuple(SHAPES), tuple(LANGUAGES)
    search = {**question, "answer": _one_of(shapes), "language": _one_of(languages), "queries": _Queries}
    searches: dict[str, dict[str, Any]] = {"Search": search}
    if not choices.long:
        english = {"language": _one_of(("en",))}
        plain = tuple(shape for shape in shapes if shape not in ("compare", "steps", "report"))
        searches = {
            "Plain": {**question, "answer": _one_of(plain), **english},
            "Comparison": search | english | {"answer": _one_of(("compare",)), "queries": _Sides},
            "Steps": {**question, "answer": _one_of(("steps",)), **english, "command_names": _Commands},
            "Report": search | english | {"answer": _one_of(("report",))},
            "Foreign": search | {"language": _one_of(tuple(code for code in languages if code != "en"))},
        }
    period = {} if choices.attached else {"files_dated": _one_of(tuple(PERIOD_DAYS))}
    kinds: list[tuple[str, tuple[str, ...], dict[str, Any]]] = [
        *((name, ("search", "news"), fields) for name, fields in searches.items()),
        (
            "Files",
            ("files",),
            {**question, "answer": _one_of(shapes), "language": _one_of(languages), **period},
        ),
        ("Talk", ("chat", "thanks", "personal", "tell"), {}),
        ("Tool", choices.tools, {"answer": _one_of(("one", "list", "explain"))}),
        ("Earlier", ("earlier",), {"when": _one_of(tuple(PERIOD_DAYS))}),
        ("Write", ("write",), {"kind": _one_of(_TEXTS)}),
        (
            "Research",
            ("write",) * ("search" in choices.actions),
            {"kind": _one_of(tuple(RESEARCHED)), "language": _one_of(languages)},
        ),
        ("Compute", ("compute",), {"tool": _one_of(("calculator", "python"))}),
        ("Restate", ("rework", "summarise"), {"language": _one_of(languages)}),
        ("Memory", ("save", "erase"), {"fact": str}),
    ]
    options = [
        _object(name, {"action": _one_of(allowed), **fields})
        for name, actions, fields in kinds
        if (allowed := tuple(action for action in actions if action in choices.actions))
    ]
    return _object("Reading", {"do": functools.reduce(operator.or_, options)})


def _one_of(values: tuple[str, ...]) -> Any:
    return Literal[values]


def _object(name: str, fields: dict[str, Any]) -> type[BaseModel]:
    required: dict[str, Any] = {field: (kind, ...) for field, kind in fields.items()}
    return create_model(name, **required)
