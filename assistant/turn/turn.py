"""Wires the stages of one turn together. A stage is given the parts that it needs, and never the turn."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from assistant.compute.python import Workspace
from assistant.config import Settings
from assistant.core.answers import Answer
from assistant.core.approval import Approver
from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, Progress
from assistant.core.intent import PASTED_CHARACTERS, Attached, Intent, Message
from assistant.core.timing import timed
from assistant.core.trajectory import Record
from assistant.memory.fact_search import CLOSE
from assistant.memory.history import History
from assistant.memory.memory import Memory
from assistant.memory.recall import Recall
from assistant.models.model import Model
from assistant.models.policy import Policy
from assistant.models.prompt import Part
from assistant.privacy.gate import PrivacyGate
from assistant.prompts.answers import ANSWERING
from assistant.prompts.opening import opening
from assistant.retrieve.gatherer import Gatherer
from assistant.retrieve.research import RELEVANT, Research
from assistant.turn.checking import Checker
from assistant.understand import router
from assistant.understand.queries import as_typed
from assistant.understand.screening import Screen
from assistant.verify.verifier import Verifier
from assistant.write.writer import Writer

if TYPE_CHECKING:
    from assistant.sandbox.sandbox import Sandbox

_TURNS_DRAWN_ON = 3
# What the user types for these is about the world, and is theirs to have searched later.
_IMPERSONAL = ("search", "summarise", "chat", "write", "compute", "rework", "tool")


@dataclass
class Turn:
    """`memory` and `sandbox` are None where they are switched off. `attended`: a person can be asked."""

    message: Message
    history: History
    settings: Settings
    model: Model
    research: Research
    verifier: Verifier
    emit: Emit
    approve: Approver
    memory: Memory | None = None
    sandbox: "Callable[[], Sandbox] | None" = None
    saves: bool = True
    attended: bool = False
    intent: Intent = Intent("recall", "")  # Private, until the message has been read.

    def __post_init__(self) -> None:
        history, emit, window = self.history, self.emit, self.model.profile.window
        self.record = Record()
        self.gate = gate = PrivacyGate(self.message)
        gate.keep_private(self.settings.instructions)
        history.inform(gate)
        shared = opening(self.settings.instructions)
        # A side call that began otherwise would evict what the server has cached.
        self.cached: list[Part] = [*shared, *history.cached_parts(window)]
        self.conversation: list[Part] = [*shared, *history.parts(window)]
        ask = self.approve if self.attended else None
        self._screen = Screen(
            gate, self.model, shared, ask, emit, history.follows_documents, self.settings.offline
        )
        cited = [source.url for last in history.exchanges[-_TURNS_DRAWN_ON:] for source in last.sources]
        self.gatherer = Gatherer(self.research, gate, self._screen, emit, cited)
        facts = self.memory.fact_search if self.memory and self.settings.memory else None
        self.recall = Recall(facts, gate, emit, self.saves)
        self.writer = Writer(
            self.model, Policy.of(self.model.profile), [*shared, *ANSWERING], self.recall, emit
        )
        self.checker = Checker(
            self.verifier,
            self.gatherer,
            self.recall,
            self.message.text,
            self.approve,
            emit,
            self.settings.offline,
        )
        files = [file for file in self.attached.files if file.is_file()]
        self.workspace = Workspace(self.sandbox, files, self.approve, gate, emit)

    @property
    def attached(self) -> Attached:
        """What came with this message, or else with earlier ones."""
        return self.message.attached or self.history.attached

    async def understand(self, tools: Sequence[str]) -> Intent:
        self.emit(Progress("Thinking"))
        with timed("route", self.emit):
            intent = await router.understand(
                self.message,
                self.history,
                self.model,
                self.cached,
                memory=self.memory is not None,
                tools=tools,
            )
        if intent.action == "recall":
            intent = await self._in_documents(intent) or intent
        intent = await asyncio.to_thread(self.research.narrow, intent, self.message, self.emit)
        if intent.action != "search" or intent.personal:
            self.gate.mark_unread(f"{self.message.text} {intent.question}")
        else:
            self.gate.mark_read(self.message.text)
        self.intent = intent = await self._screen(intent)
        self.emit(intent.event())
        return intent

    async def _in_documents(self, asked: Intent) -> Intent | None:
        """The router cannot know whether "when does my lease end?" is a matter for memory or for the library."""
        if "document" not in self.research.origins or not self.research.library.has(["document"]):
            return None
        facts = self.recall.search
        close = await asyncio.to_thread(facts.search, asked.question, 1, CLOSE) if facts else []
        if close:
            return None
        intent = as_typed(asked.question, "library", self.message.within)
        best = (await self.research.find(intent, self.gate, self.emit)).best
        return intent if best is not None and best > RELEVANT else None

    async def read_attachments(self) -> None:
        intent = self.intent
        reads_earlier = intent.action in ("search", "summarise", "write") and not intent.scope.urls
        if (
            self.attached
            and intent.action not in ("compute", "tool")
            and (self.message.attached or reads_earlier)
        ):
            self.gatherer.documents = await asyncio.to_thread(self._attachments)

    def with_details(self, answer: Answer) -> Answer:
        return replace(
            answer,
            route=self.intent.route,
            queries=list(dict.fromkeys([*self.intent.event().queries, *self.gatherer.queries])),
            sent=list(dict.fromkeys(self.gate.sent)),
            usage=self.model.budget.usage,
            trajectory=replace(self.record.trajectory, question=self.message.text, answer=answer.answer),
        )

    def is_private(self, answer: Answer) -> bool:
        """Whether any of its prompts held private text, whatever the answer made of it."""
        message, intent = self.message, self.intent
        kept_in = message.mode in ("chat", "library") or self.settings.offline or intent.is_local
        handed_over = bool(message.attached) or len(message.text) > PASTED_CHARACTERS
        # An answer from sources is written without the conversation. Any other may repeat all of it.
        echoes = self.history.holds_private and (
            intent.route != "search" or bool(self.gate.private_words(f"{intent.question} {answer.answer}"))
        )
        return (
            self.gate.held
            or kept_in
            or handed_over
            or echoes
            or intent.personal
            or intent.action not in _IMPERSONAL
        )

    def _attachments(self) -> list[Document]:
        from assistant.formats.read import read_file

        documents = []
        for file in self.attached.files:
            try:
                documents.append(read_file(file))
            except AssistantError as error:
                if self.message.attached:
                    raise
                self.emit(Notice(f"{file.name}, attached earlier, was left out. {error.message}"))
        if self.attached.piped.strip():
            documents.append(Document("stdin:", "Piped input", self.attached.piped))
        for notice in (notice for document in documents for notice in document.notices):
            self.emit(Notice(notice))
        return documents
