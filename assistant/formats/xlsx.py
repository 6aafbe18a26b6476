"""An Excel workbook: the tables, notes and text boxes of each sheet that is shown."""

import io
import warnings
import zipfile
from datetime import datetime, time, timedelta
from functools import cache
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils import range_boundaries
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from assistant.core.documents import Document
from assistant.core.wording import count
from assistant.formats.archives import unpacked, unread
from assistant.formats.file import File
from assistant.formats.grid import Label
from assistant.formats.marks import TICKED, UNTICKED, raised, symbols, with_unit
from assistant.formats.office import A, Part, drawn_text
from assistant.formats.sheets import Sheet, hidden_sheets
from assistant.formats.text import visible

_YES = ("1", "true")


def read(file: File) -> Document:
    texts, unsolved = [], 0
    with unpacked(file.data) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # openpyxl warns of each feature that it would not save.
        book = openpyxl.load_workbook(io.BytesIO(file.data), read_only=True, keep_links=False, rich_text=True)
        hidden = [s.title for s in book.worksheets if s.sheet_state != "visible"]
        notices = [*hidden_sheets(hidden), *unread(archive)]
        for worksheet in (s for s in book.worksheets if s.sheet_state == "visible"):
            cells = _Cells(archive, worksheet)
            texts.append(cells.sheet().text())
            unsolved += cells.unsolved
    if unsolved:
        notices.insert(
            0, f"No result is saved for {count(unsolved, 'formula')}. Open the workbook and save it again."
        )
    return Document(file.url, "", visible("\n\n".join(filter(None, texts))), notices=tuple(notices))


class _Cells(WorkSheetParser):  # type: ignore[misc]
    """openpyxl's public rows are padded to the last formatted column, and say nothing of merged cells."""

    def __init__(self, archive: zipfile.ZipFile, worksheet: Any) -> None:
        book, self._part = worksheet.parent, Part(archive, worksheet._worksheet_path)
        formats = {"date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
        source = archive.open(self._part.name)
        super().__init__(source, worksheet._shared_strings, True, book.epoch, rich_text=True, **formats)
        self._title, self.unsolved = worksheet.title, 0
        self._style = cache(lambda style: _style(ReadOnlyCell(worksheet, 1, 1, None, style_id=style)))

    def parse_cell(self, element: Any) -> Any:
        cell = super().parse_cell(element)
        is_unsolved = cell["value"] is None and cell["data_type"] == "n" and not element.findtext(VALUE_TAG)
        if is_unsolved and element.find(FORMULA_TAG) is not None:
            cell["value"], self.unsolved = str(self.parse_formula(element)), self.unsolved + 1
        return cell

    def sheet(self) -> Sheet:
        sheet = Sheet(self._title)
        for row, cells in self.parse():
            for cell in cells:
                if cell["value"] is not None and (
                    text := _shown(cell["value"], *self._style(cell["style_id"]))
                ):
                    sheet.cells[row][cell["column"]] = text
        for span in self.merged_cells.mergeCell if self.merged_cells else ():
            sheet.merged.append(
                (range(span.min_row, span.max_row + 1), range(span.min_col, span.max_col + 1))
            )
        if not getattr(self, "auto_filter", None):  # Rows that are filtered or folded away are still current.
            sheet.hidden_rows = {int(at) for at, row in self.row_dimensions.items() if _is_hidden(row)}
        for columns in filter(_is_hidden, self.column_dimensions.values()):
            sheet.hidden_columns.append(range(int(columns["min"]), int(columns["max"]) + 1))
        _add_what_floats(sheet, self._part)
        return sheet


def _is_hidden(line: dict[str, str]) -> bool:
    return line.get("hidden") in _YES and line.get("outlineLevel", "0") == "0"


def _style(cell: Any) -> tuple[str, Any]:
    return cell.number_format or "General", cell.font


def _shown(value: Any, number_format: str, font: Any) -> str:
    if isinstance(value, datetime):
        text = str(value.date() if value.time() == time() else value)
    elif isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        text = f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    elif isinstance(value, CellRichText):
        text = ""
        for run in value:
            is_raised = getattr(getattr(run, "font", None), "vertAlign", None) == "superscript"
            text += raised(text, str(run)) if is_raised else str(run)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        text = with_unit(value, number_format)
    else:
        text = symbols(font.name, str(value).strip())
    text = f"~~{text.strip()}~~" if font.strike and text.strip() else text.strip()
    return Label(text) if font.b else text


def _add_what_floats(sheet: Sheet, part: Part) -> None:
    """Tick boxes go into their cells. Notes and text boxes go above the tables."""
    for notes in part.linked("comments"):
        for note in notes.root().iter("{*}comment"):
            column, row, *_ = range_boundaries(note.get("ref"))
            text = "".join(t.text or "" for t in note.iter("{*}t"))
            sheet.add_comment(row, column, text)
    for drawing in part.linked("drawing"):
        root = drawing.root()
        shapes = [shape for shape in root.iter("{*}sp") if shape.find(f".//{A}t") is not None]
        sheet.remarks += dict.fromkeys(map(drawn_text, shapes))
        # A chart's own figures are on the sheet already.
        sheet.remarks += [rows[0][0] for rows in drawing.figures(root) if len(rows) == 1]
    for controls in part.linked("vmlDrawing"):
        for box in controls.root(recover=True).iterfind(".//{*}ClientData[@ObjectType='Checkbox']"):
            column, _, row = (int(n) + 1 for n in (box.findtext("{*}Anchor") or "0,0,0").split(",")[:3])
            label = " ".join(
                "".join(t for e in box.getparent().iterfind("{*}textbox") for t in e.itertext()).split()
            )
            mark = TICKED if (box.findtext("{*}Checked") or "").strip() == "1" else UNTICKED
            sheet.cells[row][column] = " ".join(filter(None, [sheet.cells[row].get(column), mark, label]))
