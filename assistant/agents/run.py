"""What the strategies share: asking the model for its next action, and ending with an answer."""

import functools
import operator
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, create_model

from assistant.agents import prompts
from assistant.core.answers import Draft
from assistant.core.events import Thought
from assistant.core.trajectory import Step, Trajectory
from assistant.models.prompt import Part, as_json
from assistant.text.plain import printable
from assistant.tools.evaluator import Evaluator, ModelJudge
from assistant.tools.tool import Tool
from assistant.tools.toolbox import Findings, listing
from assistant.turn.turn import Turn
from assistant.web.urls import short_names

FINAL = "final_answer"


class FinalAnswer(BaseModel):
    answer: str


class Run:
    """A turn as a strategy steers it. A tree search asks the `evaluator`, and leaves its best `score`."""

    def __init__(self, turn: Turn, evaluator: Evaluator | None) -> None:
        self.turn, self.toolbox, self.model, self.emit = turn, turn.toolbox, turn.model, turn.emit
        self.record, self.opening = turn.record, turn.writer.opening()
        self.evaluator = evaluator or ModelJudge(turn.model)
        self.score: float | None = None

    @property
    def search_tool(self) -> str:
        return "web_search" if "web_search" in self.toolbox.tools else "search_library"

    def question(self) -> Part:
        turn = self.turn
        names = short_names([document.url for document in turn.gatherer.documents])
        files = [prompts.FILE.format(name=name) for name in names.values()]
        lines = [f"Question: {turn.message.text}", *files, turn.recall.lines()]
        return Part("question", "user", "\n".join(filter(None, lines)))

    async def next_action(
        self,
        trajectory: Trajectory,
        tools: Iterable[Tool],
        *,
        thinking: bool = False,
        may_finish: bool = False,
        hint: str = "",
        temperature: float = 0,
    ) -> Step | None:
        """One call, held to a schema of the tools, and not yet made. None when the reply is unusable."""
        parts = [*self._lesson(thinking), self.question()]
        for step in trajectory.steps:
            parts += _exchange(step, thinking)
        if hint:
            parts.append(Part("hint", "user", hint))
        options = [(tool.name, tool.arguments) for tool in tools]
        if may_finish:
            options.append((FINAL, FinalAnswer))
        shape = _shape(tuple(options), thinking)
        reply = await self.model.structured(
            "step", [*self.opening, *parts], shape, max_tokens=400, temperature=temperature
        )
        if reply is None:
            return None
        chosen = reply.model_dump(mode="json")
        if thought := printable(chosen.get("thought", "")):
            self.emit(Thought(thought))
        return Step(chosen["action"]["tool"], chosen["action"]["arguments"], "", thought=thought)

    async def conclude(self) -> Draft:
        """Write the answer from what the trajectory found, newest first. The budget keeps this call in reserve."""
        turn, shown = self.turn, Findings()
        room = min(2 * turn.policy.evidence(turn.shape.seconds), turn.policy.room)
        for item in reversed(self.toolbox.findings(turn.steps)):
            if (room := room - len(item if isinstance(item, str) else item.text)) >= 0 or not shown:
                shown.insert(0, item)
        hint = turn.writer.hint(turn.shape, turn.message.text)
        request = turn.writer.request(turn.message.text, self.toolbox.render(shown), hint)
        return turn.writer.draft(
            await turn.writer.write([*self.opening, request]), to_send=turn.shape.to_send
        )

    def _lesson(self, thinking: bool) -> list[Part]:
        rules = prompts.TOOLS.format(tools=listing(self.toolbox.tools.values()))
        parts = [Part("tools", "user", f"{rules}\n\n{prompts.QUESTION}")]
        for thought, query, found in prompts.STEPS:
            parts += _exchange(Step(self.search_tool, {"query": query}, found, thought=thought), thinking)
        final = Step(FINAL, {"answer": prompts.ANSWER}, "", thought=prompts.LAST_THOUGHT)
        return [*parts, _exchange(final, thinking)[0]]


def _exchange(step: Step, thinking: bool) -> list[Part]:
    reply = {"thought": step.thought} if thinking else {}
    text = as_json(reply | {"action": {"tool": step.tool, "arguments": step.arguments}})
    return [
        Part("action", "assistant", text),
        Part("observation", "user", f"Observation: {step.observation}"),
    ]


@functools.lru_cache(maxsize=16)
def _shape(options: tuple[tuple[str, type[BaseModel]], ...], thinking: bool) -> type[BaseModel]:
    literal: Any = Literal
    calls = [create_model(name, tool=(literal[name], ...), arguments=(shape, ...)) for name, shape in options]
    fields: dict[str, Any] = {"thought": (str, ...)} if thinking else {}
    return create_model("NextStep", **fields, action=(functools.reduce(operator.or_, calls), ...))
