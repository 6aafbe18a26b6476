"""Rows of cells as a Markdown table, in any format: which rows are its header, if any are.

Where the file does not say, the shapes of the cells do: words stand over figures, and figures among their like.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress, count, pairwise, zip_longest

Row = Sequence[str]
SAMPLE_ROWS = 50
_MOST_TIERS = 4
_SHAPES = re.compile(
    r"(?P<year>(?:19|20)\d\d(?:[/–-]\d\d(?:\d\d)?)?)"
    r"|(?P<date>(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?\W{1,2}[^\W\d]{3,9}\W{1,2}\d{2,4}"
    r"|[^\W\d]{3,9}\.? \d\d?, \d{4})(?:[ T]\d.{0,24})?)"
    r"|(?P<number>\W{0,3}(?:[A-Z]{3} -?|[A-Z]{1,2}\$ ?-?)?\d[\d.,'’:\s]{0,30}(?:[eE][-+]?\d+)?"
    r"(?:\W{1,3}| [^\W\d]{1,3})?)"
    r"|(?P<blank>[-–—.?*\s]{0,3})"
)


class Label(str):
    """A cell that the file sets apart as a header's."""


class Spanned(str):
    """The text of a merged cell, in a further column that it covers."""


def table_text(rows: Sequence[Row]) -> str:
    return markdown_table(*split_header([row for row in rows if any(row)]))


def markdown_table(header: Row, body: Sequence[Row]) -> str:
    """A table with no header gets an empty one. Short rows are not padded, so the text grows with the input."""
    width = max(map(len, [header, *body]))
    rows = [[*header, *[""] * (width - len(header))], ["---"] * width, *map(_unspread, body)]
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in cells) if width else ""


def split_header(rows: Sequence[Row], *, spread: bool = False) -> tuple[Row, Sequence[Row]]:
    """Tiers are joined, as in "2024 Returns". With `spread`, a name also covers the empty cells after it."""
    if not rows or _is_data(rows[0], rows[1:SAMPLE_ROWS]):
        return [], rows
    tiers = 1
    while tiers < min(_MOST_TIERS, len(rows) - 1) and is_tier(
        rows[tiers - 1], rows[tiers], rows[tiers + 1 : SAMPLE_ROWS]
    ):
        tiers += 1
    header = rows[tiers - 1]
    for top in reversed(rows[: tiers - 1]):
        pairs = zip_longest(_spread(top, header, spread), header, fillvalue="")
        header = [
            own if own == above or own.startswith(f"{above} ") else f"{above} {own}".strip()
            for above, own in pairs
        ]
    return header, rows[tiers:]


def is_header(row: Row, others: Sequence[Row]) -> bool:
    """Whether the row shows that it is not one of the others."""
    unlike, alike = _compare(row, others)
    return not alike and (bool(unlike) or (_is_marked(row) and not any(map(_is_marked, others[-1:]))))


def is_tier(top: Row, row: Row, body: Sequence[Row]) -> bool:
    """Whether `row` is a further row of the header that `top` begins."""
    if (
        sum(map(bool, row[1:])) < 1
        or not any(top[1:])
        or any(shape(cell) == "number" for cell in (*top, *row))
    ):
        return False
    is_merged = any(isinstance(cell, Spanned) for cell in top)
    shares_corner = not (top[0] and row[0]) or top[0] == row[0]
    if is_merged and (shares_corner or _groups(row)) and any(top[0] != cell for cell in top if cell):
        return True
    has_gaps = any(cell and not above for above, cell in zip_longest(top[1:], row[1:]))
    is_shaped = is_merged or shares_corner or (has_gaps and any(top[2:]))
    return (is_shaped or (_is_marked(top) and _is_marked(row))) and is_header(row, body)


