"""The Python interface."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from datetime import date
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

from assistant.agents.registry import EACH, REPORT, STRATEGIES
from assistant.app import adding
from assistant.app.checking import check_text
from assistant.app.services import Services
from assistant.app.session import Session, outcome
from assistant.app.values import Report, Space, Spaces
from assistant.app.watching import Watcher
from assistant.config import load_settings
from assistant.core.answers import Answer, Mode
from assistant.core.approval import OPTIONAL, Approval, ApprovalRequest, refuse
from assistant.core.errors import AssistantError, UsageError
from assistant.core.events import Emit, Event, Finished, Notice, ignore
from assistant.setup.first_run import ready
from assistant.tools.evaluator import Evaluator
from assistant.tools.tool import Tool, as_tools, call_either
from assistant.tools.toolbox import RESERVED
from assistant.watches.changes import Change, WatchResult
from assistant.watches.storage import Watch, Watches


class Assistant:
    """One conversation. Settings that are not given come from the environment and config.toml.

    `approve(kind, text)` is asked before code, a plan or a tool with side effects runs; without it they are
    refused. Nothing is downloaded: run `assistant setup` first.
    """

    def __init__(
        self,
        tools: Sequence[Tool | Callable[..., Any]] = (),
        strategy: str | None = None,
        evaluator: Evaluator | None = None,
        *,
        model: str | None = None,
        home: str | PathLike[str] | None = None,
        offline: bool | None = None,
        conversation: str | None = None,
        incognito: bool = False,
        approve: Callable[[str, str], Any] | None = None,
        space: str | None = None,
    ) -> None:
        if strategy not in (None, *STRATEGIES):
            raise UsageError(f"There is no strategy “{strategy}”. Choose from: {', '.join(STRATEGIES)}.")

        async def ask_user(request: ApprovalRequest) -> Approval:
            if not approve or request.kind in ("outline", "download"):
                return await refuse(request)
            granted = bool(await call_either(approve, request.kind, request.text))
            # A callback has no boxes to tick, so it is called again for the mentions, before anything is erased.
            mentions = "\n".join([OPTIONAL, *request.optional])
            if granted and request.optional and await call_either(approve, request.kind, mentions):
                return Approval(granted, ticked=frozenset(range(len(request.optional))))
            return Approval(granted)

        self._approve = ask_user
        self._settings = load_settings(model=model, home=home, offline=offline)
        self._services = Services(self._settings, incognito=incognito)
        self._session = Session(
            self._services,
            conversation=self._services.conversations.resolve(conversation) if conversation else None,
            approve=ask_user,
            strategy=strategy,
            tools=as_tools(tools, RESERVED),
            evaluator=evaluator,
            space=space and self._services.spaces.get(space).name,
        )
        self._calls = 0
        self._own_loop: asyncio.AbstractEventLoop | None = None
        self._last_loop: asyncio.AbstractEventLoop | None = None

    async def stream(
        self,
        text: str,
        *,
        mode: Mode = "auto",
        files: Sequence[str | PathLike[str]] = (),
        sites: Sequence[str] = (),
        paths: Sequence[str | PathLike[str]] = (),
        since: str | date | None = None,
        report: bool = False,
        each: bool = False,
    ) -> AsyncIterator[Event]:
        """The turn's events. The last is always `Finished`, which holds the checked answer or the error."""
        early: list[Event] = []
        async with self._connected(), contextlib.AsyncExitStack() as stack:
            try:
                within = self._services.filter(_listed(sites), _listed(paths), since)
                usable = await stack.enter_async_context(
                    ready(self._settings, confirm=None, emit=early.append)
                )
            except AssistantError as error:
                yield Finished("failed", Answer("", status="failed"), error)
                return
            if usable != self._services.settings:
                self._services.change(model=usable.model, embed_model=usable.embed_model)
            for notice in early:
                if isinstance(notice, Notice):
                    yield notice
            events = self._session.stream(
                text,
                mode=mode,
                files=[Path(file) for file in files],
                within=within,
                strategy=REPORT if report else EACH if each else None,
            )
            async for event in await stack.enter_async_context(contextlib.aclosing(events)):
                yield event

    async def ask(
        self,
        text: str,
        *,
        mode: Mode = "auto",
        files: Sequence[str | PathLike[str]] = (),
        sites: Sequence[str] = (),
        paths: Sequence[str | PathLike[str]] = (),
        since: str | date | None = None,
        report: bool = False,
        each: bool = False,
    ) -> Answer:
        """Raises `AssistantError` if the turn fails."""
        finished = await outcome(
            self.stream(
                text, mode=mode, files=files, sites=sites, paths=paths, since=since, report=report, each=each
            )
        )
        if finished.error:
            raise finished.error
        return finished.answer

    def ask_sync(
        self,
        text: str,
        *,
        mode: Mode = "auto",
        files: Sequence[str | PathLike[str]] = (),
        sites: Sequence[str] = (),
        paths: Sequence[str | PathLike[str]] = (),
        since: str | date | None = None,
        report: bool = False,
        each: bool = False,
    ) -> Answer:
        """Like `ask`. It uses an event loop of its own, so it also works inside a running one."""
        if self._own_loop is None:
            self._own_loop = asyncio.new_event_loop()
            threading.Thread(target=_serve, args=(self._own_loop,), daemon=True).start()
        pending = asyncio.run_coroutine_threadsafe(
            self.ask(
                text, mode=mode, files=files, sites=sites, paths=paths, since=since, report=report, each=each
            ),
            self._own_loop,
        )
        try:
            return pending.result()
        finally:
            pending.cancel()

    async def check(
        self,
        text: str,
        *,
        files: Sequence[str | PathLike[str]] = (),
        question: str = "",
        second_opinion: bool = False,
    ) -> Answer:
        """Check any text against `files`, which may be addresses, or else against a search. No turn is added."""
        async with self._connected():
            return await check_text(
                self._services,
                text,
                against=[fspath(f) for f in files],
                question=question,
                second_opinion=second_opinion,
                approve=self._approve,
            )

    def save(self, answer: Answer, path: str | PathLike[str]) -> None:
        """Write an answer with its sources to a .md, .html or .docx file, or a table to .csv or .xlsx, replacing any of that name."""
        from assistant.export.saving import save

        save(answer, Path(path))

    def messages(self) -> list[dict[str, str]]:
        """The conversation so far, as `{"role", "content"}`."""
        conversation = self._session.conversation
        saved = self._services.conversations.messages(conversation) if conversation else []
        return [{"role": message["role"], "content": message["content"]} for message in saved]

    async def aclose(self) -> None:
        """Stop the sandbox and close the home folder. Both also end with the process."""
        await self._leave_other_loop()
        await self._session.aclose()
        await self._services.aclose()
        if self._own_loop:
            self._own_loop.call_soon_threadsafe(self._own_loop.stop)
            self._own_loop = None

    async def add_site(self, url: str, *, max_pages: int | None = None, on_event: Emit = ignore) -> Report:
        """Add the pages under an address: 500 at most, or the limit it had. Raises if none could be read."""
        async with self._apart(on_event) as own:
            report = await adding.add(own, [url], on_event, crawl=True, max_pages=max_pages)
        if report.failed and not (report.added or report.changed or report.unchanged):
            raise AssistantError("library", "Could not add {}: {}".format(*report.failed[-1]))
        return report

    async def sync(self, *, on_event: Emit = ignore) -> Report:
        """Bring the library's folders, files and sites up to date."""
        async with self._apart(on_event) as own:
            return await adding.sync(own, on_event)

    async def save_space(
        self,
        name: str,
        *,
        paths: Sequence[str | PathLike[str]] | None = None,
        sites: Sequence[str] | None = None,
        instructions: str | None = None,
    ) -> Space:
        """Make a space, or change the parts of it that are given. `Assistant(space=name)` then works inside it."""
        chosen = (None if names is None else _listed(names) for names in (paths, sites))
        async with self._apart(ignore) as own:
            return await own.save_space(name, next(chosen), next(chosen), instructions, ignore)

    async def watch(
        self,
        text: str,
        *,
        sites: Sequence[str] = (),
        paths: Sequence[str | PathLike[str]] = (),
        since: str | None = None,
    ) -> tuple[Watch, Answer]:
        """Answer a question now, and keep it."""
        async with self._apart(ignore, chat=True) as own:
            return await Watcher(own).add(
                text, sites=_listed(sites), paths=_listed(paths), since=since, space=self._space()
            )

    async def run_watches(self, id: int | None = None) -> list[WatchResult]:
        """Look again: at one watch, or at all those of this space."""
        async with self._apart(ignore, chat=True) as own:
            return await Watcher(own).run([own.watches.get(id)] if id else own.watches.items(self._space()))

    def _space(self) -> str | None:
        return self._session.space or self._services.conversations.space_of(self._session.conversation)

    async def recheck(self) -> list[Change]:
        """How the sources of this conversation's last answer have changed since."""
        async with self._connected():
            return await Watcher(self._services).recheck(self._session.conversation or "")

    @property
    def spaces(self) -> Spaces:
        return self._services.spaces

    @property
    def watches(self) -> Watches:
        return self._services.watches

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    @contextlib.asynccontextmanager
    async def _apart(self, emit: Emit, *, chat: bool = False) -> AsyncIterator[Services]:
        """Parts of their own, so that questions can be asked meanwhile."""
        async with (
            ready(self._settings, confirm=None, emit=emit, chat=chat, reranker=False) as usable,
            contextlib.aclosing(Services(usable, incognito=self._services.incognito)) as services,
        ):
            yield services

    @contextlib.asynccontextmanager
    async def _connected(self) -> AsyncIterator[None]:
        """The last call to end closes the connections, as the next may come on another loop."""
        await self._leave_other_loop()
        self._calls += 1
        try:
            yield
        finally:
            self._calls -= 1
            if not self._calls:
                await self._services.disconnect()

    async def _leave_other_loop(self) -> None:
        """A sandbox belongs to the loop that started it."""
        before, self._last_loop = self._last_loop, asyncio.get_running_loop()
        if before is None or before is self._last_loop:
            return
        if before is self._own_loop:
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._session.aclose(), before))
        else:
            self._session.abandon_sandbox()


def _listed(names: Sequence[str | PathLike[str]]) -> list[str]:
    """One name alone would otherwise be taken letter by letter."""
    return [fspath(names)] if isinstance(names, str | PathLike) else [fspath(name) for name in names]


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with contextlib.closing(loop):
        loop.run_forever()
