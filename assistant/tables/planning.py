"""Turns a question into columns, once for the whole table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pydantic
from pydantic import BaseModel

from assistant.models.model import Model
from assistant.tables.prompts import plan_request
from assistant.tables.values import Field
from assistant.text.plain import one_line
from assistant.text.words import terms

MOST_COLUMNS = 6


class ValueColumn(BaseModel):
    name: str
    kind: Literal["text", "amount", "date"]
    find: str
    keep: str
    then: Literal["show", "total", "ascending", "descending"]


class EitherColumn(BaseModel):
    """Asked whether something is so, a small model says yes. Between two named states it does choose."""

    name: str
    kind: Literal["either"]
    options: list[str] = pydantic.Field(min_length=2, max_length=2)
    keep: str


class PlannedTable(BaseModel):
    documents: str
    columns: list[ValueColumn | EitherColumn] = pydantic.Field(min_length=1, max_length=MOST_COLUMNS)


@dataclass(frozen=True)
class Plan:
    """`kind` is what the user called the documents, and is empty unless that may leave some out."""

    kind: str
    fields: Sequence[Field]

    @property
    def sums(self) -> bool:
        return any(field.then == "total" for field in self.fields)


async def plan(question: str, earlier: Sequence[str], model: Model) -> Plan:
    parts = plan_request(one_line(question, 1500), earlier)
    if (reply := await model.structured("columns", parts, PlannedTable, max_tokens=400)) is None:
        return Plan("", [Field("Answer", "text", f"the answer to “{one_line(question, 300)}”")])
    fields = {field.ask: field for field in map(_field, reply.columns)}
    # A kind that the user did not name must leave nothing out.
    is_named = terms(reply.documents) & terms(question) - terms("document file")
    return Plan(one_line(reply.documents, 40) if is_named else "", list(fields.values()))


def _field(column: ValueColumn | EitherColumn) -> Field:
    name, keep = (
        one_line(column.name, 40) or "Answer",
        "" if column.keep == "all" else one_line(column.keep, 60),
    )
    if isinstance(column, EitherColumn):
        first, second = (one_line(option, 60) for option in column.options)
        options = (first, second)
        return Field(
            name, column.kind, " or ".join(options), label(keep) if keep in options else "", options=options
        )
    then = "show" if column.then == "total" and column.kind != "amount" else column.then
    return Field(name, column.kind, one_line(column.find, 300) or name, keep, then)


def label(option: str) -> str:
    return option.removeprefix("is ")
