import plistlib
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from assistant.config import load_settings
from assistant.watches.notifying import notify
from assistant.watches.schedule import schedule


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """The system's programs, which note their arguments. Unloading an agent fails, as when none is loaded."""
    (tools := tmp_path / "bin").mkdir()
    for name in ("launchctl", "schtasks", "notify-send", "osascript"):
        script = f'#!/bin/sh\nprintf "%s\\n" "$@" "$NOTICE_BODY" >> "{tmp_path}/calls"\n[ "$1" != bootout ]'
        (tools / name).write_text(script)
        (tools / name).chmod(0o700)
    monkeypatch.setenv("PATH", str(tools))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("OLLAMA_HOST", "127.0.0.1:7")
    return lambda: (tmp_path / "calls").read_text().splitlines()


def test_a_systemd_unit_keeps_an_odd_home_whole_and_has_the_user_s_variables(calls):
    service, _ = schedule(Path('/data/100% "mine" $HOME'), "day", "linux").files.values()
    assert service.rstrip().endswith(r'"--home" "/data/100%% \"mine\" $$HOME"')
    assert 'Environment="OLLAMA_HOST=127.0.0.1:7"' in service and 'Environment="PATH=/' in service


def test_a_launchd_agent_replaces_the_one_that_is_loaded(calls, home):
    (timer := schedule(home, "week", "darwin")).install()
    agent = plistlib.loads(next(iter(timer.files)).read_bytes())
    assert agent["ProgramArguments"][::6] == [sys.executable, str(home)]
    assert agent["EnvironmentVariables"]["OLLAMA_HOST"] == "127.0.0.1:7"
    assert [word for word in calls() if word.isalpha()] == ["bootout", "enable", "bootstrap"]


def test_a_windows_task_runs_on_battery_and_after_a_missed_time(calls, tmp_path):
    schedule(tmp_path / "R&D <mine>", "hour", "win32").install()
    task = ElementTree.parse(calls()[calls().index("/XML") + 1])
    wanted = ("DisallowStartIfOnBatteries", "StopIfGoingOnBatteries", "StartWhenAvailable", "Interval")
    assert [task.findtext(f".//{{*}}{name}") for name in wanted] == ["false", "false", "true", "PT1H"]
    assert task.findtext(".//{*}Arguments").endswith('R&D <mine>"')


def test_a_desktop_notice_stays_text_and_offline_nothing_is_sent(calls):
    settings = load_settings(notify="desktop json://127.0.0.1:9/key", offline=True)
    assert notify(settings, "--help", '<a href="x">') == {"json": "offline mode is on"}
    assert calls()[-1] == '<a href="x">'
    assert sys.platform != "linux" or calls()[-4:-1] == ["--", "--help", '&lt;a href="x"&gt;']
