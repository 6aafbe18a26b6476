"""A list beside the details of its chosen item: the shape of every inspection screen."""

import asyncio
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widgets import Footer, OptionList, Static

from assistant.text.plain import one_line
from assistant.tui.remedies import explained
from assistant.tui.screens.dialogs import Dialog, frame

Item = TypeVar("Item")

_LISTED = 500


def labelled(text: str, aside: str, limit: int = 44) -> Content:
    return Content.assemble(one_line(text, limit), (f"  {one_line(aside)}", "dim"))


def heading(title: str, *facts: str) -> Content:
    lines = "".join(f"{one_line(fact, 2000)}\n" for fact in facts if fact)
    return Content.assemble((one_line(title, 2000), "bold"), "\n", (lines, "dim"), "\n")


class Browser(Dialog[None], Generic[Item]):
    """`find` and `describe` run in a thread, since they may read the database."""

    HEADING = ""
    EMPTY = ""
    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
    ]

    def __init__(self, words: str = "") -> None:
        super().__init__()
        self.words = words
        self.items: Sequence[Item] = []
        self._frame = frame(self.HEADING, "", classes="browser")
        self._list = OptionList(compact=True)
        self._details = Static()
        self._pane = VerticalScroll(self._details, classes="details")

    @abstractmethod
    def find(self, words: str) -> Sequence[Item]: ...

    @abstractmethod
    def label(self, item: Item, /) -> Content: ...

    @abstractmethod
    def describe(self, item: Item, /) -> Content: ...

    def first_choice(self) -> int:
        return 0

    def compose_top(self) -> ComposeResult:
        yield from ()

    def compose(self) -> ComposeResult:
        with self._frame:
            yield from self.compose_top()
            yield Container(self._list, self._pane, classes="panes")
            yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        self.reload()

    @property
    def chosen(self) -> Item | None:
        index = self._list.highlighted
        return None if index is None else self.items[index]

    def reload(self) -> None:
        if self.is_attached:
            self.run_worker(self._load, group="list", exclusive=True)  # type: ignore[arg-type]

    async def _load(self) -> None:
        place = self._list.highlighted
        try:
            found = await asyncio.to_thread(self.find, self.words)
            empty = "Nothing matches." if self.words else self.EMPTY
        except Exception as error:
            found, empty = [], f"✗ {explained(error)}"
        self.items = found[:_LISTED]
        self._list.set_options(self.label(item) for item in self.items)
        self._pane.can_focus = bool(found)
        self._frame.border_subtitle = f"{_LISTED} of {len(found):,}" if len(found) > _LISTED else ""
        if found:
            self._list.highlighted = min(self.first_choice() if place is None else place, len(self.items) - 1)
            self._list.call_after_refresh(self._list.scroll_to_highlight, top=True)
        else:
            self.workers.cancel_group(self, "details")
            self._details.update(Content(one_line(empty, 1000)))

    def on_option_list_option_highlighted(self) -> None:
        self.run_worker(self._describe, group="details", exclusive=True)  # type: ignore[arg-type]

    async def _describe(self) -> None:
        if (item := self.chosen) is None:
            return
        try:
            details = await asyncio.to_thread(self.describe, item)
        except Exception as error:
            details = Content(f"✗ {one_line(explained(error), 1000)}")
        self._details.update(details)
        self._pane.scroll_home(animate=False)

    def action_page(self, direction: int) -> None:
        self._pane.scroll_relative(y=direction * max(1, self._pane.size.height - 1), animate=False)
