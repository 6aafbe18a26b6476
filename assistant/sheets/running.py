"""Runs one query, and finds out what can truly be said of the rows behind its result."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from assistant.core.errors import AssistantError
from assistant.core.wording import count
from assistant.sheets.amounts import patterns_of
from assistant.sheets.catalog import Table
from assistant.sheets.columns import Column
from assistant.sheets.engine import in_database, load
from assistant.sheets.statement import Statement
from assistant.text.plain import one_line

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection


@dataclass(frozen=True)
class Result:
    """`sheets` are the tables that it draws on, and `columns` those of theirs that it names.

    `matched` counts the rows that meet its WHERE, if it has one on a single table. `is_cut`: there are more rows.
    `remarks` say how the sheet was read. `doubts` say why the result may not be what was meant.
    """

    sql: str
    names: Sequence[str]
    rows: Sequence[Sequence[Any]]
    is_cut: bool
    is_sorted: bool
    sheets: Sequence[Table]
    columns: Mapping[str, Column]
    matched: int | None
    remarks: Sequence[str]
    doubts: Sequence[str]

    @property
    def is_empty(self) -> bool:
        return self.matched == 0 or all(value is None for row in self.rows for value in row)


async def run(sql: str, tables: Mapping[str, Table], most_rows: int) -> Result:
    """Raises `QueryError` for a query that is wrong or not allowed, and `AssistantError` for an ambiguous column."""
    return await in_database(partial(_run, sql, tables, most_rows))


async def rows_read(sql: str, tables: Mapping[str, Table], most_rows: int) -> Result | None:
    """The whole rows that meet a query's WHERE, or all if it has no simple one. None unless it reads one table."""

    def select(db: "Connection") -> Result | None:
        statement = Statement(db, sql)
        if len(names := statement.tables(tables)) != 1:
            return None
        return _run(statement.selecting("*") or f'SELECT * FROM "{names[0]}"', tables, most_rows, db)

    return await in_database(select)


def _run(sql: str, known: Mapping[str, Table], most_rows: int, db: "Connection") -> Result:
    import duckdb

    statement = Statement(db, sql)
    tables, named = [known[name] for name in statement.tables(known)], statement.columns
    used = [
        (table, name, c) for table in tables for name, c in table.content.columns.items() if name in named
    ]
    for table, name, column in used:
        if column.doubt:
            advice = "Write it in one clear way, and ask again."
            raise AssistantError(
                "ambiguous", f"The column “{name}” of {table.title} {column.doubt}. {advice}"
            )
    for table in tables:
        load(db, table.name, _needed(table, statement))
    try:
        cursor = db.execute(sql)
    except duckdb.BinderException as error:
        if "sum(INTERVAL)" not in str(error):
            raise
        cursor = db.execute(
            statement.summing([name for _, name, c in used if c.kind in ("interval", "timestamp")])
        )
    names, rows = [column[0] for column in cursor.description], cursor.fetchmany(most_rows + 1)

    sheets, matched = list(dict.fromkeys(part for table in tables for part in table.parts or [table])), None
    origins = (
        f'list(DISTINCT "{tables[0].origin_column}")' if len(tables) == 1 and tables[0].parts else "NULL"
    )
    if len(tables) == 1 and (counting := statement.selecting(f"count(*), {origins}")):
        with suppress(duckdb.BinderException):  # The WHERE uses a name from the select list.
            [(matched, parts)] = db.execute(counting).fetchall()
            sheets = [sheet for sheet in sheets if not parts or sheet.name in parts]

    columns = {name: column for _, name, column in used}
    remarks = [remark for sheet in sheets for remark in sheet.content.remarks]
    remarks += [_unread(name, column) for _, name, column in used if column.unread]
    remarks += [
        f"“{name}” is text, and is sorted by its spelling."
        for name in _spelt(statement.sorted_by, columns, True)
    ]
    doubts = list(_doubts(statement, columns))
    is_cut = len(rows) > most_rows
    return Result(
        sql, names, rows[:most_rows], is_cut, statement.is_sorted, sheets, columns, matched, remarks, doubts
    )


def _needed(table: Table, statement: Statement) -> dict[str, Column]:
    """Loading only these keeps a long sheet quick. An ambiguous column that is only shown stays as it is written."""
    columns, named = table.content.columns, statement.columns
    needed = columns if statement.reads_unnamed_columns else [name for name in columns if name in named]
    return {
        name: Column.of_text(columns[name].written) if columns[name].doubt else columns[name]
        for name in needed or list(columns)[:1]
    }


def _unread(name: str, column: Column) -> str:
    examples = ", ".join(f"“{one_line(cell, 30)}”" for cell in list(dict.fromkeys(column.unread))[:3])
    return (
        f"“{name}” has {count(len(column.unread), 'cell')} with no {column.kind}, read as empty: {examples}."
    )


def _doubts(statement: Statement, columns: Mapping[str, Column]) -> Iterator[str]:
    for name in _spelt(statement.ranked, columns, False):
        yield f"“{name}” is text, so it was ranked by its spelling and not by size."
    for name in sorted(statement.coerced & columns.keys()):
        if columns[name].kind == "text":
            yield f"“{name}” is text, and any cell of it that the query could not convert was left out."


def _spelt(names: set[str], columns: Mapping[str, Column], only_with_digits: bool) -> Iterator[str]:
    """The text columns among these whose alphabetical order may not be their own. "2025-01" sorts as it should."""
    for name in sorted(names & columns.keys()):
        if columns[name].kind == "text":
            patterns = {p.replace("0", "9") for p in set(patterns_of(columns[name].values)) if p}
            if len(patterns) > 1 and not (only_with_digits and not any("9" in p for p in patterns)):
                yield name
