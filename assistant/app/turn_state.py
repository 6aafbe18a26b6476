"""What is known of a turn so far. Every interface folds events through this, and renders its fields."""

from dataclasses import dataclass, field, replace

from assistant.core import events
from assistant.core.answers import Answer, Source
from assistant.core.errors import AssistantError
from assistant.core.trail import Step, describe
from assistant.text.plain import one_line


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
    steps: list[str] = field(default_factory=list)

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
            case _:
                self.trail.append(event)
                if isinstance(event, events.Retrieved):
                    self.sources = [*self.sources, *event.sources]
                if isinstance(event, Step):
                    self.steps.append(step_line(event))


def step_line(event: Step) -> str:
    return one_line(describe(event), 300)
