"""OpenDocument texts, sheets and slides, whose elements map directly to HTML's."""

import re
import zipfile
from collections.abc import Iterator
from html import escape
from typing import Any

from assistant.core.documents import PAGE_BREAK, Document
from assistant.core.errors import AssistantError
from assistant.formats import limits
from assistant.formats.archives import unpacked, unread, xml
from assistant.formats.file import File
from assistant.formats.grid import Label
from assistant.formats.html import whole_text
from assistant.formats.layout import Piece
from assistant.formats.marks import TICKED, UNTICKED, comment, symbols
from assistant.formats.sheets import Sheet, hidden_sheets
from assistant.formats.slides import hidden_slides, slide_text
from assistant.formats.text import visible

_TAGS = {"p": "p", "list-item": "li", "text-box": "div"}
_LEFT_OUT = {
    "tracked-changes",
    "note-citation",
    "binary-data",
    "forms",
    "covered-table-cell",
    "title",
    "desc",
    "page-number",
}
_CELLS = ("{*}table-cell", "{*}covered-table-cell")
_POINTS = {"cm": 28.35, "mm": 2.835, "in": 72}
_MOST_REPEATS = 100


def read(file: File) -> Document:
    with unpacked(file.data) as archive:
        manifest = "META-INF/manifest.xml"
        if manifest in archive.namelist() and b"encryption-data" in archive.read(manifest):
            raise AssistantError(
                "encrypted", "it is encrypted. Save a copy without the password and use that."
            )
        content = _Content(archive)
        body = content.root.find("{*}body")
        if sheets := body.findall("{*}spreadsheet/{*}table"):
            hidden = [sheet for sheet in sheets if content.style(sheet).get("display") == "false"]
            texts = (content.sheet(sheet).text() for sheet in sheets if sheet not in hidden)
            text = visible("\n\n".join(filter(None, texts)))
            notices = hidden_sheets([_attribute(sheet, "name") for sheet in hidden])
        elif slides := dict(enumerate(body.iterfind("{*}presentation/{*}page"), 1)):
            hidden = [n for n, slide in slides.items() if content.style(slide).get("visibility") == "hidden"]
            text = PAGE_BREAK.join(
                "" if n in hidden else content.slide(n, slide) for n, slide in slides.items()
            )
            notices = hidden_slides(hidden)
        else:
            margins = [part for styles in content.styles for part in styles.iter("{*}header", "{*}footer")]
            text, notices = content.text(body, *margins), []
        return Document(file.url, "", text, notices=(*notices, *unread(archive)))


