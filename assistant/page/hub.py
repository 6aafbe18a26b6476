"""What all tabs share: the services, the open sessions and whatever is running."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from assistant.app.runtime import Runtime
from assistant.app.session import Session, outcome
from assistant.app.turns import Request
from assistant.app.work import Work, new_id
from assistant.audits.findings import Audit
from assistant.config import Settings
from assistant.core.approval import Approval, ApprovalRequest
from assistant.core.documents import Document
from assistant.core.errors import UsageError

_KEPT = 20  # Of works that have ended, and of sessions, each of which may hold a sandbox.


@dataclass(frozen=True)
class Asked:
    """A turn. `after` is the last one that was saved before it."""

    work: Work
    conversation: str
    after: int
    request: Request


class Check(Work):
    """The check of a text, with what its form offers again, or the `audit` of a draft.

    An upload is kept in memory alone, among the `files`.
    """

    named = question = ""
    files: Sequence[Document] = ()
    audit: Audit | None = None


class Hub(Runtime):
    """`scratch` holds the uploads of an incognito page. It goes when the server ends."""

    def __init__(self, settings: Settings, *, incognito: bool, yes: bool) -> None:
        super().__init__(settings, incognito=incognito, yes=yes)
        self.turns: dict[str, Asked] = {}
        self.jobs: list[Work] = []
        self.checks: list[Check] = []
        self.scratch = Path(self.resources.enter_context(tempfile.TemporaryDirectory(prefix="assistant-")))
        self._id = new_id()
        self._uploaded_to: set[str] = set()
        self._sessions: dict[str, Session] = {}

    @property
    def works(self) -> list[Work]:
        return [self.setup, *self.jobs, *self.checks, *(asked.work for asked in self.turns.values())]

    def work(self, id: str) -> Work:
        if found := [work for work in self.works if work.id == id]:
            return found[0]
        raise web.HTTPNotFound(text="That is no longer running. Reload the page.")

    def asked(self, work: Work) -> Asked | None:
        return next((asked for asked in self.turns.values() if asked.work is work), None)

    def start_job(
        self, title: str, run: Callable[[Work], Awaitable[str | None]], quiet: bool = False
    ) -> Work:
        self.jobs = [*(job for job in self.jobs if not job.seen), work := Work(title, run, quiet)]
        return work

    def keep(self, check: Check) -> Check:
        self.checks = [*self.checks[-_KEPT:], check]
        return check

    def check(self, id: str) -> Check:
        if not isinstance(work := self.work(id), Check):
            raise web.HTTPNotFound(text="There is no check at this address.")
        return work

    def ask(self, conversation: str, request: Request, space: str | None) -> Asked:
        self.require_idle(conversation)

        async def run(work: Work) -> None:
            await self.ready()
            session = await self._session(conversation, space)
            work.on_stop = session.cancel
            await outcome(session.ask(request), work.take)
            if learn := session.learning:
                self.start_job("Memory", lambda job: learn(job.emit, job.approve), quiet=True)
            self.index_while_idle()

        self.stop_indexing()
        after = max((turn.id for turn in self.services.conversations.turns(conversation, 1)), default=0)
        self.turns.pop(conversation, None)
        for ended in [id for id, asked in self.turns.items() if asked.work.done][:-_KEPT]:
            del self.turns[ended]
        self.turns[conversation] = asked = Asked(Work(request.text, run), conversation, after, request)
        return asked

    def require_idle(self, conversation: str) -> None:
        if conversation in self.turns and not self.turns[conversation].work.done:
            raise UsageError("This conversation is still answering. Wait for it, or stop it.")

    def uploads(self, conversation: str | None) -> Path:
        """Among a conversation's outputs, so that they are erased with it.

        Any others lie in the home too, where erasure reaches. They go when the server ends, or next starts.
        """
        name = conversation or f"unsaved-{self._id}"
        if self.services.incognito:
            return self.scratch / name
        self._uploaded_to.add(name)
        return self.services.settings.home / "outputs" / name

    @property
    def waiting(self) -> Path:
        """The folder of the files that wait for their message."""
        return self.uploads(f"waiting-{self._id}") / "attached"

    def forget_ended(self) -> None:
        """They hold copies of what may just have been erased."""
        self.turns = {id: asked for id, asked in self.turns.items() if not asked.work.done}
        self.checks = [work for work in self.checks if not work.done]
        for learning in (job for job in self.jobs if job.quiet):
            learning.stop()

    async def aclose(self) -> None:
        for work in (works := self.works):
            work.stop()
        await asyncio.wait([work.task for work in works])
        try:
            for id in self._uploaded_to:  # What came with a message that was never saved.
                if not self.services.conversations.turns(id, 1):
                    self.services.eraser.outputs.delete_folder(id)
            for session in self._sessions.values():
                await session.aclose()
        finally:
            await super().aclose()

    def sweep_uploads(self) -> None:
        """Of a page that was killed. While another page runs, its uploads may still get their message."""
        if not self.services.incognito:
            with suppress(TimeoutError):
                self.resources.enter_context(self.services.store.lock("page", timeout=0))
                self.services.eraser.sweep_uploads()

    async def _session(self, conversation: str, space: str | None) -> Session:
        async def approve(request: ApprovalRequest) -> Approval:
            if self.yes and request.is_covered_by_yes:
                return Approval(granted=True)
            approval = await self.turns[conversation].work.approve(request)
            if request.kind == "delete" and approval.granted:
                self.forget_ended()
            return approval

        session = self._sessions.pop(conversation, None) or Session(
            self.services, approve=approve, attended=True, learns_later=True
        )
        session.conversation, session.space = conversation, space
        self._sessions[conversation] = session
        for id in list(self._sessions)[:-_KEPT]:
            if id not in self.turns or self.turns[id].work.done:
                await self._sessions.pop(id).aclose()
        return session


HUB = web.AppKey("hub", Hub)
