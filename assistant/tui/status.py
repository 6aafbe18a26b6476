"""The status line, and the line above the prompt that says what is being waited for."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from assistant.text.plain import one_line

SEPARATOR = " · "


def meter(done: float, total: float, width: int) -> Content:
    """Thick against thin, so that it reads without colour."""
    filled = max(0, min(width, round(width * done / total)))
    return Content.assemble(("━" * filled, "$primary"), ("─" * (width - filled), "dim"))


class StatusLine(Widget):
    ALLOW_SELECT = False

    model = reactive("")
    offline = reactive(False)
    busy = reactive(False)
    used = reactive(0)
    window = reactive(0)
    speed: reactive[float | None] = reactive(None)

    def __init__(self, *, incognito: bool) -> None:
        super().__init__()
        self._incognito = incognito

    def render(self) -> Content:
        if not self.model:
            return Content("")
        parts = [Content.styled("○ offline", "$text-warning")]
        if not self.offline:
            parts = [Content.styled("● online", "$text-success")]
        if self._incognito:
            parts.append(Content.styled("incognito", "$text-accent"))
        if self.window:
            parts.append(Content(f"context {self.used:,}/{self.window:,}"))
        if self.speed:
            parts.append(Content(f"{self.speed:,.0f} tok/s"))
        facts = Content(SEPARATOR).join(parts)
        name = one_line(self.model, max(12, self.size.width - facts.cell_length - len(SEPARATOR)))
        left = Content.assemble((name, "bold"), SEPARATOR, facts)
        hints = ["esc stop"] if self.busy else ["^p commands", "^t trail", "^o sources", "f1 help"]
        while hints and left.cell_length + len("  ".join(hints)) + 2 > self.size.width:
            hints.pop(0)
        return left + Content.styled("  ".join(hints).rjust(self.size.width - left.cell_length), "dim")


class Activity(Widget):
    """Work outside a turn: starting, downloading a model, adding to the library."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._text = ""
        self._share: float | None = None

    def show(self, text: str, done: int | None = None, total: int | None = None) -> None:
        self._text = one_line(text)
        self._share = min(1, (done or 0) / total) if total else None
        self.refresh()

    @contextmanager
    def during(self, text: str = "") -> Iterator[None]:
        """The line is cleared afterwards, once the progress that is still on its way has been shown."""
        if text:
            self.show(text)
        try:
            yield
        finally:
            asyncio.get_running_loop().call_soon(self.show, "")

    def render(self) -> Content:
        if self._share is None:
            return Content(f"{self._text}…" if self._text else "")
        return Content.assemble(meter(self._share, 1, 20), f" {self._share:>4.0%}  {self._text}")
