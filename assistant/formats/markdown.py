"""An HTML tree as Markdown, in one pass and without recursion."""

import re
from collections.abc import Iterable, Sequence

from lxml import etree
from lxml.html import HtmlElement

from assistant.formats.limits import TABLE_COLUMNS

HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LISTS = {"ul", "ol"}
_BLOCKS = {
    *HEADINGS,
    *_LISTS,
    *("p", "div", "li", "dl", "dt", "dd", "blockquote", "pre", "section", "article", "main", "header"),
    *("footer", "table", "tr", "td", "th", "caption", "figure", "figcaption", "details", "summary", "hr"),
    *("address", "center", "aside", "nav", "form", "fieldset", "body"),
}
_LONGEST_CELL = 1500
_WIDEST_SPAN = 30
_SHORT_CELL = 200


def markdown_table(rows: Iterable[Sequence[str]]) -> str:
    """The first row is the header. Short rows are not padded, so the output grows with the input."""
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows]
    cells = [row for row in cells if any(row)]
    if not cells:
        return ""
    width = max(map(len, cells))
    header = cells[0] + [""] * (width - len(cells[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * width, *cells[1:]])


def to_markdown(root: HtmlElement) -> str:
    """Headings, paragraphs, lists, code and tables. Links and emphasis become plain words."""
    page = _Page()
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if event == "start":
            if not page.open(element):
                walk.skip_subtree()
        else:
            page.close(element)
            if element is not root:
                page.write(element.tail)
    page.end_block()
    return "".join(page.blocks).strip()


class _Page:
    def __init__(self) -> None:
        self.blocks: list[str] = []
        self._pieces: list[str] = []
        self._prefix = ""
        self._counters: list[int | None] = []  # One for each open list; None if it has bullets.
        self._in_list = False

    def open(self, element: HtmlElement) -> bool:
        """False if the element has been written whole."""
        tag = element.tag
        if tag in _BLOCKS:
            self.end_block()
        if tag == "pre":
            self._add(_code_block(element))
            return False
        if tag == "table" and (table := _data_table(element)):
            self._add(table)
            return False
        if tag in HEADINGS:
            heading = _flat_text(element)
            self._add(heading and f"{'#' * HEADINGS[tag]} {heading}")
            return False
        if tag in _LISTS:
            self._counters.append(_number(element, "start") if tag == "ol" else None)
        elif tag == "li":
            self._prefix = self._bullet()
        elif tag == "br":
            self._pieces.append("\n")
        self.write(element.text)
        return True

    def close(self, element: HtmlElement) -> None:
        if element.tag in _BLOCKS:
            self.end_block()
        if element.tag in _LISTS:
            self._counters.pop()
            self._in_list = self._in_list and bool(self._counters)
        elif element.tag == "li":
            self._prefix = ""

    def write(self, text: str | None) -> None:
        if text:
            self._pieces.append(text.replace("\n", " "))

    def end_block(self) -> None:
        lines = (" ".join(line.split()) for line in "".join(self._pieces).split("\n"))
        self._pieces.clear()
        if text := re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip():
            self._add(self._prefix + text, is_item=bool(self._prefix))
            self._prefix = ""

    def _add(self, block: str, *, is_item: bool = False) -> None:
        if block:
            self.blocks += ["\n" if is_item and self._in_list else "\n\n", block]
            self._in_list = is_item

    def _bullet(self) -> str:
        indent = "   " * min(max(len(self._counters) - 1, 0), 8)
        if not self._counters or (number := self._counters[-1]) is None:
            return f"{indent}- "
        self._counters[-1] = number + 1
        return f"{indent}{number}. "


def _flat_text(element: HtmlElement, line_break: str = " ") -> str:
    pieces = []
    for event, node in etree.iterwalk(element, events=("start", "end")):
        if event == "start":
            pieces += [line_break if node.tag == "br" or node.tag in _BLOCKS else "", node.text or ""]
        elif node is not element:
            pieces += [" " if node.tag in _BLOCKS else "", node.tail or ""]
    text = "".join(pieces)
    return text if line_break == "\n" else " ".join(text.split())


def _code_block(element: HtmlElement) -> str:
    code = _flat_text(element, "\n").strip("\n").rstrip()
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return code and f"{fence}\n{code}\n{fence}"


def _number(element: HtmlElement, attribute: str) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 7 else 1


def _data_table(table: HtmlElement) -> str:
    """Empty for a table that only lays out the page."""
    if table.get("role") == "presentation" or next(table.iterdescendants("table"), None) is not None:
        return ""
    rows = _grid(table)
    if len(rows) < 2 or max(map(len, rows)) < 2:
        return ""
    if any(len(cell) > _LONGEST_CELL for row in rows for cell in row):
        return ""
    captions = [_flat_text(caption) for caption in table.iter("caption")]
    if len(set(rows[0])) == 1 and len(rows) > 2:  # A title that spans the table is not its header.
        captions.append(rows.pop(0)[0])
    return "\n\n".join(filter(None, [*captions, markdown_table(rows)]))


def _grid(table: HtmlElement) -> list[list[str]]:
    """Merged cells are repeated down their rows and across a header, so that each row stands alone."""
    rows: list[list[str]] = []
    hanging: dict[int, tuple[str, int]] = {}
    for tr in table.iter("tr"):
        row: list[str] = []
        for cell in tr.iterchildren("td", "th"):
            _fill_from_above(row, hanging)
            text = _flat_text(cell)
            height = min(_number(cell, "rowspan"), 10 * _WIDEST_SPAN)
            for offset in range(max(1, min(_number(cell, "colspan"), _WIDEST_SPAN))):
                repeated = text[:_SHORT_CELL]
                if height > 1 and len(row) < TABLE_COLUMNS // 10:
                    hanging[len(row)] = (repeated, height - 1)
                row.append(text if offset == 0 else "" if rows else repeated)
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
