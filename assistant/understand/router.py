"""Reads a message once. Syntax narrows the choices, and the model makes one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, get_args

from assistant.compute.calculator import bare_expression
from assistant.core.filter import EVERYWHERE, Filter
from assistant.core.intent import Action, Attached, Intent, Message, Place, Scope
from assistant.formats.kinds import PROSE
from assistant.memory.history import History
from assistant.models.model import Model
from assistant.models.preamble import preamble, sort_request
from assistant.models.prompt import Part
from assistant.text.plain import one_line
from assistant.text.words import terms, words
from assistant.understand.queries import for_engine, without_invented_years
from assistant.understand.schema import PERIOD_DAYS, RESEARCHED, SEARCHES, SHAPES, Choices, reply_schema
from assistant.web.urls import find_urls

# Past the first length a message is a poor query. Past the second it is pasted text, which never leaves.
_LONG_CHARACTERS, _PASTED_CHARACTERS = 200, 1500
_EARLIER_QUESTIONS = _MOST_QUERIES = 3
# The model's names for actions. It confuses "remember" with "recall", and takes any "Remember…?" for either.
_ACTIONS = {"save": "remember", "erase": "forget", "personal": "recall", "thanks": "chat"}
ACTION_NAMES = frozenset({*SEARCHES, *_ACTIONS, *get_args(Action)})
_INLINE_HTML = re.compile(r"<(a|em|strong|b|i|span)(?: [^<>]{0,2000})?>([^<>]{1,300})</\1>")


def as_typed(query: str, place: Place = "web", within: Filter = EVERYWHERE) -> Intent:
    """A search that no model has read."""
    question = _INLINE_HTML.sub(r"\2", query)
    return Intent("search", question, (for_engine(question),), Scope(place, within=within))


async def understand(
    message: Message,
    history: History,
    model: Model,
    instructions: str,
    *,
    memory: bool = True,
    tools: Sequence[str] = (),
) -> Intent:
    """`memory`: whether the user may ask to remember and forget. `tools` names the user's own."""
    # A link inside pasted HTML came with the text, and is no request to read it.
    text = _INLINE_HTML.sub(r"\2", message.text)
    is_pasted = len(text) > _PASTED_CHARACTERS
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
    schema = reply_schema(
        Choices((*actions, *tools), follows, len(text) > _LONG_CHARACTERS, bool(message.attached), tools)
    )
    request = _request(text, message, history if follows else History(), tools)
    parts = [*preamble(instructions), *history.cached_parts(model.profile.window), request]
    reply = await model.structured("route", parts, schema, max_tokens=200)
    reading: dict[str, Any] = reply.model_dump()["do"] if reply else {"action": actions[0]}
    if reading["action"] in tools:
        return Intent("tool", message.text, shape=SHAPES[reading["answer"]])
    return _intent(reading, text, message, history, urls)


def _by_syntax(message: Message, urls: tuple[str, ...]) -> Intent | None:
    if message.report:
        return None
    if message.mode == "chat":
        return Intent("chat", message.text)
    if message.mode in ("auto", "compute") and bare_expression(message.text):
        return Intent("compute", message.text)
    if message.mode != "compute" and urls and len(message.text.split()) == len(urls):
        return Intent("summarise", "Summarise this page.", scope=Scope(urls=urls), shape="explain")
    return None


def _actions(message: Message, history: History, has_urls: bool, memory: bool) -> tuple[str, ...]:
    """Those that are possible at all. The first is taken when the model's reply is unusable."""
    if message.report:
        return ("files",) if message.attached else ("search",) if has_urls else SEARCHES
    if message.mode == "compute":
        return ("compute",)
    if has_urls:
        return ("search", "summarise")
    if message.mode != "auto":
        return ("search", "news")
    if message.attached:
        return ("files", "summarise", *("compute",) * _may_hold_data(message.attached), "write")
    if len(message.text) > _PASTED_CHARACTERS:
        return ("write", "compute")
    optional = {
        "save": memory,
        "erase": memory,
        "tell": memory,
        "earlier": memory,
        "rework": any(exchange.answer for exchange in history.exchanges),
        "summarise": bool(history.attached),
    }
    # Offered "chat" in a conversation, the model takes it for any question that opens with "Okay" or "Cool".
    small_talk = "thanks" if history.exchanges else "chat"
    return (
        *SEARCHES,
        small_talk,
        "write",
        "compute",
        "personal",
        *(name for name, on in optional.items() if on),
    )


