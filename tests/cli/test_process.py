"""What only a real process shows: terminals, signals, pipes and imports."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.fakes import Say

pty = pytest.importorskip("pty")
ASSISTANT = [sys.executable, "-m", "assistant"]


def on_terminal(*arguments, interrupt_at=None):
    """The exit status, and everything that was sent to the terminal."""
    screen, terminal = pty.openpty()
    environment = {"TERM": "xterm-256color", "COLUMNS": "100", "LINES": "30", "NO_COLOR": ""}
    process = subprocess.Popen(
        [*ASSISTANT, *arguments],
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        env=os.environ | environment,
    )
    os.close(terminal)
    shown = b""
    with process, suppress(OSError):
        while chunk := os.read(screen, 65536):
            shown += chunk
            if interrupt_at and interrupt_at in shown:
                process.send_signal(signal.SIGINT)
                interrupt_at = None
    os.close(screen)
    return process.returncode, shown.decode()


def unstyled(text):
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def test_a_terminal_gets_steps_marks_and_links(model, site):
    model.route("web", shape="explain")
    model.say("The Harbour Bridge opened in 1932. It cost Zork 99 dollars.")
    status, shown = on_terminal("ask", "When did the Harbour Bridge open?")
    assert status == 0
    assert "Read Harbour Bridge" in shown and "1932 [1]" in unstyled(shown) and "[unverified]" in shown
    assert re.search(rf"\x1b\]8;[^;]*;{re.escape(site.url)}/bridge\x1b", shown)


def test_ctrl_c_saves_the_draft_that_was_streaming(cli, model):
    awkward = "[/INST] [/] [b + a[0] [PDF] List<String>"
    model.say(Say([f"{awkward} \x1b[2J", " more"], endless=True))
    status, shown = on_terminal("ask", "Tell a story", "--mode", "chat", interrupt_at=b"more")
    assert status == 130 and model.hung_up.wait(10)
    after_the_draft = unstyled(shown.rpartition("\x1b[2K")[2])
    assert awkward in after_the_draft and "\x1b[2J" not in shown
    [conversation] = cli("history", "list", "--json").json["items"]
    assert awkward in cli("history", "show", conversation["id"]).out


def test_an_idle_standard_input_is_not_waited_for():
    with subprocess.Popen(
        [*ASSISTANT, "ask", "hi", "--json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as ask:
        answer = json.loads(ask.stdout.read())
    assert answer["answer"] == "Hello." and "stayed silent" in answer["notices"][0]


def test_a_reader_that_leaves_early_is_no_error(tmp_path):
    (tmp_path / "long.txt").write_text("Größe is a word.\n" * 20_000, encoding="utf-8")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    with subprocess.Popen([*ASSISTANT, "read", tmp_path / "long.txt"], env=environment, **pipes) as read:
        assert "Größe".encode() in read.stdout.read(100)
        read.stdout.close()
        assert read.stderr.read() == b""
    assert read.returncode == 0


def test_help_imports_no_library_but_click():
    command = [sys.executable, "-X", "importtime", "-m", "assistant", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = set(re.findall(r"\|\s+(\w+)[\w.]*$", log, re.MULTILINE))
    assert "click" in imported and not imported & {
        "asyncio",
        "pydantic",
        "rich",
        "openai",
        "textual",
        "sqlite3",
    }
