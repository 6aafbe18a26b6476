"""The widgets of the first frame, and how work and failures show in them."""

import asyncio
import os
from collections.abc import Coroutine
from typing import Any

from textual.app import App, ComposeResult
from textual.worker import Worker

from assistant.core.errors import AssistantError
from assistant.text.plain import one_line
from assistant.tui.prompt import Completions, Prompt
from assistant.tui.remedies import explained
from assistant.tui.status import Activity, StatusLine
from assistant.tui.themes import DARK, LIGHT, PLAIN, starting_theme
from assistant.tui.transcript import Transcript


class Window(App[AssistantError]):
    TITLE = "assistant"
    CSS_PATH = "window.tcss"
    AUTO_FOCUS = "Prompt"
    PAUSE_GC_ON_SCROLL = True
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]  # noqa: RUF012

    def __init__(self, *, yes: bool, incognito: bool) -> None:
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.yes, self.incognito = yes, incognito
        self.loaded = asyncio.Event()
        self.transcript = Transcript()
        self.activity = Activity()
        self.completions = Completions()
        self.prompt = Prompt(self.completions)
        self.status = StatusLine(incognito=incognito)
        for theme in (DARK, LIGHT, PLAIN):
            self.register_theme(theme)
        self.set_reactive(App.theme, starting_theme(no_color=self.no_color))
        # Textual read the colours before these themes existed, and TEXTUAL_THEME may name one of them.
        self.stylesheet.set_variables(self.get_css_variables())

    def compose(self) -> ComposeResult:
        yield from (self.transcript, self.activity, self.completions, self.prompt, self.status)

    def attempt(self, work: Coroutine[Any, Any, object]) -> Worker[None]:
        """Run in the background. A failure is shown, and the conversation goes on."""

        async def guarded() -> None:
            try:
                await work
            except Exception as error:
                self.report(error)

        return self.run_worker(guarded())

    def report(self, error: Exception) -> None:
        message = one_line(explained(error), 1000)
        if len(self.screen_stack) > 1:
            self.notify(message, severity="error", markup=False)
        else:
            self.transcript.note(message, error=True)

    def tell(self, text: str) -> None:
        """A passing remark that does not belong in the conversation."""
        self.notify(one_line(text, 400), markup=False, timeout=3)
