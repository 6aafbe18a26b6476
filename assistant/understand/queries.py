"""The rules that a query keeps, whoever wrote it."""

import re
from datetime import date

from assistant.core.filter import EVERYWHERE, Filter
from assistant.core.intent import Intent, Place, Scope
from assistant.text.plain import one_line

_QUERY_CHARACTERS = 300
_YEAR = re.compile(r"\s*\b(?:in )?((?:19|20)\d\d)\b")
_INLINE_HTML = re.compile(r"<(a|em|strong|b|i|span)(?: [^<>]{0,2000})?>([^<>]{1,300})</\1>")


def as_typed(query: str, place: Place = "web", within: Filter = EVERYWHERE) -> Intent:
    """A search that no model has read."""
    question = without_markup(query)
    return Intent("search", question, (for_engine(question),), Scope(place, within=within))


def without_markup(text: str) -> str:
    """A link inside pasted HTML came with the text, and is no request to read it."""
    return _INLINE_HTML.sub(r"\2", text)


def for_engine(question: str) -> str:
    """The end of a long question holds what is asked."""
    line = " ".join(question.split())
    end = line[-_QUERY_CHARACTERS:]
    return line if end == line else end.partition(" ")[2] or end


def without_invented_years(text: str, said: str) -> str:
    """Models take the year in which they were trained for the present one."""
    known = f"{said} {date.today().year}"
    return _YEAR.sub(lambda year: year[0] if year[1] in known else "", one_line(text, 1000)).strip()
