"""Showing events on standard error: everything on a terminal or with --verbose, otherwise notices alone."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from assistant.core import events
from assistant.core.remedies import with_command
from assistant.core.trail import describe
from assistant.text.plain import one_line, printable

if TYPE_CHECKING:
    from assistant.cli.terminal import LiveArea


class Reporter:
    """An `Emit`. `log_progress` writes each new stage as a line where there is no terminal to animate."""

    def __init__(self, *, verbose: bool, drafts: bool) -> None:
        self._notices: dict[str, str] = {}
        self.log_progress = verbose
        self._verbose = verbose
        self._drafts = drafts
        self._stage = ""
        self._animating = True
        self._live: LiveArea | None = None
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            from assistant.cli import terminal

            self._live = terminal.LiveArea()

    @property
    def notices(self) -> list[str]:
        """Those shown so far, each with its remedy."""
        return list(self._notices.values())

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.Progress():
                self._progress(event)
            case events.Delta():
                if self._live and self._drafts and self._animating:
                    self._live.write(event)
            case events.Notice(text, remedy):
                if text not in self._notices:
                    self._notices[text] = with_command(text, remedy)
                    self.say(f"Note: {one_line(self._notices[text], 1000)}", "yellow")
            case events.Quoted(source):
                if self._live or self._verbose:
                    self.say(
                        f"“{one_line(source.text, 600)}”\n    {one_line(source.title, 80)}, {source.url}",
                        "italic",
                    )
            case events.Finished():
                self.pause()
                for text in event.answer.notices:
                    self(events.Notice(text))
            case events.Prompted() | events.Generated() | events.Timed():
                if self._verbose:
                    self.say(_measurement(event), "dim")
            case _:
                if self._live or self._verbose:
                    self.say(one_line(describe(event), 300), "dim")

    def say(self, text: str, style: str = "") -> None:
        with suppress(OSError):  # a closed terminal or pipe must not lose the turn
            if self._live:
                self._live.say(printable(text), style)
            else:
                print(printable(text), file=sys.stderr, flush=True)

    def pause(self) -> None:
        """Clear the spinner and the draft, before a question or the result."""
        if self._live:
            with suppress(OSError):
                self._live.clear()

    @contextmanager
    def asking(self) -> Iterator[None]:
        """Keep the spinner and the draft away from a question, whatever events arrive meanwhile."""
        self.pause()
        self._animating = False
        try:
            yield
        finally:
            self._animating = True

    def _progress(self, event: events.Progress) -> None:
        if self._live and self._animating:
            self._live.wait(event)
        elif self.log_progress and event.text != self._stage:
            self.say(one_line(event.text))
        self._stage = event.text


def _measurement(event: events.Prompted | events.Generated | events.Timed) -> str:
    match event:
        case events.Prompted(purpose, parts, window, left_out):
            omitted = f"; left out: {', '.join(left_out)}" if left_out else ""
            return f"Prompt ({purpose}): about {sum(p.tokens for p in parts):,} of {window:,} tokens{omitted}"
        case events.Generated(read, written, speed):
            return f"Model: read {read:,} tokens, wrote {written:,}" + (f" at {speed:.1f}/s" if speed else "")
        case events.Timed(stage, seconds):
            return f"{seconds:7.2f} s  {stage}"
