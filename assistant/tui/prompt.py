"""Where the user types: several lines, recall, and completion of slash commands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList, TextArea

from assistant.text.plain import one_line, printable
from assistant.tui.commands import Command, completing, parse
from assistant.tui.transcript import Transcript


def _label(offered: Command | str) -> Content:
    if isinstance(offered, str):
        return Content(one_line(offered, 300))
    return Content.assemble((f"{offered.usage:<20}", "bold"), offered.help)


class Completions(OptionList, can_focus=False):
    """Commands, or what could follow one."""

    _offered: Sequence[Command | str] = ()

    def offer(self, offered: Sequence[Command | str]) -> None:
        self._offered, self.display = offered, bool(offered)
        if offered:
            self.set_options(map(_label, offered))
            self.highlighted = 0

    @property
    def chosen(self) -> Command | str | None:
        return self._offered[self.highlighted or 0] if self._offered else None

    def on_option_list_option_selected(self) -> None:
        prompt = self.screen.query_one(Prompt)
        if isinstance(self.chosen, str):
            prompt.action_complete()
        prompt.send()


class Prompt(TextArea):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete", "Complete", show=False),
        Binding("escape", "close_completions", "Close", show=False),
        Binding("pageup", "page(-1)", "Scroll up", show=False),
        Binding("pagedown", "page(1)", "Scroll down", show=False),
    ]

    @dataclass
    class Submitted(Message):
        text: str

    def __init__(self, completions: Completions) -> None:
        super().__init__(placeholder="Ask anything, or type / for commands", highlight_cursor_line=False)
        self.cursor_blink = False
        self._completions = completions
        self._sent: list[str] = []
        self._recalled = 0
        self._draft = ""
        self._completed_for = ""
        self.suggest_argument: Callable[[str, str], list[str]] = lambda command, typed: []

    def set_history(self, messages: list[str]) -> None:
        self._sent, self._recalled = messages, 0

    def replace_text(self, text: str) -> None:
        self.text = printable(text)
        self._completed_for = self.text
        self._completions.offer([])
        self.move_cursor(self.document.end)

    def restore(self, text: str) -> None:
        """Give back a message that failed, unless the user has begun another. Up still recalls it."""
        if not self.text:
            self.replace_text(text)

    def on_paste(self, event: events.Paste) -> None:
        event.text = printable(event.text)

    def on_text_area_changed(self) -> None:
        self._update_completions()

    def _update_completions(self) -> None:
        if self.text != self._completed_for:
            self._completed_for = self.text
            name, typed = parse(self.text) or ("", "")
            if name in ("in", "site", "since") and " " in self.text:
                self._completions.offer(self.suggest_argument(name, typed))
            else:
                self._completions.offer(completing(self.text))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("complete", "close_completions"):
            self._update_completions()
            return self._completions.display
        return super().check_action(action, parameters)

    async def _on_key(self, event: events.Key) -> None:
        # Bindings run after the event has bubbled, by when later keys of a burst are already in the text.
        if event.key in ("enter", "ctrl+j", "shift+enter", "alt+enter"):
            event.stop()
            event.prevent_default()
            if event.key == "enter":
                self.send()
            else:
                self.move_cursor(self.replace("\n", *self.selection).end_location)

    def send(self) -> None:
        self._update_completions()
        command = chosen if isinstance(chosen := self._completions.chosen, Command) else None
        if command and command.needs_argument:
            self.action_complete()
            return
        text = f"/{command.name}" if command else printable(self.text).strip("\n").rstrip()
        if not text:
            return
        if self._sent[-1:] != [text]:
            self._sent.append(text)
        self._recalled = 0
        self.replace_text("")
        self.post_message(self.Submitted(text))

    def action_complete(self) -> None:
        if isinstance(chosen := self._completions.chosen, Command):
            self.replace_text(f"/{chosen.name} ")
        elif chosen:
            self.replace_text(f"{self.text.split()[0]} {chosen}")

    def action_close_completions(self) -> None:
        self._completions.offer([])

    def action_page(self, direction: int) -> None:
        self.screen.query_one(Transcript).action_page(direction)

    def action_cursor_up(self, select: bool = False) -> None:
        if self._completions.display:
            self._completions.action_cursor_up()
        elif select or not self.navigator.is_first_wrapped_line(self.cursor_location):
            super().action_cursor_up(select)
        elif self._recalled < len(self._sent):
            if not self._recalled:
                self._draft = self.text
            self._recalled += 1
            self.replace_text(self._sent[-self._recalled])

    def action_cursor_down(self, select: bool = False) -> None:
        if self._completions.display:
            self._completions.action_cursor_down()
        elif select or not self._recalled or not self.navigator.is_last_wrapped_line(self.cursor_location):
            super().action_cursor_down(select)
        else:
            self._recalled -= 1
            self.replace_text(self._sent[-self._recalled] if self._recalled else self._draft)
