"""Printed lines as Markdown: sentences made whole across line ends and pages, with headings and tables."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from assistant.formats.layout import Line
from assistant.formats.printed_tables import carry_headers, printed_table
from assistant.formats.text import visible
from assistant.text.sentences import sentence_spans

_LIST_ITEM = re.compile(r"[•●▪◦*–-]\s|\(?\d{1,2}[.)]\s|\(\w{1,3}\)\s")
_IDEOGRAPH = re.compile("[\u3040-\u9fff，、]")
_ENDED = re.compile(r"[.!?:。！？|][\"'”’)\]]*\d{0,2}$")
_LONGEST_TAIL = 400
_LEVELS = 4


def page_texts(pages: Sequence[list[Line]], *, headings: bool = True) -> list[str]:
    heights: Counter[int] = Counter()
    spellings: set[str] = set()
    for line in (line for page in pages for line in page):
        heights[round(line.height)] += len(line.text)
        spellings.update(re.findall(r"\w+(?:-\w+)*", line.text.lower()))
    large = 1.2 * (heights.most_common(1)[0][0] + 0.5) if heights and headings else float("inf")
    bodies, margins = _without_margins(pages)
    carry_headers(bodies)
    sizes = _heading_sizes(
        [line.height for body in bodies for line in body if line.height > large and not line.cells]
    )
    texts = [visible("\n\n".join(_blocks(body, large, sizes, spellings))) for body in bodies]
    for at in range(len(texts) - 1):
        texts[at : at + 2] = _mended(texts[at], texts[at + 1], spellings)
    return [
        "\n\n".join(filter(None, [text, *map(visible, kept)]))
        for text, kept in zip(texts, margins, strict=True)
    ]


def _without_margins(pages: Sequence[list[Line]]) -> tuple[list[list[Line]], list[list[str]]]:
    """Running heads and feet would split sentences. Each wording is kept once, after its page's text."""

    def key(line: Line) -> tuple[str, int]:
        return re.sub(r"\d+", "#", line.text), round(line.top / 10)

    def outermost(page: list[Line]) -> list[Line]:
        ordered = sorted(page, key=lambda line: line.top)
        return [line for line in ordered[:2] + ordered[2:][-2:] if not line.cells and len(page) > 1]

    counts = Counter(k for page in pages for k in set(map(key, outermost(page))))
    bodies, margins = [], []
    seen: set[str] = set()
    for page in pages:
        running = [line for line in outermost(page) if counts[key(line)] >= max(2, 0.3 * len(pages))]
        bodies.append([line for line in page if line not in running])
        margins.append([line.text for line in running if line.text not in seen and not line.text.isdigit()])
        seen.update(line.text for line in running)
    return bodies, margins


def _heading_sizes(heights: list[float]) -> list[float]:
    """The least height of each level but the lowest. A size that is used once is a title's, and no level."""
    counts = Counter(map(round, heights))
    usual = sorted((height for height, times in counts.most_common(_LEVELS) if times > 1), reverse=True)
    return [(upper + lower) / 2 for upper, lower in pairwise(usual) if upper > 1.1 * lower]


def _blocks(lines: list[Line], large: float, sizes: list[float], spellings: set[str]) -> Iterator[str]:
    def level(line: Line) -> int:
        return 2 + sum(line.height < size for size in sizes) if line.height > large else 0

    for bands, group in groupby(lines, key=lambda line: line.bands):
        run = list(group)
        if bands:
            yield printed_table(run)
            continue
        for depth, part in groupby(run, key=level):
            same = list(part)
            name = " ".join(line.text for line in same)
            is_heading = depth and len(name) <= 120 and sum(map(str.isalpha, name)) > 1
            yield f"{'#' * depth} {name}" if is_heading else _prose(same, spellings)


def _prose(lines: list[Line], spellings: set[str]) -> str:
    parts = [lines[0].text]
    for at, line in enumerate(lines[1:]):
        above = lines[at]
        near = lines[max(0, at - 3) : at + 4]
        width = max(other.right - other.left for other in near)
        is_full = above.right - above.left > max(0.8 * width, 10 * above.height)
        is_apart = line.top - above.bottom > 0.7 * line.height
        if _LIST_ITEM.match(line.text):
            parts += ["\n", line.text]
        elif line.text[0].islower() or (is_full and not (is_apart and _ENDED.search(above.text))):
            parts[-1:] = _continued(parts[-1], line.text, spellings)
        else:
            parts += ["\n\n" if is_apart else "\n", line.text]
    return "".join(parts)


def _continued(text: str, following: str, spellings: set[str]) -> list[str]:
    """A hyphen at a line's end stays if the document spells the word with one, or a capital or digit follows."""
    broken, rest = re.search(r"(\w+)-$", text[-60:]), re.match(r"\w+", following)
    if not (broken and rest):
        return [text, "" if _IDEOGRAPH.match(text[-1]) and _IDEOGRAPH.match(following) else " ", following]
    first, second = broken[1].lower(), rest[0].lower()
    is_compound = f"{first}-{second}" in spellings or not (first.isalpha() and following[0].islower())
    return [text if is_compound and first + second not in spellings else text[:-1], following]


def _mended(page: str, following: str, spellings: set[str]) -> list[str]:
    """A sentence that runs over the break goes with the page on which it starts."""
    last, opening = page.rpartition("\n")[2], following.partition("\n")[0]
    if not last or not opening or _ENDED.search(last) or last[0] == "#" or opening[0] in "#|":
        return [page, following]
    end = sentence_spans(opening)[0][1] if opening.strip() else 0
    goes_on = opening[0].islower() or (
        len(last) > 60 and _ENDED.search(opening[:end]) and not _LIST_ITEM.match(opening)
    )
    if not goes_on or not 0 < end <= _LONGEST_TAIL:
        return [page, following]
    return ["".join(_continued(page, opening[:end], spellings)), following[end:].lstrip()]
