"""The open conversation: it sends messages to a session and hands the events to the screen."""

import asyncio
from functools import partial
from pathlib import Path

from textual.content import Content

from assistant.app.browsing import suggestions
from assistant.app.recording import past_turns
from assistant.app.session import Session, request_for, way_of
from assistant.app.turns import Learning, Request
from assistant.app.work import Work
from assistant.config import Settings
from assistant.core import events
from assistant.core.approval import Approval, ApprovalRequest
from assistant.core.errors import AssistantError, UsageError
from assistant.core.filter import EVERYWHERE
from assistant.core.wording import count
from assistant.text.plain import one_line
from assistant.tui.backend import Backend
from assistant.tui.screens.dialogs import ApprovalDialog, ask
from assistant.tui.status import SEPARATOR
from assistant.tui.turn import Exchange, TurnView
from assistant.tui.window import Window


class Chat:
    def __init__(self, app: Window, settings: Settings) -> None:
        self.app = app
        self.backend = Backend(app, settings)
        self.services = self.backend.services
        self.session = self._session(None, None)
        self.last: Exchange | None = None
        self.way = "auto"
        self.strategy: str | None = None
        self.files: list[Path] = []
        self.within = EVERYWHERE
        self._turn: asyncio.Task[None] | None = None
        self._work: Work | None = None
        self._queued: list[tuple[Request, str]] = []

    @property
    def busy(self) -> bool:
        return self._turn is not None and not self._turn.done()

    async def open(self, conversation: str | None = None, *, latest: bool = False) -> None:
        """Show a saved conversation, or with no arguments a new one."""
        self.app.prompt.suggest_argument = partial(suggestions, self.services)
        await self.stop()
        await self._switch(*await asyncio.to_thread(self._read, conversation, latest))

    async def _switch(self, conversation: str | None, exchanges: list[Exchange]) -> None:
        previous = self.session
        space = self.services.conversations.space_of(conversation) if conversation else previous.space
        self.session = self._session(conversation, space)
        self.services.watches.mark_read(conversation)
        self.app.status.window = 0
        self.show_choices()
        await self._show(exchanges)
        await previous.aclose()

    def _session(self, conversation: str | None, space: str | None) -> Session:
        return Session(
            self.services,
            conversation=conversation,
            approve=self.approve,
            attended=True,
            learns_later=True,
            space=space,
        )

    async def enter(self, space: str | None) -> None:
        """A new conversation, in that space."""
        await self.stop()
        self.session.space, self.within = space, EVERYWHERE
        await self.open()

    async def tell_of_changes(self) -> None:
        watches = await asyncio.to_thread(self.services.watches.items, self.session.space)
        if lines := [
            f"{count(w.unread, 'change')}: {one_line(w.question, 100)}" for w in watches if w.unread
        ]:
            self.app.transcript.note("\n".join([*lines, "/watch shows them."]))

    async def reread(self) -> None:
        """After an erasure, show only what is still saved: the screen and its prompts held copies too."""
        conversation = self.session.conversation
        saved = await asyncio.to_thread(self.services.conversations.items)
        if any(item.id == conversation for item in saved):
            _, exchanges = await asyncio.to_thread(self._read, conversation, False)
            await self._show(exchanges)
        else:
            await self._switch(None, [])

    async def _show(self, exchanges: list[Exchange]) -> None:
        self.last = exchanges[-1] if exchanges else None
        self.app.prompt.set_history([exchange.request.text for exchange in exchanges])
        await self.app.transcript.reset([partial(TurnView, exchange) for exchange in exchanges])

    def require_idle(self) -> None:
        if self.busy:
            raise UsageError("That cannot be done during an answer. Wait, or press Esc to stop it.")

    def _read(self, conversation: str | None, latest: bool) -> tuple[str | None, list[Exchange]]:
        saved = self.services.conversations
        if conversation:
            conversation = saved.resolve(conversation)
        elif latest:
            conversation = saved.latest(self.session.space)
        turns = past_turns(self.services, conversation) if conversation else []
        return conversation, [Exchange(turn.request, turn.state) for turn in turns]

    def show_choices(self) -> None:
        """Whatever changes how the next message is answered is written on the prompt's frame."""
        choices = [f"space: {one_line(self.session.space, 30)}"] if self.session.space else []
        choices += [] if self.way == "auto" else [f"/{self.way}"]
        choices += [f"strategy: {self.strategy}"] if self.strategy else []
        choices += [f"in {one_line(Path(path).name, 30)}" for path in self.within.paths]
        choices += [f"site {one_line(site, 30)}" for site in self.within.sites]
        choices += [f"since {self.within.since}"] if self.within.since else []
        choices += [f"+ {one_line(file.name, 30)}" for file in self.files]
        choices += [f"next: {one_line(typed, 30)}" for _, typed in self._queued]
        self.app.prompt.border_title = Content(SEPARATOR.join(choices)) if choices else None

    def send(self, text: str, *, way: str | None = None, typed: str | None = None) -> None:
        request = request_for(
            text, way or self.way, files=self.files, within=self.within, strategy=self.strategy
        )
        self.start(request, typed or text)

    def edit(self, request: Request) -> None:
        """Put an earlier question back in the prompt, with its way, its limits and its files."""
        way = way_of(request)
        self.within, self.files = request.within, list(request.files)
        self.app.prompt.replace_text(request.text if way == self.way else f"/{way} {request.text}")
        self.app.prompt.focus()
        self.show_choices()

    def start(self, request: Request, typed: str) -> None:
        if self.busy:
            self._queued.append((request, typed))
        else:
            self._begin(request, typed)
        self.files = []
        self.show_choices()

    def _begin(self, request: Request, typed: str) -> None:
        self.backend.stop_indexing()
        self._work = Work(typed, partial(self._answer, request))
        self.last = Exchange(request, self._work.state)
        self._turn = asyncio.create_task(self._follow(self._work, self.last))

    async def _follow(self, work: Work, exchange: Exchange) -> None:
        self.app.status.busy = True
        view, state = TurnView(exchange), exchange.state
        await self.app.transcript.add(view, partial(TurnView, exchange))
        await asyncio.wait([work.task])
        if state.error or work.task.cancelled():
            self.app.prompt.restore(work.title)
        if state.error:
            self.files = self.files or list(exchange.request.files)
        await view.finish()
        self.app.status.busy = False
        try:  # A request to forget is the one complete turn that is not saved, and it may take others along.
            if state.answer.status == "complete" and not self.session.saved_last:
                await self.reread()
                self.app.transcript.note(state.text)
        except AssistantError as error:
            self.app.report(error)
        if learning := self.session.learning:
            self.session.learning = None
            self.app.attempt(self._learn(learning))
        self._go_on(stopped=work.stopped or bool(state.error))

    async def _learn(self, learning: Learning) -> None:
        with self.app.activity.during():
            await learning(self.backend.emit, self.approve)

    def _go_on(self, *, stopped: bool) -> None:
        """Send the next queued message. After a stop or a failure, the queue goes back to the prompt."""
        if self._queued and not stopped:
            self._begin(*self._queued.pop(0))
        else:
            if self._queued:
                waiting = [self.app.prompt.text, *(typed for _, typed in self._queued)]
                self.app.prompt.replace_text("\n".join(filter(None, waiting)))
            self._queued.clear()
            if self.backend.is_ready:
                self.backend.index_while_idle()
        self.show_choices()

    async def _answer(self, request: Request, work: Work) -> None:
        if not self.backend.is_ready:
            work.take(events.Progress("Waiting for the model"))
            await self.backend.ready()
        work.on_stop = self.session.cancel
        async for event in self.session.ask(request):
            work.take(event)
            self._measure(event)

    def _measure(self, event: events.Event) -> None:
        status = self.app.status
        if isinstance(event, events.Prompted):
            status.used, status.window = sum(part.tokens for part in event.parts), event.window
        elif isinstance(event, events.Generated):
            status.used = event.prompt_tokens + event.completion_tokens or status.used
            status.speed = event.tokens_per_second or status.speed

    async def approve(self, request: ApprovalRequest) -> Approval:
        if self.app.yes and request.is_covered_by_yes:
            return Approval(granted=True)
        return await ask(self.app, ApprovalDialog(request)) or Approval(granted=False)

    def cancel(self) -> None:
        if self._work and self.busy:
            self._work.stop()

    async def stop(self) -> None:
        self.cancel()
        if self._turn:
            await asyncio.wait([self._turn])

    def turn_in_view(self) -> TurnView:
        """The turn that has the focus, or else the newest."""
        if isinstance(self.app.focused, TurnView):
            return self.app.focused
        if turns := self.app.transcript.query(TurnView):
            return turns.last()
        raise UsageError("There is no answer yet. Ask something first.")

    async def aclose(self) -> None:
        await self.stop()
        try:
            await self.session.aclose()
        finally:
            await self.backend.aclose()
