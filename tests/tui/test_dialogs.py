"""Start-up, set-up and approvals."""

import asyncio
import json
import subprocess
import sys
import threading

import pytest

from assistant.config import load_settings
from assistant.core.approval import ApprovalRequest
from assistant.core.errors import AssistantError
from assistant.sandbox.sandbox import detect_backend
from assistant.tui.app import ChatApp
from tests import fakes
from tests.tui.user import User


@pytest.fixture
def pull(model, monkeypatch):
    """The chat model is missing. Its download waits at 40% until the returned event is set."""
    model.models.remove("fake:latest")
    go_on, others = threading.Event(), fakes.Handler.do_POST

    def do_POST(handler):
        if handler.path != "/api/pull":
            others(handler)
            return
        handler.rfile.read(int(handler.headers["Content-Length"]))
        handler.send_response(200)
        handler.end_headers()
        layer = {"status": "pulling", "digest": "sha256:1", "total": 100, "completed": 40}
        handler.wfile.write(json.dumps(layer).encode() + b"\n")
        go_on.wait()
        model.models.append("fake:latest")
        handler.wfile.write(b'{"status": "success"}\n')

    monkeypatch.setattr(fakes.Handler, "do_POST", do_POST)
    yield go_on
    go_on.set()


def test_the_first_frame_needs_no_heavy_import():
    listing = "import sys, assistant.tui.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", listing], capture_output=True, text=True, check=True)
    heavy = {"assistant.app", "assistant.core.events", "textual.widgets._markdown", "pydantic", "sqlite3"}
    assert not heavy & set(loaded.stdout.split())


async def test_broken_settings_close_the_window_with_their_error(home):
    home.mkdir()
    (home / "config.toml").write_text("model = ")
    app = ChatApp(load_settings)
    async with app.run_test() as pilot:
        await User(pilot).until(lambda: app.return_value)
    assert "config.toml is not valid TOML" in app.return_value.message


async def test_the_model_is_warmed_before_any_message(launch, model):
    async with launch() as user:
        await user.until(lambda: model.requests)
        assert user.chat.last is None


async def test_a_download_is_offered_shown_and_waited_for(launch, pull):
    async with launch(ready=False) as user:
        await user.sees("Set-up", "Download fake")
        await user.matches("setup")
        await user.press("enter")
        await user.sees("━━━━━━━━────", "40%")
        await user.send("hello")
        await user.sees("Waiting for the model")
        await user.press("escape")
        await user.sees("■ Stopped", "40%")
        assert user.app.prompt.text == "hello"

        await user.press("enter")
        pull.set()
        await user.sees("Hello.")
        assert "40%" not in user.screen


async def test_a_declined_download_names_the_fix_and_is_offered_again(launch, pull):
    pull.set()
    async with launch(ready=False) as user:
        await user.choose("no")
        await user.sees("✗ The model fake is not installed", "assistant setup")
        await user.send("hello")
        await user.choose("yes")
        await user.sees("Hello.")


async def test_yes_downloads_without_asking(launch, pull):
    pull.set()
    async with launch(yes=True) as user:
        await user.ask("hello")
        await user.sees("Hello.")


async def test_code_is_shown_and_runs_only_when_approved(launch, model, settings):
    try:
        await detect_backend(settings.model_copy(update={"sandbox": "bubblewrap"}))
    except AssistantError:
        pytest.skip("bubblewrap is not available")
    model.default_step = "python"
    model.respond = lambda request: "```python\nprint(6 * 7007)\n```"
    async with launch(settings={"sandbox": "bubblewrap"}, size=(80, 40)) as user:
        await user.send("/compute Use Python for the product")
        await user.sees("Run this code in the sandbox?", "print(6 * 7007)")
        await user.press("escape")
        await user.until(lambda: not user.chat.busy)
        assert user.chat.last.state.answer.status == "declined"

        await user.send("/retry")
        await user.choose("always")
        await user.sees("42042")
        await user.until(lambda: not user.chat.busy)
        await user.ask("/retry")
        assert "42042" in user.chat.last.state.text


async def test_yes_approves_code_but_never_a_deletion(launch):
    async with launch(yes=True) as user:
        assert (await user.chat.session.approve(ApprovalRequest("code", "1"))).granted
        asked = asyncio.create_task(user.chat.session.approve(ApprovalRequest("delete", "two messages")))
        await user.sees("Delete this for good?", "two messages")
        await user.press("escape")
        assert not (await asked).granted


async def test_an_edited_plan_is_carried_out_and_ticked_off(launch, model, site):
    model.say({"steps": [{"task": "Harbour Bridge year", "tool": "web_search"}]})
    model.respond = lambda request: "The Harbour Bridge opened in 1932."
    async with launch() as user:
        await user.send("/strategy plan")
        await user.sees("strategy: plan")
        await user.send("When did the Harbour Bridge open?")
        await user.sees("Follow this plan?", "Harbour Bridge year")
        await user.focus("shift+tab", "TextArea")
        await user.press("end")
        await user.until(lambda: user.app.focused.cursor_at_end_of_line)
        await user.press(*" opened")
        await user.sees("year opened")
        await user.press("escape")
        await user.sees("year opened", "esc again discards it")
        await user.press("ctrl+y")
        await user.until(lambda: not user.chat.busy)
        await user.press("ctrl+t")
        await user.sees("plan     ✓ 1.")
        assert site.queries == ["Harbour Bridge year opened"]


async def test_typing_approves_nothing_and_a_cancelled_question_closes(launch):
    async with launch() as user:
        await user.press(*"half")
        asked = asyncio.create_task(user.chat.session.approve(ApprovalRequest("code", "print([b])")))
        await user.sees("print([b])")
        await user.matches("approval")
        await user.press("y", "a", " ", "enter")
        await user.pilot.pause()
        assert not asked.done()
        asked.cancel()
        await user.sees_no("print([b])")
