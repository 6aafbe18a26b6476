"""What the strategies share: asking the model for its next action, and ending with an answer."""

import functools
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel, create_model

from assistant.compute.python import Workspace
from assistant.config import Settings
from assistant.core.answers import Draft, Source
from assistant.core.events import Notice, Thought
from assistant.core.intent import Intent
from assistant.core.trajectory import Record, Step, Trajectory
from assistant.models.prompt import Part, as_json
from assistant.prompts import agents as prompts
from assistant.prompts.answers import SHAPES
from assistant.retrieve.gatherer import Gatherer
from assistant.text.plain import printable
from assistant.tools.builtin import LOOKUPS
from assistant.tools.tool import Tool
from assistant.tools.toolbox import Toolbox, listing
from assistant.verify.claims import without_citations
from assistant.write.writer import Writer

FINAL = "final_answer"


@dataclass(frozen=True)
class Action:
    tool: str
    arguments: dict[str, Any]
    thought: str = ""


class FinalAnswer(BaseModel):
    answer: str


@dataclass
class Run:
    """`opening` holds the conversation. `score` is that of a tree search's best trajectory."""

    intent: Intent
    toolbox: Toolbox
    settings: Settings
    opening: Sequence[Part]
    writer: Writer
    gatherer: Gatherer
    workspace: Workspace
    record: Record
    score: float | None = None

    def __post_init__(self) -> None:
        self.model, self.emit = self.writer.model, self.writer.emit

    @property
    def steps(self) -> Sequence[Step]:
        return self.record.trajectory.steps

    @property
    def search_tool(self) -> str:
        return "web_search" if "web_search" in self.toolbox.tools else "search_library"

    def question(self) -> Part:
        files = [prompts.FILE.format(name=file.name) for file in self.workspace.files]
        return Part("question", "user", "\n".join([f"Question: {self.intent.question}", *files]))

    async def next_action(
        self,
        trajectory: Trajectory,
        tools: Sequence[Tool],
        *,
        thinking: bool,
        may_finish: bool = True,
        hint: str = "",
        temperature: float = 0,
    ) -> Action | None:
        """One call, held to a schema of the tools. None when the reply is unusable."""
        parts = [*self._lesson(thinking), self.question()]
        for step in trajectory.steps:
            parts += _exchange(Action(step.tool, step.arguments, step.thought), step.observation, thinking)
        if hint:
            parts.append(Part("hint", "user", hint))
        options = [(tool.name, tool.arguments) for tool in tools] + [(FINAL, FinalAnswer)] * may_finish
        shape = _shape(tuple(options), thinking)
        reply = await self.model.structured(
            "step", [*self.opening, *parts], shape, max_tokens=400, temperature=temperature
        )
        if reply is None:
            return None
        chosen = reply.model_dump(mode="json")
        if thought := printable(chosen.get("thought", "")):
            self.emit(Thought(thought))
        return Action(chosen["action"]["tool"], chosen["action"]["arguments"], thought)

    def answer(self, text: str) -> Draft:
        """An answer that the model gave in the course of the run."""
        # Code that only states its answer has found nothing.
        results = [s for s in self.steps if s.ok and s.tool not in LOOKUPS and s.observation != text.strip()]
        if has_read := bool(self.gatherer.evidence.sources):
            # A figure from the calculator is as good as one from a page.
            self.gatherer.evidence.keep(
                Source(0, f"tool:{s.tool}", s.tool, _result_line(s), origin="document") for s in results
            )
        elif not results and self.intent.route == "search":
            self.emit(Notice("No source was found: this is from the model's own knowledge."))
            text = without_citations(text)
        return Draft(printable(text).strip(), cites=has_read)

    def ended_by(self, step: Step) -> Draft:
        """A tool that ends the run gives the whole answer, untrimmed."""
        return Draft(printable(self.toolbox.tools[step.tool].format_output(step.output)))

    async def conclude(self) -> Draft:
        """Write the answer from what the trajectory found, newest first. The budget keeps this call in reserve."""
        steps, shape = [step for step in self.steps if step.ok], SHAPES[self.intent.shape]
        found = [source for step in steps if step.tool in LOOKUPS for source in sources_of(step)]
        sources: list[Source] = []
        room = self.writer.policy.characters(2 * shape.characters)
        for source in reversed(dict.fromkeys(found)):
            if (room := room - len(source.text)) >= 0:
                sources.insert(0, source)
        results = dict.fromkeys(_result_line(step) for step in steps if step.tool not in LOOKUPS)
        if not (sources or results):
            return Draft("", cites=True)
        shown = "\n".join([self.gatherer.evidence.render(sources), *results]).strip()
        draft = await self.writer.from_sources(self.intent, shown, shape)
        return replace(self.answer(draft.text), status=draft.status)

    def _lesson(self, thinking: bool) -> list[Part]:
        rules = prompts.TOOLS.format(tools=listing(list(self.toolbox.tools.values())))
        parts = [Part("tools", "user", f"{rules}\n\n{prompts.QUESTION}")]
        for thought, query, found in prompts.STEPS:
            parts += _exchange(Action(self.search_tool, {"query": query}, thought), found, thinking)
        final = Action(FINAL, {"answer": prompts.ANSWER}, prompts.LAST_THOUGHT)
        return [*parts, _exchange(final, "", thinking)[0]]


def sources_of(lookup: Step) -> list[Source]:
    return [item for item in lookup.output or () if isinstance(item, Source)]


def _exchange(action: Action, observation: str, thinking: bool) -> list[Part]:
    reply = {"thought": action.thought} if thinking else {}
    call = {"action": {"tool": action.tool, "arguments": action.arguments}}
    text = as_json(reply | call)
    return [Part("action", "assistant", text), Part("observation", "user", f"Observation: {observation}")]


def _result_line(step: Step) -> str:
    return f"{step.tool}({', '.join(map(str, step.arguments.values()))[:200]}) gave {step.observation}"


@functools.lru_cache(maxsize=16)
def _shape(options: tuple[tuple[str, type[BaseModel]], ...], thinking: bool) -> type[BaseModel]:
    literal: Any = Literal
    calls = [create_model(name, tool=(literal[name], ...), arguments=(shape, ...)) for name, shape in options]
    fields: dict[str, Any] = {"thought": (str, ...)} if thinking else {}
    return create_model("NextStep", **fields, action=(functools.reduce(operator.or_, calls), ...))