class _Content:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self.root = archive, xml(archive, "content.xml")
        self.styles = [xml(archive, "styles.xml")] if "styles.xml" in archive.namelist() else []
        self._properties = {
            _attribute(style, "name"): {_local(key): value for part in style for key, value in part.items()}
            for root in (*self.styles, self.root)
            for style in root.iter("{*}style")
        }
        self._numbered = {
            _attribute(level.getparent(), "name")
            for root in (*self.styles, self.root)
            for level in root.iterfind(".//{*}list-level-style-number[1]")
            if _attribute(level, "level") == "1" and _attribute(level, "num-format")
        }
        self._boxes = {_attribute(box, "id"): box for box in self.root.iter("{*}checkbox")}

    def style(self, element: Any) -> dict[str, str]:
        return self._properties.get(_attribute(element, "style-name"), {})

    def text(self, *elements: Any) -> str:
        return whole_text("".join(map(self._html, elements)))

    def sheet(self, table: Any) -> Sheet:
        sheet, size = Sheet(_attribute(table, "name")), 0
        sheet.remarks += filter(None, map(self.text, table.iterfind("{*}shapes/*")))
        for columns, column in _placed(table.iter("{*}table-column"), "columns"):
            if _is_hidden(column):
                sheet.hidden_columns.append(columns)
        for rows, row in _placed(table.xpath("(.|*|*/*)/*[local-name() = 'table-row']"), "rows"):
            for columns, cell in _placed(row.iterchildren(*_CELLS), "columns"):
                if text := self._cell(cell, sheet):
                    limits.check_size(
                        size := size + len(rows) * len(columns) * (len(text) + 3), limits.TEXT_BYTES, "text"
                    )
                    for at in rows:
                        sheet.cells[at] |= dict.fromkeys(columns, text)
                    sheet.hidden_rows.update(rows if _is_hidden(row) else ())
                    height, width = (_number(cell, f"{of}-spanned") for of in ("rows", "columns"))
                    if height * width > 1:
                        sheet.merged.append(
                            (range(rows[0], rows[0] + height), range(columns[0], columns[0] + width))
                        )
                for note in cell.iterfind("{*}annotation"):
                    sheet.add_comment(rows[0], columns[0], self.text(*note.iterfind("{*}p")))
        return sheet

    def _cell(self, cell: Any, sheet: Sheet) -> str:
        sheet.remarks += filter(None, map(self.text, cell.iterchildren("{*}frame", "{*}custom-shape")))
        lines = [*cell.iterchildren("{*}p", "{*}control")]
        text = (
            self.text(*lines)
            if any(len(line) or not line.text for line in lines)
            else " ".join(p.text for p in lines).strip()
        )
        if _attribute(cell, "value").startswith("-") and not re.search(r"[-−(]", text):  # It is only red.
            text = f"-{text}"
        text = _attribute(cell, "date-value").removesuffix("T00:00:00").replace("T", " ") or text
        style = self.style(cell)
        text = symbols(style.get("font-name"), text)
        return Label(text) if style.get("font-weight") == "bold" else text

    def slide(self, number: int, page: Any) -> str:
        title, boxes, remarks = "", [], []
        for shape in page:
            text, name = self.text(shape), _local(shape.tag)
            if _attribute(shape, "class") == "title":
                title = text
            elif name in ("notes", "annotation"):
                if text:
                    remarks.append(f"Notes: {text}" if name == "notes" else text)
            else:
                left, top, width, height = (_length(shape, name) for name in ("x", "y", "width", "height"))
                boxes.append(Piece(text, left, top, left + width, top + height))
        return slide_text(number, title, boxes, remarks)

    def _html(self, element: Any) -> str:
        name, style = _local(element.tag), self.style(element)
        if name in _LEFT_OUT or style.get("display") == "none":
            return ""
        inner = escape(symbols(style.get("font-name"), element.text or ""))
        inner += "".join(self._html(child) + escape(child.tail or "") for child in element)
        if inner.strip() and style.get("text-line-through-style", "none") != "none":
            inner = f"~~{inner}~~"
        if name == "span" and re.match(r"super|[1-9]", style.get("text-position", "")):
            inner = f"<sup>{inner}</sup>"
        match name:
            case "s" | "tab":
                return " "
            case "line-break":
                return "<br>"
            case "h":
                level = min(int(_attribute(element, "outline-level") or 1), 6)
                return f"<h{level}>{inner}</h{level}>"
            case "a":
                address = escape(_attribute(element, "href"))
                return f"{inner} ({address})" if "://" in address and address not in inner else inner
            case "note":
                return f" ({escape(' '.join(''.join(element[-1].itertext()).split()))})"
            case "annotation":
                text = " ".join("".join(line.itertext()) for line in element.iter("{*}p"))
                return f" {escape(comment(text, element.findtext('{*}creator')))} "
            case "control" if (box := self._boxes.get(_attribute(element, "control"))) is not None:
                is_ticked = _attribute(box, "current-state") == "checked"
                return f"{TICKED if is_ticked else UNTICKED} {escape(_attribute(box, 'label'))} "
            case "fieldmark" if _attribute(element, "type").endswith("CHECKBOX"):
                return TICKED if any(_attribute(value, "value") == "true" for value in element) else UNTICKED
            case "object":  # A chart, with the table behind it, or a formula.
                member = f"{_attribute(element, 'href').strip('./')}/content.xml"
                return self._html(xml(self._archive, member)) if member in self._archive.NameToInfo else ""
            case "list":
                tag = "ol" if _attribute(element, "style-name") in self._numbered else "ul"
                return f"<{tag}>{inner}</{tag}>"
            case "table":
                return f"<table>{inner}</table>"
            case "table-row":
                return f"<tr>{inner}</tr>" * min(_number(element, "rows-repeated"), _MOST_REPEATS)
            case "table-cell":
                spans = f"rowspan={_number(element, 'rows-spanned')} colspan={_number(element, 'columns-spanned')}"
                return f"<td {spans}>{inner}</td>" * min(_number(element, "columns-repeated"), _MOST_REPEATS)
        return f"<{_TAGS[name]}>{inner}</{_TAGS[name]}>" if name in _TAGS else inner


def _placed(elements: Any, along: str) -> Iterator[tuple[range, Any]]:
    """Each with the rows or columns that it stands for. A sheet pads itself with one that is repeated."""
    start = 1
    for element in elements:
        yield range(start, start := start + _number(element, f"{along}-repeated")), element


def _is_hidden(line: Any) -> bool:
    return _attribute(line, "visibility") == "collapse" and not line.getparent().tag.endswith("-group")


def _length(shape: Any, name: str) -> float:
    size = re.fullmatch(r"(-?\d*\.?\d+)(\w*)", _attribute(shape, name))
    return float(size[1]) * _POINTS.get(size[2], 1) if size else 0


def _number(element: Any, of: str) -> int:
    return int(_attribute(element, f"number-{of}") or 1)


def _local(name: object) -> str:
    return str(name).rpartition("}")[2]


def _attribute(element: Any, name: str) -> str:
    return next((str(value) for key, value in element.items() if key.endswith("}" + name)), "")
