"""Turns a follow-up into a question that stands alone, and keeps what is invented or private out of it."""

import re
from datetime import date

from assistant.answering.history import History
from assistant.core.language import stem, terms
from assistant.core.text import STOP_WORDS, one_line, words

_QUERY_CHARACTERS = 300
_YEAR = re.compile(r"\s*\b(?:in |of )?((?:19|20)\d\d)\b")
_REFERS_BACK = re.compile(
    r"\b(he|she|it|they|him|her|them|his|hers|its|their|that|those|these|there|one|ones|else|other|more|"
    r"this(?! (week|year|month|morning))|er|sie|es|dort)\b|^\W*(and|what about|how about)\b|[他她它那]",
    re.IGNORECASE,
)
_OBJECTION = terms(
    "no not t right wrong true correct incorrect sure really check try again nope think don isn"
)


def for_engine(question: str) -> str:
    """The end of a long question holds what is asked."""
    line = " ".join(question.split())
    return (
        line
        if len(line) <= _QUERY_CHARACTERS
        else line[-_QUERY_CHARACTERS:].partition(" ")[2] or line[-_QUERY_CHARACTERS:]
    )


def leans_on_history(message: str) -> bool:
    return bool(_REFERS_BACK.search(message)) or len(terms(message)) < 2


def only_objects(message: str) -> bool:
    """Such as "that's not right", which names no subject of its own."""
    return terms(message) <= _OBJECTION


def recap(history: History) -> str:
    """The last question, put beside the follow-up: a small model does not look further back."""
    if not history.exchanges:
        return ""
    last = history.exchanges[-1]
    return one_line(last.query or last.message, 160)


def standalone(message: str, rewrite: str, history: History) -> str:
    """The model's rewrite where it can be trusted; else the message, with the earlier subject if it needs one."""
    if not history.exchanges:
        return message
    if only_objects(message):
        return recap(history)
    said = " ".join([message, *(f"{e.message} {e.query} {e.answer}" for e in history.exchanges[-8:])])
    rewrite = _YEAR.sub(lambda year: year[0] if _is_known_year(year[1], said) else "", one_line(rewrite, 400))
    own, added = terms(message), terms(rewrite) - terms(message)
    keeps_the_question = 2 * len(own & terms(rewrite)) >= len(own) or len(own) < 2
    if added & terms(said) and keeps_the_question and not _is_new_subject(message, history):
        return rewrite
    if not leans_on_history(message):
        return message
    subject = [
        w
        for w in re.findall(r"[\w'’-]+", recap(history))
        if w.lower() not in STOP_WORDS and not terms(w) <= own
    ]
    return " ".join([message, *subject[:6]])


def _is_new_subject(message: str, history: History) -> bool:
    """Several words of its own, none shared with the last exchange, and nothing that points back."""
    last = history.exchanges[-1]
    own = terms(message)
    points_back = leans_on_history(message) or re.search(r"\bthe\b", message, re.IGNORECASE)
    return len(own) > 2 and not points_back and not own & terms(f"{last.message} {last.query} {last.answer}")


def draws_on_private(question: str, message: str, history: History) -> bool:
    if not history.exchanges:
        return False
    follows = question != message or leans_on_history(message)
    return (history.exchanges[-1].private and follows) or bool(
        terms(question) & private_terms(message, history)
    )


def without_private(question: str, message: str, history: History) -> str:
    private = private_terms(message, history)
    return (
        " ".join(piece for piece in question.split() if not {stem(w) for w in words(piece)} & private)
        or message
    )


def private_terms(message: str, history: History) -> set[str]:
    """Words that the conversation has only from documents and memories."""
    private, public = set(), terms(message)
    for exchange in history.exchanges:
        text = terms(f"{exchange.message} {exchange.query} {exchange.answer}")
        if exchange.private:
            private |= text
        else:
            public |= terms(f"{exchange.message} {exchange.query}") | (text if exchange.query else set())
    return private - public


def _is_known_year(year: str, said: str) -> bool:
    """Models take the year in which they were trained for the present one."""
    return year in said or int(year) == date.today().year
