"""The tools that work something out. A method's docstring is what the model is told of it."""

import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from assistant.compute.calculator import calculate
from assistant.compute.python import Workspace, describe
from assistant.core.answers import Answer
from assistant.core.approval import Approver
from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.core.intent import Message
from assistant.memory.history import History
from assistant.models.model import Model
from assistant.models.policy import Policy
from assistant.retrieve.gatherer import Gatherer
from assistant.sheets.charts import draw_chart
from assistant.sheets.querying import is_sheet, query_sheets
from assistant.tables.job import tabulate
from assistant.tools.tool import Tool
from assistant.verify.verifier import Verifier

_SANDBOX_START_SECONDS = 600


@dataclass
class Computing:
    """`outputs` gives the folder for the conversation's files, and is None where none may be written.

    `approve` is asked before a long table, and is None where the user asked for the table by name.
    """

    message: Message
    history: History
    gatherer: Gatherer
    model: Model
    policy: Policy
    verifier: Verifier
    workspace: Workspace
    approve: Approver | None
    outputs: Callable[[], Path] | None

    def tools(self) -> list[Tool]:
        """Those that can do something now. This blocks."""
        attached = [document.url for document in self.gatherer.documents]
        self._in_library = self._library_documents()
        urls = [*attached, *self._in_library]
        offered: list[Callable[..., Any]] = []
        if any(map(is_sheet, urls)):
            offered += [self.query_sheets, self.chart] if self.outputs else [self.query_sheets]
        if sum(not is_sheet(url) for url in urls) > 1 or self.message.each:
            offered.append(self.table)
        tools = [*(Tool(method, timeout=math.inf) for method in offered), Tool(self.calculator)]
        settings = self.gatherer.research.settings
        if self.workspace.sandbox and settings.sandbox != "off":
            seconds = settings.sandbox_seconds + _SANDBOX_START_SECONDS
            tools.append(Tool(self.python, effect="execute", timeout=seconds))
        return tools

    async def query_sheets(self, question: str) -> Answer:
        """Answer a question from every row of the user's spreadsheets, exactly. Ask in plain words, with any
        rates or conditions that it needs."""
        sheets = await asyncio.to_thread(self._sheets, question)
        if answer := await query_sheets(question, sheets, self.model, self.gatherer.emit):
            return answer
        raise AssistantError("sheet", "No query over the sheets answers that.")

    async def chart(self, request: str) -> Answer:
        """Draw a chart from the user's spreadsheets, or change the last one. Say in plain words what it shows."""
        assert self.outputs, "the tool is offered only where files may be written"
        earlier = next((last.query for last in reversed(self.history.exchanges) if last.query), "")
        sheets = await asyncio.to_thread(self._sheets, f"{request} {earlier}")
        if answer := await draw_chart(
            request, sheets, self.model, self.gatherer.emit, self.outputs(), earlier
        ):
            return answer
        raise AssistantError("sheet", "No query over the sheets gives the rows for that chart.")

    async def table(self, question: str, since: date | None = None) -> Answer:
        """Ask the same of each of many documents of one kind, such as invoices, and get a row for each, with
        totals. It is slow. With since, only those of that day or later."""
        gatherer = self.gatherer
        within = await asyncio.to_thread(gatherer.research.narrowed, gatherer.within, self.message.text)
        gatherer.gate.held = True
        return await tabulate(
            question,
            gatherer.documents or replace(within, since=within.since or since),
            research=gatherer.research,
            model=self.model,
            policy=self.policy,
            verifier=self.verifier,
            emit=gatherer.emit,
            approve=self.approve,
            earlier=[column for last in self.history.exchanges[-1:] for column in last.columns],
        )

    def calculator(self, expression: str, what: str = "") -> str:
        """Work out one expression of numbers, such as (1250 - 80) * 17%. For dates and times:
        days_between("2020-01-31", "2021-03-01"), "2020-01-31" + 45 (days), add_months("2020-01-31", 18) or
        "08:15" + 90 (minutes). Name the result in what."""
        return calculate(expression)

    async def python(self, code: str) -> str:
        """Run Python in a sandbox, once the user approves, and see what it prints. Attached files are in its folder."""
        result = await self.workspace.run(code)
        if not result.success:
            raise AssistantError("code", describe(result)[-1200:])
        return describe(result)

    def _library_documents(self) -> dict[str, int]:
        research, within = self.gatherer.research, self.gatherer.within
        items = research.library.items() if "document" in research.origins else []
        return {i.url: i.id for i in items if i.origin == "document" and within.admits_place(i.url)}

    def _sheets(self, question: str) -> list[Document]:
        """The attached ones, with those of the library that the message names; or else all of the library's."""
        research = self.gatherer.research
        attached = [document for document in self.gatherer.documents if is_sheet(document.url)]
        within = research.narrowed(self.gatherer.within, f"{self.message.text} {question}")
        held = [url for url in self._in_library if is_sheet(url)]
        named = [url for url in held if within.paths and within.admits_place(url)]
        others = set(named if attached or named else held) - {document.url for document in attached}
        return [*attached, *(research.library.document(self._in_library[url]) for url in sorted(others))]
