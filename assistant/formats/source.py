"""Source code and settings files."""

import json
import re
from contextlib import suppress

from assistant.core.documents import Document
from assistant.formats.file import File
from assistant.formats.kinds import LANGUAGES
from assistant.formats.text import text_of, visible, without_embedded_data


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"(?m)^\s*?(`{3,19})", code))])
    return f"{fence}{language}\n{code.rstrip()}\n{fence}" if code.strip() else ""


def read(file: File) -> Document:
    """One code block, in which every line keeps its number."""
    text, language = text_of(file), LANGUAGES[file.suffix]
    if language == "json":
        text = re.sub(r"\\\\|(?:\\u[0-9a-fA-F]{4})+", _unescaped, text)
    return Document(file.url, "", fenced(without_embedded_data(text), language))


def _unescaped(escape: re.Match[str]) -> str:
    """Programs save "Köln" with an escape, under which no search would find it."""
    with suppress(ValueError):
        letters: str = json.loads(f'"{escape[0]}"')
        if visible(letters) and not any(letter.isascii() for letter in letters):
            return visible(letters)
    return escape[0]
