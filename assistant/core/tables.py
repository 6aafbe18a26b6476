"""An answer with a row for each document."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self
from urllib.parse import unquote

Verdict = Literal["supported", "documented", "contradicted", "unsupported"]


@dataclass(frozen=True)
class Cell:
    """With no `text`, the document does not say."""

    text: str = ""
    verdict: Verdict = "unsupported"
    quote: str = ""
    page: int | None = None
    page_label: str | None = None

    @property
    def confirmed(self) -> str:
        return self.text if self.verdict == "supported" else ""


@dataclass(frozen=True)
class Row:
    """`matches` is whether it meets the question's conditions: None where a cell that decides it is not confirmed.

    The `note` says how it was counted, such as that it is a copy of another. A copy never matches.
    """

    url: str
    title: str
    cells: list[Cell]
    matches: bool | None = True
    note: str = ""


@dataclass(frozen=True)
class LeftOut:
    url: str
    reason: str


@dataclass(frozen=True)
class Table:
    """`questions` are what each column asked of a document."""

    columns: list[str]
    rows: list[Row]
    left_out: list[LeftOut] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        rows = [Row(**row | {"cells": [Cell(**cell) for cell in row["cells"]]}) for row in data["rows"]]
        return cls(data["columns"], rows, [LeftOut(**item) for item in data["left_out"]], data["questions"])


def name_of(url: str) -> str:
    """What a document is called in a table, on the screen and in a saved file."""
    return " ".join((unquote(url.rpartition("/")[2]) if url.startswith("file:") else url).split())
