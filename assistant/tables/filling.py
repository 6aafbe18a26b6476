"""One document's row: search the document by itself, ask in one short call, and check each cell."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import create_model

from assistant.core.answers import Source
from assistant.core.documents import Document, Passage
from assistant.core.errors import AssistantError
from assistant.core.events import ignore
from assistant.core.tables import Cell
from assistant.library.chunking import chunk
from assistant.models.model import Model
from assistant.models.policy import Policy
from assistant.retrieve.evidence import Evidence
from assistant.retrieve.packing import pack
from assistant.retrieve.research import Research
from assistant.tables import prompts
from assistant.tables.cache import Cells
from assistant.tables.checking import check_state, check_value
from assistant.tables.planning import Plan, label
from assistant.tables.tallies import Field
from assistant.text.plain import one_line
from assistant.text.words import words
from assistant.verify.verifier import Verifier

# For each column, before `Policy` scales them. The document's opening comes on top.
CHARACTERS, TOKENS = 650, 25
_QUESTION_CHARACTERS = 100
_LOOKS = 2  # "Not stated" speaks of the whole document, so it takes a second look, at other passages.


@dataclass
class Filler:
    plan: Plan
    research: Research
    model: Model
    policy: Policy
    verifier: Verifier

    def is_kept(self, kept: Cells) -> bool:
        return self._is_other(kept) or not self._missing(kept)

    def seconds(self, size: int) -> float:
        """About how long the row of a document with so many characters takes."""
        columns = len(self.plan.fields)
        read = min(size, self.policy.characters(CHARACTERS * (columns + 1))) + _QUESTION_CHARACTERS * columns
        return self.policy.call_seconds(read, TOKENS * (columns + 1) / 2)

    async def row(self, document: Document, kept: Cells) -> list[Cell] | None:
        """None for a document of another kind."""
        cells = {field: kept.get(_key(field)) for field in self.plan.fields}
        if self._is_other(kept):
            return None
        wanted, kind = self._missing(kept), self.plan.kind if self._unsorted(kept) else ""
        unread = (
            [replace(p, origin="document") for p in await asyncio.to_thread(chunk, document)]
            if wanted
            else []
        )
        for look in range(_LOOKS):
            if not (wanted and unread):
                break
            shown = await self._passages(unread, wanted, with_opening=not look)
            is_of_kind, found = await self._ask(shown, wanted, kind)
            if kind:
                kept.put(kind, Cell("yes" if is_of_kind else "no"))
            if not is_of_kind:
                return None
            cells |= found
            kind, unread = "", [passage for passage in unread if passage not in shown]
            wanted = [field for field in wanted if not found[field].text]
        for field, cell in cells.items():
            kept.put(_key(field), cell or Cell())
        return [cell or Cell() for cell in cells.values()]

    def _is_other(self, kept: Cells) -> bool:
        return bool(self.plan.kind) and kept.get(self.plan.kind) == Cell("no")

    def _unsorted(self, kept: Cells) -> bool:
        return bool(self.plan.kind) and not kept.get(self.plan.kind)

    def _missing(self, kept: Cells) -> list[Field]:
        return [field for field in self.plan.fields if self._unsorted(kept) or not kept.get(_key(field))]

    async def _passages(
        self, unread: list[Passage], fields: Sequence[Field], *, with_opening: bool
    ) -> list[Passage]:
        room, opening = self.policy.characters(CHARACTERS * len(fields)), unread[:with_opening]
        rest = unread[len(opening) :]
        if sum(len(passage.text) for passage in rest) <= room:
            return unread
        chosen = []
        for field in fields:
            found = await self.research.choose(field.ask, unread, ignore)
            chosen += [item.passage for item in await asyncio.to_thread(pack, found, room // len(fields))]
        return list(dict.fromkeys([*opening, *chosen]))

    async def _ask(
        self, passages: Sequence[Passage], fields: Sequence[Field], kind: str
    ) -> tuple[bool, dict[Field, Cell]]:
        evidence = Evidence(ignore)
        sources = evidence.add(passages)
        text = evidence.render(sources)
        one_of: Any = Literal
        shape: dict[str, Any] = {"is": (str, ...), "type": (one_of[kind, prompts.OTHER], ...)} if kind else {}
        questions = [prompts.KIND.format(kind=kind, other=prompts.OTHER)] * bool(kind)
        # A key such as "unpaid" would suggest its own answer.
        names = [str(at) for at in range(1, len(fields) + 1)]
        for name, field in zip(names, fields, strict=True):
            shape[name], asked = (str, ...), prompts.VALUE.format(value=field.ask)
            if field.options:
                shape[name] = (one_of[(*field.options, prompts.NOT_STATED)], ...)
                asked = prompts.EITHER.format(first=field.options[0], second=field.options[1])
            questions.append(f"{name}: {asked}")
        parts = prompts.row_request(text, questions)
        reply = await self.model.structured(
            "row", parts, create_model("Row", **shape), max_tokens=40 + 6 * TOKENS * len(fields)
        )
        if reply is None:
            raise AssistantError("row", "the model gave no usable reply for it")
        said = reply.model_dump()
        if kind and said["type"] == prompts.OTHER:
            return False, {}
        return True, {
            field: await asyncio.to_thread(self._checked, field, said[name], sources)
            for name, field in zip(names, fields, strict=True)
        }

    def _checked(self, field: Field, said: str, sources: Sequence[Source]) -> Cell:
        text = one_line(said, 300)
        if words(text) in ([], words(prompts.NOT_STATED)):
            return Cell()
        if field.options:
            kind = self.plan.kind or "document"
            cell = check_state(kind, text, field.options, sources, self.verifier)
            return replace(cell, text=label(cell.text))
        return check_value(field.ask, text, sources, self.verifier)


def _key(field: Field) -> str:
    return f"{field.kind}: {field.ask}"
