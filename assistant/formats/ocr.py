"""The printed words in a picture, and where they stand. RapidOCR's models come with its package."""

import functools
import hashlib
import math
import os
import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from PIL import Image

from assistant.formats.layout import Line, Piece, arrange

CAUTION = "Text was recognised from a picture, and may hold misread characters."
# The longest side that the engine takes. A longer screenshot is read in strips, or its letters would shrink away.
PIXELS = 2000
_OVERLAP = 100
_ICON_PIXELS = 64  # A project's folder has hundreds, and each would take a second.
# An attachment is read again for each message of its conversation, and once more to mark a quote.
_REMEMBERED = 256

Point = tuple[float, float]


@dataclass(frozen=True)
class Box:
    """Words on one line. Its `corners` go clockwise from the top left of the first letter, however it lies."""

    text: str
    corners: Sequence[Point]

    @property
    def angle(self) -> float:
        (left, top), (right, bottom) = self.corners[:2]
        return math.atan2(bottom - top, right - left)

    def part(self, start: int, end: int) -> list[Point]:
        """The corners around these characters, if all were equally wide."""
        a, b, c, d = self.corners
        first, last = start / len(self.text), end / len(self.text)
        return [_between(a, b, first), _between(a, b, last), _between(d, c, last), _between(d, c, first)]


_lock = threading.Lock()
_recent: OrderedDict[bytes, list[Box]] = OrderedDict()


def lines(picture: Image.Image) -> list[Line]:
    """In reading order, as if the paper had been laid straight."""
    angle = slant(found := boxes(picture))
    cos, sin = math.cos(angle), math.sin(angle)
    pieces = []
    for box in found:
        xs, ys = zip(*((x * cos + y * sin, y * cos - x * sin) for x, y in box.corners), strict=True)
        pieces.append(Piece(box.text, min(xs), min(ys), max(xs), max(ys)))
    return arrange(pieces) if pieces else []


def slant(found: Sequence[Box]) -> float:
    """How far the paper is turned clockwise, in radians, by its longer lines."""
    if not found:
        return 0
    long_ones = sorted(found, key=lambda box: -len(box.text))[: len(found) // 2 + 1]
    first = long_ones[0].angle
    return first + median(math.remainder(box.angle - first, math.tau) for box in long_ones)


def boxes(picture: Image.Image) -> list[Box]:
    """`picture` is RGB, and one of its sides is no longer than PIXELS."""
    if max(picture.size) <= _ICON_PIXELS:
        return []
    key = hashlib.sha256(picture.tobytes() + repr(picture.size).encode()).digest()
    with _lock:
        if key not in _recent:
            _recent[key] = _in_strips(picture)
            if len(_recent) > _REMEMBERED:
                _recent.popitem(last=False)
        return _recent[key]


def _in_strips(picture: Image.Image) -> list[Box]:
    width, height = picture.size
    if height <= 2 * max(width, PIXELS // 2):
        return _recognised(picture)
    found = []
    for top in range(0, height, step := PIXELS - 2 * _OVERLAP):
        start = max(top - _OVERLAP, 0)
        for box in _recognised(picture.crop((0, start, width, min(top + step + _OVERLAP, height)))):
            corners = [(x, y + start) for x, y in box.corners]
            if top <= (corners[0][1] + corners[2][1]) / 2 < top + step:
                found.append(Box(box.text, corners))
    return found


def _recognised(picture: Image.Image) -> list[Box]:
    """A picture may lie any way up. Its longest lines are read both ways, and the surer way is taken for all."""
    import numpy

    engine = _engine()
    # It enlarges a picture's short side, which makes a giant of a thin one.
    side = max(picture.size) // 4
    paper = Image.new("RGB", (max(picture.width, side, 64), max(picture.height, side, 64)), "white")
    paper.paste(picture)
    places = engine(paper, use_det=True, use_cls=False, use_rec=False).boxes
    if places is None or not len(places):
        return []
    widths, heights = (numpy.linalg.norm(places[:, corner] - places[:, 0], axis=1) for corner in (1, 3))
    if heights.sum() > widths.sum():  # It lies on its side.
        places, widths = numpy.roll(places, -1, axis=1), heights
    strips = [_strip(paper, corners) for corners in places]
    longest = numpy.argsort(-widths)[:3]
    as_found = sum(score for _, score in _read([strips[at] for at in longest]))
    turned = sum(score for _, score in _read([strips[at][::-1, ::-1] for at in longest]))
    if turned > as_found:
        places, strips = numpy.roll(places, 2, axis=1), [strip[::-1, ::-1] for strip in strips]
    return [
        Box(text.strip(), [(float(x), float(y)) for x, y in corners])
        for (text, score), corners in zip(_read(strips), places, strict=True)
        if text.strip() and score >= engine.text_score
    ]


def _strip(paper: Image.Image, corners: Any) -> Any:
    """One line, laid level, in the engine's order of colours."""
    import numpy

    a, b, c, d = (tuple(map(float, corner)) for corner in corners)
    size = max(round(math.dist(a, b)), 1), max(round(math.dist(a, d)), 1)
    level = paper.transform(size, Image.Transform.QUAD, (*a, *d, *c, *b), Image.Resampling.BICUBIC)
    return numpy.asarray(level)[:, :, ::-1]


def _read(strips: list[Any]) -> list[tuple[str, float]]:
    result = _engine().recognize_txt([strip.copy() for strip in strips])
    return list(zip(result.txts, result.scores, strict=True))


def _between(a: Point, b: Point, share: float) -> Point:
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share


@functools.cache
def _engine() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from rapidocr import RapidOCR

    # Its threads spin while they wait for each other, so half of the cores are left for the chat model.
    threads = min(max((os.cpu_count() or 1) // 2, 1), 4)
    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Rec.rec_batch_num": 1,
            "EngineConfig.onnxruntime.intra_op_num_threads": threads,
        }
    )
