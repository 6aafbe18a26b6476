"""The runtime behind the window: it shows set-up and other work that belongs to no turn."""

import asyncio
from typing import Any

from assistant.app.runtime import Runtime
from assistant.app.work import Work
from assistant.config import Settings
from assistant.core import events
from assistant.core.approval import Approval, ApprovalRequest
from assistant.tui.remedies import explained, with_remedy
from assistant.tui.screens.dialogs import Confirm, ask
from assistant.tui.window import Window


class Backend(Runtime):
    def __init__(self, app: Window, settings: Settings) -> None:
        super().__init__(settings, incognito=app.incognito, yes=app.yes)
        self._app = app
        self._loop = asyncio.get_running_loop()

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
        self.set_up_again()

    async def choose_model(self, name: str) -> None:
        """For this window. A missing model is offered for download."""
        await self.settled()
        with self._app.activity.during():
            await self.switch_model(name, self._approve, self.emit, save=False)
        self._app.status.window, self._app.status.speed = 0, None
        self._show_settings()
        if not self.is_ready:
            self.set_up_again()

    async def _set_up(self, thorough: bool, work: Work) -> None:
        await self._app.loaded.wait()  # Opening a conversation would wipe what set-up has said.
        try:
            with self._app.activity.during():
                await self._prepare(self._approve, self.emit, thorough)
        except Exception as error:
            if not self._awaited:
                self._app.transcript.note(explained(error), error=True)
            raise
        self._show_settings()

    async def _approve(self, request: ApprovalRequest) -> Approval:
        return Approval(bool(await ask(self._app, Confirm("Set-up", request.text))))

    def _show_settings(self) -> None:
        self._app.status.model = self.services.settings.model
        self._app.status.offline = self.services.settings.offline
