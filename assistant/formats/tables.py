"""Tables: those that hold data, those that pair labels with values, and those that only lay out a page."""

from lxml.html import HtmlElement

from assistant.formats.elements import all_text, holds, length
from assistant.formats.grid import Label, Spanned
from assistant.formats.inline import flat_text
from assistant.formats.limits import TABLE_COLUMNS

_LONGEST_CELL = 1500
_WIDEST_SPAN = 30
SHORT_CELL = 200


def column_names(table: HtmlElement) -> dict[HtmlElement, str]:
    rows = [list(row.iterchildren("td", "th")) for row in table.xpath("tr|*/tr")]
    if not rows or len(rows[0]) < 2 or any(cell.tag != "th" for cell in rows[0]):
        return {}
    names = [flat_text(cell)[:SHORT_CELL] for cell in rows[0]]
    full = (row for row in rows[1:] if len(row) == len(names))
    return {
        cell: name for row in full for cell, name in zip(row, names, strict=True) if name and length(cell)
    }


def number_in(element: HtmlElement, attribute: str) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 7 else 1


def data_table(table: HtmlElement) -> tuple[list[str], list[list[str]]] | None:
    """Captions and rows. None for a table that only lays out the page, or whose cells would not fit on a line."""
    if table.get("role") == "presentation" or holds(table, "table") or _pairs_labels_with_values(table):
        return None
    if any("\n" in all_text(code).strip() or holds(code, "br") for code in table.iter("pre")):
        return None
    rows = _grid(table)
    if len(rows) < 2 or max(map(len, rows)) < 2:
        return None
    if any(len(cell) > _LONGEST_CELL for row in rows for cell in row):
        return None
    captions = [flat_text(caption) for caption in table.iter("caption")]
    if len(set(rows[0])) == 1 and len(rows) > 2:  # A title that spans the table is not its header.
        captions.append(rows.pop(0)[0])
    return captions, rows


def labelled_value(row: HtmlElement) -> str:
    """A row such as an infobox's, as "label: value". Empty for any other."""
    if (
        [cell.tag for cell in row] != ["th", "td"]
        or holds(row, "table", "pre")
        or length(row) > _LONGEST_CELL
    ):
        return ""
    label, value = map(flat_text, row)
    return label and value and f"{label.removesuffix(':')}: {value}"


def _pairs_labels_with_values(table: HtmlElement) -> bool:
    """Its first row is a fact like the others, and must not be repeated as their header."""
    shapes = {tuple(cell.tag for cell in row) for row in table.iter("tr") if len(row) > 1}
    return shapes == {("th", "td")}


def _grid(table: HtmlElement) -> list[list[str]]:
    """Merged cells are repeated down their rows and across their columns, so that each row stands alone."""
    rows: list[list[str]] = []
    hanging: dict[int, tuple[str, int]] = {}
    for tr in table.iter("tr"):
        row: list[str] = []
        for cell in tr.iterchildren("td", "th"):
            _fill_from_above(row, hanging)
            text = Label(flat_text(cell)) if cell.tag == "th" else flat_text(cell)
            height = min(number_in(cell, "rowspan"), 10 * _WIDEST_SPAN)
            for offset in range(max(1, min(number_in(cell, "colspan"), _WIDEST_SPAN))):
                repeated = Spanned(text[:SHORT_CELL]) if offset else type(text)(text[:SHORT_CELL])
                if height > 1 and len(row) < TABLE_COLUMNS // 10:
                    hanging[len(row)] = (repeated, height - 1)
                row.append(repeated if offset else text)
        _fill_from_above(row, hanging)
        if any(row):
            rows.append(row)
    return rows


def _fill_from_above(row: list[str], hanging: dict[int, tuple[str, int]]) -> None:
    while (column := len(row)) in hanging:
        text, remaining = hanging.pop(column)
        if remaining > 1:
            hanging[column] = (text, remaining - 1)
        row.append(text)
