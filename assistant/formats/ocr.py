"""Scans and pictures, read by the optional `ocr` extra."""

import functools
import io
from typing import Any

from assistant.core.documents import PAGE_BREAK, Document
from assistant.core.errors import AssistantError
from assistant.formats.file import File
from assistant.formats.kinds import has_ocr
from assistant.formats.layout import Piece, arrange
from assistant.formats.paragraphs import page_texts

INSTALL = "Install the `ocr` extra to read it."
CAUTION = "Text was recognised from a picture, and may hold misread characters."


def read(file: File) -> Document:
    if not has_ocr():
        raise AssistantError("unsupported", f"it is a picture. {INSTALL}")
    from PIL import Image, ImageOps, ImageSequence

    try:
        picture = Image.open(io.BytesIO(file.data))
        frames = ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]
        pages = [arrange(recognise(ImageOps.exif_transpose(frame))) for frame in frames]
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise AssistantError("damaged", "it is a damaged or oversized picture. Save it again.") from None
    return Document(file.url, "", PAGE_BREAK.join(page_texts(pages, headings=False)), notices=(CAUTION,))


def recognise(picture: Any) -> list[Piece]:
    from PIL import Image

    # What is transparent would otherwise turn black, like the letters on it.
    on_paper = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    result = _engine()(on_paper.convert("RGB"))
    return [
        Piece(
            text,
            float(box[:, 0].min()),
            float(box[:, 1].min()),
            float(box[:, 0].max()),
            float(box[:, 1].max()),
        )
        for at, text in enumerate(getattr(result, "txts", None) or ())
        for box in [result.boxes[at]]
    ]


@functools.cache
def _engine() -> Any:
    try:
        from rapidocr import RapidOCR

        return RapidOCR(params={"Global.log_level": "critical"})
    except ImportError as error:
        raise AssistantError("unsupported", f"OCR cannot start ({error}). Install what it names.") from None
