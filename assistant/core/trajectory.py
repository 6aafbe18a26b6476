"""The tool calls that led to an answer."""

import json
from dataclasses import dataclass, replace
from typing import Any, Self


@dataclass(frozen=True)
class Call:
    """A tool and its arguments. They are left as the model wrote them when they are no JSON object."""

    tool: str
    arguments: dict[str, Any] | str


@dataclass(frozen=True)
class Step:
    """One tool call. `observation` is what the model saw; `output` is what the tool returned or raised."""

    tool: str
    arguments: dict[str, Any]
    observation: str
    output: Any = None
    ok: bool = True
    thought: str = ""


@dataclass(frozen=True)
class Trajectory:
    question: str = ""
    steps: tuple[Step, ...] = ()
    answer: str | None = None

    def then(self, *steps: Step) -> Self:
        return replace(self, steps=(*self.steps, *steps))

    def to_messages(self) -> list[dict[str, Any]]:
        """The same exchange as OpenAI chat messages."""
        messages: list[dict[str, Any]] = [{"role": "user", "content": self.question}]
        for index, step in enumerate(self.steps, 1):
            call = tool_call(step, index)
            messages.append({"role": "assistant", "content": step.thought, "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": step.observation})
        if self.answer is not None:
            messages.append({"role": "assistant", "content": self.answer})
        return messages


@dataclass
class Record:
    """The trajectory of a turn so far. It is shared, so that a turn that is stopped still has its steps."""

    trajectory: Trajectory = Trajectory()

    def add(self, *steps: Step) -> None:
        self.trajectory = self.trajectory.then(*steps)


def tool_call(step: Step, number: int) -> dict[str, Any]:
    """The step's entry in an OpenAI message's `tool_calls`."""
    function = {"name": step.tool, "arguments": json.dumps(step.arguments, ensure_ascii=False)}
    # Mistral's servers take only ids of exactly nine letters or digits.
    return {"id": f"call{number:05}", "type": "function", "function": function}
