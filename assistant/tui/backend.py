"""The services behind the window: getting the model ready, idle work, and closing down."""

import asyncio
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from typing import Any

from assistant.app.services import Services
from assistant.config import Settings
from assistant.core import events
from assistant.core.errors import AssistantError, as_failure
from assistant.setup.first_run import ready
from assistant.tui.remedies import explained, with_remedy
from assistant.tui.screens.dialogs import Confirm, ask
from assistant.tui.window import Window


class Backend:
    def __init__(self, app: Window, settings: Settings) -> None:
        self._app = app
        self._loop = asyncio.get_running_loop()
        self.services = Services(settings, incognito=app.incognito)
        self._resources = AsyncExitStack()
        self._setup: asyncio.Task[AssistantError | None] | None = None
        self._turn_is_waiting = False
        self._warmed = ""
        self._warming: asyncio.Task[None] | None = None
        self._indexing: asyncio.Task[None] | None = None

    @property
    def is_ready(self) -> bool:
        return bool(self._setup and self._setup.done() and self._setup.result() is None)

    def start(self) -> asyncio.Task[AssistantError | None]:
        """Set up, or try again if the last attempt failed: the user may have fixed the cause."""
        if self._setup is None or (self._setup.done() and not self.is_ready):
            self._setup = asyncio.create_task(self._set_up())
        return self._setup

    async def wait_until_ready(self) -> None:
        self._turn_is_waiting = True
        try:
            # A download goes on when the message that waited for it is cancelled.
            error = await asyncio.shield(self.start())
        finally:
            self._turn_is_waiting = False
        if error:
            raise error

    async def settled(self) -> None:
        """Wait for set-up to end either way. It chooses the embedding model, which the index then keeps."""
        while self._setup and not self._setup.done():
            await asyncio.wait([self._setup])

    async def _set_up(self) -> AssistantError | None:
        before = self.services.settings
        try:
            asked = not (self._app.yes or self._app.incognito)
            setup = ready(before, confirm=self._confirm, emit=self.emit, save_choices=asked)
            after = await self._resources.enter_async_context(setup)
        except Exception as error:
            failure = as_failure(error)
            if not self._turn_is_waiting:
                self._app.transcript.note(explained(failure), error=True)
            return failure
        finally:
            self._loop.call_soon(self._app.activity.clear)
        if changes := {name: value for name, value in after if value != getattr(before, name)}:
            self._apply(changes)
        if after.model != self._warmed and not self._turn_is_waiting:
            self._warm()
        self._warmed = after.model
        return None

    async def _confirm(self, question: str) -> bool:
        return self._app.yes or bool(await ask(self._app, Confirm("Set-up", question)))

    def emit(self, event: events.Event) -> None:
        """Show work that belongs to no turn. Any thread may call this."""
        if self._loop.is_closed() or not self._app.is_running:
            return
        if isinstance(event, events.Progress):
            self._loop.call_soon_threadsafe(self._app.activity.show, event.text, event.done, event.total)
        elif isinstance(event, events.Notice):
            self._loop.call_soon_threadsafe(self._app.transcript.note, with_remedy(event.text, event.remedy))

    def change(self, **settings: Any) -> None:
        """Set-up runs again, since it is what refuses a cloud model while offline."""
        self._apply(settings)
        if self._setup:
            self._setup.cancel()
        self._setup = asyncio.create_task(self._set_up())

    def _apply(self, settings: dict[str, Any]) -> None:
        self.services.change(**settings)
        self._app.status.model = self.services.settings.model
        self._app.status.offline = self.services.settings.offline

    def _warm(self) -> None:
        if self._warming:
            self._warming.cancel()
        self._warming = _quietly(self.services.warm())

    def index_while_idle(self) -> None:
        if self.is_ready and (self._indexing is None or self._indexing.done()):
            self._indexing = _quietly(self.services.index_in_background())

    def stop_indexing(self) -> None:
        if self._indexing:
            self._indexing.cancel()

    async def aclose(self) -> None:
        tasks = [task for task in (self._setup, self._warming, self._indexing) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        async with self._resources:
            await self.services.aclose()


def _quietly(work: Coroutine[Any, Any, object]) -> asyncio.Task[Any]:
    """Idle work only saves time. If its cause of failure matters, the next turn reports it."""
    task = asyncio.create_task(work)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    return task
