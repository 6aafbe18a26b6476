"""Choose a reader from a file's first bytes, its media type and its name."""

import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from email.message import Message
from functools import lru_cache
from importlib import import_module
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.formats import limits
from assistant.formats.file import File
from assistant.formats.kinds import FORMATS, HTML, KIND_OF_SUFFIX, PLAIN, RECORDINGS, SHEETS, Format
from assistant.text.plain import one_line

_HTML_START = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"


def read_file(path: Path) -> Document:
    with naming(path):
        path = regular(path)
        if path.suffix.lower() in RECORDINGS:
            raise AssistantError("unsupported", "it is a recording. Attach it, or add it to the library.")
        limits.check_size(path.stat().st_size, limits.FILE_BYTES, "data")
        reader = _parse_sheet if path.suffix.lower() in SHEETS else parse
        return reader(path.read_bytes(), path.as_uri())


def regular(path: Path) -> Path:
    """Its whole path. Reading a pipe or a device might never end."""
    path = path.expanduser().resolve()
    if not stat.S_ISREG(path.stat().st_mode):
        raise AssistantError("file", "it is not a regular file. Name a document.")
    return path


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turns a failure to read this file into a sentence that names it."""
    remedy = None
    try:
        path = path.expanduser().resolve()
        yield
        return
    except AssistantError as error:
        code, reason, remedy = error.code, error.message, error.remedy
    except OSError as error:
        code, reason = "file", f"{error.strerror}. Check the path and its permissions."
    except (ValueError, RuntimeError):
        code, reason = "file", "it is not a valid path. Check its spelling."
    raise AssistantError(code, f"Cannot read {one_line(str(path), 300)}: {reason}", remedy)


def parse(
    data: bytes, url: str, content_type: str | None = None, *, deadline: float | None = None
) -> Document:
    """An error's message is a reason that follows a name and a colon. `deadline` cuts a long PDF short."""
    if not data:
        raise AssistantError("empty", "it holds no text.")
    header = Message()
    header["Content-Type"] = one_line(content_type or "application/octet-stream")
    parts = urlsplit(url)
    name = PurePosixPath(unquote(parts.path))
    file = File(data, url, name.suffix.lower(), header.get_content_charset(), deadline)
    kind = _format(data, header.get_content_type(), file.suffix)
    document: Document = import_module(f"assistant.formats.{kind.module}").read(file)
    if not document.text.strip():
        raise AssistantError("empty", " ".join(["it holds no text.", *document.notices]))
    title = document.title or _top_heading(document.text) or name.name or parts.netloc
    return replace(document, title=one_line(title))


# An attached sheet is read for each message, and a long one takes seconds.
_parse_sheet = lru_cache(maxsize=4)(parse)


def _top_heading(text: str) -> str:
    """The first of several chapters does not name the others."""
    heading = re.match(r"# (.+)", text)
    return heading[1] if heading and not any("\n# " in prose for prose in text.split("```")[::2]) else ""


def _format(data: bytes, media: str, suffix: str) -> Format:
    """Content outranks labels: servers send PDFs as HTML, and error pages under a PDF's name."""
    start = data[:4096].removeprefix(b"\xef\xbb\xbf")
    for kind in FORMATS:
        if kind.start and re.match(kind.start, start, re.DOTALL):
            return kind
    if data.startswith(b"PK\x03\x04"):
        return _format_of_archive(data)
    if data.startswith(_OFFICE_CONTAINER) and "EncryptedPackage".encode("utf-16-le") in data:
        raise AssistantError("encrypted", "it is encrypted. Save a copy without the password and use that.")
    if data.startswith(_OFFICE_CONTAINER):
        raise AssistantError("unsupported", "it is in an old Office format. Save it as DOCX, XLSX or PDF.")
    labelled = next((kind for kind in FORMATS if media in kind.media.split()), KIND_OF_SUFFIX.get(suffix))
    if not (labelled and labelled.module in ("text", "source")) and _HTML_START.match(start):
        return HTML
    return labelled or PLAIN


def _format_of_archive(data: bytes) -> Format:
    from assistant.formats.archives import unpacked

    with unpacked(data) as archive:
        for kind in FORMATS:
            if kind.member and any(name.startswith(kind.member) for name in archive.namelist()):
                return kind
    raise AssistantError("unsupported", "it is an archive, not a document. Unpack it first.")
