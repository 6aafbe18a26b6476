import os
import sys

import pytest

from assistant.cli.prompts import Prompts
from assistant.cli.reporter import Reporter
from assistant.core import events
from assistant.core.approval import Approval, ApprovalRequest

pty = pytest.importorskip("pty")


def prompts(yes=False):
    return Prompts(Reporter(verbose=False, drafts=False), yes=yes)


@pytest.fixture
def typed(monkeypatch):
    """Puts standard input and error on a terminal, and types there."""
    keyboard, terminal = pty.openpty()
    with os.fdopen(terminal) as stdin, os.fdopen(os.dup(terminal), "w") as stderr:

        def type_in(text):
            monkeypatch.setattr(sys, "stdin", stdin)
            monkeypatch.setattr(sys, "stderr", stderr)
            monkeypatch.setenv("VISUAL", "")
            monkeypatch.setenv("EDITOR", "")
            os.write(keyboard, text.encode())

        yield type_in
    os.close(keyboard)


@pytest.mark.parametrize(
    ("kind", "keys", "expected"),
    [
        ("code", "Y\n", Approval(True)),
        ("code", "a\n", Approval(True, always=True)),
        ("code", "\n", Approval(False)),
        ("code", "\x04", Approval(False)),
        ("delete", "a\n", Approval(False)),
        ("plan", "e\nFind the year\nSubtract\n\n", Approval(True, edited="Find the year\nSubtract")),
        ("plan", "e\n\n", Approval(False)),
    ],
)
async def test_what_each_reply_approves(typed, kind, keys, expected):
    typed(keys)
    assert await prompts().approve(ApprovalRequest(kind, "text")) == expected


async def test_enter_accepts_a_download_but_not_a_deletion_and_end_of_input_neither(typed):
    typed("\n\n\x04")
    asker = prompts()
    assert await asker.confirmer("Download?")
    assert not await asker.confirm("Delete?")
    assert not await asker.confirmer("Download?")


async def test_with_nobody_to_ask_only_yes_approves(capsys):
    request = ApprovalRequest("code", "print(1)")
    assert not (await prompts().approve(request)).granted and prompts().confirmer is None
    assert "--yes" in capsys.readouterr().err
    assert (await prompts(yes=True).approve(request)).granted
    assert "print(1)" in capsys.readouterr().err


@pytest.mark.parametrize(
    "event",
    [
        events.PageSkipped("http://a.example", "[b] marker"),
        events.Thought("[b] marker\x1b[2J"),
        events.ToolCalled(1, "search", {"query": "[b] marker"}),
        events.ToolReturned(1, "search", "[b] marker", False, 0.5),
        events.Planned(("[b] marker",)),
        events.PlanStep(1, "[b] marker", "started"),
        events.NodeScored(1, 0, "[b] marker", 0.5),
    ],
    ids=lambda event: type(event).__name__,
)
def test_steps_are_shown_when_verbose_and_not_in_a_quiet_pipe(capsys, event):
    Reporter(verbose=False, drafts=False)(event)
    assert capsys.readouterr().err == ""
    Reporter(verbose=True, drafts=False)(event)
    shown = capsys.readouterr().err
    assert "[b] marker" in shown and "\x1b" not in shown
