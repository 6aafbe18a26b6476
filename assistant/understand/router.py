"""Reads a message once. Syntax narrows the choices, and the model makes one."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, get_args

from assistant.compute.calculator import bare_expression
from assistant.core.filter import EVERYWHERE, Filter
from assistant.core.intent import PASTED_CHARACTERS, Action, Attached, Intent, Message, Place, Scope
from assistant.formats.kinds import PROSE, SHEETS
from assistant.memory.history import History
from assistant.models.model import Model
from assistant.models.prompt import Part
from assistant.prompts import opening as prompts
from assistant.prompts.answers import WANTS
from assistant.text.language import language_of
from assistant.text.plain import one_line
from assistant.text.words import words
from assistant.understand.queries import for_engine, without_invented_years, without_markup
from assistant.understand.schema import (
    ACTIONS,
    PERIOD_DAYS,
    RESEARCHED,
    SEARCHES,
    Choices,
    reply_schema,
)
from assistant.web.urls import find_urls

ACTION_NAMES = frozenset({*ACTIONS, *get_args(Action)})
_LONG_CHARACTERS = 200  # Past this, a message is a poor query.
_EARLIER_QUESTIONS = 3


async def understand(
    message: Message,
    history: History,
    model: Model,
    opening: Sequence[Part],
    *,
    memory: bool = True,
    tools: Sequence[str] = (),
) -> Intent:
    """`memory`: whether the user may ask to remember and forget. `tools` names the user's own."""
    text = without_markup(message.text)
    is_pasted = len(text) > PASTED_CHARACTERS
    urls = () if is_pasted or "```" in text or message.mode == "library" else tuple(find_urls(text))
    if settled := _by_syntax(message, urls):
        return settled
    for url in urls:
        text = text.replace(url, "this page")
    actions = _actions(message, history, bool(urls), memory)
    # Each tool is an action, which a small model picks more readily than a general "tool".
    tools = tuple(
        name for name in tools if name not in ACTION_NAMES and message.mode == "auto" and not message.report
    )
    follows = bool(history.exchanges) and not (urls or message.attached)
    is_long, is_foreign = len(text) > _LONG_CHARACTERS, language_of(text) != "en"
    schema = reply_schema(
        Choices(
            (*actions, *tools),
            follows,
            is_long,
            bool(message.attached),
            is_foreign,
            tools,
            _is_sheets(message.attached) and message.mode == "auto",
        )
    )
    request = _request(text, message, history if follows else History(), tools)
    parts = [*opening, *prompts.IN_ANOTHER_LANGUAGE * is_foreign, *request]
    reply = await model.structured("route", parts, schema, max_tokens=200)
    # A message that nobody could read may hold anything.
    unread = {"action": "advice" if actions[0] == "search" else actions[0]}
    reading: dict[str, Any] = reply.model_dump()["do"] if reply else unread
    if reading["action"] in tools:
        return Intent("tool", message.text, shape=WANTS[reading["want"]])
    return _intent(reading, text, message, history, urls)


def _by_syntax(message: Message, urls: tuple[str, ...]) -> Intent | None:
    if message.report or message.only_searches:
        return None
    if message.each:
        scope = Scope("attachments" if message.attached else "library")
        return Intent("search", message.text, scope=scope, shape="list", each=True)
    if message.mode == "chat":
        return Intent("chat", message.text)
    if message.mode in ("auto", "compute") and bare_expression(message.text):
        return Intent("compute", message.text)
    if message.mode != "compute" and urls and len(message.text.split()) == len(urls):
        return Intent("summarise", "Summarise this page.", scope=Scope(urls=urls), shape="summary")
    return None


def _actions(message: Message, history: History, has_urls: bool, memory: bool) -> tuple[str, ...]:
    """Those that are possible at all. The first is taken when the model's reply is unusable."""
    if message.report:
        return (
            ("my_documents",)
            if message.attached
            else ("search",)
            if has_urls
            else (*SEARCHES, "my_documents")
        )
    if message.mode == "compute":
        return ("math",)
    if has_urls:
        return ("search", *("summarise",) * (not message.only_searches))
    if message.mode != "auto":
        return ("my_documents",) if message.mode == "library" else SEARCHES
    if message.only_searches:
        return (*SEARCHES, "my_documents")
    if message.attached:
        # Denied "software", the model takes a how-to question about a manual for a text to write.
        return (
            "my_documents",
            "summarise",
            "math" if _may_hold_data(message.attached) else "software",
            "write",
        )
    if len(message.text) > PASTED_CHARACTERS:
        return ("write", "math")
    optional = {
        "save": memory,
        "erase": memory,
        "mention": memory,
        "my_chats": memory,
        "rework": any(exchange.answer for exchange in history.exchanges),
        "summarise": bool(history.attached),
    }
    # Offered "chat" in a conversation, the model takes it for any question that opens with "Okay" or "Cool".
    small_talk = "thanks" if history.exchanges else "chat"
    return (
        *SEARCHES,
        "my_documents",
        small_talk,
        "write",
        "math",
        "my_details",
        *(name for name, on in optional.items() if on),
    )


