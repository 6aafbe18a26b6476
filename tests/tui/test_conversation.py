"""Asking, reading, stopping and failing, through the real session."""

import threading

import pytest

from assistant.core.answers import Answer, Source
from assistant.tui.transcript import MOUNTED
from assistant.tui.turn import TurnView
from tests.fakes import Say

QUESTION = "When did the Harbour Bridge open?"
HOSTILE = "[/INST] [/] [b + a[0] [PDF]"
ESCAPE = "\x1b]0;owned\x07\x1b[31m"


async def test_a_cited_answer_opens_its_passage_by_mouse_and_key(launch, model, site, monkeypatch):
    model.say("The Harbour Bridge opened in 1932.")
    async with launch() as user:
        opened = []
        monkeypatch.setattr(user.app, "open_url", opened.append)
        await user.ask(QUESTION)
        await user.sees("✓ 1 claim matches its source", "context 110/4,096", "tok/s")

        await user.click_on("1932 [1]")
        await user.sees("Sources", "Trains cross it")
        assert user.styled("underline").strip().startswith("The Harbour Bridge opened")
        assert "Trains" not in user.styled("underline")
        await user.press("o", "c")
        await user.until(lambda: "opened in 1932" in user.app.clipboard)
        assert opened == [f"{site.url}/bridge"]

        await user.press("escape")
        await user.sees_no("Trains cross it")
        await user.focus("shift+tab", "TurnView")
        await user.press("1")
        await user.sees("Trains cross it")


async def test_the_trail_and_context_show_what_happened(launch, model, site):
    site.index("/gone", "Harbour Bridge closed")
    model.say("The Harbour Bridge opened in 1932.")
    async with launch() as user:
        await user.ask(QUESTION)
        await user.click_on("▸ search")
        await user.sees("▾ search", "searxng, 2 results", "read     127.0.0.1", "skipped  127.0.0.1")

        await user.send("/context")
        await user.sees("What the model was sent", "of the window of 4,096", "The server counted 100 in")
        await user.press("c")
        await user.until(lambda: user.app.clipboard)
        assert user.app.clipboard == "\n\n".join(m["content"] for m in model.requests[-1]["messages"])


async def test_an_unsupported_claim_is_marked_in_words(launch, model):
    model.route("web", shape="explain")
    model.say("The Harbour Bridge opened in 1932. Zelda Quist painted it in 1987.")
    async with launch(size=(120, 30)) as user:
        await user.ask(QUESTION)
        await user.sees("[unverified]", "! Unverified: Zelda Quist")
        assert "✓" not in user.screen


async def test_escape_stops_at_once_and_keeps_the_partial_answer(launch, model):
    model.say(Say(["Once upon a time", ""], endless=True))
    async with launch() as user:
        await user.send("/chat Tell a story")
        await user.sees("Once upon a time", "esc stop")
        await user.send("too early")
        await user.sees("next: too early")
        await user.press("escape")
        await user.sees("■ Stopped")
        await user.until(lambda: user.app.prompt.text == "too early")
        await user.until(model.hung_up.is_set)
        (turn,) = user.chat.services.conversations.turns(user.chat.session.conversation)
        assert turn.answer.status == "cancelled"
        assert turn.answer.answer.startswith("Once upon a time")


async def test_a_message_sent_during_an_answer_is_answered_next(launch, model):
    go_on = threading.Event()
    model.respond = lambda request: go_on.wait(30) and f"Re: {request['messages'][-1]['content']}."
    async with launch() as user:
        await user.send("/chat first")
        await user.send("/chat second")
        await user.sees("next: /chat second")
        go_on.set()
        await user.sees("Re: first.", "Re: second.")
        await user.sees_no("next:")


async def test_quitting_during_an_answer_saves_it(launch, model):
    model.say(Say(["Once upon a time", ""], endless=True))
    async with launch() as user:
        await user.send("/chat Tell a story")
        await user.sees("Once upon a time")
        await user.app.action_quit()
    async with launch(resume=True) as user:
        await user.sees("Once upon a time", "■ Stopped")


async def test_scrolling_up_during_a_stream_stays_put(launch, model, saved):
    saved("Long", *((f"question {n}", f"answer {n}") for n in range(8)))
    model.say(Say(["Begin.", " more words"], endless=True))
    async with launch(resume=True) as user:
        transcript = user.app.transcript
        await user.send("/chat go on")
        await user.sees("more words")
        await user.press("pageup")
        await user.until(lambda: transcript.scroll_y < transcript.max_scroll_y - 10)
        place, height = transcript.scroll_y, transcript.virtual_size.height
        await user.until(lambda: transcript.virtual_size.height > height + 1)
        await user.press("escape")
        await user.until(lambda: not user.chat.busy)
        await user.pilot.pause()
        assert transcript.scroll_y == place


async def test_an_error_shows_its_fix_and_keeps_the_message(launch, model):
    async with launch() as user:
        model.respond = lambda request: Say(f"broken {HOSTILE}{ESCAPE}", status=400)
        await user.ask("/chat Tell a story")
        await user.sees("✗")
        assert HOSTILE in " ".join(user.screen.split())
        assert "\x1b" not in user.screen
        assert user.app.prompt.text == "/chat Tell a story"

        model.respond = lambda request: "Now it works."
        await user.ask("/retry")
        await user.sees("Now it works.")


async def test_a_long_conversation_mounts_few_turns_and_scrolls_back(launch, saved):
    saved("Long", *((f"question {n}.", f"answer {n}.") for n in range(500)))
    async with launch(resume=True) as user:
        await user.sees("answer 499.")
        assert len(user.app.query(TurnView)) == MOUNTED
        for _ in range(40):
            if "question 485." not in user.screen:
                await user.press("pageup")
                await user.pilot.pause(0.05)
        assert "question 485." in user.screen
        await user.ask("hello")
        await user.sees("Hello.")
        assert len(user.app.query(TurnView)) == MOUNTED


async def test_brackets_stay_and_control_characters_go(launch, model, saved, tmp_path):
    text = HOSTILE + ESCAPE
    source = Source(1, "https://example.org/%1b[31m", text, text, published=ESCAPE, heading=text)
    saved(
        text, (text, Answer(f"{text} <b> &#x202e; [1]", "search", [text], sources=[source], notices=[text]))
    )
    file = tmp_path / "[b + a[0] [PDF].txt"
    file.write_text("notes")

    def is_clean(times):
        return user.screen.count(HOSTILE) == times and not {"\x1b", "\x07", "\u202e"} & set(user.screen)

    async with launch(resume=True, size=(100, 30)) as user:
        await user.until(lambda: is_clean(5))
        assert "<b>" in user.screen
        for command, times in (("/sources", 3), ("/history", 4)):
            await user.send(command)
            await user.sees("esc Close")
            await user.until(lambda times=times: is_clean(times))
            await user.press("escape")
        await user.send(f"/file {file}")
        await user.sees(f"+ {file.name}")


@pytest.mark.parametrize(("url", "opens"), [("https://example.org/a", True), ("ssh://example.org", False)])
async def test_a_link_from_the_model_is_shown_first_and_must_be_http(launch, saved, monkeypatch, url, opens):
    saved("Links", ("where?", f"[harmless]({url})"))
    async with launch(resume=True) as user:
        opened = []
        monkeypatch.setattr(user.app, "open_url", opened.append)
        await user.click_on("harmless")
        await user.sees(url if opens else "Only http and https")
        assert opened == []
        if opens:
            await user.choose("yes")
            await user.until(lambda: opened == [url])
