"""Screenshots, photos and scans: reading one, and showing it with a quote marked."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice

from PIL import Image, ImageDraw, ImageOps, ImageSequence
from pillow_heif import register_heif_opener

from assistant.core.documents import PAGE_BREAK, Document
from assistant.core.errors import AssistantError
from assistant.formats import limits, ocr
from assistant.formats.file import File
from assistant.formats.paragraphs import page_texts

MARK = (255, 205, 0, 90)
# Pillow knows many more, some of which it hands to other programs.
_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF", "HEIF", "AVIF")
_SHORTEST_MARK = 12  # Characters of a line that a quote must share, unless it has the whole line.

register_heif_opener(thumbnails=False)


def read(file: File) -> Document:
    pages = [ocr.lines(page) for page in _pages(file.data)]
    text = PAGE_BREAK.join(page_texts(pages, headings=False))
    return Document(file.url, "", text, notices=(ocr.CAUTION,) if text.strip() else ())


def page(data: bytes, number: int | None = None) -> Image.Image:
    """Only a TIFF has more than one."""
    for found in islice(_pages(data), (number or 1) - 1, None):
        return found
    raise AssistantError("not_found", "The file no longer has that page.")


def mark(picture: Image.Image, quotes: Sequence[str]) -> None:
    """Colour the words of each quote. A quote may start and end inside a line, and run over several."""
    draw = ImageDraw.Draw(picture, "RGBA")
    for box in ocr.boxes(picture) if quotes else ():
        for quote in quotes:
            start, at, size = SequenceMatcher(None, box.text, quote, autojunk=False).find_longest_match()
            # A line's end that opens the quote, or its start that closes it, may be a single word.
            ends_line, ends_quote = start + size == len(box.text), at + size == len(quote)
            is_edge = size > 3 and ((ends_line and not at) or (ends_quote and not start))
            is_whole_line = f" {box.text} " in f" {quote} " or size == len(quote)
            if is_edge or is_whole_line or (size >= _SHORTEST_MARK and size > len(box.text) / 2):
                draw.polygon(box.part(start, start + size), MARK)
                break


def marked_and_upright(picture: Image.Image, quotes: Sequence[str]) -> Image.Image:
    """A photo of a letter on a table seldom says which way is up, but its lines do."""
    quarters = round(ocr.slant(ocr.boxes(picture)) / (math.pi / 2))
    mark(picture, quotes)
    return picture.rotate(90 * quarters, expand=True)


def as_jpeg(picture: Image.Image, pixels: int | None = None) -> bytes:
    """With no side longer than `pixels`. It holds nothing but what is seen: no place, time or camera."""
    bare = Image.frombytes("RGB", picture.size, picture.tobytes())
    bare.thumbnail((pixels or 65_000,) * 2)
    bare.save(content := io.BytesIO(), "JPEG", quality=88)
    return content.getvalue()


def _pages(data: bytes) -> Iterator[Image.Image]:
    """Turned as the camera says, and no larger than OCR can use."""
    too_large = AssistantError(
        "too_large", f"it has more than {limits.PICTURE_PIXELS // 10**6} million pixels. Make a smaller copy."
    )
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            picture = Image.open(io.BytesIO(data), formats=_FORMATS)
        frames = ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]
        if picture.format == "TIFF" and getattr(picture, "n_frames", 1) > limits.PICTURE_PAGES:
            raise limits.too_large(f"{limits.PICTURE_PAGES:,} pages")
        for frame in frames:
            if math.prod(frame.size) > limits.PICTURE_PIXELS or max(frame.size) > limits.PICTURE_SIDE:
                raise too_large
            frame.draft(None, (ocr.PIXELS, ocr.PIXELS))
            yield _on_paper(ImageOps.exif_transpose(frame))
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError):
        raise AssistantError("damaged", "it is a damaged picture. Save it again.") from None


def _on_paper(picture: Image.Image) -> Image.Image:
    """What is transparent would otherwise turn black, like the letters on it."""
    if picture.mode.startswith("I;16"):  # Converting would clip a scanner's 16 bits to white.
        picture = picture.convert("I").point(lambda level: level / 256)
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    is_long = picture.height > 2 * picture.width
    picture.thumbnail((ocr.PIXELS, picture.height if is_long else ocr.PIXELS))
    paper = Image.new("RGB", picture.size, "white")
    paper.paste(picture, mask=picture if picture.mode == "RGBA" else None)
    return paper
