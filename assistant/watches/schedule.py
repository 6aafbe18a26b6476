"""Has the system's own scheduler run the watches: a systemd timer, a launchd agent or a Windows task."""

import os
import plistlib
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from xml.sax.saxutils import escape

import platformdirs

from assistant.core.disk import write_whole
from assistant.core.errors import AssistantError
from assistant.text.plain import one_line

_NAME = "assistant-watches"
_HOUR = 9
# What a run needs of the shell's variables to find Ollama. Other settings come from the home.
_PASSED_ON = ("PATH", "OLLAMA_HOST")
# With flags alone, schtasks makes a task that never starts on battery, nor after a missed time.
_TASK = """<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <TimeTrigger>
      <Repetition><Interval>{interval}</Interval></Repetition>
      <StartBoundary>2024-01-01T{hour:02}:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
  </Settings>
  <Actions>
    <Exec><Command>{program}</Command><Arguments>{arguments}</Arguments></Exec>
  </Actions>
</Task>
"""


@dataclass(frozen=True)
class Schedule:
    """The `files` to write, and the `commands` to run after that. `clearing` runs first, and may fail."""

    files: dict[Path, str]
    commands: list[list[str]]
    undo: str
    clearing: list[list[str]] = field(default_factory=list)
    encoding: str = "utf-8"

    def __str__(self) -> str:
        join = subprocess.list2cmdline if self.commands[0][0] == "schtasks" else shlex.join
        parts = [f"# {path}\n{text.strip()}" for path, text in self.files.items()]
        commands = "\n".join(map(join, [*self.clearing, *self.commands]))
        return "\n\n".join([*parts, commands, f"# To end it: {self.undo}"])

    def install(self) -> None:
        for path, text in self.files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, text.encode(self.encoding))
        for command in (*self.clearing, *self.commands):
            must_succeed = command in self.commands
            try:
                subprocess.run(
                    command, capture_output=True, check=must_succeed, text=True, errors="replace", timeout=60
                )
            except (OSError, subprocess.SubprocessError) as error:
                reason = one_line(getattr(error, "stderr", "") or str(error)).rstrip(".")
                raise AssistantError(
                    "schedule", f"{command[0]} failed: {reason}. Have cron run `assistant watch run` instead."
                ) from None


def schedule(home: Path, every: str, system: str = sys.platform) -> Schedule:
    """`every` is hour, day or week."""
    run = [sys.executable, "-m", "assistant", "watch", "run", "--home", str(home)]
    variables = {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}
    if system == "win32":
        return _windows_task(run, every, home)
    if system == "darwin":
        return _launchd_agent(run, every, variables)
    return _systemd_timer(run, every, variables)


def _windows_task(run: list[str], every: str, home: Path) -> Schedule:
    """A task has the user's variables already. Its first start was on a Monday."""
    task = _TASK.format(
        interval={"hour": "PT1H", "day": "P1D", "week": "P7D"}[every],
        hour=_HOUR,
        program=escape(run[0]),
        arguments=escape(subprocess.list2cmdline(run[1:])),
    )
    file = home / f"{_NAME}.xml"
    create = ["schtasks", "/Create", "/F", "/TN", _NAME, "/XML", str(file)]
    return Schedule({file: task}, [create], f"schtasks /Delete /TN {_NAME}", encoding="utf-16")


def _launchd_agent(run: list[str], every: str, variables: dict[str, str]) -> Schedule:
    """`launchctl load` reports no failure, and leaves a loaded agent as it was, so `bootstrap` is used."""
    times = {"hour": {}, "day": {"Hour": _HOUR}, "week": {"Hour": _HOUR, "Weekday": 1}}[every]
    agent = {
        "Label": _NAME,
        "ProgramArguments": run,
        "EnvironmentVariables": variables,
        "StartCalendarInterval": {"Minute": 0} | times,
    }
    file, domain = Path.home() / "Library" / "LaunchAgents" / f"{_NAME}.plist", f"gui/{os.getuid()}"
    unload = ["launchctl", "bootout", f"{domain}/{_NAME}"]
    load = [["launchctl", "enable", f"{domain}/{_NAME}"], ["launchctl", "bootstrap", domain, str(file)]]
    undo = f"{shlex.join(unload)}; {shlex.join(['rm', str(file)])}"
    return Schedule({file: plistlib.dumps(agent).decode()}, load, undo, clearing=[unload])


def _systemd_timer(run: list[str], every: str, variables: dict[str, str]) -> Schedule:
    folder = platformdirs.user_config_path() / "systemd" / "user"
    calendar = {"hour": "hourly", "day": f"{_HOUR:02}:00", "week": f"Mon {_HOUR:02}:00"}[every]
    title = "[Unit]\nDescription=Run the assistant's watches\n\n"
    environment = "".join(f"Environment={_quoted(f'{name}={value}')}\n" for name, value in variables.items())
    command = " ".join(map(_quoted, run)).replace("$", "$$")
    service = f"[Service]\nType=oneshot\n{environment}ExecStart={command}\n"
    timer = f"[Timer]\nOnCalendar={calendar}\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n"
    files = {folder / f"{_NAME}.service": title + service, folder / f"{_NAME}.timer": title + timer}
    control = ["systemctl", "--user"]
    commands = [[*control, "daemon-reload"], [*control, "enable", "--now", f"{_NAME}.timer"]]
    return Schedule(files, commands, f"systemctl --user disable --now {_NAME}.timer")


def _quoted(argument: str) -> str:
    """systemd expands %, and splits at spaces."""
    escaped = argument.translate(str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n"}))
    return f'"{escaped}"'
