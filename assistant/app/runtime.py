"""The services of a program that stays open: getting the models ready, working while idle, and closing down."""

import asyncio
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

from assistant.app.services import Services
from assistant.app.work import Work
from assistant.config import Settings
from assistant.core.approval import ApprovalRequest, Approver
from assistant.core.errors import AssistantError, UsageError
from assistant.core.events import Emit
from assistant.core.remedies import Remedy
from assistant.models.profile import load_profile
from assistant.setup.choices import save_setting
from assistant.setup.first_run import ready


class Runtime:
    """Set-up begins at once."""

    def __init__(self, settings: Settings, *, incognito: bool, yes: bool) -> None:
        self.services = Services(settings, incognito=incognito)
        self.yes = yes
        self.resources = AsyncExitStack()
        self._awaited = 0  # By how many callers, who report its failure themselves.
        self.setup = Work("Getting ready", partial(self._set_up, False))
        self._warmed = ""
        self._warming: asyncio.Task[None] | None = None
        self._indexing: asyncio.Task[None] | None = None

    @property
    def is_ready(self) -> bool:
        return self.setup.done and self.setup.state.answer.status == "complete"

    def set_up_again(self, *, thorough: bool = False) -> None:
        self.setup.stop()
        self.setup = Work(self.setup.title, partial(self._set_up, thorough))

    async def settled(self) -> None:
        """Wait for set-up to end either way. It chooses the embedding model, which the library's index then keeps."""
        while not self.setup.done:
            await asyncio.wait([self.setup.task])

    async def ready(self) -> None:
        """Wait for a chat model. A set-up that failed is tried again, as the user may have mended the cause.

        A download goes on when the caller is cancelled.
        """
        if self.setup.done and not self.is_ready:
            self.set_up_again()
        self._awaited += 1
        try:
            await self.settled()
        finally:
            self._awaited -= 1
        if self.setup.task.cancelled():
            raise AssistantError("setup", "Getting ready was stopped.", Remedy("setup"))
        self.setup.task.result()

    async def _set_up(self, thorough: bool, work: Work) -> None:
        await self._prepare(work.approve, work.emit, thorough)

    async def _prepare(self, approve: Approver, emit: Emit, thorough: bool) -> None:
        """Start the server and offer what is missing. Raises if no chat model answers."""
        before, saves = self.services.settings, not (self.yes or self.services.incognito)
        confirm = partial(self._may_download, approve)
        after = await self.resources.enter_async_context(
            ready(before, confirm=confirm, emit=emit, thorough=thorough, save_choices=saves)
        )
        if changes := {name: value for name, value in after if value != getattr(before, name)}:
            self.services.change(**changes)
        if after.base_url:  # `ready` looks after Ollama alone.
            await load_profile(after)
        if not self._awaited:
            self._warm()

    async def switch_model(self, name: str, approve: Approver, emit: Emit, *, save: bool) -> None:
        """Use this model from now on, and with `save` also at the next start.

        One that is missing is downloaded if `approve` agrees. On any failure the earlier model stays in use.
        """
        if not (name := name.strip()) or " " in name or not name.isprintable():
            raise UsageError("Give a model's name, such as llama3.2.")
        wanted = self.services.settings.model_copy(update={"model": name})
        confirm = partial(self._may_download, approve)
        await self.resources.enter_async_context(ready(wanted, confirm=confirm, emit=emit, reranker=False))
        if save and not self.services.incognito:
            save_setting(wanted.home, "model", name)
        self.services.change(model=name)
        self._warm()

    async def _may_download(self, approve: Approver, question: str) -> bool:
        return self.yes or (await approve(ApprovalRequest("download", question))).granted

    def _warm(self) -> None:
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
        tasks = [task for task in (self.setup.task, self._warming, self._indexing) if task]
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
