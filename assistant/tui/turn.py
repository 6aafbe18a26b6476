"""One turn on screen: the question, the trail, the answer and what it rests on."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Markdown, Static

from assistant.app.turn_state import TurnState
from assistant.app.turns import Request
from assistant.core.answers import Answer, Source, quotes_from, worth_listing
from assistant.core.wording import age, count, doubts, manual_lines
from assistant.text.plain import one_line, printable
from assistant.tui import trail
from assistant.tui.charts import Charts
from assistant.tui.markdown import CITATION_SCHEME, AnswerText
from assistant.tui.remedies import explained, with_remedy
from assistant.tui.screens.sources import SourcesScreen, open_link
from assistant.tui.status import SEPARATOR
from assistant.tui.transcript import Transcript
from assistant.tui.wording import place, with_sources

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_FRAME_SECONDS = 0.1
_QUESTION_LINES, _QUESTION_CHARACTERS = 12, 1500
_ENDINGS = {"cancelled": "■ Stopped", "limited": "■ Stopped at a limit", "failed": "✗ This turn failed"}


@dataclass
class Exchange:
    """A turn as the chat shows it. It outlives its widgets, which come and go with scrolling."""

    request: Request
    state: TurnState
    seconds: float | None = None
    unfolded: bool | None = None

    @property
    def shows_trail(self) -> bool:
        """Until the user chooses, the steps fill the wait and then make room for the answer."""
        return self.state.running and not self.state.draft if self.unfolded is None else self.unfolded


class Part(Static):
    """Text that takes no room when empty, and causes no layout when unchanged."""

    _showing = Content("")

    def show(self, content: Content, *, layout: bool = True) -> None:
        self.display = bool(content)
        if not content.is_same(self._showing):
            self._showing = content
            self.update(content, layout=layout)


class TrailTitle(Part):
    ALLOW_SELECT = False

    def on_click(self) -> None:
        self.query_ancestor(TurnView).action_trail()


class SourceList(Part):
    def action_source(self, number: int) -> None:
        self.query_ancestor(TurnView).action_source(number)


class TurnView(Widget, can_focus=True, can_focus_children=False):
    FOCUS_ON_CLICK = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space", "trail", "Trail", show=False),
        Binding("c", "copy", "Copy", show=False),
        Binding("e", "app.command('edit')", "Edit", show=False),
        Binding("up", "step(-1)", "Earlier turn", show=False),
        Binding("down", "step(1)", "Later turn", show=False),
        *(Binding(str(n), f"source({n})", show=False) for n in range(1, 10)),
    ]

    def __init__(self, exchange: Exchange) -> None:
        super().__init__()
        self.exchange, self._state = exchange, exchange.state
        self._began = time.monotonic()
        self._drawing = asyncio.Lock()
        self._title = TrailTitle(classes="trail-title")
        self._trail = Part(classes="trail")
        self._answer = AnswerText(self._state.text, lambda: {source.n for source in self._state.sources})
        self._charts = Charts()
        self._sources = SourceList(classes="sources")
        self._remarks = Part(classes="remarks")
        self._error = Part(classes="error")

    def compose(self) -> ComposeResult:
        yield Static(_question(self.exchange), classes="question")
        yield from (self._title, self._trail, self._charts, self._answer)
        yield from (self._sources, self._remarks, self._error)

    def on_mount(self) -> None:
        self._draw_parts()
        # Drawing on a clock, not on each event, keeps a fast model from crowding out the keyboard.
        self._clock = self.set_interval(_FRAME_SECONDS, self._draw_frame, pause=not self._state.running)

    async def _draw_frame(self) -> None:
        async with self._drawing:
            if self._state.running:
                self._draw_parts()
                await self._answer.grow(self._state.draft)

    async def finish(self) -> None:
        """The checked answer replaces the draft."""
        self.exchange.seconds = time.monotonic() - self._began
        async with self._drawing:
            self._clock.pause()
            if self.is_attached:
                await self._answer.replace(self._state.text)
                self._draw_parts()

    def _draw_parts(self) -> None:
        state = self._state
        self._title.show(self._heading(), layout=False)
        self._trail.show(trail.details(state) if self.exchange.shows_trail else Content(""))
        self._answer.display = bool(state.text)
        self._charts.show(() if state.running else state.answer.files)
        self._sources.show(Content("\n").join(() if state.running else _source_lines(state.answer)))
        self._remarks.show(Content("\n").join(_remarks(state)))
        self._error.show(Content(f"✗ {one_line(explained(state.error), 1000)}" if state.error else ""))

    def _heading(self) -> Content:
        exchange, state = self.exchange, self._state
        if state.running:
            elapsed = time.monotonic() - self._began
            frame = _SPINNER[int(elapsed / _FRAME_SECONDS) % len(_SPINNER)]
            progress = state.progress
            waiting = one_line(progress.text)
            if progress.total:
                waiting += f" ({(progress.done or 0) / progress.total:.0%})"
            return Content.assemble((frame, "$text-primary"), f" {waiting}{SEPARATOR}{elapsed:.0f} s")
        arrow = "▾" if exchange.shows_trail else "▸"
        return Content(f"{arrow} {trail.summary(state.trail, exchange.seconds)}")

    def action_trail(self) -> None:
        self.exchange.unfolded = not self.exchange.shows_trail
        self._draw_parts()

    def action_source(self, number: int | None = None) -> None:
        sources, answer = self._state.sources, self._state.answer
        if sources and (number is None or any(source.n == number for source in sources)):
            self.app.push_screen(SourcesScreen(sources, answer.claims, number))
        else:
            self.notify(f"This answer has no source {number}." if sources else "This answer has no sources.")

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(with_sources(replace(self._state.answer, answer=self._state.text)))
        self.notify("Copied the answer.", timeout=2)

    def action_step(self, direction: int) -> None:
        transcript = self.query_ancestor(Transcript)
        turns = list(transcript.query(TurnView))
        index = turns.index(self) + direction
        if index < 0:
            transcript.action_page(-1)
        elif index == len(turns):
            self.screen.focus_next()
        else:
            turns[index].focus()

    def on_markdown_link_clicked(self, message: Markdown.LinkClicked) -> None:
        number = message.href.removeprefix(CITATION_SCHEME)
        if message.href.startswith(CITATION_SCHEME) and number.isdecimal():
            self.action_source(int(number[:9]))
        else:
            # The model chose both the link's words and its address, so the address is shown first.
            open_link(self.app, message.href, confirm=True)


def _question(exchange: Exchange) -> Content:
    text = printable(exchange.request.text).expandtabs(4)
    shown = "\n".join(text[:_QUESTION_CHARACTERS].split("\n")[:_QUESTION_LINES])
    rest = f"\n… and {count(len(text) - len(shown), 'more character')}" if shown != text else ""
    files = "".join(f"\n+ {one_line(file.name)}" for file in exchange.request.files)
    return Content.assemble((shown, "bold"), (rest + files, "dim"))


def _source_lines(answer: Answer) -> Iterator[Content]:
    """A line a page, and the first words quoted from it. The sources screen has the rest."""
    pages: dict[str, list[Source]] = {}
    for source in worth_listing(answer):
        pages.setdefault(source.link, []).append(source)
    supported = [claim for claim in answer.claims if claim.supported]
    for passages in pages.values():
        first = passages[0]
        numbers = [
            Content(f"[{s.n}]").stylize(Style.from_meta({"@click": f"source({s.n})"})) for s in passages
        ]
        facts = SEPARATOR.join(filter(None, [place(first), age(first.published or "")]))
        yield Content.assemble(*numbers, f" {one_line(first.title, 44)}  ", (facts, "dim"))
        if first.byline:
            yield Content.styled(f"    {one_line(first.byline)}", "dim")
        if quotes := [quote for source in passages for quote in quotes_from(source, supported)]:
            more = f" and {len(quotes) - 1} more" if quotes[1:] else ""
            yield Content.styled(f"    “{one_line(quotes[0], 160)}”{more}", "dim italic")


def _remarks(state: TurnState) -> Iterator[Content]:
    answer = Answer("") if state.running else state.answer
    if answer.grounded and answer.claims:
        claims = len(answer.claims)
        verdict = "1 claim matches its source" if claims == 1 else f"{claims} claims match their sources"
        yield Content.styled(f"✓ {verdict}", "$text-success")
    for line in manual_lines(answer.claims):
        yield Content.styled(f"  {one_line(line, 300)}", "dim")
    for doubt in doubts(answer.claims, answer.answer):
        yield Content.styled(one_line(doubt, 1000), "$text-warning")
    for notice in state.notices.values():
        if not (state.error and state.error.message == notice.text):
            yield Content.styled(f"· {one_line(with_remedy(notice.text, notice.remedy), 1000)}", "dim")
    if answer.status in _ENDINGS and not state.error:
        yield Content.styled(_ENDINGS[answer.status], "$text-warning")