def _may_hold_data(attached: Attached) -> bool:
    """Offered a program, a small model writes one to pick a figure out of a manual."""
    return bool(attached.piped.strip()) or any(file.suffix.lower() not in PROSE for file in attached.files)


def _request(text: str, message: Message, history: History, tools: Sequence[str]) -> Part:
    """The conversation is recapped beside the message: a small model does not look further back."""
    attached = message.attached or history.attached
    notes = [f"More actions, to use when one does just what is asked: {', '.join(tools)}"] if tools else []
    if attached:
        names = ", ".join(one_line(file.name, 60) for file in attached.files) or "a text"
        computing = ", compute for a total or a chart" if _may_hold_data(attached) else ""
        notes.append(
            f"The user attached {names}. Actions: files for a question about it, summarise for an overview{computing}."
        )
    earlier = [one_line(exchange.question, 160) for exchange in history.exchanges[-_EARLIER_QUESTIONS:]]
    answer = one_line(history.exchanges[-1].answer, 320) if earlier else ""
    # The opening and the end say what a message wants; the middle only costs time.
    clipped = text if len(text) <= 600 else f"{text[:350]} … {text[-200:]}"
    return Part(
        "message", "user", "\n".join([*notes, sort_request(clipped, earlier, answer, explained=True)])
    )


def _intent(
    reading: dict[str, Any], text: str, message: Message, history: History, urls: tuple[str, ...]
) -> Intent:
    action: Any = _ACTIONS.get(reading["action"], reading["action"])
    language = reading.get("language", "en")
    if reading.get("kind") in RESEARCHED:
        action, reading = "search", {"answer": RESEARCHED[reading["kind"]]}
    if action in ("remember", "forget"):
        # A fact is kept in the user's own words.
        own = set(words(reading["fact"])) <= set(words(text)) and words(reading["fact"])
        return Intent(action, reading["fact"].strip() if own else text)
    if action == "earlier":
        return Intent(action, text, (for_engine(text),), Scope("library", within=_period(reading["when"])))
    if action not in (*SEARCHES, "summarise"):
        program = reading.get("tool") == "python"
        return Intent(action, message.text, language=language, program=program)
    intent = Intent(
        "search", text, scope=Scope(_place(action, message, history, urls), urls), language=language
    )
    if action == "summarise":
        return replace(intent, action="summarise", shape="explain")
    intent = replace(intent, scope=replace(intent.scope, within=_period(reading.get("files_dated", ""))))
    said = " ".join([text, *(f"{exchange.question} {exchange.answer}" for exchange in history.exchanges)])
    question = without_invented_years(reading.get("question", ""), said) or text
    if history.exchanges and terms(question) == terms(history.exchanges[-1].question) != terms(text):
        # The model repeated the last question. Its answer is then the best guide to what this one leaves out.
        question = f"{text} ({one_line(history.exchanges[-1].answer, 120)})"
    # The model often names the subject, and then copies the question without it.
    subject = one_line(reading["earlier_topic"], 80) if reading.get("same_topic") else ""
    if terms(subject) <= terms(said) and terms(subject) and not terms(subject) & terms(question):
        question = f"{question} ({subject})"
    queries = [without_invented_years(query, said) for query in reading.get("queries", ())]
    shape = "report" if message.report else SHAPES[reading.get("answer", "one")]
    queries += [one_line(name, 60) for name in reading.get("command_names", ()) if not find_urls(name)]
    if len(text) <= _LONG_CHARACTERS and len(queries) < _MOST_QUERIES:
        # The user's own words come first. The model's add a side, another language or a manual's terms.
        queries.insert(0, question)
    distinct = dict.fromkeys(for_engine(query) for query in queries if query)
    return replace(
        intent,
        question=question,
        queries=tuple(distinct) or (for_engine(question),),
        shape=shape,
        recent=action == "news",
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
    return "library" if action == "files" else "web"
