"""The tables of a sheet in a database of their own, which one query may read and nothing else."""

import math
import re
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from heapq import nlargest
from itertools import groupby, islice
from typing import Any

from assistant.compute.columns import Column, Value, decimal_marks, typed
from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.core.wording import count
from assistant.text.plain import one_line
from assistant.text.words import STOP_WORDS, words

SECONDS, MOST_ROWS = 20, 50
_HEAP_BYTES = 2 * 1024**3  # SQLite has one such limit for the whole process.
_LONGEST_VALUE = 1_000_000
_LISTED_VALUES, _SHOWN_ROWS, _COMPARED = 14, 3, 10_000
_CELL_END = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"\|(?: ?-{3,} ?\|)+")
# Left to work out on which days a quarter begins and ends, a model gets it wrong.
_PARTS_OF_A_DATE: dict[str, Callable[[date], int]] = {
    "year": lambda day: day.year,
    "quarter": lambda day: (day.month + 2) // 3,
    "month": lambda day: day.month,
}


@dataclass(frozen=True)
class Table:
    """`totals` counts the sheet's own rows of sums, which are left out."""

    document: Document
    columns: dict[str, Column]
    rows: int
    totals: int


@dataclass(frozen=True)
class Result:
    names: Sequence[str]
    rows: Sequence[Sequence[Value]]
    matched: int
    notices: list[str] = field(default_factory=list)


class Sheets:
    """Every method blocks."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.execute(f"PRAGMA hard_heap_limit = {_HEAP_BYTES}")
        self._db.execute("PRAGMA temp_store = MEMORY")
        self._db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        for name, part in _PARTS_OF_A_DATE.items():
            self._db.create_function(name, 1, partial(_of_date, part), deterministic=True)
        self.tables: dict[str, Table] = {}
        for document in documents:
            for heading, header, rows in _tables(document.text):
                name = _name(
                    heading or document.title.rpartition(".")[0] or document.title, self.tables, "sheet"
                )
                self.tables[name] = table = _typed(document, header, rows)
                self._load(name, table)

    def close(self) -> None:
        self._db.close()

    def description(self, question: str = "") -> str:
        """What the model needs to write a query: kinds, the values of short lists, and a few of any other."""
        lines = []
        for name, table in self.tables.items():
            lines.append(f"Table {name}, {count(table.rows, 'row')}:")
            for label, column in table.columns.items():
                distinct = [value for value in dict.fromkeys(column.values) if value is not None]
                is_whole = column.kind == "text" and len(distinct) <= _LISTED_VALUES
                if column.kind == "text" and not is_whole:
                    distinct = _named_first(distinct, question)
                shown = ", ".join(_literal(value) for value in distinct[: None if is_whole else _SHOWN_ROWS])
                span = f" to {max(map(str, distinct))}" if column.kind == "date" else ""
                lines.append(f"- {label} ({column.kind}): {shown}{'' if is_whole else ', …'}{span}")
        return "\n".join(lines)

    def query(self, sql: str, table: str, where: str) -> Result:
        """`table` and `where` are those of the query. Raises `sqlite3.Error` for one that is wrong or not allowed."""
        used: set[tuple[str, str]] = set()

        def authorise(action: int, first: str | None, second: str | None, *_: object) -> int:
            if action == sqlite3.SQLITE_READ and first in self.tables:
                used.add((first, second or ""))
            elif action not in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION):
                return sqlite3.SQLITE_DENY
            return sqlite3.SQLITE_OK

        deadline = time.monotonic() + SECONDS
        self._db.set_authorizer(authorise)
        self._db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        try:
            cursor = self._db.execute(sql)
            names, rows = [column[0] for column in cursor.description], cursor.fetchmany(MOST_ROWS + 1)
            [matched] = self._db.execute(f'SELECT count(*) FROM "{table}" WHERE {where or 1}').fetchone()
        except MemoryError:
            raise sqlite3.OperationalError("the query needs too much memory") from None
        notices = [f"Only the first {MOST_ROWS} rows of the result are shown."] * (len(rows) > MOST_ROWS)
        return Result(names, rows[:MOST_ROWS], matched, [*notices, *self._caveats(used, table)])

    def _caveats(self, used: set[tuple[str, str]], queried: str) -> Iterator[str]:
        for name, label in sorted(used):
            if not (column := self.tables[name].columns.get(label)):
                continue
            if column.doubt:
                where = f"The column “{label}” of {self.tables[name].document.title}"
                raise AssistantError(
                    "ambiguous", f"{where} {column.doubt}. Write it in one clear way, and ask again."
                )
            if column.unread:
                yield f"Left out {count(column.unread, 'cell')} of “{label}” that held no {column.kind}."
        if totals := self.tables[queried].totals:
            yield f"Left out {count(totals, 'row')} in which the sheet sums the rows above."

    def _load(self, name: str, table: Table) -> None:
        kinds = {"number": "NUMERIC", "date": "TEXT", "text": "TEXT COLLATE NOCASE"}
        declared = ", ".join(f'"{label}" {kinds[column.kind]}' for label, column in table.columns.items())
        self._db.execute(f'CREATE TABLE "{name}" ({declared})')
        rows = zip(*(column.values for column in table.columns.values()), strict=True)
        self._db.executemany(f'INSERT INTO "{name}" VALUES ({",".join("?" * len(table.columns))})', rows)


def _named_first(values: Sequence[Any], question: str) -> list[Any]:
    """Unless it sees how the sheet spells a name, a model copies the question's spelling and matches no row."""
    asked = set(words(question)) - STOP_WORDS
    near = (value for value in values if any(word in value.casefold() for word in asked))
    shares = {
        value: len(asked & set(own := words(value))) / max(1, len(own)) for value in islice(near, _COMPARED)
    }
    named = nlargest(_SHOWN_ROWS, filter(shares.get, shares), key=shares.__getitem__)
    return list(dict.fromkeys([*named, *values[:_SHOWN_ROWS]]))


