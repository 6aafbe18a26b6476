"""Exactly what a turn sent to the model: each call, part by part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from assistant.core.events import Event, Generated, Prompted, PromptPart
from assistant.core.text import one_line, printable
from assistant.tui.screens.browser import Browser, heading
from assistant.tui.status import SEPARATOR, meter
from assistant.tui.wording import count


@dataclass(frozen=True)
class Row:
    """A whole call, or one of its parts."""

    call: Prompted
    part: PromptPart | None = None
    reported: Generated | None = None

    @property
    def parts(self) -> Sequence[PromptPart]:
        return [self.part] if self.part else self.call.parts

    @property
    def tokens(self) -> int:
        return sum(part.tokens for part in self.parts)


class ContextScreen(Browser[Row]):
    HEADING = "What the model was sent"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("c", "copy", "Copy")]

    def __init__(self, trail: Sequence[Event]) -> None:
        super().__init__()
        self._rows: list[Row] = []
        self._last_call = 0
        for event in trail:
            if isinstance(event, Prompted):
                self._last_call = len(self._rows)
                self._rows += [Row(event), *(Row(event, part) for part in event.parts)]
            elif isinstance(event, Generated) and self._rows:
                self._rows[self._last_call] = replace(self._rows[self._last_call], reported=event)

    def find(self, words: str) -> Sequence[Row]:
        return self._rows

    def first_choice(self) -> int:
        return self._last_call

    def label(self, item: Row) -> Content:
        name = f"  {one_line(item.part.name, 18)}" if item.part else one_line(item.call.purpose, 20)
        return Content.assemble(
            (f"{name:<21}", "" if item.part else "bold"),
            f"{item.tokens:>7,} ",
            meter(item.tokens, item.call.window, 10),
        )

    def describe(self, item: Row) -> Content:
        window = item.call.window
        size = f"about {count(item.tokens, 'token')}, {item.tokens / window:.0%} of the window of {window:,}"
        if item.part:
            return heading(item.part.name, f"{item.part.role}{SEPARATOR}{size}") + _text(item.part)
        reported = item.reported
        facts = [size]
        if reported:
            facts.append(
                f"The server counted {reported.prompt_tokens:,} in, {reported.completion_tokens:,} out"
            )
        facts += [f"Left out: {left}" for left in item.call.left_out] or ["Nothing was left out"]
        return heading(item.call.purpose, *facts) + Content("\n\n").join(
            Content.assemble(
                (f"── {one_line(part.name)} ({one_line(part.role)})\n", "$text-primary"), _text(part)
            )
            for part in item.parts
        )

    def action_copy(self) -> None:
        if self.chosen:
            self.app.copy_to_clipboard(printable("\n\n".join(part.text for part in self.chosen.parts)))
            self.notify("Copied.", timeout=2)


def _text(part: PromptPart) -> Content:
    return Content(printable(part.text).expandtabs(4))
