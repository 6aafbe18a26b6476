"""How the main screens look. They show fixed events and saved answers, so only the layout can move them."""

from functools import partial

import pytest

from assistant.app.session import request_for
from assistant.app.turn_state import TurnState
from assistant.core import events
from assistant.core.answers import Answer, Claim, Source
from assistant.core.documents import Document
from assistant.tui.turn import Exchange, TurnView

PASSAGE = "The bridge joins two shores. It opened in 1932, after eight years of work. Trains cross it daily."
ANSWER = Answer(
    "It opened in **1932** [1]. 大桥全长1149米 [2]. It cost nine pounds. [unverified]",
    "search",
    ["Harbour Bridge opening year"],
    sources=[
        Source(1, "https://www.example.org/bridge", "Harbour Bridge", PASSAGE, heading="History"),
        Source(
            2, "file:///notes/%E6%A1%A5.pdf", "海港大桥 🌉", "大桥全长1149米。", page=3, origin="document"
        ),
    ],
    claims=[
        Claim(
            "It opened in 1932.",
            [1],
            True,
            "It opened in 1932, after eight years of work.",
            verdict="supported",
        ),
        Claim("大桥全长1149米.", [2], True, "大桥全长1149米。", verdict="supported"),
        Claim("It cost nine pounds.", [], False, reason="no source has “nine”"),
        Claim("No train crosses it.", [1], False, "Trains cross it daily.", verdict="contradicted"),
    ],
    notices=["1 of 2 pages could not be read"],
)
STEPS = [
    events.Routed("search", ("bridge age",)),
    events.Planned(("Find the year", "Subtract")),
    events.PlanStep(1, "Find the year", "done", "1932"),
    events.Searched("bridge age", "ddgs", 8),
    events.PageRead("https://example.org/bridge", "Harbour Bridge", cached=True),
    events.PageSkipped("https://slow.example/", "timed out"),
    events.Thought("Now subtract."),
    events.ToolCalled(1, "calculator", {"expression": "2026 - 1932"}),
    events.ToolReturned(1, "calculator", "94", True, 0.1),
    events.NodeScored(1, 0, "search", 0.4, "partial"),
    events.NodeScored(2, 1, "answer", 0.9),
    events.NodeScored(3, 0, "guess", 0.1),
    events.Prompted(
        "answer",
        (
            events.PromptPart("instructions", "system", "Be brief.", 120),
            events.PromptPart("sources", "user", PASSAGE, 900),
        ),
        4096,
        ("3 earlier turns",),
    ),
    events.Generated(1000, 30, 12.0),
    events.Timed("search", 1.2),
    events.Finished(
        "complete", Answer("| Built | Age |\n|--|--|\n| 1932 | 94 |\n\n```python\nprint(2026 - 1932)\n```")
    ),
]


@pytest.mark.parametrize(("shape", "size"), [("narrow", (80, 24)), ("wide", (120, 24))])
async def test_answer_and_sources(launch, saved, shape, size):
    saved("Bridges", ("When did the bridge open?", ANSWER))
    async with launch(resume=True, size=size) as user:
        await user.matches(f"answer-{shape}")
        await user.press("ctrl+o")
        await user.matches(f"sources-{shape}")


async def test_trail_and_context(launch):
    exchange = Exchange(request_for("How old is the bridge?"), TurnState(), unfolded=True)
    for event in STEPS:
        exchange.state.take(event)
    async with launch(size=(80, 32)) as user:
        await user.app.transcript.reset([partial(TurnView, exchange)])
        await user.matches("trail")
        await user.send("/context")
        await user.matches("context")


async def test_welcome_and_browsers(launch, saved):
    saved("Bridges", ("When did the bridge open?", ANSWER))
    async with launch() as user:
        user.chat.services.facts.add("I live in 北京", source="said in a conversation")
        user.chat.services.library.keep(
            Document("https://example.org/bridge", "Harbour Bridge", PASSAGE), "web"
        )
        await user.matches("welcome")
        for name in ("memory", "library", "history", "help"):
            await user.send(f"/{name}")
            await user.matches(name)
            await user.press("escape")


async def test_no_color_uses_none_and_still_marks_the_support(launch, saved, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    saved("Bridges", ("When did the bridge open?", ANSWER))
    async with launch(resume=True) as user:
        await user.sees("[unverified]")
        await user.press("ctrl+o")
        await user.sees("Trains cross")
        styles = [segment.style for strip in user.app.screen._compositor.render_strips() for segment in strip]
        assert all(c.is_default for style in styles if style for c in (style.color, style.bgcolor) if c)
        assert "It opened in 1932" in user.styled("underline")


async def test_a_light_terminal_starts_light_and_theme_switches(launch, monkeypatch):
    monkeypatch.setenv("COLORFGBG", "0;15")
    async with launch() as user:
        assert user.app.screen.styles.background.brightness > 0.9
        await user.send("/theme")
        await user.until(lambda: user.app.screen.styles.background.brightness < 0.2)
