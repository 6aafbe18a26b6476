"""What is known of a turn so far. Every interface folds events through this, and renders its fields."""

from dataclasses import dataclass, field, replace
from typing import Literal

from assistant.core import events
from assistant.core.answers import Answer, Source
from assistant.core.errors import AssistantError
from assistant.core.trail import Step, describe
from assistant.text.plain import one_line


@dataclass
class StepLine:
    """A tool's call is running, done or failed. Any other line is a detail."""

    text: str
    state: Literal["running", "done", "failed", "detail"] = "detail"


@dataclass(kw_only=True, eq=False)
class TurnState:
    """`answer` is what has been checked so far, and the final answer once the turn is no longer `running`.

    `trail` holds the events of a turn that ran in this process. A turn that was read back has `steps` alone.
    """

    running: bool = True
    progress: events.Progress = field(default_factory=lambda: events.Progress("Starting"))
    draft: str = ""
    answer: Answer = field(default_factory=lambda: Answer(""))
    sources: list[Source] = field(default_factory=list)
    notices: dict[str, events.Notice] = field(default_factory=dict)
    error: AssistantError | None = None
    trail: list[events.Event] = field(default_factory=list)
    steps: list[StepLine] = field(default_factory=list)
    _calls: dict[int, StepLine] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return self.draft if self.running else self.answer.answer

    def take(self, event: events.Event) -> None:
        match event:
            case events.Progress():
                self.progress = event
            case events.Delta(text, restart):
                self.draft = text if restart else self.draft + text
                self.progress = events.Progress("Writing")
                if isinstance(event, events.Checked):
                    self.answer, self.sources = event.answer, event.answer.sources
            case events.Notice(text):
                self.notices.setdefault(text, event)
            case events.Finished(status, answer, error):
                self.running, self.error = False, error
                self.answer, self.sources = replace(answer, status=status), answer.sources
                for text in answer.notices:
                    self.take(events.Notice(text))
                for line in self._calls.values():
                    line.state = "failed"
            case _:
                self.trail.append(event)
                if isinstance(event, events.Retrieved):
                    self.sources = [*self.sources, *event.sources]
                if isinstance(event, Step):
                    self._take_step(event)

    def _take_step(self, event: Step) -> None:
        if isinstance(event, events.ToolCalled):
            self._calls[event.id] = StepLine(step_line(event), "running")
            self.steps.append(self._calls[event.id])
        elif isinstance(event, events.ToolReturned) and event.id in self._calls:
            self._calls.pop(event.id).state = "done" if event.ok else "failed"
        if is_detail(event) and (line := StepLine(step_line(event))) not in self.steps[-1:]:
            self.steps.append(line)


def is_detail(event: Step) -> bool:
    """Whether it says something that the lines of the calls do not."""
    match event:
        case events.Routed():
            return not event.steps
        case events.ToolReturned():
            return not event.ok
    return not isinstance(event, events.ToolCalled)


def step_line(event: Step) -> str:
    return one_line(describe(event), 300)
