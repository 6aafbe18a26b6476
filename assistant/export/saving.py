"""Chooses the format by the file's name."""

from pathlib import Path

from assistant.core.answers import Answer
from assistant.core.disk import write_whole
from assistant.core.errors import UsageError
from assistant.export.content import markdown, pictures

SUFFIXES = (".md", ".html", ".docx", ".csv", ".xlsx", ".png")


def check_destination(path: Path) -> None:
    """Called before the work too, so that minutes of it are not spent in vain."""
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(
            f"{path.name or path} must end in .md, .html or .docx, for a table in .csv or .xlsx, or for a chart in .png."
        )
    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f"{path} cannot be written. Name a file in a folder that exists.")


def as_file(answer: Answer, suffix: str) -> bytes:
    match suffix.lower():
        case ".docx":
            from assistant.export.word import word_file

            return word_file(answer)
        case ".html":
            from assistant.export.page import web_page

            return web_page(answer).encode()
        case ".png":
            if not (charts := pictures(answer)):
                raise UsageError("Only a chart can be saved as .png. Choose .md, .html or .docx.")
            return charts[-1]
        case ".csv" | ".xlsx" as kind:
            from assistant.export.sheet import csv_file, workbook

            if not answer.table:
                raise UsageError(f"Only a table can be saved as {kind}. Choose .md, .html or .docx.")
            return (csv_file if kind == ".csv" else workbook)(answer.table)
    return markdown(answer).encode()


def save(answer: Answer, path: Path) -> None:
    check_destination(path)
    write(path, as_file(answer, path.suffix))


def write(path: Path, content: bytes) -> None:
    try:
        write_whole(path, content)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}. It was left as it is.") from None
