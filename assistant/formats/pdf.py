"""The text of a PDF, page by page."""

import io
import re
import threading
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import pypdfium2
from PIL import Image, ImageDraw

from assistant.core.documents import PAGE_BREAK, Document
from assistant.core.errors import AssistantError
from assistant.formats import limits, ocr
from assistant.formats.file import File
from assistant.formats.layout import Line, arrange
from assistant.formats.paragraphs import page_texts
from assistant.formats.pdf_words import page_comments, page_links, page_pieces
from assistant.formats.text import visible
from assistant.text.plain import one_line

# PDFium may be used by one thread at a time, even for different files.
_PDFIUM = threading.Lock()
_PLACEHOLDER_TITLE = re.compile(
    r"^[\W\d_]*$|^untitled|^\(?anonymous|^microsoft word|\.(?:docx?|dvi|tex|indd|pdf)$", re.I
)
# A scanned page may carry this much real text: a stamp, a page number.
_STAMP_CHARACTERS = 200
_NO_LETTER = re.compile("[\x01-\x1f\ufffd]")
_PICTURE_PIXELS = 1400
_FIGURE_STROKES, _FIGURE_SHARE = 8, 0.04


def read(file: File) -> Document:
    """Pages not reached by a deadline are left out with a notice. A deadline rules out OCR."""
    with _PDFIUM:
        pdf = _open(file.data)
    try:
        return _read(pdf, file.url, file.deadline)
    finally:
        with _PDFIUM:
            pdf.close()


def picture(file: Path, number: int, quotes: Sequence[str]) -> bytes:
    """One page as a PNG, with a box around each quote that can be found on it."""
    from assistant.formats.picture import MARK, mark

    with _PDFIUM, closing(_open(file.read_bytes())) as pdf:
        if not 0 < number <= len(pdf):
            raise AssistantError("not_found", "The file no longer has that page.")
        page = pdf[number - 1]
        bitmap, text = page.render(scale=_PICTURE_PIXELS / max(page.get_size())), page.get_textpage()
        image, place = bitmap.to_pil().convert("RGB"), bitmap.get_posconv(page)
        for quote in quotes:
            # A table's cells, which the quote has in one line, may lie anywhere in the file.
            for piece in filter(None, (cell.strip(" *#-") for cell in quote.split("|"))):
                for at in range(text.count_rects(*found) if (found := text.search(piece).get_next()) else 0):
                    left, bottom, right, top = text.get_rect(at)
                    xs, ys = zip(
                        place.to_bitmap(left - 1, top + 2),
                        place.to_bitmap(right + 1, bottom - 2),
                        strict=True,
                    )
                    ImageDraw.Draw(image, "RGBA").rectangle((min(xs), min(ys), max(xs), max(ys)), MARK)
        is_scan = text.count_chars() < _STAMP_CHARACTERS and _pictured_share(page) > 0.4
    if is_scan:
        mark(image, quotes)
    image.save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def with_figure(file: Path, number: int) -> Image.Image | None:
    """The page, if it holds a picture or a drawing, such as a chart. A logo and a few rules do not count."""
    with _PDFIUM, closing(_open(file.read_bytes())) as pdf:
        if not 0 < number <= len(pdf):
            return None
        page = pdf[number - 1]
        strokes = sum(1 for _ in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_PATH]))
        if strokes < _FIGURE_STROKES and _pictured_share(page) < _FIGURE_SHARE:
            return None
        image: Image.Image = page.render(_PICTURE_PIXELS / max(page.get_size())).to_pil().convert("RGB")
        return image


def links(data: bytes) -> list[list[tuple[str, str]]]:
    """The links of each page, as `page_links` gives them."""
    with _PDFIUM, closing(_open(data)) as pdf:
        return [page_links(page, pdf) for page in pdf]


