"""The long job: every document in scope is read, and rows are shown as they finish."""

import asyncio
import math
import time
from collections.abc import Iterator, Sequence

from assistant.core.answers import Answer
from assistant.core.approval import ApprovalRequest, Approver
from assistant.core.documents import Document
from assistant.core.errors import AssistantError, UsageError
from assistant.core.events import Checked, Emit, Progress
from assistant.core.filter import Filter
from assistant.core.tables import LeftOut
from assistant.core.wording import count, duration
from assistant.models.model import Model
from assistant.models.policy import Policy
from assistant.retrieve.research import Research
from assistant.tables import filling, scope
from assistant.tables.cache import Cells
from assistant.tables.planning import MOST_COLUMNS, plan
from assistant.tables.wording import TableAnswer
from assistant.verify.verifier import Verifier

_ASKS_PAST_SECONDS = 300
_CALLS_A_ROW = 4 * (1 + MOST_COLUMNS)  # Two looks and a quote for each cell, each tried twice.
# Rows that come quickly are shown together: each showing words and saves the whole table.
_SHARE_OF_TIME_SHOWING = 0.02


async def tabulate(
    question: str,
    documents: Sequence[Document] | Filter,
    *,
    research: Research,
    model: Model,
    policy: Policy,
    verifier: Verifier,
    emit: Emit,
    approve: Approver | None = None,
    earlier: Sequence[str] = (),
) -> Answer:
    """A row for each of the documents, or for each of the library's that the filter admits.

    `approve` is asked before a long job. `earlier` are the questions of the conversation's last table.
    """
    entries: list[scope.Entry] = []
    left_out: list[LeftOut] = []
    if not isinstance(documents, Filter):
        entries = scope.attached(documents)
    elif "document" in research.origins:
        entries, left_out = await asyncio.to_thread(scope.in_library, research.library, documents)
    if not entries and not left_out:
        raise UsageError("There are no documents to read. Attach some, or add a folder to the library.")
    emit(Progress("Choosing the columns"))
    filler = filling.Filler(await plan(question, earlier, model), research, model, policy, verifier)
    table = TableAnswer(question, filler.plan.fields, len(entries), left_out)
    return await _Job(filler, entries, table, emit).run(approve)


class _Job:
    def __init__(
        self, filler: filling.Filler, entries: Sequence[scope.Entry], table: TableAnswer, emit: Emit
    ) -> None:
        self._filler, self._entries, self._table, self._emit = filler, entries, table, emit
        self._unshown, self._next_showing = table.header, 0.0
        self._done = self._new_done = 0

    async def run(self, approve: Approver | None) -> Answer:
        self._new = await asyncio.to_thread(self._unread)
        self._seconds = sum(self._filler.seconds(entry.size) for entry in self._new)
        if self._seconds > _ASKS_PAST_SECONDS and approve:
            asked = f"Reading {count(len(self._new), 'document')} one by one takes {duration(self._seconds)}."
            if not (await approve(ApprovalRequest("table", asked))).granted:
                return Answer(
                    f"{asked} That was not approved. One folder would take less.", status="declined"
                )
        self._began, waiting = time.monotonic(), iter(self._entries)
        workers = [asyncio.create_task(self._work(waiting)) for _ in range(self._filler.policy.at_once)]
        try:
            await asyncio.gather(*workers)
        except BaseException:
            self._show()  # A stop keeps the finished rows.
            raise
        finally:
            for worker in workers:
                worker.cancel()
        return self._table.answer()

    def _unread(self) -> set[scope.Entry]:
        return {entry for entry in self._entries if not self._filler.is_kept(self._cells(entry, ""))}

    def _cells(self, entry: scope.Entry, text: str) -> Cells:
        research = self._filler.research
        return Cells(research.library.store, entry.id, text, research.settings.model)

    async def _work(self, waiting: Iterator[scope.Entry]) -> None:
        budget = self._filler.model.budget
        for entry in waiting:
            # The turn's limits hold for each document.
            budget.calls, budget.tokens = budget.calls + _CALLS_A_ROW, math.inf
            budget.seconds = time.monotonic() - budget.started + self._filler.research.settings.max_seconds
            self._report()
            try:
                await self._read(entry)
            except AssistantError as error:
                if not (reason := {"row": error.message, "not_found": "removed meanwhile"}.get(error.code)):
                    raise
                self._table.leave_out(entry.url, reason)
            self._done += 1
            self._new_done += entry in self._new
            if time.monotonic() >= self._next_showing:
                self._show()

    async def _read(self, entry: scope.Entry) -> None:
        document = await asyncio.to_thread(entry.read)
        if paper := await self._filler.row(document, self._cells(entry, document.text)):
            self._unshown += "\n" + self._table.add(paper)
        else:
            self._table.leave_out(entry.url, f"does not seem to be of the kind “{self._filler.plan.kind}”")

    def _report(self) -> None:
        left, done = self._seconds, self._new_done
        if done:
            left = (time.monotonic() - self._began) / done * (len(self._new) - done)
        self._emit(Progress(f"Reading each document, {duration(left)} left", self._done, len(self._entries)))

    def _show(self) -> None:
        began = time.monotonic()
        self._emit(Checked(self._unshown, restart=not self._next_showing, answer=self._table.answer()))
        self._unshown = ""
        self._next_showing = began + (time.monotonic() - began) / _SHARE_OF_TIME_SHOWING
