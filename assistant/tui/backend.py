"""The runtime behind the window: it shows set-up and other work that belongs to no turn."""

import asyncio
from typing import Any

from assistant.app.models import switch_model
from assistant.app.runtime import Runtime
from assistant.config import Settings
from assistant.core import events
from assistant.core.approval import Approval, ApprovalRequest
from assistant.core.errors import AssistantError, as_failure
from assistant.tui.remedies import explained, with_remedy
from assistant.tui.screens.dialogs import Confirm, ask
from assistant.tui.window import Window


class Backend(Runtime):
    def __init__(self, app: Window, settings: Settings) -> None:
        super().__init__(settings, incognito=app.incognito, yes=app.yes)
        self._app = app
        self._loop = asyncio.get_running_loop()
        self._setup: asyncio.Task[AssistantError | None] | None = None
        self._turn_is_waiting = False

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

    def emit(self, event: events.Event) -> None:
        """Show work that belongs to no turn. Any thread may call this."""
        if self._loop.is_closed() or not self._app.is_running:
            return
        if isinstance(event, events.Progress):
            self._loop.call_soon_threadsafe(self._app.activity.show, event.text, event.done, event.total)
        elif isinstance(event, events.Notice):
            self._loop.call_soon_threadsafe(self._app.transcript.note, with_remedy(event.text, event.remedy))

    def change(self, **settings: Any) -> None:
        """Change settings and set up again, since set-up is what refuses a cloud model while offline."""
        self.services.change(**settings)
        self._show_settings()
        if self._setup:
            self._setup.cancel()
        self._setup = asyncio.create_task(self._set_up())

    async def switch_model(self, name: str) -> None:
        """For this window. A missing model is offered for download."""
        await self.settled()
        try:
            await switch_model(self, name, self._approve, self.emit, save=False)
        finally:
            self._loop.call_soon(self._app.activity.clear)
        self._app.status.window, self._app.status.speed = 0, None
        self._show_settings()
        self.start()

    async def aclose(self) -> None:
        if self._setup:
            self._setup.cancel()
            await asyncio.wait([self._setup])
        await super().aclose()

    async def _set_up(self) -> AssistantError | None:
        try:
            await self.set_up(self._approve, self.emit)
        except Exception as error:
            if not self._turn_is_waiting:
                self._app.transcript.note(explained(error), error=True)
            return as_failure(error)
        finally:
            self._loop.call_soon(self._app.activity.clear)
        self._show_settings()
        if not self._turn_is_waiting:
            self.warm()
        return None

    async def _approve(self, request: ApprovalRequest) -> Approval:
        return Approval(bool(await ask(self._app, Confirm("Set-up", request.text))))

    def _show_settings(self) -> None:
        self._app.status.model = self.services.settings.model
        self._app.status.offline = self.services.settings.offline
