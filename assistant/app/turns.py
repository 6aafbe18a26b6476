"""The life of a turn: save the message, run the pipeline, save the answer, whatever happens."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, get_args

from assistant.agents.registry import DEEP, EACH, REPORT, STRATEGIES, respond
from assistant.app import attachments
from assistant.app.services import Services
from assistant.core.answers import Answer, Mode, Status
from assistant.core.approval import Approval, ApprovalRequest, Approver
from assistant.core.budget import BudgetSpent
from assistant.core.errors import AssistantError, UsageError, as_failure
from assistant.core.events import Checked, Delta, Emit, Event, Finished, Notice, Progress
from assistant.core.filter import Filter
from assistant.core.intent import Attached, Message
from assistant.core.remedies import Remedy
from assistant.memory.facts import Fact
from assistant.memory.history import Exchange, History
from assistant.memory.in_flight import NOT_SAVED
from assistant.memory.requests import MemoryRequests
from assistant.memory.spaces import Space
from assistant.reports.report import report
from assistant.text.plain import one_line, printable
from assistant.tools.evaluator import Evaluator
from assistant.tools.tool import Tool
from assistant.turn.turn import Turn

if TYPE_CHECKING:
    from assistant.sandbox.sandbox import Sandbox

MESSAGE_CHARACTERS = 1_000_000

# Looks in a turn's message for a fact to keep.
Learning = Callable[[Emit, Approver], Awaitable[None]]


@dataclass(frozen=True)
class Request:
    text: str
    mode: Mode
    strategy: str
    files: Sequence[Path]
    attached: str
    within: Filter
    only_searches: bool = False

    def options(self) -> dict[str, Any]:
        """What is saved beside its message and attachments, so that it can be asked again."""
        return {
            "mode": self.mode,
            "strategy": self.strategy,
            "sites": self.within.sites,
            "paths": self.within.paths,
            "since": self.within.since and self.within.since.isoformat(),
            "only_searches": self.only_searches,
        }


class OpenConversation(Protocol):
    """What a turn needs of its session. It sets `conversation` when it saves the first message."""

    services: Services
    conversation: str | None
    given: Sequence[Exchange]
    tools: Sequence[Tool]
    evaluator: Evaluator | None
    attended: bool
    learns_later: bool
    space: str | None

    async def approve(self, request: ApprovalRequest) -> Approval: ...

    def sandbox(self) -> "Sandbox": ...


class TurnRun:
    """`saved_as` is the id of its turn. `learning` is what it leaves for later."""

    def __init__(self, session: OpenConversation, request: Request, emit: Emit) -> None:
        self._session = session
        self._services = session.services
        self._request = request
        self._forward = emit
        self._notices: list[str] = []
        self._streamed = ""
        self._checked: Answer | None = None
        self.saved_as: int | None = None
        self._turn: Turn | None = None
        self.learning: Learning | None = None

    async def finish(self) -> Finished:
        """Never raises: whatever happens, the turn is saved and its end is reported."""
        error = None
        try:
            answer = await self._answer()
        except asyncio.CancelledError:
            answer = self._partial("cancelled")
        except BudgetSpent as limit:
            self._emit(Notice(f"Stopped at {limit}."))
            answer = self._partial("limited")
        except Exception as failure:
            answer, error = self._partial("failed"), as_failure(failure)
            if error.code == "internal":
                logging.getLogger("assistant").warning("The turn failed", exc_info=failure)
        answer = self._with_details(answer)
        if self.saved_as is not None:
            try:
                if not self._save(self.saved_as, answer):
                    answer = replace(answer, notices=[*answer.notices, NOT_SAVED])
            except AssistantError as failure:
                answer, error = replace(answer, status="failed"), error or failure
        return Finished(answer.status, answer, error)

    async def _answer(self) -> Answer:
        services, session, request = self._services, self._session, self._request
        text = self._validated()
        has_files = services.personal and not request.only_searches
        files = attachments.files_for(text, request.files) if has_files else []
        mode, within = request.mode, request.within
        if mode == "auto" and (within.sites or within.paths):
            mode = "search" if within.sites else "library"
        if space := self._space():
            within = space.limit(within)
        attached = Attached(tuple(files), request.attached)
        is_report, is_table = request.strategy == REPORT, request.strategy == EACH
        message = Message(text, mode, attached, within, is_report, is_table, request.only_searches)
        history = await asyncio.to_thread(self._begin, message, space)
        turn = self._turn = await self._prepare(message, history, space)
        await turn.understand()
        intent, requests = turn.intent, self._memory_requests(turn)
        if requests and intent.forget:
            await asyncio.to_thread(self._unsave)  # It repeats what is to be forgotten.
            return Answer(await requests.forget(intent.forget))
        if requests and intent.remember:
            remembered = await requests.remember(intent.remember)
            if not intent.tools and intent.shape in ("chat", "fact"):
                return Answer(remembered)
            self._emit(Notice(one_line(remembered, 1200)))
        answer = await (
            report(turn) if intent.shape == REPORT else respond(turn, request.strategy, session.evaluator)
        )
        if facts := self._facts_in(answer):
            self._emit(Notice("From memory: " + "; ".join(f"“{fact.text}”" for fact in facts)))
            if turn.saves:
                await asyncio.to_thread(services.facts.mark_used, facts)
        if requests and intent.mentioned and not intent.remember and intent.shape != REPORT:
            if session.learns_later:
                self.learning = partial(_learn, requests, message.text)
            else:
                self._emit(Checked(answer.answer, restart=True, answer=answer))
                await requests.learn(message.text)
        return answer

    def _memory_requests(self, turn: Turn) -> MemoryRequests | None:
        """The subject of a report or a table says nothing about the user."""
        message = turn.message
        if turn.memory is None or message.only_searches or message.report or message.each:
            return None
        return MemoryRequests(
            turn.memory,
            lambda: self._services.eraser,
            turn.settings,
            turn.model,
            turn.approve,
            self._emit,
            self._session.conversation,
            saves=turn.saves,
            attended=turn.attended,
        )

    def _facts_in(self, answer: Answer) -> list[Fact]:
        if not (turn := self._turn):
            return []
        written = " ".join([answer.answer, *(str(step.arguments) for step in turn.steps)])
        return turn.recall.drawn_on(written, besides=turn.message.text)

    def _validated(self) -> str:
        request = self._request
        if len(request.text) > MESSAGE_CHARACTERS:
            raise UsageError(
                f"A message holds at most {MESSAGE_CHARACTERS:,} characters. Attach it as a file."
            )
        if request.strategy in (REPORT, EACH) and request.mode in ("chat", "compute"):
            kind = "report" if request.strategy == REPORT else "table"
            raise UsageError(f"A {kind} is written from sources, so its mode cannot be {request.mode}.")
        if not (message := printable(request.text).strip()):
            raise UsageError("The message is empty. Type a question.")
        for name, value, known in (
            ("strategy", request.strategy, (*STRATEGIES, DEEP, REPORT, EACH)),
            ("mode", request.mode, get_args(Mode)),
        ):
            if value not in known:
                raise UsageError(
                    f"There is no {name} “{one_line(value, 40)}”. Choose from: {', '.join(known)}."
                )
        return message

    def _space(self) -> Space | None:
        services, session = self._services, self._session
        held = services.conversations.space_of(session.conversation)
        if not (name := session.space or held):
            return None
        space = services.spaces.get(name)
        if (
            held != space.name
            and not services.incognito
            and services.conversations.turns(session.conversation or "", 1)
        ):
            raise UsageError(f"That conversation is not in the space “{space.name}”. Start a new one.")
        for path in space.paths:
            if not Path(path).exists():
                self._emit(Notice(f"{path}, of this space, is not there.", Remedy("edit_space")))
        return space

    def _begin(self, message: Message, space: Space | None) -> History:
        name = space.name if space else None
        conversations, session = self._services.conversations, self._session
        conversation = session.conversation = session.conversation or conversations.create(message.text, name)
        earlier = [
            t for t in conversations.turns(conversation) if not (t.answer and t.answer.status == "failed")
        ]
        self.saved_as = conversations.begin_turn(conversation, message.text, message.attached, name)
        self._services.records.begin(self.saved_as, self._request.options())
        if session.given:
            return History(list(session.given))
        return History([Exchange.of(turn) for turn in earlier], *conversations.summary(conversation))

    def _unsave(self) -> None:
        session, turn, self.saved_as = self._session, self.saved_as, None
        assert session.conversation and turn is not None, "a turn is saved before it runs"
        if not self._services.conversations.discard_turn(session.conversation, turn):
            session.conversation = None

    async def _prepare(self, message: Message, history: History, space: Space | None) -> Turn:
        services, session, settings = self._services, self._session, self._services.settings_in(space)
        memory = services.memory if services.personal else None
        if message.mode not in ("chat", "compute"):
            services.load_encoders()
        model = await services.model(self._emit)
        if session.conversation and not session.given and history.is_too_long(model.profile.window):
            self._emit(Progress("Summarising earlier turns"))
            await history.fold(model)
            services.conversations.set_summary(
                session.conversation, history.summary, history.summarised, self.saved_as
            )
        connected = await services.tools_for(message, history, self._emit)
        return Turn(
            message,
            history,
            settings,
            model,
            services.research_in(space),
            services.verifier,
            custom=list({tool.name: tool for tool in (*connected, *session.tools)}.values()),
            outputs=partial(services.outputs, session.conversation or "") if services.personal else None,
            emit=self._emit,
            approve=session.approve,
            memory=memory.in_space(space.name) if memory and space else memory,
            attended=session.attended,
            sandbox=session.sandbox if services.personal else None,
            saves=not services.incognito,
        )

    def _partial(self, status: Status) -> Answer:
        """What had been written. It is checked too, so that no invented citation is kept."""
        if self._checked:
            return replace(self._checked, status=status)
        turn = self._turn
        if not (turn and self._streamed and turn.gatherer.evidence.sources):
            return Answer(self._streamed, status=status)
        checked = turn.checker.settle(self._streamed)
        return Answer(checked.text, claims=checked.claims, sources=checked.sources, status=status)

    def _with_details(self, answer: Answer) -> Answer:
        answer = replace(answer, notices=self._notices, conversation=self._session.conversation or "")
        return self._turn.with_details(answer) if self._turn else answer

    def _emit(self, event: Event) -> None:
        if isinstance(event, Notice):
            if event.text in self._notices:
                return
            self._notices.append(event.text)
        elif isinstance(event, Delta):
            self._streamed = event.text if event.restart else self._streamed + event.text
            self._checked = event.answer if isinstance(event, Checked) else None
            if self._checked:
                self._keep(self._checked)
        self._forward(event)

    def _keep(self, so_far: Answer) -> None:
        """What has been checked outlives a crash. A failure to save is reported when the turn ends."""
        if self.saved_as is not None:
            answer = self._with_details(replace(so_far, status="cancelled"))
            with suppress(AssistantError):
                self._save(self.saved_as, answer)

    def _save(self, saved_as: int, answer: Answer) -> bool:
        turn = self._turn
        facts = [fact.id for fact in self._facts_in(answer)]
        private = turn is None or turn.is_private
        return self._services.conversations.finish_turn(saved_as, answer, private=private, facts=facts)


async def _learn(requests: MemoryRequests, message: str, emit: Emit, approve: Approver) -> None:
    await replace(requests, emit=emit, approve=approve).learn(message)