def _open(data: bytes) -> Any:
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise AssistantError(
                "encrypted", "it is an encrypted PDF. Save a copy without the password and use that."
            ) from None
        raise AssistantError("damaged", "it is a damaged PDF. Download or export it again.") from None
    if pdf.get_formtype():
        pdf.init_forms()
    return pdf


def _read(pdf: Any, url: str, deadline: float | None) -> Document:
    with _PDFIUM:
        # People know their own files by name, and what a program wrote as the title is often a serial number.
        total, title = len(pdf), "" if url.startswith("file:") else _title(pdf)
    if total > limits.PDF_PAGES:
        raise limits.too_large(f"{limits.PDF_PAGES:,} pages")
    pages: list[list[Line]] = []
    comments: list[list[str]] = []
    size = unread = recognised = 0
    for index in range(total):
        if pages and deadline is not None and time.monotonic() > deadline:
            break
        lines, remarks, is_scan = _page(pdf, index)
        comments.append(remarks)
        if is_scan and deadline is None:
            if len(seen := _recognised(pdf, index)) > len(lines):
                lines, recognised = seen, recognised + 1
        elif is_scan or not lines:
            unread += 1
        pages.append(lines)
        limits.check_size(size := size + sum(len(line.text) for line in lines), limits.TEXT_BYTES, "text")
    if not size:
        advice = "Only files on this machine are read by OCR." if deadline is not None else "OCR found none."
        raise AssistantError("scanned", f"it is a scanned PDF, with no text. {advice}")
    notices = [ocr.CAUTION] if recognised else []
    if unread:
        notices.append(f"{unread} of {total} pages have little or no readable text; they may be scanned.")
    if len(pages) < total:
        notices.append(f"Only the first {len(pages)} of {total} pages were read in the time allowed.")
    texts = zip(page_texts(pages, headings=not recognised), comments, strict=True)
    text = PAGE_BREAK.join("\n\n".join([text, *map(visible, remarks)]) for text, remarks in texts)
    return Document(url, title, text, notices=tuple(notices), page_labels=_labels(pdf, len(pages)))


def _labels(pdf: Any, pages: int) -> tuple[str, ...]:
    """The numbers that a viewer shows, such as "iv" or "214". None if they only count the pages."""
    try:
        with _PDFIUM:
            labels = tuple(one_line(pdf.get_page_label(at), 20) or str(at + 1) for at in range(pages))
    except UnicodeError:
        return ()
    return labels if any(label != str(page) for page, label in enumerate(labels, 1)) else ()


def _title(pdf: Any) -> str:
    try:
        title = one_line(pdf.get_metadata_value("Title"))
    except UnicodeError:
        return ""
    return "" if _PLACEHOLDER_TITLE.search(title) else title


def _page(pdf: Any, index: int) -> tuple[list[Line], list[str], bool]:
    """Its lines and comments, and whether it takes OCR to read it. A damaged page counts as blank."""
    try:
        with _PDFIUM, closing(pdf[index]) as page:
            directions, comments = page_pieces(page, pdf.formenv), page_comments(page)
            text = "".join(piece.text for pieces in directions for piece in pieces)
            # A font that does not say what its shapes mean gives their numbers instead of letters.
            if 5 * len(_NO_LETTER.findall(text)) > (length := len(text)):
                return [], comments, True
            is_scan = length < _STAMP_CHARACTERS and _pictured_share(page) > (0.4 if length else 0)
    except pypdfium2.PdfiumError:
        return [], [], False
    return [line for pieces in directions for line in arrange(pieces)], comments, is_scan


def _pictured_share(page: Any) -> float:
    boxes = (picture.get_bounds() for picture in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return float(area / max(1, page.get_width() * page.get_height()))


def _recognised(pdf: Any, index: int) -> list[Line]:
    with (
        _PDFIUM,
        closing(pdf[index]) as page,
        closing(page.render(ocr.PIXELS / max(page.get_size()))) as bitmap,
    ):
        picture = bitmap.to_pil().convert("RGB")
    return ocr.lines(picture)
