"""A question about sheets is one query. The model writes it, and every figure in the answer is computed."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel

from assistant.core.answers import Answer
from assistant.core.documents import Document
from assistant.core.events import Emit, Notice, Progress
from assistant.formats.kinds import SHEETS
from assistant.models.model import Model
from assistant.models.prompt import Part
from assistant.sheets import prompts, wording
from assistant.sheets.catalog import tables_of
from assistant.sheets.engine import QueryError
from assistant.sheets.running import Result, run

MOST_ROWS = 50
_TRIES, _REPLY_TOKENS, _MOST_TABLE_TOKENS = 3, 600, 5000
_NO_QUERY = "The model could write no query for the sheet, so no count or total here covers all its rows."


class SheetQuery(BaseModel):
    sql: str


Reply = TypeVar("Reply", bound=SheetQuery)


def is_sheet(url: str) -> bool:
    return urlsplit(url).path.lower().endswith(SHEETS)


async def query_sheets(
    question: str, documents: Sequence[Document], model: Model, emit: Emit
) -> Answer | None:
    """None if they have no table that can answer it, or no query could be written."""
    found = await ask(question, documents, model, emit, prompts.query_request, SheetQuery)
    return wording.answer(question, found[1]) if found else None


async def ask(
    question: str,
    documents: Sequence[Document],
    model: Model,
    emit: Emit,
    request: Callable[[str, str], list[Part]],
    shape: type[Reply],
    most_rows: int = MOST_ROWS,
    check: Callable[[Result], object] = lambda result: None,
) -> tuple[Reply, Result] | None:
    """The model's query and its result. `check` raises `QueryError` for a result that is of no use."""
    emit(Progress("Reading the sheet"))
    tables = await asyncio.to_thread(tables_of, _without_copies(documents, emit))
    if not tables:
        return None
    room = min(model.profile.window // 2, _MOST_TABLE_TOKENS)
    description, unseen = await asyncio.to_thread(prompts.description, tables, question, room)
    if unseen:
        emit(
            Notice(
                f"There are too many sheets for one query, so these were left out: {wording.titles(unseen)}."
            )
        )
    parts, found, tried = request(description, question), None, set[str]()
    for _ in range(_TRIES):
        emit(Progress("Writing a query"))
        reply = await model.structured("query", parts, shape, max_tokens=_REPLY_TOKENS)
        if reply is None or (sql := reply.sql.strip().rstrip("; ")) in tried:
            break
        if not sql and not tried:
            return None
        tried.add(sql)
        try:
            result = await run(sql, tables, most_rows)
            if not result.is_empty:
                check(result)
        except QueryError as error:
            problem = str(error)
        else:
            # A result that may be wrong is questioned once.
            problem = prompts.NO_ROW if result.is_empty else " ".join(result.doubts).rstrip(".")
            was_questioned, found = found is not None, (reply, result)
            if was_questioned or not problem:
                break
        parts.append(Part("attempt", "assistant", reply.model_dump_json()))
        parts.append(Part("error", "user", prompts.AGAIN.format(problem=problem)))
    for notice in found[1].remarks if found else [_NO_QUERY]:
        emit(Notice(notice))
    return found


def _without_copies(documents: Sequence[Document], emit: Emit) -> tuple[Document, ...]:
    """A sheet that is saved twice would be counted twice."""
    first: dict[str, Document] = {}
    for document in sorted(documents, key=lambda document: len(document.url)):
        if (original := first.setdefault(document.text, document)).url != document.url:
            emit(Notice(f"{document.title} is a copy of {original.title}, and is counted once."))
    return tuple(sorted(first.values(), key=list(documents).index))
