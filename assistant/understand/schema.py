"""The replies that the router may give.

The server samples from this schema, so what is left out cannot be chosen, and what is not asked for costs no
time: a plain question's reply has no copy of the question.
"""

import functools
import operator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, create_model

from assistant.core.intent import Action
from assistant.prompts.answers import WANTS
from assistant.text.language import LANGUAGES

# Without an action of its own, a terse task such as "git rename a branch" is taken for "write".
SEARCHES = ("search", "software", "news", "advice")
# The model's names for actions, where ours mislead it.
ACTIONS: dict[str, Action] = {
    **dict.fromkeys((*SEARCHES, "my_documents"), "search"),
    "my_chats": "earlier",
    "save": "remember",
    "erase": "forget",
    "my_details": "recall",
    "mention": "tell",
    "thanks": "chat",
    "math": "compute",
}
_TEXTS = ("poem", "story", "role-play", "letter", "code", "edit", "translation", "creative")
# A model chooses "write" for a report or for "how do I write…", but names the kind rightly. These need sources.
RESEARCHED = ("report", "howto")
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
_Sides = Annotated[list[str], Field(min_length=2, max_length=4)]


@dataclass(frozen=True)
class Choices:
    """`follows`: there is a conversation to lean on. `long`: the message would be a poor query.

    `foreign`: it may not be in English. `tools` are those of the actions that name a tool.
    `sheets`: a figure from what is attached needs a query, not a program.
    """

    actions: tuple[str, ...]
    follows: bool = False
    long: bool = False
    attached: bool = False
    foreign: bool = False
    tools: tuple[str, ...] = ()
    sheets: bool = False


@functools.lru_cache(maxsize=64)
def reply_schema(choices: Choices) -> type[BaseModel]:
    question = {"question": str} if choices.follows else {}
    language, period = _one_of(*LANGUAGES), _one_of(*PERIOD_DAYS)
    single = _one_of(*(name for name in WANTS if name != "compare"))
    spoken = {"language": language} if choices.foreign else {}
    queries = {"queries": _Queries} if choices.long else {"english": str} if choices.foreign else {}
    # A small model tells whether every document is meant only once it has copied the words for them.
    extent = {"about": str, "documents": _one_of("one", "several")}
    dated = {} if choices.attached else {"files_dated": period}
    computed = (
        {"result": _one_of("figure", "chart")}
        if choices.sheets
        else {"tool": _one_of("calculator", "python")}
    )
    kinds: list[tuple[str, tuple[str, ...], dict[str, Any]]] = [
        ("Search", SEARCHES, {**question, "want": single, **spoken, **queries}),
        (
            "Compare",
            (*SEARCHES, "my_documents"),
            {**question, "want": _one_of("compare"), **spoken, "sides": _Sides},
        ),
        ("Files", ("my_documents",), {**question, "want": single, **extent, **spoken, **dated}),
        ("Talk", ("chat", "thanks", "my_details", "mention"), {}),
        ("Write", ("write",), {"kind": _one_of(*_TEXTS, *RESEARCHED * ("search" in choices.actions))}),
        ("Tool", choices.tools, {"want": _one_of("fact", "list", "explain")}),
        ("Earlier", ("my_chats",), {"when": period}),
        ("Compute", ("math",), computed),
        ("Restate", ("rework", "summarise"), {"language": language}),
        ("Memory", ("save", "erase"), {"fact": str}),
    ]
    options = [
        _object(name, {"action": _one_of(*allowed), **fields})
        for name, actions, fields in kinds
        if (allowed := [action for action in actions if action in choices.actions])
    ]
    return _object("Reading", {"do": functools.reduce(operator.or_, options)})


def _one_of(*values: str) -> Any:
    return Literal[values]


def _object(name: str, fields: dict[str, Any]) -> type[BaseModel]:
    required: dict[str, Any] = {field: (kind, ...) for field, kind in fields.items()}
    return create_model(name, **required)
