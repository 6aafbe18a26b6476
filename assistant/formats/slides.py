"""The boxes on a slide, in the order in which people read them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from assistant.formats.grid import table_text
from assistant.formats.layout import Piece

_LONGEST_LABEL = 60


def slide_text(number: int, title: str, boxes: Sequence[Piece], remarks: Sequence[str]) -> str:
    parts = [*in_reading_order(boxes), *remarks]
    heading = " ".join(title.split())
    return "\n\n".join([f"## {heading or f'Slide {number}'}", *parts]) if heading or parts else ""


def hidden_slides(numbers: Sequence[int]) -> list[str]:
    return [f"Hidden slides were left out: {', '.join(map(str, numbers))}."] if numbers else []


def in_reading_order(boxes: Sequence[Piece]) -> Iterator[str]:
    """Boxes that line up in columns are read column by column, or as a table if each is a few words."""
    boxes = [box for box in boxes if box.text]
    bands = _apart(boxes, lambda box: (box.top, box.bottom))
    if len(bands) == 1:
        columns = _columns(boxes)
        if len(columns) == 1:
            yield from (box.text for box in sorted(boxes, key=lambda box: (box.top, box.left)))
        else:
            yield from (text for column in columns for text in in_reading_order(column))
        return
    for width, group in groupby(bands, key=lambda band: len(_columns(band))):
        run = list(group)
        together = [box for band in run for box in band]
        if width == 1 or len(run) == 1 or len(columns := _columns(together)) != width:
            yield from (text for band in run for text in in_reading_order(band))
        elif len(together) == width * len(run) and all(map(_is_label, together)):
            yield table_text([[box.text for box in sorted(band, key=lambda box: box.left)] for band in run])
        else:
            yield from (text for column in columns for text in in_reading_order(column))


def _is_label(box: Piece) -> bool:
    return "\n" not in box.text and len(box.text) <= _LONGEST_LABEL


def _columns(boxes: Sequence[Piece]) -> list[list[Piece]]:
    return _apart(boxes, lambda box: (box.left, box.right))


def _apart(boxes: Sequence[Piece], edges: Callable[[Piece], tuple[float, float]]) -> list[list[Piece]]:
    """Groups that do not overlap along one direction. Boxes are drawn loosely, so their rims may."""
    groups: list[list[Piece]] = []
    reach = float("-inf")
    for box in sorted(boxes, key=edges):
        start, end = edges(box)
        rim = (end - start) / 10
        if start + rim >= reach:
            groups.append([])
        groups[-1].append(box)
        reach = max(reach, end - rim)
    return groups
