"""What is known about one turn. It outlives its widgets, which come and go with scrolling."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from assistant.core import events
from assistant.core.answers import Answer, Mode, Source
from assistant.core.events import Event
from assistant.tui.remedies import explained, with_remedy


@dataclass(frozen=True)
class Request:
    text: str
    mode: Mode = "auto"
    strategy: str | None = None
    files: tuple[Path, ...] = ()


@dataclass
class Exchange:
    request: Request
    running: bool = False
    waiting_for: str = "Thinking"
    trail: list[Event] = field(default_factory=list)
    draft: str = ""
    sources: list[Source] = field(default_factory=list)
    notices: dict[str, str] = field(default_factory=dict)
    answer: Answer | None = None
    error: str = ""
    seconds: float | None = None
    unfolded: bool | None = None

    @classmethod
    def saved(cls, message: str, mode: Mode, answer: Answer | None) -> Self:
        exchange = cls(Request(message, mode))
        answer = answer or Answer("", status="cancelled")
        exchange.take(events.Routed(answer.route, tuple(answer.queries)))
        exchange.take(events.Finished(answer.status, answer))
        return exchange

    @property
    def text(self) -> str:
        return self.answer.answer if self.answer else self.draft

    @property
    def shows_trail(self) -> bool:
        """Until the user chooses, the steps fill the wait and then make room for the answer."""
        return self.running and not self.draft if self.unfolded is None else self.unfolded

    def take(self, event: Event) -> None:
        match event:
            case events.Delta(text, restart):
                self.draft = text if restart else self.draft + text
                self.waiting_for = "Writing"
                if isinstance(event, events.Checked):
                    self.sources = event.answer.sources
            case events.Progress(text, done, total):
                self.waiting_for = f"{text} ({(done or 0) / total:.0%})" if total else text
            case events.Notice(text, remedy):
                self.notices[text] = with_remedy(text, remedy)
            case events.Finished(status, answer, error):
                self.running = False
                self.answer = replace(answer, status=status)
                self.sources = answer.sources
                self.notices = {text: text for text in answer.notices} | self.notices
                self.error = explained(error) if error else ""
            case events.Retrieved(sources):
                self.sources = [*self.sources, *sources]
                self.trail.append(event)
            case _:
                self.trail.append(event)
