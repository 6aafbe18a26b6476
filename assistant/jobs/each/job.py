"""The long job: every document in scope is read, and rows are shown as they finish."""

import asyncio
import math
import time
from collections.abc import Iterator, Sequence

from assistant.core.answers import Answer
from assistant.core.approval import ApprovalRequest
from assistant.core.errors import AssistantError, UsageError
from assistant.core.events import Checked, Progress
from assistant.core.tables import LeftOut, Row
from assistant.core.wording import count, duration
from assistant.jobs.each import filling, scope
from assistant.jobs.each.planning import plan
from assistant.jobs.each.wording import TableAnswer
from assistant.library.cells import Cells
from assistant.turn.sheets import sheets_asked_about
from assistant.turn.turn import Turn

_ASKS_PAST_SECONDS = 300
# Rows that come quickly are shown together: each showing words and saves the whole table.
_SHARE_OF_TIME_SHOWING = 0.02
_PASSAGES_OF_A_SHEET = 5


async def table(turn: Turn) -> Answer | None:
    """None where the router asked for a table, and there is only one document or one sheet to ask."""
    entries, left_out = await asyncio.to_thread(_in_scope, turn)
    if not turn.message.each and (
        len(entries) < 2 or await sheets_asked_about(turn.intent, turn.gatherer, _PASSAGES_OF_A_SHEET)
    ):
        return None
    if not entries and not left_out:
        raise UsageError(
            "There are no documents to read. Name a folder with --in, or add one to the library."
        )
    turn.emit(Progress("Choosing the columns"))
    earlier = [question for last in turn.history.exchanges[-1:] for question in last.columns]
    planned = await plan(turn.intent.question, earlier, turn.model, turn.writer.opening)
    filler = filling.Filler(
        planned, turn.research, turn.model, turn.writer.policy, turn.writer.opening, turn.verifier, turn.gate
    )
    return await _Job(turn, filler, entries, left_out).run()


def _in_scope(turn: Turn) -> tuple[list[scope.Entry], list[LeftOut]]:
    if turn.intent.scope.place == "attachments":
        return scope.attached(turn.gatherer.documents), []
    if "document" not in turn.research.origins:
        return [], []
    return scope.in_library(turn.research.library, turn.intent.scope.within)


class _Job:
    def __init__(
        self, turn: Turn, filler: filling.Filler, entries: Sequence[scope.Entry], left_out: Sequence[LeftOut]
    ) -> None:
        self._turn, self._filler, self._entries = turn, filler, entries
        self._table = TableAnswer(filler.plan.fields, len(entries), left_out)
        self._unshown, self._shown_any, self._next_showing = self._table.header, False, 0.0
        self._done = self._new = self._new_done = 0
        self._began = 0.0

    async def run(self) -> Answer:
        turn, policy = self._turn, self._turn.writer.policy
        new = await asyncio.to_thread(self._unread)
        self._new, seconds = len(new), sum(self._filler.seconds(entry.size) for entry in new)
        self._seconds_each = seconds / max(1, self._new)
        # A program that asks for a table by name has nobody to ask, and knows what it wants.
        if seconds > _ASKS_PAST_SECONDS and (turn.attended or not turn.message.each):
            asked = f"Reading {count(self._new, 'document')} one by one takes {duration(seconds)}."
            if not (await turn.approve(ApprovalRequest("table", asked))).granted:
                return Answer(
                    f"{asked} That was not approved. --in narrows it to a folder.", status="declined"
                )
        self._began, waiting = time.monotonic(), iter(self._entries)
        workers = [asyncio.create_task(self._work(waiting)) for _ in range(policy.at_once)]
        try:
            await asyncio.gather(*workers)
        except BaseException:
            self._show()  # A stop keeps the finished rows.
            raise
        finally:
            for worker in workers:
                worker.cancel()
        return self._table.answer()

    def _unread(self) -> list[scope.Entry]:
        return [entry for entry in self._entries if not self._filler.is_kept(self._cells(entry, ""))]

    def _cells(self, entry: scope.Entry, text: str) -> Cells:
        return Cells(self._turn.research.library.store, entry.id, text, self._turn.settings.model)

    async def _work(self, waiting: Iterator[scope.Entry]) -> None:
        budget = self._turn.model.budget
        for entry in waiting:
            # The turn's limits hold for each document.
            budget.calls, budget.tokens = budget.calls + 4, math.inf
            budget.seconds = time.monotonic() - budget.started + self._turn.settings.max_seconds
            self._report()
            try:
                await self._read(entry)
            except AssistantError as error:
                if error.code not in ("row", "not_found"):
                    raise
                self._table.leave_out(
                    entry.url, error.message if error.code == "row" else "removed meanwhile"
                )
            self._done += 1
            if time.monotonic() >= self._next_showing:
                self._show()

    async def _read(self, entry: scope.Entry) -> None:
        document = await asyncio.to_thread(entry.read)
        is_new = not self._filler.is_kept(kept := self._cells(entry, document.text))
        if (cells := await self._filler.row(document, kept)) is None:
            self._table.leave_out(entry.url, f"does not seem to be of the kind “{self._filler.plan.kind}”")
        else:
            self._unshown += "\n" + self._table.add(Row(entry.url, entry.title, cells))
        self._new_done += is_new

    def _report(self) -> None:
        each = (time.monotonic() - self._began) / self._new_done if self._new_done else self._seconds_each
        left = duration(each * (self._new - self._new_done))
        self._turn.emit(Progress(f"Reading each document, {left} left", self._done, len(self._entries)))

    def _show(self) -> None:
        began = time.monotonic()
        self._turn.emit(Checked(self._unshown, restart=not self._shown_any, answer=self._table.answer()))
        self._unshown, self._shown_any = "", True
        self._next_showing = began + (time.monotonic() - began) / _SHARE_OF_TIME_SHOWING
