"""Something that runs: a turn, a check, a download. It goes on whether or not anything shows it."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field

from assistant.app.turn_state import TurnState
from assistant.core import events
from assistant.core.approval import Approval, ApprovalRequest
from assistant.core.errors import as_failure

_FRAME_SECONDS, _HEARTBEAT_SECONDS = 0.08, 15


def new_id() -> str:
    return os.urandom(5).hex()


@dataclass
class Question:
    request: ApprovalRequest
    reply: asyncio.Future[Approval]
    id: str = field(default_factory=new_id)


class Work:
    """`result` is what a job tells when it ends. `seen`: a tab has shown that.

    A `quiet` job takes no room until it has something to ask or to tell.
    """

    def __init__(
        self, title: str, run: Callable[["Work"], Awaitable[str | None]], quiet: bool = False
    ) -> None:
        self.id, self.title, self.quiet = new_id(), title, quiet
        self.state = TurnState()
        self.questions: list[Question] = []
        self.result = ""
        self.done = self.seen = self.stopped = False
        self.on_stop: Callable[[], object] | None = None
        self._loop, self._changed = asyncio.get_running_loop(), asyncio.Event()
        self.task = asyncio.ensure_future(run(self))
        self.task.add_done_callback(self._end)

    def emit(self, event: events.Event) -> None:
        """Any thread may call this."""
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self.take, event)

    def take(self, event: events.Event) -> None:
        self.state.take(event)
        self._touch()

    async def approve(self, request: ApprovalRequest) -> Approval:
        self.questions.append(question := Question(request, self._loop.create_future()))
        self._touch()
        try:
            return await question.reply
        finally:
            self.questions.remove(question)
            self._touch()

    def reply(self, question: str, approval: Approval) -> None:
        """It names its question, so that a tab that is behind approves nothing that it has not shown."""
        for asked in self.questions:
            if asked.id == question and not asked.reply.done():
                asked.reply.set_result(approval)

    def stop(self) -> None:
        self.stopped = True
        (self.on_stop or self.task.cancel)()

    async def frames(self) -> AsyncIterator[None]:
        """Yields at once and after each change, until it is done."""
        while not self.done:
            changed = self._changed
            yield
            await asyncio.wait([waiting := asyncio.ensure_future(changed.wait())], timeout=_HEARTBEAT_SECONDS)
            waiting.cancel()
            await asyncio.sleep(_FRAME_SECONDS)

    def _end(self, task: "asyncio.Future[str | None]") -> None:
        if task.cancelled():
            self.result = "Stopped."
            self.take(events.Finished("cancelled", self.state.answer))
        elif isinstance(error := task.exception(), Exception):
            self.take(events.Finished("failed", self.state.answer, as_failure(error)))
        else:
            self.result = task.result() or ""
        self.done = True
        self._touch()

    def _touch(self) -> None:
        changed, self._changed = self._changed, asyncio.Event()
        changed.set()
