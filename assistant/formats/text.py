"""Markdown and plain text."""

import logging
import re
import unicodedata
from urllib.parse import unquote

from assistant.core.documents import Document, day_in
from assistant.core.errors import AssistantError
from assistant.formats import limits
from assistant.formats.file import File
from assistant.text.plain import printable

# Its warning about undecodable bytes would print over the interface.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())

_FRONT_MATTER = re.compile(r"---\n((?:[\w-]+:.*\n)(?:.*\n){0,100}?)(?:---|\.\.\.)(?:\n|\Z)")
_TITLE = re.compile(r"^title:(.+)", re.MULTILINE | re.IGNORECASE)
_DATE = re.compile(r"^(?:date|published): *[\"']?(\d{4}-\d\d-\d\d)", re.MULTILINE | re.IGNORECASE)
_UNDERLINED = re.compile(r"(?:\A|(?<=\n\n))(\w.{0,150})\n(?:(={3,})|-{3,})$", re.MULTILINE)
_EMBEDDED_DATA = re.compile(
    r"data:[\w.+/-]{1,100}(?:;[\w=.-]{1,50}){0,3};base64,[\w+/=%-]+(?:\n[\w+/=]{60,})*"
)
# How other markups write a heading. The first group's length gives its level.
_HEADINGS = {
    ".org": re.compile(r"^(\*{1,6}) (\S.*)", re.MULTILINE),
    ".adoc": re.compile(r"^(={1,6}) (\S.*)", re.MULTILINE),
}
_TEX_HEADING = re.compile(r"^\\(chapter|(?:sub){0,2}section)\*?\{([^{}\n]+)\}", re.MULTILINE)
_RST_HEADING = re.compile(
    r"^(?:([=~^\"'#*+-])\1{2,}\n)?[ ]?(\w.{0,150})\n([=~^\"'#*+-])\3{2,}$", re.MULTILINE
)
_BINARY = re.compile(r"[\x01-\x06\x0e-\x19]|\x00\x00")
_INVISIBLE = re.compile("[\\u00ad\\u200b\\u2060\\ufeff\\ufffe\\uffff\\U000e0000-\\U000e007f]")


def decode(data: bytes, declared: str | None = None) -> str:
    text = data.decode("utf-8-sig", errors="replace")
    strays, others = text.count("\ufffd"), len(text) - len(text.encode("ascii", errors="ignore"))
    # Other encodings seldom spell valid UTF-8 by chance, so a few stray bytes do not put the rest in doubt.
    if not strays or (declared or "").lower() == "utf-8" or (not declared and 3 * strays - 1 <= others):
        return text
    from bs4 import UnicodeDammit

    # Text that is labelled Latin-1 is nearly always in the Windows encoding that extends it.
    return (
        UnicodeDammit(
            data, user_encodings=["utf-8", declared or "utf-8"], exclude_encodings=["iso-8859-1", "latin1"]
        ).unicode_markup
        or ""
    )


def text_of(file: File) -> str:
    limits.check_size(len(file.data), limits.TEXT_BYTES, "text")
    text = decode(file.data, file.charset)
    if len(_BINARY.findall(head := text[:4096].rstrip("\0"))) > 1 + len(head) / 100:
        raise AssistantError("unsupported", "its format is not supported. Save it as PDF, DOCX, CSV or text.")
    return visible(text)


def visible(text: str) -> str:
    """Drop control characters, and the zero-width ones that split words or smuggle instructions."""
    text = printable(text)
    return text if text.isascii() else unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def without_embedded_data(text: str) -> str:
    """A pasted picture is thousands of characters that say nothing."""
    return _EMBEDDED_DATA.sub("embedded", text)


def read(file: File) -> Document:
    """Front matter gives the title and date. Its other fields stay in the text, where they can be found."""
    text = "\n".join(line.rstrip() for line in without_embedded_data(text_of(file)).split("\n")).strip("\n")
    title = date = None
    if front := _FRONT_MATTER.match(text):
        title, date = _TITLE.search(front[1]), _DATE.search(front[1])
        text = f"{text[front.end() :]}\n\n{front[1]}".strip("\n")
    day = date[1] if date else day_in(unquote(file.url.rpartition("/")[2]))
    return Document(file.url, title[1].strip(" \"'") if title else "", _with_headings(text, file.suffix), day)


def _with_headings(text: str, suffix: str) -> str:
    if suffix in _HEADINGS:
        return _HEADINGS[suffix].sub(lambda match: f"{'#' * len(match[1])} {match[2]}", text)
    if suffix == ".tex":
        return _TEX_HEADING.sub(lambda m: f"{'#' * (1 + m[1].count('s'))} {m[2]}\n", text)
    if suffix == ".rst":  # Each new adornment is a level deeper.
        levels: dict[tuple[str, str], int] = {}
        return _RST_HEADING.sub(
            lambda m: f"{'#' * min(6, levels.setdefault((m[1], m[3]), len(levels) + 1))} {m[2]}", text
        )
    if "```" in text:  # Inside code, a row of dashes is not a heading.
        return text
    return _UNDERLINED.sub(lambda match: f"{'#' if match[2] else '##'} {match[1]}", text)
