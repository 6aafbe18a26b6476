"""The services of a program that stays open: getting the models ready, working while idle, and closing down."""

import asyncio
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from typing import Any

from assistant.app.services import Services
from assistant.config import Settings
from assistant.core.approval import ApprovalRequest, Approver
from assistant.core.events import Emit
from assistant.models.profile import load_profile
from assistant.setup.first_run import ready


class Runtime:
    def __init__(self, settings: Settings, *, incognito: bool, yes: bool) -> None:
        self.services = Services(settings, incognito=incognito)
        self.yes = yes
        self.resources = AsyncExitStack()
        self._warmed = ""
        self._warming: asyncio.Task[None] | None = None
        self._indexing: asyncio.Task[None] | None = None

    async def set_up(self, approve: Approver, emit: Emit, *, thorough: bool = False) -> None:
        """Start the server and offer what is missing. Raises if no chat model answers."""

        async def confirm(question: str) -> bool:
            return self.yes or (await approve(ApprovalRequest("download", question))).granted

        before, saves = self.services.settings, not (self.yes or self.services.incognito)
        after = await self.resources.enter_async_context(
            ready(before, confirm=confirm, emit=emit, thorough=thorough, save_choices=saves)
        )
        if changes := {name: value for name, value in after if value != getattr(before, name)}:
            self.services.change(**changes)
        if after.base_url:  # `ready` looks after Ollama alone.
            await load_profile(after)

    def warm(self) -> None:
        """Load a newly chosen model, so that the first question does not wait for it."""
        if self._warmed != self.services.settings.model:
            self._warmed = self.services.settings.model
            if self._warming:
                self._warming.cancel()
            self._warming = _quietly(self.services.warm())

    def index_while_idle(self) -> None:
        if self._indexing is None or self._indexing.done():
            self._indexing = _quietly(self.services.index_in_background())

    def stop_indexing(self) -> None:
        if self._indexing:
            self._indexing.cancel()

    async def aclose(self) -> None:
        tasks = [task for task in (self._warming, self._indexing) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        async with self.resources:
            await self.services.aclose()


def _quietly(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """Run work that only saves time. If the cause of a failure matters, the next turn reports it."""
    task = asyncio.create_task(work)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    return task
