"""The text of a PDF, page by page."""

import io
import logging
import re
import time

from pypdf import PageObject, PdfReader
from pypdf.errors import DependencyError

from assistant.core.documents import PAGE_BREAK, Document
from assistant.core.errors import AssistantError
from assistant.core.text import one_line
from assistant.formats import limits
from assistant.formats.encodings import visible

# pypdf warns about every flaw that it repairs, which would print over the interface.
logging.getLogger("pypdf").addHandler(logging.NullHandler())

_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_PLACEHOLDER_TITLE = re.compile(r"^untitled|^microsoft word|\.(?:docx?|dvi|tex|indd|pdf)$", re.IGNORECASE)
_LIST_ITEM = re.compile(r"[•●▪◦*–-]\s|\d{1,2}[.)]\s")
_ENCRYPTED = "it is an encrypted PDF. Save a copy without the password and use that."


def parse_pdf(data: bytes, url: str, deadline: float | None = None) -> Document:
    """Pages not reached by `deadline`, a time.monotonic() value, are left out with a notice."""
    try:
        reader = PdfReader(io.BytesIO(data))
        if reader.is_encrypted and not reader.decrypt(""):
            raise AssistantError("encrypted", _ENCRYPTED)
        total = len(reader.pages)
        title = one_line(str(reader.metadata.title or "")) if reader.metadata else ""
    except AssistantError:
        raise
    except DependencyError:
        raise AssistantError("encrypted", _ENCRYPTED) from None
    except Exception:  # A damaged file can raise almost anything inside pypdf.
        raise AssistantError("damaged", "it is a damaged PDF. Download or export it again.") from None
    if total > limits.PDF_PAGES:
        raise limits.too_large(f"{limits.PDF_PAGES:,} pages")

    pages: list[str] = []
    size = 0
    for page in reader.pages:
        if pages and deadline is not None and time.monotonic() > deadline:
            break
        pages.append(_page_text(page))
        limits.check_size(size := size + len(pages[-1]), limits.TEXT_BYTES, "text")
    if not any(pages):
        raise AssistantError("scanned", "it is a scanned PDF, with no text. Run OCR on it, such as ocrmypdf.")

    notices = []
    if blank := pages.count(""):
        notices.append(f"{blank} of {total} pages have no readable text; they may be scanned.")
    if len(pages) < total:
        notices.append(f"Only the first {len(pages)} of {total} pages were read in the time allowed.")
    title = "" if _PLACEHOLDER_TITLE.search(title) else title
    return Document(url, title, PAGE_BREAK.join(pages), notices=tuple(notices))


def _page_text(page: PageObject) -> str:
    try:
        text = page.extract_text()
    except Exception:  # One damaged page is counted as blank, and the rest are still read.
        return ""
    return _unwrap(visible(text).translate(_LIGATURES))


def _unwrap(text: str) -> str:
    """Join the lines that the page's width broke, so that sentences are whole again."""
    lines = [" ".join(line.split()) for line in text.split("\n")]
    full_width = sorted(map(len, lines))[len(lines) * 3 // 4]
    pieces = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        runs_on = following[:1].islower() or (len(line) > max(30, 0.8 * full_width) and not _is_row(line))
        if line.endswith("-") and line[-2:-1].isalpha() and following[:1].islower():
            pieces.append(line[:-1])
        elif line and following and runs_on and not _LIST_ITEM.match(following):
            pieces.append(line + " ")
        else:
            pieces.append(line + "\n")
    return re.sub(r"\n{3,}", "\n\n", "".join(pieces)).strip()


def _is_row(line: str) -> bool:
    cells = line.split()
    return 3 * sum(cell[-1].isdigit() for cell in cells) >= len(cells)
