"""A table as a CSV file or a workbook: each value beside its verdict, its quote and its page."""

import csv
import io

from assistant.core.tables import Table, name_of
from assistant.text.plain import printable

_MATCHES = {True: "yes", False: "no", None: "cannot tell"}
# A spreadsheet would run a cell of a CSV file that starts with one of these. An apostrophe keeps it text.
_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_file(table: Table) -> bytes:
    rows = ([f"'{text}" if _may_run(text) else text for text in row] for row in _rows(table))
    csv.writer(content := io.StringIO()).writerows(rows)
    # Excel takes a file with no mark for the system's encoding.
    return content.getvalue().encode("utf-8-sig")


def workbook(table: Table) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Font

    book = Workbook()
    sheet = book.active
    for row in _rows(table):
        sheet.append(row)
    for cells in sheet.columns:
        cells[0].font = Font(bold=True)
        width = max(len(cell.value or "") for cell in cells)
        sheet.column_dimensions[cells[0].column_letter].width = min(width + 2, 50)
        for cell in cells:
            cell.data_type = "s"
    sheet.freeze_panes = "B2"
    book.save(content := io.BytesIO())
    return content.getvalue()


def _may_run(text: str) -> bool:
    is_number = text.removeprefix("-").replace(",", "").replace(".", "").isdecimal()
    return text.lstrip().startswith(_FORMULA_STARTS) and not is_number


def _rows(table: Table) -> list[list[str]]:
    details = [f"{name}: {part}" for name in table.columns for part in ("verdict", "quote", "page")]
    rows = [["Document", *table.columns, "Matches", *details, "Address", "Left out", "Note"]]
    for row in table.rows:
        behind = [
            part
            for c in row.cells
            for part in (c.verdict if c.text else "not stated", c.quote, str(c.page_label or c.page or ""))
        ]
        values = [name_of(row.url), *(cell.text for cell in row.cells)]
        rows.append([*values, _MATCHES[row.matches], *behind, row.url, "", row.note])
    rows += [
        [name_of(item.url), *[""] * (len(rows[0]) - 4), item.url, item.reason, ""] for item in table.left_out
    ]
    return [[printable(text) for text in row] for row in rows]
