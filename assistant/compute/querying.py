"""A question about a sheet is one query. The model writes it, and every figure in the answer is computed."""

import asyncio
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import Any, Literal

from pydantic import create_model

from assistant.compute.columns import Value
from assistant.compute.sheets import Result, Sheets, Table
from assistant.core.answers import Answer, Source
from assistant.core.documents import Document
from assistant.core.events import Emit, Notice, Progress
from assistant.core.wording import count
from assistant.models.model import Model
from assistant.models.prompt import Part
from assistant.privacy.gate import PrivacyGate
from assistant.prompts import computing as prompts
from assistant.text.plain import fenced, literal, one_line

_TRIES = 2


async def from_sheets(
    question: str,
    documents: Sequence[Document],
    model: Model,
    opening: Sequence[Part],
    gate: PrivacyGate,
    emit: Emit,
) -> Answer | None:
    """None if they have no table, or no query could be written."""
    emit(Progress("Reading the sheet"))
    with closing(await asyncio.to_thread(Sheets, documents)) as sheets:
        if not sheets.tables:
            return None
        gate.withhold(description := await asyncio.to_thread(sheets.description, question))
        one_of: Any = Literal
        fields: dict[str, Any] = dict.fromkeys(("select", "from", "where", "rest"), (str, ...))
        fields["from"] = (one_of[tuple(sheets.tables)], ...)
        shape = create_model("SheetQuery", **fields)
        parts, answer = [*opening, *prompts.query_request(description, question)], None
        for _ in range(_TRIES):
            emit(Progress("Writing a query"))
            if (reply := await model.structured("query", parts, shape, max_tokens=200)) is None:
                break
            select, table, where, rest = (text.strip(" ;") for text in reply.model_dump().values())
            sql = " ".join(filter(None, ["SELECT", select, "FROM", table, where and f"WHERE {where}", rest]))
            try:
                result = await asyncio.to_thread(sheets.query, sql, table, where)
            except sqlite3.Error as error:
                problem = str(error)
            else:
                answer, problem = (sql, result, sheets.tables[table]), prompts.NO_ROW
                if result.matched:
                    break
            parts += [Part("attempt", "assistant", reply.model_dump_json())]
            parts += [Part("error", "user", prompts.QUERY_AGAIN.format(problem=problem))]
    if answer is None:
        emit(
            Notice(
                "The model could write no query for the sheet, so no count or total here covers all its rows."
            )
        )
        return None
    for notice in answer[1].notices:
        emit(Notice(notice))
    return _worded(*answer)


def _worded(sql: str, result: Result, table: Table) -> Answer:
    rows = [[_shown(value) for value in row] for row in result.rows]
    if not result.matched or not rows:
        text = (
            "No row matches."
            if not rows or (not any(result.rows[0]) and result.rows[0][0] != 0)
            else f"**{rows[0][0]}**"
        )
    elif len(rows) == len(result.names) == 1:
        text = f"**{rows[0][0] or 'No value'}**"
    else:
        lines = [list(map(_shown, result.names)), ["---"] * len(result.names), *rows]
        text = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    units = [
        f"{_shown(name)} is in {_shown(c.unit)}"
        for name, c in table.columns.items()
        if c.unit and name in sql
    ]
    covered = "; ".join([f"This query matched {result.matched:,} of {count(table.rows, 'row')} [1]", *units])
    source = Source(1, table.document.url, table.document.title, text, origin="document")
    return Answer(f"{text}\n\n{covered}:\n\n{fenced(sql, 'sql')}", sources=[source], query=sql)


def _shown(value: Value | bytes) -> str:
    """A cell's text stays text in Markdown."""
    if isinstance(value, float):
        whole, _, fraction = f"{value:,.4f}".partition(".")
        return whole if fraction == "0000" else f"{whole}.{fraction.rstrip('0'):0<2}"
    return literal(one_line("" if value is None else str(value), 300))
