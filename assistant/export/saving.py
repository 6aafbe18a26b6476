"""Chooses the format by the file's name."""

from pathlib import Path

from assistant.core.answers import Answer
from assistant.core.disk import write_whole
from assistant.core.errors import UsageError
from assistant.export.content import markdown

SUFFIXES = (".md", ".html", ".docx")


def check_destination(path: Path) -> None:
    """Called before the work too, so that minutes of it are not spent in vain."""
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"{path.name or path} must end in .md, .html or .docx.")
    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f"{path} cannot be written. Name a file in a folder that exists.")


def save(answer: Answer, path: Path) -> None:
    check_destination(path)
    match path.suffix.lower():
        case ".docx":
            from assistant.export.word import word_file

            content = word_file(answer)
        case ".html":
            from assistant.export.page import web_page

            content = web_page(answer).encode()
        case _:
            content = markdown(answer).encode()
    try:
        write_whole(path, content)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}. It was left as it is.") from None
