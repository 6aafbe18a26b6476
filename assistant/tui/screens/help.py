"""The keys and commands."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from assistant.tui.commands import COMMANDS
from assistant.tui.screens.dialogs import Dialog, frame

KEYS = {
    "Enter": "Send",
    "Ctrl+J, Shift+Enter": "Break the line",
    "Up, Down": "Recall earlier messages",
    "Esc": "Stop the answer and keep what is written",
    "PageUp, PageDown": "Scroll the conversation",
    "Ctrl+O": "Open the sources",
    "Ctrl+S": "Save the answer or report",
    "Ctrl+T": "Fold or unfold the trail",
    "Shift+Tab": "Pick a turn: 1-9 source, c copy, e edit",
    "Ctrl+N, Ctrl+R": "New conversation, earlier conversations",
    "Ctrl+G": "Take back the fact that was just remembered",
    "Ctrl+P": "Command palette",
    "Ctrl+C": "Copy a selection, or stop, clear, then quit",
    "Ctrl+Q": "Quit",
}


class HelpScreen(Dialog[None]):
    def compose(self) -> ComposeResult:
        with frame("Help", "↑↓ scroll · esc closes"), VerticalScroll(classes="body"):
            yield Static(_table("Keys", KEYS.items()))
            yield Static(_table("\nCommands", ((c.usage, c.help) for c in COMMANDS.values())))
            yield Static("\nWithout TEXT, a way of answering stays on until /auto.")


def _table(title: str, rows: Iterable[tuple[str, str]]) -> Content:
    lines = (Content.assemble((f"{name:<21}", "bold"), meaning) for name, meaning in rows)
    return Content("\n").join([Content.styled(title, "bold $text-primary"), *lines])
