"""Markdown and plain text."""

import re

from assistant.core.documents import Document

_FRONT_MATTER = re.compile(r"---\n((?:[\w-]+:.*\n)(?:.*\n){0,100}?)(?:---|\.\.\.)(?:\n|\Z)")
_TITLE = re.compile(r"^title:(.+)", re.MULTILINE | re.IGNORECASE)
_DATE = re.compile(r"^(?:date|published): *[\"']?(\d{4}-\d\d-\d\d)", re.MULTILINE | re.IGNORECASE)
_UNDERLINED = re.compile(r"(?:\A|(?<=\n\n))(\w.{0,150})\n(?:(={3,})|-{3,})$", re.MULTILINE)


def text_document(text: str, url: str) -> Document:
    """Front matter gives the title and date. Its other fields stay in the text, where they can be found."""
    text = "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")
    title = date = None
    if front := _FRONT_MATTER.match(text):
        title, date = _TITLE.search(front[1]), _DATE.search(front[1])
        text = f"{text[front.end() :]}\n\n{front[1]}".strip("\n")
    if "```" not in text:  # Inside code, a row of dashes is not a heading.
        text = _UNDERLINED.sub(lambda match: f"{'#' if match[2] else '##'} {match[1]}", text)
    return Document(url, title[1].strip(" \"'") if title else "", text, date[1] if date else None)
