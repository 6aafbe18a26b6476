"""Has the system's own scheduler run the watches: a systemd timer, a launchd agent or a Windows task."""

import os
import plistlib
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from assistant.core.disk import write_whole
from assistant.core.errors import AssistantError
from assistant.text.plain import one_line

_NAME = "assistant-watches"
_HOUR = 9


@dataclass(frozen=True)
class Schedule:
    """The `files` to write, and the `commands` to run after that."""

    files: dict[Path, str]
    commands: list[list[str]]
    undo: str

    def __str__(self) -> str:
        join = subprocess.list2cmdline if self.commands[0][0] == "schtasks" else shlex.join
        parts = [f"# {path}\n{text.strip()}" for path, text in self.files.items()]
        return "\n\n".join([*parts, "\n".join(map(join, self.commands)), f"# To end it: {self.undo}"])

    def install(self) -> None:
        for path, text in self.files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, text.encode())
        for command in self.commands:
            try:
                subprocess.run(
                    command, capture_output=True, check=True, text=True, errors="replace", timeout=60
                )
            except (OSError, subprocess.SubprocessError) as error:
                reason = one_line(getattr(error, "stderr", "") or str(error)).rstrip(".")
                raise AssistantError(
                    "schedule", f"{command[0]} failed: {reason}. Have cron run `assistant watch run` instead."
                ) from None


def schedule(home: Path, every: str, system: str = sys.platform) -> Schedule:
    """`every` is hour, day or week. A scheduler has none of the shell's variables, so settings come from the home."""
    run = [sys.executable, "-m", "assistant", "watch", "run", "--home", str(home)]
    if system == "win32":
        when = {"hour": "HOURLY", "day": "DAILY", "week": "WEEKLY"}[every]
        task = ["/TN", _NAME, "/SC", when, "/ST", f"{_HOUR:02}:00", "/TR", subprocess.list2cmdline(run)]
        return Schedule({}, [["schtasks", "/Create", "/F", *task]], f"schtasks /Delete /TN {_NAME}")
    if system == "darwin":
        times = {"Minute": 0} | {"hour": {}, "day": {"Hour": _HOUR}, "week": {"Hour": _HOUR, "Weekday": 1}}[
            every
        ]
        agent = {"Label": _NAME, "ProgramArguments": run, "StartCalendarInterval": times}
        file = Path.home() / "Library" / "LaunchAgents" / f"{_NAME}.plist"
        load = ["launchctl", "load", "-w", os.fspath(file)]
        return Schedule(
            {file: plistlib.dumps(agent).decode()}, [load], f"launchctl unload -w {shlex.quote(str(file))}"
        )
    folder = platformdirs.user_config_path() / "systemd" / "user"
    calendar = {"hour": "hourly", "day": f"{_HOUR:02}:00", "week": f"Mon {_HOUR:02}:00"}[every]
    title = "[Unit]\nDescription=Run the assistant's watches\n\n"
    files = {
        folder
        / f"{_NAME}.service": f"{title}[Service]\nType=oneshot\nExecStart={' '.join(map(_in_unit, run))}\n",
        folder / f"{_NAME}.timer": f"{title}[Timer]\nOnCalendar={calendar}\nPersistent=true\n\n"
        "[Install]\nWantedBy=timers.target\n",
    }
    control = ["systemctl", "--user"]
    commands = [[*control, "daemon-reload"], [*control, "enable", "--now", f"{_NAME}.timer"]]
    return Schedule(files, commands, f"systemctl --user disable --now {_NAME}.timer")


def _in_unit(argument: str) -> str:
    """systemd expands % and $, and splits at spaces."""
    escaped = argument.translate(
        {ord(a): b for a, b in (("\\", "\\\\"), ('"', '\\"'), ("%", "%%"), ("$", "$$"), ("\n", "\\n"))}
    )
    return f'"{escaped}"'