def header_index(rows: Sequence[Row]) -> int:
    """The first row that is about as full as the rows of data, or the tiers above it."""
    filled = [len(values(row)) for row in rows[: 4 * SAMPLE_ROWS]]
    counts = Counter(size for size in filled if size > 1)
    usual = max(counts, key=lambda size: (counts[size], size), default=1)
    if 2 * counts.total() < filled.count(1) and filled[-1:] == [1]:  # A single column.
        usual = 1

    def is_full(at: int) -> bool:
        is_indexed = (filled[at], len(rows[at]), usual) == (1, 2, 2) and not rows[at][0]
        return filled[at] >= usual or (2 * filled[at] > usual and len(rows[at]) >= usual) or is_indexed

    start = next(filter(is_full, range(len(filled))), 0)
    while start and any(rows[start - 1]):
        top, row, *body = trimmed([row for row in rows[start - 1 : start + SAMPLE_ROWS] if any(row)])
        if not is_tier(top, row, body):
            break
        start -= 1
    return start


def values(row: Row) -> list[str]:
    return [cell for cell in row if cell and not isinstance(cell, Spanned)]


def used_columns(rows: Sequence[Row]) -> list[int]:
    used, width = set[int](), max(map(len, rows), default=0)
    for row in rows:
        used.update(compress(count(), row))
        if len(used) == width:
            break
    return sorted(used)


def trimmed(rows: Sequence[Row]) -> Sequence[Row]:
    if len(used := used_columns(rows)) == max(map(len, rows), default=0):
        return rows
    return [[row[column] for column in used[: len(row)] if column < len(row)] for row in rows]


def shape(cell: str) -> str:
    """One of year, date, number, blank and text."""
    match = _SHAPES.fullmatch(cell)
    return str(match.lastgroup) if match else "text"


def _is_marked(row: Row) -> bool:
    return sum(map(bool, row)) > 1 and all(isinstance(cell, Label | Spanned) for cell in row if cell)


def _compare(row: Row, others: Sequence[Row]) -> tuple[list[str], list[str]]:
    """The row's cells that differ in shape from a column of figures, and those that do not."""
    unlike: list[str] = []
    alike: list[str] = []
    for at, cell in enumerate(row):
        if (own := shape(cell)) != "blank":
            shapes = Counter(shape(other[at]) for other in others if at < len(other))
            del shapes["blank"]
            usual = max(shapes, key=shapes.__getitem__, default="text")
            if usual != "text" or own == "number":
                (alike if own in (usual, "number") else unlike).append(cell)
    return unlike, alike


def _is_data(row: Row, others: Sequence[Row]) -> bool:
    if not others or not row[0] or _is_marked(row):
        return False
    unlike, alike = _compare(row, others)
    # Sizes, weeks and the like head their columns in even steps.
    steps = [int(after) - int(cell) for cell, after in pairwise(alike) if (cell + after).isdecimal()]
    is_scale = len(steps) == len(alike) - 1 > 1 and len(set(steps)) == 1 and steps[0] > 0
    return bool(alike) and not is_scale and all(shape(cell) == "year" for cell in unlike)


def _groups(row: Row) -> list[range]:
    """The runs of columns over which the names start again, as in "In, Out, In, Out"."""
    first = next((cell for cell, times in Counter(row).items() if cell and times > 1), None)
    starts = [at for at, cell in enumerate(row) if cell == first]
    if not starts:
        return []
    end = min(2 * starts[-1] - starts[-2], len(row))
    return [range(*span) for span in pairwise([*starts, end])]


def _spread(top: Row, below: Row, rightwards: bool) -> Row:
    """The upper names, each over all its columns. One that is centred may stand in any of them."""
    if any(isinstance(cell, Spanned) for cell in top):
        return top
    names, groups = [*top, *[""] * (len(below) - len(top))], _groups(below)
    over = [[names[at] for at in group if names[at]] for group in groups]
    if groups and all(len(found) == 1 for found in over) and over[0] != over[1]:
        for group, found in zip(groups, over, strict=True):
            names[group.start : group.stop] = found * len(group)
    elif rightwards:
        for at in range(1 if below[0] else 2, len(below)):
            names[at] = names[at] or (below[at] and names[at - 1])
    return names


def _unspread(row: Row) -> Row:
    """A value holds for each column that it covers. A row's own name, such as "Total", is said once."""
    if len(row) < 2 or not isinstance(row[1], Spanned):
        return row
    return ["" if isinstance(cell, Spanned) and cell == row[1] else cell for cell in row]
