"""A PowerPoint deck: each slide that is shown is a page, with its figures, speaker notes and comments."""

import io
from collections.abc import Iterator
from typing import Any

from pptx import Presentation

from assistant.core.documents import PAGE_BREAK, Document
from assistant.formats.archives import unpacked, unread
from assistant.formats.file import File
from assistant.formats.grid import Row, Spanned, table_text
from assistant.formats.layout import Piece
from assistant.formats.marks import comment
from assistant.formats.office import A, Part, drawn_text
from assistant.formats.slides import hidden_slides, in_reading_order, slide_text
from assistant.formats.text import visible

_YES = ("1", "true")


def read(file: File) -> Document:
    with unpacked(file.data) as archive:
        deck = Presentation(io.BytesIO(file.data))
        # Asking for the slides renames their parts.
        names = {
            link.target_part: link.target_part.partname[1:]
            for link in deck.part.rels.values()
            if not link.is_external
        }
        slides = dict(enumerate(deck.slides, 1))
        hidden = [number for number, slide in slides.items() if slide.element.get("show", "1") not in _YES]
        pages = [
            "" if number in hidden else visible(_slide(number, slide, Part(archive, names[slide.part])))
            for number, slide in slides.items()
        ]
        return Document(
            file.url, "", PAGE_BREAK.join(pages), notices=(*hidden_slides(hidden), *unread(archive))
        )


def _slide(number: int, slide: Any, part: Part) -> str:
    title = slide.shapes.title
    boxes = list(_boxes([shape for shape in slide.shapes if shape != title], part))
    # python-pptx passes over a shape that is saved in two forms, as one with an equation is.
    remarks = [
        drawn_text(shape) for shape in slide.element.iterfind(".//{*}spTree/{*}AlternateContent/{*}Choice")
    ]
    notes = slide.notes_slide.notes_placeholder if slide.has_notes_slide else None
    if notes is not None and (text := drawn_text(notes.element)):
        remarks.append(f"Notes: {text}")
    for remark in (remark for comments in part.linked("comments") for remark in comments.root()):
        remarks.append(comment(remark.findtext("{*}text") or drawn_text(remark)))
    return slide_text(
        number, "" if title is None else drawn_text(title.element), boxes, list(filter(None, remarks))
    )


def _boxes(shapes: Any, part: Part) -> Iterator[Piece]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            text = "\n\n".join(in_reading_order(list(_boxes(shape.shapes, part))))
        elif (table := shape.element.find(f".//{A}tbl")) is not None:
            text = table_text(_rows(table))
        else:
            figures = (
                table_text(rows) if len(rows) > 1 else rows[0][0] for rows in part.figures(shape.element)
            )
            text = "\n\n".join(figures) or drawn_text(shape.element)
        left, top = shape.left or 0, shape.top or 0
        yield Piece(text, left, top, left + (shape.width or 0), top + (shape.height or 0))


def _rows(table: Any) -> list[Row]:
    rows: list[Row] = []
    for line in table.iterfind(f"{A}tr"):
        row: list[str] = []
        for cell in line.iterfind(f"{A}tc"):
            if cell.get("hMerge") in _YES and row:
                row.append(Spanned(row[-1]))
            else:
                row.append(rows[-1][len(row)] if cell.get("vMerge") in _YES and rows else drawn_text(cell))
        rows.append(row)
    return rows
