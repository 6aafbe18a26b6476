"""One conversation. Each turn is a task whose events end in exactly one `Finished`."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.agents.registry import DEEP, EACH, REPORT
from assistant.app.recording import steps_to_keep
from assistant.app.services import Services
from assistant.app.turn_state import TurnState
from assistant.app.turns import Learning, Request, TurnRun
from assistant.core.answers import Answer, Mode
from assistant.core.approval import Approval, ApprovalRequest, Approver, refuse
from assistant.core.errors import AssistantError, UsageError
from assistant.core.events import Emit, Event, Finished, ignore
from assistant.core.filter import EVERYWHERE, Filter
from assistant.memory.history import Exchange
from assistant.memory.in_flight import NOT_SAVED
from assistant.tools.evaluator import Evaluator
from assistant.tools.tool import Tool

if TYPE_CHECKING:
    from assistant.sandbox.sandbox import Sandbox


# The ways to answer that an interface offers, with the mode and strategy that each asks for.
WAYS: dict[str, tuple[Mode, str | None]] = {
    "auto": ("auto", None),
    "search": ("search", None),
    "notes": ("library", None),
    "chat": ("chat", None),
    "compute": ("compute", None),
    "deep": ("auto", DEEP),
    "report": ("auto", REPORT),
    "each": ("auto", EACH),
}


def request_for(
    text: str,
    way: str = "auto",
    *,
    files: Sequence[Path] = (),
    within: Filter = EVERYWHERE,
    strategy: str | None = None,
) -> Request:
    """`strategy` counts only where the way has none of its own."""
    mode, own_strategy = WAYS[way]
    return Request(text, mode, own_strategy or strategy or "direct", tuple(files), "", within)


def way_of(request: Request) -> str:
    """The key of WAYS that asks for it."""
    for wanted in ((request.mode, request.strategy), ("auto", request.strategy), (request.mode, None)):
        if found := [way for way, choice in WAYS.items() if choice == wanted]:
            return found[0]
    return "auto"


async def outcome(events: AsyncIterator[Event], emit: Emit = ignore) -> Finished:
    """Pass on a turn's events, and return the last."""
    async for event in events:
        emit(event)
    assert isinstance(event, Finished), "every turn ends so"
    return event


class Session:
    def __init__(
        self,
        services: Services,
        *,
        conversation: str | None = None,
        approve: Approver = refuse,
        strategy: str | None = None,
        tools: Sequence[Tool] = (),
        evaluator: Evaluator | None = None,
        given: Sequence[Exchange] = (),
        attended: bool = False,
        learns_later: bool = False,
        space: str | None = None,
    ) -> None:
        """`given` are turns from elsewhere that the conversation follows on from. They are not saved.

        `attended`: a person answers `approve`, and may be asked what no program expects.
        `learns_later`: a turn ends with its answer, and leaves its `learning` for the interface to run.
        A conversation that is in a space stays in it, whether or not `space` names it.
        """
        self.attended, self.learns_later = attended, learns_later
        self.learning: Learning | None = None
        self.saved_last = False  # Whether the last turn is in the conversation.
        self.given = given
        self.space = space
        self.services = services
        self.conversation = conversation
        self.tools = tools
        self.evaluator = evaluator
        self._strategy = strategy or ("tools" if tools else "direct")
        self._ask_user = approve
        self._always: set[tuple[str, str]] = set()
        self._sandbox: Sandbox | None = None
        self._task: asyncio.Task[Finished] | None = None

    def stream(
        self,
        text: str,
        *,
        mode: Mode = "auto",
        strategy: str | None = None,
        deep: bool = False,
        files: Sequence[Path] = (),
        attached: str = "",
        within: Filter = EVERYWHERE,
        only_searches: bool = False,
    ) -> AsyncGenerator[Event]:
        """`only_searches` is for a message that the user may not have typed: it runs, calls and remembers nothing."""
        strategy = strategy or (DEEP if deep else self._strategy)
        return self.ask(Request(text, mode, strategy, files, attached, within, only_searches))

    async def ask(self, request: Request) -> AsyncGenerator[Event]:
        """The events of one turn. The request is saved with it, so that it can be asked again as it was."""
        if self._task and not self._task.done():
            busy = UsageError("This conversation is still answering. Wait for it, or cancel it.")
            yield Finished("failed", Answer("", status="failed"), busy)
            return
        loop = asyncio.get_running_loop()
        events: asyncio.Queue[Event | None] = asyncio.Queue()

        def emit(event: Event | None) -> None:
            # Worker threads report too, and may outlive a cancelled turn's loop.
            if not loop.is_closed():
                loop.call_soon_threadsafe(events.put_nowait, event)

        task = self._task = asyncio.create_task(self._run(request, emit))
        task.add_done_callback(lambda _: emit(None))
        try:
            while (event := await events.get()) is not None:
                yield event
            yield Finished("cancelled", Answer("", status="cancelled")) if task.cancelled() else task.result()
        finally:
            await self._stop()

    async def _run(self, request: Request, emit: Emit) -> Finished:
        state, self.learning = TurnState(), None

        def fold(event: Event) -> None:
            state.take(event)
            emit(event)

        run = TurnRun(self, request, fold)
        finished = await run.finish()
        self.learning, self.saved_last = run.learning, run.saved_as is not None
        if run.saved_as is not None and NOT_SAVED not in finished.answer.notices:
            with suppress(AssistantError):  # The answer's own failure to be saved has been reported.
                self.services.records.finish(run.saved_as, list(steps_to_keep(state)), finished.error)
        return finished

    def cancel(self) -> None:
        if self._task and not self._task.cancelling():
            self._task.cancel()

    async def approve(self, request: ApprovalRequest) -> Approval:
        if (request.kind, request.subject) in self._always:
            return Approval(granted=True)
        approval = await self._ask_user(request)
        if approval.granted and approval.always and request.kind != "delete":
            self._always.add((request.kind, request.subject))
        return approval

    def sandbox(self) -> "Sandbox":
        assert self.conversation, "a turn is saved before it runs"
        self._sandbox = self._sandbox or self.services.new_sandbox(self.conversation)
        return self._sandbox

    def abandon_sandbox(self) -> None:
        """For when its event loop has gone. It then ends with the process at the latest."""
        self._sandbox = None

    async def aclose(self) -> None:
        await self._stop()
        sandbox, self._sandbox = self._sandbox, None
        if sandbox:
            await sandbox.aclose()

    async def _stop(self) -> None:
        if self._task and not self._task.done():
            self.cancel()
            await asyncio.wait([self._task])
