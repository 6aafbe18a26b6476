"""Reads a message once, and names the first steps. Flags narrow the choices, and the model makes them."""

import functools
import operator
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from assistant.compute.calculator import bare_expression
from assistant.core.intent import Intent, Message, Task
from assistant.core.trajectory import Call
from assistant.memory.history import Exchange
from assistant.memory.statements import own_words
from assistant.models.model import Model
from assistant.retrieve.screen import for_engine
from assistant.text.words import words
from assistant.turn import router_prompt
from assistant.turn.reach import needs_every_document
from assistant.turn.shapes import SHAPES
from assistant.web.urls import find_urls

_TABLE = "my_files_every_one"
# The router's word for each step, which a small model mistakes less than a tool's name: its tool, and the argument
# that takes its text. A step without an argument is a task.
_STEPS = {
    "web": ("web_search", "query"),
    "news": ("web_search", "query"),
    "sheet": ("query_sheets", "question"),
    "my_files": ("search_library", "query"),
    "chart": ("chart", "request"),
    _TABLE: ("table", "question"),
    "my_chats": ("search_chats", "query"),
    "read": ("read_page", "url"),
    "summarise": ("summarise", "source"),
    "web_with_that_answer": ("web_search", ""),
    "sum": ("calculator", ""),
    "python": ("python", ""),
}
_MEMORY_STEPS = {"remember": "remember", "forget": "forget", "about_me": "mentioned"}
STEP_NAMES = frozenset({*_STEPS, *_MEMORY_STEPS, "dated"})
_IN_MODE = {
    "search": ("web", "news", "web_with_that_answer", "read", "summarise", "sum"),
    "library": ("my_files", "sheet", "chart", _TABLE, "summarise", "sum"),
    "compute": ("sum", "python"),
}
_DATED = ("my_files", _TABLE, "my_chats")
# How far back each period can reach: "last week" may have begun 13 days ago.
_PERIOD_DAYS = {
    "today": 0,
    "yesterday": 1,
    "this week": 7,
    "last week": 14,
    "last month": 62,
    "this year": 366,
}
_MOST_STEPS, _EARLIER_TURNS = 5, 4


@dataclass(frozen=True)
class AtHand:
    """What the router may choose from. `lines` show it the files and facts, and `names` are those of the files.

    `custom` has a summary of each of the user's tools. With `remembers`, the message may change the memory.
    """

    tools: Collection[str]
    lines: Sequence[str] = ()
    names: tuple[str, ...] = ()
    custom: Mapping[str, str] = field(default_factory=dict)
    remembers: bool = False


def by_syntax(message: Message) -> Intent | None:
    """What a flag, a bare sum or a lone address settles with no model."""
    text, urls = message.text, find_urls(message.text)
    if message.mode == "chat":
        return Intent(shape="chat")
    if message.each:
        return Intent((Call("table", {"question": text}),), shape="list", as_computed=True)
    if message.report or message.only_searches:
        return None
    if message.mode in ("auto", "compute") and (expression := bare_expression(text)):
        return Intent((Call("calculator", {"expression": expression}),), as_computed=True)
    if message.mode in ("auto", "search") and len(text.split()) == len(urls):
        return Intent(
            tuple(Call("summarise", {"source": url}) for url in urls[:_MOST_STEPS]), shape="summary"
        )
    return None


