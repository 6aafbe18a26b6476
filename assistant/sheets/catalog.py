"""The tables of the sheets in scope, named and typed for SQL."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from os.path import commonprefix
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from assistant.core.documents import Document
from assistant.core.wording import count
from assistant.sheets.amounts import decimal_marks
from assistant.sheets.columns import Column, as_day_numbers, typed
from assistant.sheets.engine import keywords
from assistant.sheets.totals import Totals
from assistant.text.plain import one_line

_HEADING_OR_TABLE = re.compile(
    r"^## (?P<tab>.*)|^### (?P<title>.*)|^(?P<header>\|.*)\n(?P<rule>\|(?: ?-{3,} ?\|)+)(?P<rows>(?:\n\|.*)++)",
    re.MULTILINE,
)
_DATE_HEADER = re.compile(r"(?:^|_)(?:date|day|fecha|data)(?:_|$)|datum")
_DEFAULT_TAB = re.compile(r"(?:sheet|table|tabelle|feuil|hoja|blad|foglio) ?\d+", re.IGNORECASE)
_NAMED_ROWS, _LONGEST_NAME = 3, 40


@dataclass(frozen=True)
class Content:
    """`remarks` hold for any query of the table."""

    columns: dict[str, Column]
    remarks: list[str]

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())).values)


@dataclass(eq=False)
class Table:
    """One table of a sheet, or, with `parts`, all the rows of several that have the same columns.

    Its cells are read only when they are needed: a library may hold many sheets.
    """

    name: str
    title: str
    header: Sequence[str]
    document: Document
    lines: Sequence[str] = ()
    parts: Sequence["Table"] = ()

    @cached_property
    def content(self) -> Content:
        return self._stacked() if self.parts else self._read()

    def _read(self) -> Content:
        cells = _cells(self.lines, len(self.header))
        columns = _typed(cells)
        totals = Totals(columns)

        def named(rows: Sequence[int]) -> str:
            texts = (", ".join(filter(None, (column[at] for column in cells))) for at in rows[:_NAMED_ROWS])
            return "; ".join(f"“{one_line(text, 80)}”" for text in texts)

        remarks = []
        if totals.rows:
            remarks.append(f"Left out {count(len(totals.rows), 'row')} of totals in {self.title}.")
        if totals.stale:
            remarks.append(f"A total in {self.title} is not the sum of its rows: {named(totals.stale)}.")
        if totals.suspect:
            remarks.append(
                f"Read as data, though it may be a total in {self.title}: {named(totals.suspect)}."
            )
        if left_out := set(totals.rows):
            columns = _typed(
                [[cell for at, cell in enumerate(column) if at not in left_out] for column in cells]
            )
        return Content(_with_twins(self.header, columns), remarks)

    def _stacked(self) -> Content:
        owns = [[part.content.columns[name] for part in self.parts] for name in self.header]
        columns = _typed([[cell for column in own for cell in column.written] for own in owns])
        for at, own in enumerate(owns):
            # Each sheet may have its own way to write a figure or a date.
            if len({(c.kind, c.unit, c.doubt) for c in own}) == 1 and not own[0].doubt:
                values = [value for column in own for value in column.values]
                columns[at] = replace(own[0], written=columns[at].written, values=values)
        origin = Column.of_text([part.name for part in self.parts for _ in range(part.content.rows)])
        remarks = [remark for part in self.parts for remark in part.content.remarks]
        return Content({self.origin_column: origin} | _with_twins(self.header, columns), remarks)

    @property
    def origin_column(self) -> str:
        """The column that says from which of the parts a row comes."""
        return _name("sheet", self.header)


@lru_cache(maxsize=1)
def tables_of(documents: tuple[Document, ...]) -> dict[str, Table]:
    """By name. The last are kept in memory, as the next question is often about the same sheets."""
    tables: dict[str, Table] = {}
    alike: dict[frozenset[str], list[Table]] = defaultdict(list)
    for document in documents:
        file = PurePosixPath(unquote(urlsplit(document.url).path) or document.title)
        found = list(_tables_in(document.text))
        for heading, labels, lines in found:
            heading = "" if _DEFAULT_TAB.fullmatch(heading) else heading
            is_own = heading and (len(documents) == 1 or heading.lower().startswith(file.stem.lower()))
            name = _name(heading if is_own else f"{file.stem} {heading}", tables, "sheet")
            title = f"{file.name} ({one_line(heading, 60) or name})" if len(found) > 1 else file.name
            tables[name] = Table(name, title, header := _header(labels), document, lines)
            if any(labels):
                alike[frozenset(header)].append(tables[name])
    for parts in alike.values():
        if len(parts) > 1:
            names = [part.name.split("_") for part in parts]
            shared = " ".join(word for word in names[0] if all(word in name for name in names))
            name = _name(f"all {shared or 'sheets'}", tables)
            title = count(len(parts), "sheet")
            tables[name] = Table(name, title, parts[0].header, parts[0].document, parts=parts)
    return tables


def _tables_in(markdown: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each one's heading, the labels of its columns, and its lines."""
    tab = heading = ""
    for found in _HEADING_OR_TABLE.finditer(markdown):
        if found["rows"]:
            labels = [column[0] for column in _cells([found["header"]], found["rule"].count("|") - 1)]
            yield heading, labels, found["rows"][1:].split("\n")
        elif found["title"] is None:
            tab = heading = found["tab"]
        else:
            heading = found["title"] if _DEFAULT_TAB.fullmatch(tab) else f"{tab} {found['title']}".strip()


