"""Typing, pasting, recalling and the slash commands."""

import json
from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st
from textual import events

from assistant.tui.actions import HANDLERS
from assistant.tui.commands import COMMANDS, parse
from tests.fakes import Say


def test_every_command_has_a_handler():
    assert HANDLERS.keys() == COMMANDS.keys()


@given(st.sampled_from(list(COMMANDS)), st.text())
def test_a_command_keeps_its_argument(name, argument):
    assert parse(f"/{name} {argument}") == (name, argument.strip())


def test_a_path_is_a_message():
    assert parse("/etc/hosts is what?") is None


async def test_lines_a_long_paste_and_recall(launch, model):
    pasted = "\n".join(f"line {n} 你好 🎉" for n in range(60))
    async with launch() as user:
        prompt = user.app.prompt
        model.default_step = None
        await user.press("a", "ctrl+j", "b", "shift+enter")
        await user.paste(pasted.replace("\n", "\r") + "\x1b[31m")
        await user.until(lambda: prompt.text == f"a\nb\n{pasted}")
        await user.press("enter")
        await user.sees("Hello.", "more characters")
        assert pasted in model.last_prompt

        await user.press("x", "up")
        await user.until(lambda: prompt.text.startswith("a\nb\n"))
        await user.press("down")
        await user.until(lambda: prompt.text == "x")


async def test_a_burst_of_keys_is_split_at_enter_even_before_loading(launch):
    async with launch(ready=False) as user:
        for key in ("h", "i", "enter", "y", "o"):
            user.app.post_message(events.Key(key, key if len(key) == 1 else "\r"))
        await user.sees("Hello.")
        assert (user.chat.last.request.text, user.app.prompt.text) == ("hi", "yo")


async def test_commands_complete_and_are_in_the_palette(launch):
    async with launch() as user:
        await user.press("/", "c", "o")
        await user.sees("/compute", "/context", "/copy")
        await user.press("down", "tab")
        await user.until(lambda: user.app.prompt.text == "/context ")

        await user.send("/serch bridges")
        await user.sees("Did you mean /search?")
        assert user.app.prompt.text == "/serch bridges"

        await user.send("/hel")
        await user.sees("Break the line")
        await user.press("escape")
        await user.sees_no("Break the line")
        await user.press("ctrl+p")
        await user.sees("/add")
        await user.press(*"/offl")
        await user.sees_no("/add")
        await user.sees("Keep everything on this machine")
        await user.press("enter")
        await user.sees("○ offline")


async def test_a_way_of_answering_stays_until_auto_and_offline_sends_nothing(launch, site):
    async with launch() as user:
        await user.send("/chat")
        await user.sees("─ /chat ─")
        await user.ask("When did the Harbour Bridge open?")
        await user.send("/auto")
        await user.sees_no("─ /chat ─")
        await user.send("/offline on")
        await user.sees("○ offline")
        await user.ask("When did the Harbour Bridge open?")
        assert site.requests == []


async def test_picking_a_model_and_a_strategy(launch, model):
    model.models.append("other:latest")
    async with launch() as user:
        await user.send("/model")
        await user.sees("● fake", "other")
        assert "embed" not in user.screen
        await user.press("down", "enter")
        await user.sees("other · ● online")
        await user.ask("hello")
        assert "/other:" in model.requests[-1]["model"]

        await user.send("/model absent")
        await user.sees("Download absent")
        await user.choose("no")
        await user.sees("absent is not installed", "other · ● online")
        await user.send("/strategy")
        await user.sees("● auto")
        await user.press("down", "enter")
        await user.sees("strategy: direct")


async def test_an_attached_file_goes_with_one_message(launch, model, tmp_path):
    file = tmp_path / "my notes.txt"
    file.write_text("The gate code is 4471.")
    async with launch() as user:
        await user.send("/file nowhere.txt")
        await user.sees("✗")
        await user.send(f"/file {file}")
        await user.sees("+ my notes.txt")
        await user.ask("What is the gate code?")
        assert "4471" in model.last_prompt
        assert user.chat.files == []


async def test_copy_export_and_new(launch, model, site, tmp_path):
    model.say("The Harbour Bridge opened in 1932.")
    file = tmp_path / "chat.json"
    async with launch(size=(200, 30)) as user:
        await user.ask("When did the Harbour Bridge open?")
        await user.send("/copy")
        await user.until(lambda: user.app.clipboard.endswith(f"{site.url}/bridge"))

        await user.send(f"/export {file}")
        await user.sees("Saved the conversation")
        assert "1932" in json.dumps(json.loads(file.read_text()))
        await user.send(f"/export {file}")
        await user.sees("cannot be written")

        await user.press("ctrl+n")
        await user.sees("Answers with sources")
        assert user.chat.session.conversation is None


async def test_ctrl_c_stops_then_clears_then_quits(launch, model):
    model.say(Say(["Once more", ""], endless=True))
    async with launch() as user:
        await user.send("/chat Tell a story")
        await user.sees("Once more")
        await user.press("x", "ctrl+c")
        await user.until(lambda: not user.chat.busy)
        assert user.app.prompt.text == "x"
        await user.press("ctrl+c")
        await user.until(lambda: not user.app.prompt.text)
        user.app.post_message(events.Key("ctrl+c", None))
        await user.until(lambda: user.app.return_code == 0)


async def test_a_limit_is_completed_shown_and_lifted(launch):
    async with launch() as user:
        await user.paste("/since 7")
        await user.press("tab")
        assert user.app.prompt.text == "/since 7d"
        await user.press("enter")
        await user.sees(f"since {date.today() - timedelta(7)}")
        await user.send("/since")
        await user.until(lambda: not user.chat.within)


async def test_a_saved_question_is_edited_with_its_way_and_limits(launch, model):
    async with launch() as user:
        await user.send("/site 127.0.0.1")
        await user.sees("site 127.0.0.1")
        await user.ask("/search When did the bridge open?")
    async with launch(resume=True) as user:
        await user.focus("shift+tab", "TurnView")
        await user.press("e")
        await user.sees("/search When did the bridge open?", "site 127.0.0.1")
        assert user.app.focused is user.app.prompt


async def test_private_words_are_marked_and_one_key_sends_them(launch, model, site):
    model.redact = lambda query: {"private": ["Ottoline Vane"], "search": "Ottoline Vane reviews"}
    async with launch() as user:
        await user.send("Is Ottoline Vane any good?")
        await user.sees("Private: Ottoline, Vane")
        assert "OttolineVane" in user.styled("reverse") and site.queries == []
        await user.press("enter")
        await user.until(lambda: "Ottoline" in str(site.queries))