async def route(
    message: Message, earlier: Sequence[Exchange], at_hand: AtHand, model: Model, *, capable: bool
) -> Intent:
    urls = tuple(dict.fromkeys(find_urls(message.text)))
    offered = _offered(message, at_hand, urls)
    replies = tuple(s.word for name, s in SHAPES.items() if name != "report" or not message.only_searches)
    must_step = message.mode != "auto" or message.report or message.only_searches
    schema = _schema(offered, urls, at_hand.names, replies, must_step)
    tools = {name: summary for name, summary in at_hand.custom.items() if name in offered}
    asked = router_prompt.request(
        message.text, earlier[-_EARLIER_TURNS:], at_hand.lines, tools, 1500 if capable else 320
    )
    parts = [*router_prompt.opening(capable=capable), asked]
    reply = await model.structured("route", parts, schema, max_tokens=400)
    plan: dict[str, Any] = reply.model_dump() if reply else {"steps": [], "reply": "fact"}
    chosen = [pair for step in plan["steps"] for pair in step.items()]
    days = max((_PERIOD_DAYS[text] for step, text in chosen if step == "dated"), default=None)
    steps = [(step, text) for step, text in chosen if step != "dated"]
    if not steps and (must_step or not reply):
        steps = [(offered[0], for_engine(message.text))]
    may_continue_a_table = any(exchange.columns for exchange in earlier[-1:])
    is_doubtful = _TABLE in dict(steps) and not (capable or may_continue_a_table)
    if is_doubtful and not await needs_every_document(message.text, model):
        steps = [("my_files" if step == _TABLE else step, text) for step, text in steps]
        if plan["reply"] == "list":  # It came with the table.
            plan["reply"] = "fact"
    intent = _intent(steps, days, plan["reply"], message)
    return replace(intent, shape="report") if message.report else intent


def _offered(message: Message, at_hand: AtHand, urls: Sequence[str]) -> tuple[str, ...]:
    """The steps that are possible at all. The first is taken when the model's reply is unusable."""
    steps = [step for step in _IN_MODE.get(message.mode, _STEPS) if _STEPS[step][0] in at_hand.tools]
    lacking = {
        "read": not urls,
        "summarise": not (urls or at_hand.names),
        "sum": message.mode == "compute" and bool(message.attached.files) and "python" in steps,
    }
    steps = [step for step in steps if not lacking.get(step)]
    if message.attached:
        steps.sort(key=lambda step: step not in ("sheet", "my_files"))
    # It is a step of its own. As a second key, a small model that begins any second key would be forced into it.
    if set(steps) & set(_DATED):
        steps.append("dated")
    if message.mode == "auto" and not (message.report or message.only_searches):
        steps += [*(_MEMORY_STEPS if at_hand.remembers else ()), *sorted(set(at_hand.custom) - STEP_NAMES)]
    return tuple(steps)


@functools.lru_cache(maxsize=32)
def _schema(
    steps: tuple[str, ...],
    urls: tuple[str, ...],
    names: tuple[str, ...],
    replies: tuple[str, ...],
    must_step: bool,
) -> type[BaseModel]:
    """The server samples from this, so what is left out cannot be chosen."""
    one_of: Any = Literal
    options = []
    for step in steps:
        choices = {"read": urls, "summarise": (*urls, *names), "dated": tuple(_PERIOD_DAYS)}.get(step)
        fields: dict[str, Any] = {"text": (one_of[choices] if choices else str, Field(alias=step))}
        options.append(create_model(step, __config__=ConfigDict(serialize_by_alias=True), **fields))
    any_step = functools.reduce(operator.or_, options)
    listed = (list[any_step], Field(min_length=int(must_step), max_length=_MOST_STEPS))  # type: ignore[valid-type]
    return create_model("Route", steps=listed, reply=(one_of[replies], ...))


def _intent(chosen: Sequence[tuple[str, str]], days: int | None, kind: str, message: Message) -> Intent:
    """`days` is how far back the steps that can be dated look."""
    steps, tasks = [], []
    facts: dict[str, Any] = {}
    for step, text in chosen:
        tool, argument = _STEPS.get(step, (step, ""))
        if step in _MEMORY_STEPS:
            # A fact is kept in the user's own words, so nothing else that the router saw can become one.
            said = own_words(text, message.text) if step == "about_me" else _quoted(text, message.text)
            facts[_MEMORY_STEPS[step]] = said
        elif not argument:
            tasks.append(Task(tool, text))
        else:
            arguments: dict[str, Any] = {argument: text.strip() or for_engine(message.text)}
            if step == "news":
                arguments["recent"] = True
            if days is not None and step in _DATED:
                arguments["since"] = str(date.today() - timedelta(days))
            if Call(tool, arguments) not in steps:
                steps.append(Call(tool, arguments))
    shape = next(name for name, shape in SHAPES.items() if shape.word == kind)
    return Intent(tuple(steps), tuple(dict.fromkeys(tasks)), shape, **facts)


def _quoted(fact: str, message: str) -> str:
    return fact.strip() if words(fact) and set(words(fact)) <= set(words(message)) else message
