"""Small questions: yes or no, a line of text, one of a list, and approval of code and plans."""

import asyncio
import re
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalGroup, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, OptionList, SelectionList, Static, TextArea
from textual.widgets.markdown import MarkdownFence

from assistant.core.approval import ASKED_EACH_TIME, EDITABLE, OPTIONAL, QUESTIONS, Approval, ApprovalRequest
from assistant.text.plain import one_line, printable
from assistant.tui.prompt import Prompt

Result = TypeVar("Result")


class Dialog(ModalScreen[Result | None]):
    """Esc closes it with no result."""

    AUTO_FOCUS = "*"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", "Close")]

    def action_close(self) -> None:
        self.close(None)

    def close(self, result: Result | None) -> None:
        if self.is_active:
            self.dismiss(result)


async def ask(app: App[Any], dialog: Dialog[Result]) -> Result | None:
    """Wait for a dialog from any task. If the task is cancelled, the dialog goes too."""
    answer: asyncio.Future[Result | None] = asyncio.get_running_loop().create_future()
    app.push_screen(dialog, lambda result: None if answer.done() else answer.set_result(result))
    try:
        return await answer
    finally:
        if answer.cancelled() and app.is_running:
            dialog.close(None)


def frame(title: str, hint: str = "esc closes", classes: str = "dialog") -> VerticalGroup:
    box = VerticalGroup(classes=classes)
    box.border_title, box.border_subtitle = Content(one_line(title)), hint
    return box


class Question(Dialog[Result]):
    """A dialog with buttons, which may open while the user is typing."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+y", "accept", "Yes", priority=True),
        Binding("left", "app.focus_previous", show=False),
        Binding("right", "app.focus_next", show=False),
    ]
    HINT = "ctrl+y accepts · esc declines"

    def on_mount(self) -> None:
        # An Enter meant for a half-written message must not approve anything.
        if not self.app.screen_stack[0].query_one(Prompt).text:
            self.query_one("#yes").focus()

    def action_accept(self) -> None:
        self.query_one("#yes", Button).press()


class Confirm(Question[bool]):
    def __init__(self, title: str, text: str, yes: str = "Yes", no: str = "No") -> None:
        super().__init__()
        self._heading, self._text, self._yes, self._no = title, text, yes, no

    def compose(self) -> ComposeResult:
        with frame(self._heading, self.HINT):
            with VerticalScroll(classes="body"):
                yield Static(Content(printable(self._text)))
            with HorizontalGroup(classes="buttons"):
                yield Button(self._yes, id="yes", compact=True)
                yield Button(self._no, id="no", compact=True)

    def on_button_pressed(self, message: Button.Pressed) -> None:
        self.close(message.button.id == "yes")


class ApprovalDialog(Question[Approval]):
    def __init__(self, request: ApprovalRequest) -> None:
        super().__init__()
        self._kind, self._text = request.kind, printable(request.text)
        self._marked = request.marked
        self._optional = [(Content(printable(line)), at) for at, line in enumerate(request.optional)]

    def compose(self) -> ComposeResult:
        title, verb = QUESTIONS[self._kind]
        with frame(f"{title} {EDITABLE.get(self._kind, '')}", self.HINT):
            if self._kind in EDITABLE:
                yield TextArea(self._text, classes="body", compact=True, highlight_cursor_line=False)
            else:
                with VerticalScroll(classes="body"):
                    yield Static(self._content())
                    if self._optional:
                        yield Static(f"\n{OPTIONAL} (space ticks)")
                        yield SelectionList[int](*self._optional, compact=True)
            with HorizontalGroup(classes="buttons"):
                yield Button(verb, id="yes", compact=True)
                if self._kind not in ASKED_EACH_TIME:
                    yield Button("Always in this conversation", id="always", compact=True)
                yield Button("No", id="no", compact=True)

    def action_close(self) -> None:
        """One stray Esc must not throw an edit away."""
        is_edited = self._kind in EDITABLE and self.query_one(TextArea).text != self._text
        if is_edited and self.focused is not self.query_one("#no"):
            self.query_one("#no").focus()
            self.query_one(".dialog").border_subtitle = "ctrl+y accepts your edit · esc again discards it"
        else:
            self.close(None)

    def _content(self) -> Content:
        if self._kind != "code":
            content = Content(self._text)
            for words in self._marked:
                content = content.highlight_regex(re.compile(re.escape(words), re.I), style="bold reverse")
            if self._marked:
                content += Content.styled(f"\n\nPrivate: {printable(', '.join(self._marked))}", "dim")
            return content
        theme = self.app.current_theme
        return MarkdownFence.highlight(self._text, "python", ansi=theme.ansi, dark=theme.dark)

    def on_button_pressed(self, message: Button.Pressed) -> None:
        text = self.query_one(TextArea).text if self._kind in EDITABLE else self._text
        granted = message.button.id != "no" and bool(text.strip())
        always = granted and message.button.id == "always"
        ticked = frozenset(at for choices in self.query(SelectionList) for at in choices.selected)
        self.close(Approval(granted, always, text if text != self._text else None, ticked))


class TextQuestion(Dialog[str]):
    def __init__(self, title: str, text: str = "") -> None:
        super().__init__()
        self._heading, self._text = title, text

    def compose(self) -> ComposeResult:
        with frame(self._heading, "enter accepts · esc cancels"):
            yield Input(" ".join(printable(self._text).split()), compact=True, select_on_focus=False)

    def on_input_submitted(self, message: Input.Submitted) -> None:
        self.close(printable(message.value).strip() or None)


class Picker(Dialog[str]):
    def __init__(self, title: str, choices: Mapping[str, str], current: str) -> None:
        super().__init__()
        self._heading, self._choices, self._current = title, choices, current

    def compose(self) -> ComposeResult:
        width = max(map(len, self._choices)) + 2
        options = OptionList(
            *(
                Content.assemble(
                    "● " if name == self._current else "  ", (one_line(name).ljust(width), "bold"), help
                )
                for name, help in self._choices.items()
            ),
            classes="body",
            compact=True,
        )
        if self._current in self._choices:
            options.highlighted = list(self._choices).index(self._current)
        with frame(self._heading, "enter chooses · esc cancels"):
            yield options

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.close(list(self._choices)[message.option_index])
