"""The state of one turn, and the wiring of its parts."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.compute.python import Workspace
from assistant.config import Settings
from assistant.core.answers import Answer, Source
from assistant.core.approval import Approver
from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, Progress, Routed
from assistant.core.intent import LOOKUPS, PASTED_CHARACTERS, Attached, Intent, Message, route_of
from assistant.core.timing import timed
from assistant.core.trajectory import Call, Record, Step
from assistant.formats.kinds import PICTURES
from assistant.library.files import read_any
from assistant.memory.history import History
from assistant.memory.memory import Memory
from assistant.memory.recall import Recall
from assistant.models.model import Model
from assistant.models.policy import Policy
from assistant.models.prompt import Part
from assistant.privacy.gate import PrivacyGate
from assistant.retrieve.gatherer import Gatherer
from assistant.retrieve.research import Research
from assistant.retrieve.screen import Screen
from assistant.text.plain import one_line
from assistant.tools.computing import Computing
from assistant.tools.lookups import Lookups
from assistant.tools.tool import Tool
from assistant.tools.toolbox import Toolbox
from assistant.turn import router
from assistant.turn.checking import Checker
from assistant.turn.shapes import SHAPES, Shape
from assistant.turn.writer import Writer
from assistant.verify.verifier import Verifier
from assistant.web.urls import short_names

if TYPE_CHECKING:
    from assistant.sandbox.sandbox import Sandbox

_TURNS_DRAWN_ON = 3
_FILES_SHOWN, _OPENING_CHARACTERS = 4, 300
_LEAST_CHARACTERS = 1000
# The steps that deal with an attachment in their own way, so that it need not be read first.
_READ_ATTACHMENTS = {"summarise", "table", "python"}
_READ_SHEETS = {"query_sheets", "chart"}


@dataclass
class Turn:
    """`memory`, `sandbox` and `outputs` are None where they are switched off. `attended`: a person can be asked.

    `custom` are the user's own tools.
    """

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
    outputs: Callable[[], Path] | None = None
    custom: Sequence[Tool] = ()
    saves: bool = True
    attended: bool = False
    intent: Intent = Intent()

    def __post_init__(self) -> None:
        message, history, settings, emit = self.message, self.history, self.settings, self.emit
        self.policy = policy = Policy.of(self.model.profile)
        self.record = Record()
        self._is_pasted = len(message.text) > PASTED_CHARACTERS
        self.gate = gate = PrivacyGate("" if self._is_pasted else message.text, shares=settings.share_queries)
        gate.withhold(message.text if self._is_pasted else "")
        gate.keep_private(settings.instructions)
        history.inform(gate)
        self.screen = Screen(gate, self.model, self.approve if self.attended else None, emit)
        self._cited = [source for last in history.exchanges[-_TURNS_DRAWN_ON:] for source in last.sources]
        cited = [source.url for source in self._cited]
        self.gatherer = gatherer = Gatherer(self.research, gate, emit, message.within, cited)
        self.recall = Recall(self.memory.fact_search if self.memory and settings.memory else None, gate)
        self.writer = Writer(self.model, policy, history, self.recall, settings.instructions, emit)
        typed = [*(exchange.message for exchange in history.exchanges), message.text]
        self.lookups = Lookups(
            message, gatherer, self.screen, self.model, policy, self.recall, self.memory, typed, self.approve
        )
        self.checker = Checker(
            self.verifier,
            gatherer,
            self.recall,
            "\n".join(typed[-_TURNS_DRAWN_ON - 1 :]),
            self.approve,
            emit,
            settings.offline,
            model=self.model if policy.capable else None,
            look_up=self._manual if message.mode != "library" else None,
        )
        files = [file for file in self.attached.files if file.is_file()]
        self.workspace = Workspace(self.sandbox, files, gate, emit)
        self._carried: list[Source] = []

    @property
    def attached(self) -> Attached:
        """What came with this message and with earlier ones."""
        return self.history.attached.then(self.message.attached)

    @property
    def shape(self) -> Shape:
        return SHAPES[self.intent.shape]

    @property
    def steps(self) -> Sequence[Step]:
        return self.record.trajectory.steps

    async def prepare(self) -> None:
        """Gather what is at hand: the attachments, the user's facts and the tools."""
        message, policy = self.message, self.policy
        with self.model.budget.paused():
            self.gatherer.documents = await self._attachments()
        await self.recall.load(message.text, policy.facts)
        if message.mode != "chat":
            await asyncio.to_thread(self.research.in_step, message.within, self.emit)
        computing = Computing(
            message,
            self.history,
            self.gatherer,
            self.model,
            policy,
            self.verifier,
            self.workspace,
            # A program that asks for a table by name has nobody to ask, and knows what it wants.
            approve=None if message.each and not self.attended else self.approve,
            outputs=self.outputs,
        )
        built_in = [*self.lookups.tools(), *await asyncio.to_thread(computing.tools)]
        self.toolbox = Toolbox(
            built_in,
            self.custom,
            self.gatherer,
            self.approve,
            self.model.budget,
            message.text,
            detailed=policy.capable,
        )

    async def understand(self) -> Routed:
        """Settle the first steps, with their queries as they may be sent."""
        self.emit(Progress("Thinking"))
        await self.prepare()
        with timed("route", self.emit):
            intent = router.by_syntax(self.message) or await router.route(
                self.message,
                self.history.exchanges,
                await self._at_hand(),
                self.model,
                capable=self.policy.capable,
            )
            screened = [await self._screened(step) for step in intent.steps]
        steps = [step or asked for step, asked in zip(screened, intent.steps, strict=True)]
        self.intent = intent = replace(intent, steps=(*self._first_reading(intent), *steps))
        self.toolbox.detailed |= intent.shape == "briefing" or "web_search" not in intent.tools
        sought = [step.arguments for step in intent.steps if isinstance(step.arguments, dict)]
        queries = [
            text for arguments in sought for name, text in arguments.items() if name in ("query", "url")
        ]
        goes_out = any(step and step.tool in ("web_search", "read_page", "summarise") for step in screened)
        planned = [
            *map(asdict, intent.steps),
            *({"tool": t.tool, "arguments": {"task": t.text}} for t in intent.tasks),
        ]
        routed = Routed(
            intent.route,
            tuple(queries),
            intent.route == "search" and not goes_out,
            intent.shape,
            tuple(planned),
        )
        self.emit(routed)
        return routed

    async def take(self, calls: Sequence[Call]) -> list[Step]:
        """Run these at once. They share the reading budget, and find nothing that the writer has seen."""
        gatherer, policy = self.gatherer, self.policy
        gatherer.seen = frozenset(source.text for source in gatherer.evidence.sources)
        left = policy.room - sum(map(len, gatherer.seen))
        searches = max(1, sum(call.tool in LOOKUPS for call in calls))
        wanted = policy.evidence(self.shape.seconds) if not gatherer.seen else policy.evidence()
        gatherer.characters = max(_LEAST_CHARACTERS, min(wanted, left // 2) * 3 // (searches + 2))
        steps = await self.toolbox.call_all(calls)
        self.record.add(*steps)
        return steps

    def carry_over(self) -> None:
        """With no new search, the last answers' sources still stand: "put that in a letter" is checked against them."""
        if self.shape.checked and all(step.tool == "read_document" for step in self.intent.steps):
            self._carried = self.gatherer.admit([source for source in self._cited if source.url])

    def sources_shown(self) -> str:
        return self.toolbox.render([*self._carried, *self.toolbox.findings(self.steps)])

    def request(self, *, with_tasks: bool) -> Part:
        hint = self.writer.hint(self.shape, self.message.text)
        if with_tasks and self.intent.tasks:
            hint += " You may need: " + "; ".join(f"{task.tool} ({task.text})" for task in self.intent.tasks)
        return self.writer.request(self.message.text, self.sources_shown(), hint.strip())

    def offer_tools(self, *, guards: bool) -> list[Tool]:
        """Those that the writer may call now.

        With `guards`, small talk gets none: offered tools, a model calls one even for "hi". And once a page or a
        file has been read, it could be what asks for code or a tool of the user's, so only those that the router
        named stay.
        """
        toolbox = self.toolbox
        is_small_talk = self.intent.shape == "chat" and not self.intent.tools
        if self.message.mode == "chat" or (guards and is_small_talk):
            toolbox.withdrawn = set(toolbox.tools)
        elif guards and (self._carried or any(step.tool in (*LOOKUPS, *_READ_SHEETS) for step in self.steps)):
            guarded = {"python", *(tool.name for tool in self.custom)}
            toolbox.withdrawn = guarded - set(self.intent.tools)
        return [tool for name, tool in toolbox.tools.items() if name not in toolbox.withdrawn]

    def with_details(self, answer: Answer) -> Answer:
        return replace(
            answer,
            route=route_of([*self.intent.tools, *(step.tool for step in self.steps)]),
            queries=list(dict.fromkeys(self.gatherer.queries)),
            sent=list(dict.fromkeys(self.gate.sent)),
            steps=[{"tool": step.tool, "arguments": step.arguments} for step in self.steps],
            usage=self.model.budget.usage,
            trajectory=replace(self.record.trajectory, question=self.message.text, answer=answer.answer),
        )

    @property
    def is_private(self) -> bool:
        """Whether any of its prompts held private text, whatever the answer made of it."""
        intent, kept_in = self.intent, self.message.mode in ("chat", "library") or self.settings.offline
        is_personal = intent.remember or intent.forget or intent.mentioned or "search_library" in intent.tools
        return bool(self.gate.held or kept_in or is_personal or self.attached or self.history.holds_private)

    async def _at_hand(self) -> router.AtHand:
        """What the router is shown of the user's files is private, like all their text."""
        documents = self.gatherer.documents
        nearest = await asyncio.to_thread(
            self.research.nearest_documents, self.message.text, self.message.within, _FILES_SHOWN
        )
        names = short_names([*(document.url for document in documents), *(first.url for first in nearest)])
        attached = {names[document.url]: document.text for document in documents}
        held = {names[first.url]: first.text for first in nearest}
        length = _OPENING_CHARACTERS * (4 if self.policy.capable else 1)
        lines = [
            f"Attached: {name}: {one_line(text[: 2 * length], length)}" for name, text in attached.items()
        ]
        lines += [f"File: {name}: {one_line(text, length // 3)}" for name, text in held.items()]
        self.gate.keep_private("\n".join(line.partition(": ")[2] for line in lines))
        lines += [f"Fact: {fact.text}" for fact in self.recall.shown]
        custom = {tool.name: tool.summary for tool in self.custom}
        return router.AtHand(self.toolbox.tools, lines, (*attached, *held), custom, self.memory is not None)

    async def _screened(self, step: Call) -> Call | None:
        """None for a search that must stay local. A message that stands alone can be searched in its own words."""
        if step.tool != "web_search" or not isinstance(step.arguments, dict):
            return step
        if self.settings.offline:
            return None
        stands_alone = not (self.history.exchanges or self.attached or self._is_pasted)
        query = await self.screen(step.arguments["query"], self.message.text if stands_alone else "")
        return replace(step, arguments=step.arguments | {"query": query}) if query else None

    def _first_reading(self, intent: Intent) -> list[Call]:
        """The steps that read what is attached. A sheet is queried for a figure: its rows would be summed wrongly.

        A sheet from an earlier message waits until a step calls for it, as a query costs a call of the model.
        """
        tools = set(intent.tools)
        is_wanted = bool(self.message.attached or tools & {"search_library", "calculator"})
        if tools & _READ_ATTACHMENTS or (intent.shape == "chat" and not is_wanted):
            return []
        return self.lookups.first_reading(
            queries=SHAPES[intent.shape].checked, skips_sheets=bool(tools & _READ_SHEETS) or not is_wanted
        )

    async def _manual(self, query: str) -> list[Source]:
        """A model that takes no steps of its own looks one up only in a turn that has searched the web."""
        found = await self.lookups.on_the_web(query) if self.policy.capable or self.gate.sent else None
        return await self.gatherer.choose(found) if found else []

    async def _attachments(self) -> list[Document]:
        """One that cannot be read is left out and named, unless it is all that this message brought."""
        documents, failures, left_out = [], [], []
        for file in self.attached.files:
            try:
                documents.append(
                    await read_any(file, lambda: self.research.pages, self.approve, self.emit, again=True)
                )
            except AssistantError as error:
                if error.code == "empty" and self.policy.sees and file.suffix.lower() in PICTURES:
                    documents.append(
                        Document(file.resolve().as_uri(), file.name, "A picture with no printed text.")
                    )
                    continue
                reason = error.message.replace(
                    str(file), file.name
                )  # An upload's folder means nothing to the user.
                if file in self.message.attached.files:
                    failures.append(AssistantError(error.code, reason, error.remedy))
                left_out.append(Notice(f"{file.name} was left out. {reason}", error.remedy))
        if self.attached.piped.strip():
            documents.append(Document("stdin:", "Piped input", self.attached.piped))
        if failures and not documents:
            raise failures[0]
        for omission in left_out:
            self.emit(omission)
        for notice in (notice for document in documents for notice in document.notices):
            self.emit(Notice(notice))
        return documents
