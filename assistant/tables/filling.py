"""One document's row: search the document by itself, ask in one short call, and check each cell."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, create_model

from assistant.core.documents import Document, Passage
from assistant.core.errors import AssistantError
from assistant.core.events import ignore
from assistant.core.tables import Cell, Row
from assistant.library.chunking import chunk
from assistant.models.model import Model
from assistant.models.policy import Policy
from assistant.retrieve.evidence import Evidence
from assistant.retrieve.packing import pack
from assistant.retrieve.research import Research
from assistant.tables import prompts
from assistant.tables.cache import Cells
from assistant.tables.checking import CURRENCY, CellChecker, has_words
from assistant.tables.planning import Plan, label
from assistant.tables.prompts import CREDIT, NOT_STATED, OTHER
from assistant.tables.tallies import Paper
from assistant.tables.values import Field
from assistant.text.plain import one_line
from assistant.text.words import words
from assistant.verify.verifier import Verifier

# For each column, before `Policy` scales them. The document's opening comes on top.
_CHARACTERS, _TOKENS = 650, 25
_QUESTION_CHARACTERS = 100
_LOOKS = 2  # "Not stated" speaks of the whole document, so it takes a second look, at other passages.


class Quote(BaseModel):
    quote: str


@dataclass
class Filler:
    plan: Plan
    research: Research
    model: Model
    policy: Policy
    verifier: Verifier

    def __post_init__(self) -> None:
        plan = self.plan
        kinds = [plan.kind, CREDIT if plan.sums else ""]
        self._kinds = [*dict.fromkeys(filter(None, kinds)), OTHER] if any(kinds) else []
        # What is asked about the document itself, each with the name under which its answer is kept.
        self._about = {"type": " or ".join(self._kinds)} if self._kinds else {}
        if plan.sums or any(field.keep for field in plan.fields):
            self._about |= {"number": "its number", "date": "its date"}

    def is_kept(self, kept: Cells) -> bool:
        about = self._known_about(kept)
        return about is not None and (
            self._is_other(about) or all(map(kept.get, map(_key, self.plan.fields)))
        )

    def seconds(self, size: int) -> float:
        """About how long the row of a document with so many characters takes."""
        columns = len(self.plan.fields)
        read = min(size, self.policy.characters(_CHARACTERS * (columns + 1))) + _QUESTION_CHARACTERS * columns
        return self.policy.call_seconds(read, _TOKENS * (columns + len(self._about)) / 2)

    async def row(self, document: Document, kept: Cells) -> Paper | None:
        """None for a document of another kind."""
        about = self._known_about(kept)
        cells = {field: kept.get(_key(field)) for field in self.plan.fields}
        wanted = [field for field, cell in cells.items() if about is None or not cell]
        if about and self._is_other(about):
            return None
        passages = await asyncio.to_thread(chunk, document) if wanted else []
        unread = [replace(passage, origin="document") for passage in passages]
        for look in range(_LOOKS):
            if not (wanted and unread):
                break
            shown = await self._passages(unread, wanted, with_opening=not look)
            evidence = Evidence(ignore)
            sources = evidence.add(shown)
            said = await self._ask(text := evidence.render(sources), wanted, with_about=about is None)
            if about is None:
                about = self._about_from(said, document)
                for name, question in self._about.items():
                    kept.put(question, Cell(about[name]))
                if self._is_other(about):
                    return None
            is_credit = about.get("type") == CREDIT
            checker = CellChecker(self.plan.kind or "document", sources, self.verifier, is_credit)
            for at, field in enumerate(wanted, 1):
                cells[field] = await self._checked(field, said[str(at)], checker, text)
            unread = [passage for passage in unread if passage not in shown]
            wanted = [field for field in wanted if cells[field] == Cell()]
        for field, cell in cells.items():
            kept.put(_key(field), cell or Cell())
        return self._paper(document, [cell or Cell() for cell in cells.values()], about or {})

    def _known_about(self, kept: Cells) -> dict[str, str] | None:
        known = {name: cell.text for name, question in self._about.items() if (cell := kept.get(question))}
        return known if len(known) == len(self._about) else None

    def _about_from(self, said: dict[str, str], document: Document) -> dict[str, str]:
        """A number or a date counts only if the document prints it. The model's own name for it settles a credit."""
        about = {name: said[name] if has_words(document.text, said[name]) else "" for name in self._about}
        if self._kinds:
            named = " ".join(words(said["is"]))
            overrules = named in self._kinds and CREDIT in (named, said["type"])
            about["type"] = named if overrules else said["type"]
        return about

    def _is_other(self, about: dict[str, str]) -> bool:
        return bool(self.plan.kind) and about["type"] == OTHER

    def _paper(self, document: Document, cells: list[Cell], about: dict[str, str]) -> Paper:
        wording, currencies = " ".join(words(document.text)), set(CURRENCY.findall(document.text))
        is_credit = about.get("type") == CREDIT and self.plan.kind != CREDIT
        return Paper(
            Row(document.url, document.title, cells),
            digest=hashlib.sha256(f"{wording} {sorted(currencies)}".encode(errors="replace")).hexdigest(),
            number=about.get("number", ""),
            day=about.get("date", ""),
            currency=min(currencies) if len(currencies) == 1 else "",
            credit=wording if is_credit else "",
        )

    async def _passages(
        self, unread: list[Passage], fields: Sequence[Field], *, with_opening: bool
    ) -> list[Passage]:
        room, opening = self.policy.characters(_CHARACTERS * len(fields)), unread[:with_opening]
        rest = unread[len(opening) :]
        if sum(len(passage.text) for passage in rest) <= room:
            return unread
        chosen = []
        for field in fields:
            found = await self.research.choose(field.ask, unread, ignore)
            chosen += [item.passage for item in await asyncio.to_thread(pack, found, room // len(fields))]
        return list(dict.fromkeys([*opening, *chosen]))

    async def _ask(self, text: str, fields: Sequence[Field], *, with_about: bool) -> dict[str, str]:
        """The reply by its keys. Those of the columns are numbers: one such as "unpaid" would suggest its own answer."""
        one_of: Any = Literal
        shape: dict[str, Any] = {}
        questions = []
        if with_about and self._kinds:
            shape |= {"is": (str, ""), "type": (one_of[tuple(self._kinds)], self.plan.kind or OTHER)}
            questions.append(prompts.KIND.format(kinds=self._about["type"]))
        if with_about and "number" in self._about:
            shape |= {"number": (str, NOT_STATED), "date": (str, NOT_STATED)}
            questions.append(prompts.IDENTITY)
        for at, field in enumerate(fields, 1):
            shape[str(at)], asked = (str, ...), prompts.VALUE.format(value=field.ask)
            if field.options:
                shape[str(at)] = (one_of[(*field.options, NOT_STATED)], ...)
                asked = prompts.EITHER.format(first=field.options[0], second=field.options[1])
            questions.append(f"{at}: {asked}")
        # Every key is asked for. Where a server ignores the schema, a reply with the columns alone still makes a row.
        row = create_model("Row", __config__=ConfigDict(json_schema_extra=_require_all), **shape)
        parts = prompts.row_request(text, questions)
        reply = await self.model.structured("row", parts, row, max_tokens=100 + 6 * _TOKENS * len(fields))
        if reply is None:
            raise AssistantError("row", "the model gave no usable reply for it")
        said: dict[str, str] = reply.model_dump()
        return {
            key: "" if words(v) in ([], words(NOT_STATED)) else one_line(v, 300) for key, v in said.items()
        }

    async def _checked(self, field: Field, value: str, checker: CellChecker, text: str) -> Cell:
        """A capable model reads forms better than the entailment model, so it may point to the line that decides."""
        if not value:
            return Cell()
        cell = await asyncio.to_thread(checker.check, field, value)
        if cell.verdict == "unsupported" and self.policy.capable:
            parts = prompts.quote_request(text, checker.statement(field, value))
            if reply := await self.model.structured("quote", parts, Quote, max_tokens=8 * _TOKENS):
                cell = checker.quoting(field, value, reply.quote) or cell
        return replace(cell, text=label(cell.text)) if field.options else cell


def _require_all(schema: dict[str, Any]) -> None:
    schema["required"] = list(schema["properties"])
    for key in schema["properties"].values():
        key.pop("default", None)


def _key(field: Field) -> str:
    return f"{field.kind}: {field.ask}"