def _of_date(part: Callable[[date], int], value: Value) -> int | None:
    """A value that is no date fails the query. As null, it would only match no row."""
    return None if value is None else part(date.fromisoformat(str(value)[:10]))


def _tables(markdown: str) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    heading = ""
    for is_table, run in groupby(markdown.split("\n"), key=lambda line: line.startswith("|")):
        lines = list(run)
        if not is_table:
            heading = next((line.lstrip("# ") for line in reversed(lines) if line.startswith("#")), heading)
        elif len(lines) > 2 and _RULE.fullmatch(lines[1]):
            header, _, *rows = (
                [cell.strip().replace("\\|", "|") for cell in _CELL_END.split(line)[1:-1]] for line in lines
            )
            yield heading, header, rows


def _typed(document: Document, header: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    cells = [[row[at] if at < len(row) else "" for row in rows] for at in range(len(header))]
    usual_mark = "," if decimal_marks([cell for column in cells for cell in column[:1000]]) == {","} else "."
    read = [typed(column, usual_mark) for column in cells]
    if totals := _totals(read):
        cells = [[cell for at, cell in enumerate(column) if at not in totals] for column in cells]
        read = [typed(column, usual_mark) for column in cells]
    columns: dict[str, Column] = {}
    for at, (label, column, texts) in enumerate(zip(header, read, cells, strict=True), 1):
        columns[name := _name(label, columns, f"column_{at}")] = column
        if column.unread:  # "Retired" among the places of a race must still be there to count.
            columns[_name(f"{name} text", columns, "")] = Column("text", [text or None for text in texts])
    return Table(document, columns, len(rows) - len(totals), len(totals))


def _totals(columns: Sequence[Column]) -> set[int]:
    """Rows that have a gap where the row above has none, and whose figures all sum the rows above or their group."""
    numbers = [column.values for column in columns if column.kind == "number"]
    found: set[int] = set()
    whole, group, size = [0.0] * len(numbers), [0.0] * len(numbers), 0
    for at, row in enumerate(zip(*numbers, strict=True)):
        figures = [(place, value) for place, value in enumerate(row) if isinstance(value, int | float)]
        is_sum = any(value for _, value in figures) and any(
            rows > 1 and all(math.isclose(value, sums[place], abs_tol=0.011) for place, value in figures)
            for sums, rows in ((whole, at - len(found)), (group, size))
        )
        # With two columns a total has no gap, so it must be the last row.
        has_gap = is_sum and any(
            c.values[at] is None and c.values[at - size if size else 0] is not None for c in columns
        )
        if has_gap or (is_sum and at == len(numbers[0]) - 1 and at > 2):
            found.add(at)
            group, size = [0.0] * len(numbers), 0
            continue
        size += 1
        for place, value in figures:
            whole[place] += value
            group[place] += value
    return found


def _name(label: str, taken: Collection[str], otherwise: str) -> str:
    """One that needs no quotes, which a small model forgets."""
    name = re.sub(r"\W+", "_", label.lower())[:40].strip("_") or otherwise
    name = f"_{name}" if name[0].isdigit() or name.startswith("sqlite_") or _is_keyword(name) else name
    return next(n for n in (name, *(f"{name}_{at}" for at in range(2, len(taken) + 3))) if n not in taken)


def _is_keyword(name: str) -> bool:
    db = sqlite3.connect(":memory:")
    try:
        return bool(db.execute(f'SELECT {name} FROM (SELECT 7 AS "{name}")').fetchone() != (7,))
    except sqlite3.Error:
        return True
    finally:
        db.close()


def _literal(value: Value) -> str:
    return "'" + one_line(value, 50).replace("'", "''") + "'" if isinstance(value, str) else str(value)
