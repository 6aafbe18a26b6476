"""What all tabs share: the services, the open sessions and whatever is running."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aiohttp import web

from assistant.app.services import Services
from assistant.app.session import Session
from assistant.config import Settings
from assistant.core.approval import Approval, ApprovalRequest
from assistant.core.errors import AssistantError, UsageError
from assistant.page.work import Work
from assistant.setup.first_run import ready

_KEPT = 20  # Of works that have ended, and of sessions, each of which may hold a sandbox.


@dataclass(frozen=True)
class Asked:
    """A turn. `after` is the last one that was saved before it, and `options` are those of `Session.stream`."""

    work: Work
    conversation: str
    after: int
    options: dict[str, Any]


class Hub:
    def __init__(self, settings: Settings, *, incognito: bool, yes: bool) -> None:
        self.services = Services(settings, incognito=incognito)
        self.turns: dict[str, Asked] = {}
        self.jobs: list[Work] = []
        self.checks: list[Work] = []
        self._yes = yes
        self._uploaded_to: set[str] = set()
        self._sessions: dict[str, Session] = {}
        self._resources = AsyncExitStack()
        self._idle: asyncio.Task[None] | None = None
        self._scratch = Path(self._resources.enter_context(tempfile.TemporaryDirectory(prefix="assistant-")))
        self._sweep_uploads()
        self.setup = Work("Getting ready", self._set_up)

    def work(self, id: str) -> Work:
        works = [self.setup, *self.jobs, *self.checks, *(asked.work for asked in self.turns.values())]
        if found := [work for work in works if work.id == id]:
            return found[0]
        raise web.HTTPNotFound(text="That is no longer running. Reload the page.")

    def asked(self, work: Work) -> Asked | None:
        return next((asked for asked in self.turns.values() if asked.work is work), None)

    def start_job(self, title: str, run: Callable[[Work], Awaitable[str | None]]) -> Work:
        self.jobs = [*(job for job in self.jobs if not job.seen), work := Work(title, run)]
        return work

    def start_check(self, title: str, run: Callable[[Work], Awaitable[str | None]]) -> Work:
        self.checks = [*self.checks[-_KEPT:], work := Work(title, run)]
        return work

    def ask(self, conversation: str, text: str, space: str | None, options: dict[str, Any]) -> Asked:
        self.require_idle(conversation)

        async def run(work: Work) -> None:
            await self.ready()
            session = await self._session(conversation, space)
            work.on_stop = session.cancel
            async for event in session.stream(text, **options):
                work.take(event)
            self._while_idle(self.services.index_in_background)

        if self._idle:
            self._idle.cancel()
        after = max((turn.id for turn in self.services.conversations.turns(conversation, 1)), default=0)
        self.turns.pop(conversation, None)
        for ended in [id for id, asked in self.turns.items() if asked.work.done][:-_KEPT]:
            del self.turns[ended]
        self.turns[conversation] = asked = Asked(Work(text, run), conversation, after, options)
        return asked

    def require_idle(self, conversation: str) -> None:
        if conversation in self.turns and not self.turns[conversation].work.done:
            raise UsageError("This conversation is still answering. Wait for it, or stop it.")

    def uploads(self, conversation: str | None) -> Path:
        """Among a conversation's outputs, so that they are erased with it. Any others go when the server ends."""
        if conversation and not self.services.incognito:
            self._uploaded_to.add(conversation)
            return self.services.settings.home / "outputs" / conversation
        return self._scratch

    async def ready(self) -> None:
        self.retry_setup()
        await asyncio.wait([self.setup.task])
        if self.setup.error or self.setup.task.cancelled():
            raise AssistantError("setup", self.setup.error or "Getting ready was stopped. Try again.")

    def retry_setup(self) -> None:
        """The user may have mended the cause."""
        if self.setup.done and (self.setup.error or self.setup.task.cancelled()):
            self.setup = Work(self.setup.title, self._set_up)

    async def settled(self) -> None:
        """Set-up chooses the embedding model, which the library's index then keeps."""
        await asyncio.wait([self.setup.task])

    def stop_indexing(self) -> None:
        if self._idle:
            self._idle.cancel()

    def forget_ended(self) -> None:
        """They hold copies of what may just have been erased."""
        self.turns = {id: asked for id, asked in self.turns.items() if not asked.work.done}
        self.checks = [work for work in self.checks if not work.done]

    async def aclose(self) -> None:
        works = [self.setup, *self.jobs, *self.checks, *(asked.work for asked in self.turns.values())]
        for work in works:
            work.stop()
        if self._idle:
            self._idle.cancel()
        await asyncio.wait([work.task for work in works])
        async with self._resources:
            for id in self._uploaded_to:  # What came with a message that was never saved.
                if not self.services.conversations.turns(id, 1):
                    self.services.eraser.outputs.delete_folder(id)
            for session in self._sessions.values():
                await session.aclose()
            await self.services.aclose()

    def _sweep_uploads(self) -> None:
        """Of a page that was killed. While another page runs, its uploads may still get their message."""
        if not self.services.incognito:
            with suppress(TimeoutError):
                self._resources.enter_context(self.services.store.lock("page", timeout=0))
                self.services.eraser.sweep_uploads()

    async def _session(self, conversation: str, space: str | None) -> Session:
        async def approve(request: ApprovalRequest) -> Approval:
            if self._yes and request.is_covered_by_yes:
                return Approval(granted=True)
            approval = await self.turns[conversation].work.approve(request)
            if request.kind == "delete" and approval.granted:
                self.forget_ended()
            return approval

        session = self._sessions.pop(conversation, None) or Session(
            self.services, approve=approve, attended=True
        )
        session.conversation, session.space = conversation, space
        self._sessions[conversation] = session
        for id in list(self._sessions)[:-_KEPT]:
            if id not in self.turns or self.turns[id].work.done:
                await self._sessions.pop(id).aclose()
        return session

    async def _set_up(self, work: Work) -> None:
        async def confirm(question: str) -> bool:
            return self._yes or (await work.approve(ApprovalRequest("download", question))).granted

        before, asks = self.services.settings, not (self._yes or self.services.incognito)
        after = await self._resources.enter_async_context(
            ready(before, confirm=confirm, emit=work.emit, save_choices=asks)
        )
        if changes := {name: value for name, value in after if value != getattr(before, name)}:
            self.services.change(**changes)
        if not self.turns:
            self._while_idle(self.services.warm)

    def _while_idle(self, work: Callable[[], Awaitable[None]]) -> None:
        if not self._idle or self._idle.done():
            self._idle = _quietly(work)


def _quietly(work: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
    """Such work only saves time. If the cause of a failure matters, the next turn reports it."""

    async def run() -> None:
        with suppress(Exception):
            await work()

    return asyncio.create_task(run())


HUB = web.AppKey("hub", Hub)
