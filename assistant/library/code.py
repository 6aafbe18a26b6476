"""Source code, cut between its definitions into passages that know their lines."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from assistant.library.fences import cut_block
from assistant.text.plain import one_line

_SMALL = 400
_CLOSERS = (")", "]", "}", "end")


def cut_source(block: Sequence[str], limit: int) -> Iterator[tuple[str, str]]:
    """Each passage with its heading. `block` is the whole file between its fences."""
    opening, *lines, closing = block
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    room = limit - len(opening) - len(closing) - 2
    for start, end, inside in _ranges(lines, offsets, 0, len(lines), room, "", 0):
        filled = [at + 1 for at in range(start, end) if lines[at].strip()]
        if filled:
            where = f"lines {filled[0]}–{filled[-1]}" if len(filled) > 1 else f"line {filled[0]}"
            for text in cut_block([opening, *lines[start:end], closing], limit):
                yield text, f"{inside}, {where}" if inside else where


def _ranges(
    lines: Sequence[str], offsets: list[int], start: int, end: int, room: int, inside: str, depth: int
) -> Iterator[tuple[int, int, str]]:
    """Indentation shows where a definition starts, in any language. Small ones share a passage."""
    cuts = [start, *(_starts(lines, start, end) if depth < 12 else range(start + 1, end)), end]
    first = start
    for low, high in pairwise(cuts):
        if first < low and offsets[high] - offsets[first] > _SMALL:
            yield first, low, inside
            first = low
        if offsets[high] - offsets[low] > room and high - low > 1:
            name = inside or _opening_line(lines, low, high)
            yield from _ranges(lines, offsets, low, high, room, name, depth + 1)
            first = high
    yield first, end, inside


def _starts(lines: Sequence[str], start: int, end: int) -> list[int]:
    """The least indented lines that follow a blank one, so that comments stay with what they describe."""
    inner = [
        at
        for at in range(start + 1, end)
        if lines[at].strip() and not lines[at].lstrip().startswith(_CLOSERS)
    ]
    candidates = [at for at in inner if not lines[at - 1].strip()] or inner
    least = min((_indent(lines[at]) for at in candidates), default=0)
    return [at for at in candidates if _indent(lines[at]) == least] or list(range(start + 1, end))


def _opening_line(lines: Sequence[str], start: int, end: int) -> str:
    openings = (
        at
        for at in range(start, end - 1)
        if _indent(lines[at + 1]) > _indent(lines[at]) and lines[at].strip()
    )
    return one_line(lines[next(openings, start)], 60).rstrip(" :{(")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