def _may_hold_data(attached: Attached) -> bool:
    """Offered a program, a small model writes one to pick a figure out of a manual."""
    return bool(attached.piped.strip()) or any(file.suffix.lower() not in PROSE for file in attached.files)


def _is_sheets(attached: Attached) -> bool:
    return bool(attached.files) and all(file.suffix.lower() in SHEETS for file in attached.files)


def _request(text: str, message: Message, history: History, tools: Sequence[str]) -> list[Part]:
    """The conversation is recapped beside the message: a small model does not look further back."""
    notes = [prompts.TOOLS_ON_OFFER.format(names=", ".join(tools))] if tools else []
    if attached := message.attached or history.attached:
        names = ", ".join(one_line(file.name, 60) for file in attached.files) or "a text"
        computing = prompts.PLOTTING if _is_sheets(attached) else prompts.COMPUTING * _may_hold_data(attached)
        notes.append(prompts.ATTACHED.format(names=names, computing=computing))
    earlier = [one_line(exchange.question, 160) for exchange in history.exchanges[-_EARLIER_QUESTIONS:]]
    answer = one_line(history.exchanges[-1].answer, 320) if earlier else ""
    # The opening and the end say what a message wants; the middle only costs time.
    clipped = text if len(text) <= 600 else f"{text[:350]} … {text[-200:]}"
    return prompts.sort_request(clipped, notes, earlier, answer)


def _intent(
    reading: dict[str, Any], text: str, message: Message, history: History, urls: tuple[str, ...]
) -> Intent:
    if reading.get("kind") in RESEARCHED:
        reading = {"action": "advice", "want": reading["kind"], "language": language_of(text)}
    name, language = reading["action"], reading.get("language", "en")
    action = ACTIONS.get(name, name)
    if action in ("remember", "forget"):
        # A fact is kept in the user's own words.
        own = set(words(reading["fact"])) <= set(words(text)) and words(reading["fact"])
        return Intent(action, reading["fact"].strip() if own else text)
    if action == "earlier":
        scope = Scope("library", within=_period(reading["when"]))
        return Intent(action, text, (for_engine(text),), scope, "explain")
    if reading.get("result") == "figure":
        return Intent("search", text, (for_engine(text),), Scope("attachments"))
    if action not in ("search", "summarise"):
        return Intent(action, message.text, language=language, program=reading.get("tool") == "python")
    scope = Scope(_place(name, message, history, urls), urls, _period(reading.get("files_dated", "")))
    intent = Intent(action, text, (), scope, "summary", language, name == "news", personal=name == "advice")
    return intent if action == "summarise" else _with_queries(intent, reading, message, history)


def _with_queries(intent: Intent, reading: dict[str, Any], message: Message, history: History) -> Intent:
    """The user's own words come first. The model's add a side or another language, or stand for a long message."""
    said = " ".join([intent.question, *(f"{e.question} {e.answer}" for e in history.exchanges)])
    question = without_invented_years(reading.get("question", ""), said) or intent.question
    sides = tuple(dict.fromkeys(filter(None, (for_engine(side) for side in reading.get("sides", ())))))
    written = [*reading.get("queries", ()), reading.get("english", ""), *sides]
    queries = [question] * (len(question) <= _LONG_CHARACTERS)
    queries += [without_invented_years(query, said) for query in written]
    shape = "report" if message.report else WANTS[reading.get("want", "fact")]
    # A model calls any round-up of the news a report.
    if shape == "report" and (message.only_searches or (intent.recent and not message.report)):
        shape = "explain"
    # A sheet has rows to query, and no prose to report on.
    if shape == "report" and _is_sheets(message.attached) and not message.report:
        shape = "list"
    return replace(
        intent,
        question=question,
        queries=tuple(dict.fromkeys(for_engine(query) for query in queries if query))
        or (for_engine(question),),
        shape="briefing" if intent.recent and shape == "explain" else shape,
        sides=sides,
        each=reading.get("documents") == "several" and shape != "report",
    )


def _period(name: str) -> Filter:
    days = PERIOD_DAYS.get(name)
    return EVERYWHERE if days is None else Filter(since=date.today() - timedelta(days))


def _place(action: str, message: Message, history: History, urls: tuple[str, ...]) -> Place:
    if urls or message.mode == "search":
        return "web"
    if message.mode == "library":
        return "library"
    if message.attached or action == "summarise":
        return "attachments"
    return "library" if action == "my_documents" else "web"