def _header(labels: Sequence[str]) -> list[str]:
    """Long labels that open alike, as a survey's questions do, keep the words in which they differ."""
    header: list[str] = []
    for at, label in enumerate(labels, 1):
        alike = [other for other in set(labels) if other[:_LONGEST_NAME] == label[:_LONGEST_NAME]]
        if len(alike) > 1 and (shared := re.match(r".*[\W_]", commonprefix(alike))):  # noqa: RUF071
            label = f"{label[: _LONGEST_NAME // 3]} {label[shared.end() :]}"
        header.append(_name(label, header, f"column_{at}"))
    return header


def _cells(lines: Sequence[str], width: int) -> list[list[str]]:
    """By column. A bar inside a cell is escaped, and a short row is not padded."""
    rows = (line[2:-2] + " | " * (width - 1 - line.count(" | ", 2, -2)) for line in lines)
    cells = (joined := " | ".join(rows)).split(" | ")
    if "\\|" in joined:
        cells = [cell.replace("\\|", "|") for cell in cells]
    return [cells[at::width] for at in range(width)]


def _typed(cells: Sequence[Sequence[str]]) -> list[Column]:
    marks = decimal_marks([cell for column in cells for cell in column[:200]])
    return [typed(column, "," if marks == {","} else ".") for column in cells]


def _with_twins(header: Sequence[str], columns: Sequence[Column]) -> dict[str, Column]:
    """The columns by name. Where a second reading may be the right one, it is a column too."""
    named: dict[str, Column] = {}
    for name, column in zip(header, columns, strict=True):
        named[name] = column
        if dates := as_day_numbers(column):
            if _DATE_HEADER.search(name):
                named |= {name: dates, _name(f"{name} as number", header): column}
            else:
                named[_name(f"{name} as date", header)] = dates
        # "Retired" among the places of a race must still be there to count.
        if column.unread and not column.doubt:
            named[_name(f"{name} text", header)] = Column.of_text(column.written)
    return named


def _name(label: str, taken: Collection[str], otherwise: str = "") -> str:
    """One that needs no quotes, which a small model forgets."""
    name = re.sub(r"\W+", "_", label.lower())[:_LONGEST_NAME].strip("_") or otherwise
    name = f"_{name}" if name[0].isdigit() or name in keywords() else name
    return next(
        n for n in chain([name], (f"{name}_{at}" for at in range(2, len(taken) + 3))) if n not in taken
    )
