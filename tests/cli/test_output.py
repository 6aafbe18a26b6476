import errno
import os
import signal

import pytest

from assistant.cli.reporter import Reporter
from assistant.core.events import Delta
from tests.fakes import Say


@pytest.fixture
def toast(tmp_path):
    (file := tmp_path / "toast.md").write_text("Last year's toast.")
    return file


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_an_answer_that_cannot_be_saved_is_shown(cli, model, toast, monkeypatch, flags):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    model.say("To absent friends.")
    done = cli("ask", "Write a toast", "--mode", "chat", "--output", toast, "--yes", *flags)
    assert (done.status, toast.read_text()) == (2, "Last year's toast.")
    assert "To absent friends." in (done.json["answer"] if flags else done.out)
    assert "No space left" in (done.json["error"]["message"] if flags else done.err)


def test_an_unfinished_answer_replaces_no_file(cli, model, toast, monkeypatch):
    def interrupt(_, event):
        if isinstance(event, Delta) and not seen:
            seen.append(event)
            signal.raise_signal(signal.SIGINT)

    seen = []
    monkeypatch.setattr(Reporter, "__call__", interrupt)
    model.say(Say(["To absent friends. ", "And to all. "], endless=True))
    done = cli("ask", "Write a toast", "--mode", "chat", "--output", toast, "--yes")
    assert (done.status, toast.read_text()) == (130, "Last year's toast.")
    assert "To absent" in done.out
