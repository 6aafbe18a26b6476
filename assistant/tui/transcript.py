"""The conversation on screen. Only the newest turns are widgets, so that a long one stays quick."""

import asyncio
from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup, VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from assistant.text.plain import printable

MOUNTED = 10

WELCOME = """\
[b $text-primary]assistant[/]
Answers with sources that you can check.

[b]/search[/]  the web          [b]/add[/]      your documents
[b]/notes[/]   your library     [b]/history[/]  earlier conversations

[dim]Enter sends · Ctrl+J breaks a line · Esc stops · F1 helps[/]"""

Entry = Callable[[], Widget]


class Transcript(VerticalScroll, can_focus=False):
    """Each entry builds its widget anew when the user scrolls back to it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[Entry] = []
        self._shown: list[Widget] = []
        self._extending = False
        self._welcome = Static(WELCOME, id="welcome")
        self._earlier = Static(id="earlier")
        # At least a screen tall: an anchored scroller would push a short conversation to the bottom.
        self._column = VerticalGroup(self._earlier, id="column")

    def compose(self) -> ComposeResult:
        yield self._welcome
        yield self._column

    @property
    def hidden(self) -> int:
        return len(self._entries) - len(self._shown)

    async def reset(self, entries: Sequence[Entry]) -> None:
        old, self._entries = self._shown, list(entries)
        self._shown = [entry() for entry in entries[-MOUNTED:]]
        self._label()
        with self.app.batch_update():
            await asyncio.gather(self._column.remove_children(old), self._column.mount_all(self._shown))
        self.anchor()

    async def add(self, widget: Widget, entry: Entry) -> None:
        """Show a new turn, follow it, and let go of the oldest widgets."""
        self._entries.append(entry)
        self._shown.append(widget)
        old, self._shown = self._shown[:-MOUNTED], self._shown[-MOUNTED:]
        self._label()
        await asyncio.gather(self._column.remove_children(old), self._column.mount(widget))
        self.anchor()

    def note(self, text: str, *, error: bool = False) -> None:
        def build() -> Widget:
            content = Content(("✗ " if error else "") + printable(text))
            return Static(content, classes="note error" if error else "note")

        self._entries.append(build)
        self._shown.append(build())
        self._label()
        self._column.mount(self._shown[-1])
        self.anchor()

    def action_page(self, direction: int) -> None:
        self.scroll_relative(y=direction * max(1, self.size.height - 2), animate=False, immediate=True)
        self.extend_at_top()

    def on_mouse_scroll_up(self) -> None:
        self.extend_at_top()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if new_value < old_value and self._anchor_released:
            self.extend_at_top()

    def extend_at_top(self) -> None:
        if self.scroll_y <= 0 and self.hidden and not self._extending:
            self._extending = True
            self.call_later(self._extend)

    async def _extend(self) -> None:
        if not self.hidden:  # another conversation has opened meanwhile
            self._extending = False
            return
        top = self._shown[0]
        offset = top.virtual_region.y - self.scroll_y
        earlier = [entry() for entry in self._entries[max(0, self.hidden - MOUNTED) : self.hidden]]
        self._shown[:0] = earlier
        self._label()
        self.release_anchor()
        await self._column.mount_all(earlier, before=top)

        def keep_place() -> None:
            self.scroll_to(y=top.virtual_region.y - offset, animate=False, immediate=True)
            self._extending = False

        self.call_after_refresh(keep_place)

    def _label(self) -> None:
        self._welcome.display = not self._entries
        self._column.display = bool(self._entries)
        self._earlier.display = bool(self.hidden)
        self._earlier.update(f"↑ {self.hidden:,} earlier: scroll up to see them")
