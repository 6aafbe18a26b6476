"""What the strategies share: asking the model for its next action, and ending with an answer."""

import functools
import json
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, create_model

from assistant.agents import example
from assistant.core.answers import Draft, Source
from assistant.core.documents import Passage
from assistant.core.events import Notice, Thought
from assistant.core.trajectory import Step, Trajectory
from assistant.models.prompt import Part
from assistant.retrieve.ranking import Ranked
from assistant.text.plain import printable
from assistant.tools.builtin import LOOKUPS
from assistant.tools.evaluator import Evaluator
from assistant.tools.tool import Tool
from assistant.tools.toolbox import Toolbox, listing
from assistant.turn.state import Turn
from assistant.verify.claims import without_citations
from assistant.write.sourced import from_sources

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
    turn: Turn
    toolbox: Toolbox
    evaluator: Evaluator

    @property
    def search_tool(self) -> str:
        return "web_search" if "web_search" in self.toolbox.tools else "search_library"

    def record(self, *steps: Step) -> None:
        self.turn.trajectory = self.turn.trajectory.then(*steps)

    def question(self) -> Part:
        files = "".join(f'\nThe file "{file.name}" is in the working folder.' for file in self.turn.files)
        return Part("question", "user", f"Question: {self.turn.question}{files}")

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
        reply = await self.turn.model.structured(
            "step", self.turn.prompt(*parts), shape, max_tokens=400, temperature=temperature
        )
        if reply is None:
            return None
        chosen = reply.model_dump(mode="json")
        if thought := printable(chosen.get("thought", "")):
            self.turn.emit(Thought(thought))
        return Action(chosen["action"]["tool"], chosen["action"]["arguments"], thought)

    def answer(self, text: str) -> Draft:
        """An answer that the model gave in the course of the run."""
        turn, steps = self.turn, self.turn.trajectory.steps
        # Code that only states its answer has found nothing.
        results = [s for s in steps if s.ok and s.tool not in LOOKUPS and s.observation != text.strip()]
        if turn.evidence.sources:
            # A figure from the calculator is as good as one from a page.
            turn.evidence.add(Ranked(Passage(f"tool:{s.tool}", s.tool, _result_line(s)), 0) for s in results)
        elif not results and turn.intent.route == "search":
            turn.emit(Notice("No source was found: this is from the model's own knowledge."))
            text = without_citations(text)
        return Draft(printable(text).strip(), cites=bool(turn.evidence.sources), chosen=True)

    def ended_by(self, step: Step) -> Draft:
        """A tool that ends the run gives the whole answer, untrimmed."""
        return Draft(printable(self.toolbox.tools[step.tool].format_output(step.output)))

    async def conclude(self) -> Draft:
        """Write the answer from what the trajectory found. The budget keeps this call in reserve."""
        turn, steps = self.turn, [step for step in self.turn.trajectory.steps if step.ok]
        found = [source for step in steps if step.tool in LOOKUPS for source in sources_of(step)]
        sources: list[Source] = []
        room = 2 * turn.policy.evidence_characters[turn.intent.shape]
        for source in reversed(dict.fromkeys(found)):
            if (room := room - len(source.text)) >= 0:
                sources.insert(0, source)
        findings = "\n".join(dict.fromkeys(_result_line(step) for step in steps if step.tool not in LOOKUPS))
        draft = await from_sources(turn, sources, findings)
        if not (sources or findings):
            return draft
        answered = self.answer(draft.text)
        return Draft(answered.text, draft.status, answered.cites, chosen=True)

    def _lesson(self, thinking: bool) -> list[Part]:
        tools = listing(list(self.toolbox.tools.values()))
        rules = f"Answer with these tools, one call at a time:\n{tools}\n- {FINAL}(answer): when you know it."
        parts = [Part("tools", "user", f"{rules}\n\n{example.QUESTION}")]
        for thought, query, found in example.STEPS:
            parts += _exchange(Action(self.search_tool, {"query": query}, thought), found, thinking)
        final = Action(FINAL, {"answer": example.ANSWER}, "I have both facts.")
        return [*parts, _exchange(final, "", thinking)[0]]


def sources_of(lookup: Step) -> list[Source]:
    return [item for item in lookup.output or () if isinstance(item, Source)]


def _exchange(action: Action, observation: str, thinking: bool) -> list[Part]:
    reply = {"thought": action.thought} if thinking else {}
    call = {"action": {"tool": action.tool, "arguments": action.arguments}}
    text = json.dumps(reply | call, ensure_ascii=False, separators=(",", ":"))
    return [Part("action", "assistant", text), Part("observation", "user", f"Observation: {observation}")]


def _result_line(step: Step) -> str:
    return f"{step.tool}({', '.join(map(str, step.arguments.values()))[:200]}) gave {step.observation}"


@functools.lru_cache(maxsize=16)
def _shape(options: tuple[tuple[str, type[BaseModel]], ...], thinking: bool) -> type[BaseModel]:
    literal: Any = Literal
    calls = [create_model(name, tool=(literal[name], ...), arguments=(shape, ...)) for name, shape in options]
    fields: dict[str, Any] = {"thought": (str, ...)} if thinking else {}
    return create_model("NextStep", **fields, action=(functools.reduce(operator.or_, calls), ...))
