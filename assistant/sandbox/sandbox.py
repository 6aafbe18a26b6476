"""A conversation's Python: started on first use, and started again after a limit or a crash."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assistant.config import Settings
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Progress, ignore
from assistant.sandbox.bubblewrap import Bubblewrap
from assistant.sandbox.docker import Docker
from assistant.sandbox.execution import Execution, Functions, Stopped, both_ends
from assistant.sandbox.files import file_requests, read_inputs
from assistant.sandbox.launcher import Launcher, Notify, Unavailable, disk_bytes
from assistant.sandbox.modal import Modal
from assistant.sandbox.protocol import Done

STATE_LOST = "The sandbox was restarted, so its state was lost: earlier variables and files are gone."

_LAUNCHERS: dict[str, list[type[Launcher]]] = {
    "auto": [Docker, Bubblewrap],
    "docker": [Docker],
    "bubblewrap": [Bubblewrap],
    "modal": [Modal],
}
_PING_SECONDS = 10
_COPY_SECONDS = 300


@dataclass(frozen=True)
class RunResult:
    """`result` is the last expression's repr. `final` is the text of what `final_answer` was given."""

    success: bool
    stdout: str
    stderr: str
    result: str | None
    error: str | None
    backend: str
    files: list[Path]
    notices: list[str]
    final: str | None

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"files": [str(file) for file in self.files]}


class Sandbox:
    def __init__(self, settings: Settings, outputs: Path) -> None:
        self.settings = settings
        self.outputs = outputs
        self._launcher: Launcher | None = None
        self._closing: asyncio.Future[None] | None = None
        self._one_at_a_time = asyncio.Lock()
        self._inputs: dict[str, bytes] = {}
        self._runs = 0
        self._backend = ""

    async def run(
        self,
        code: str,
        *,
        files: Sequence[Path] = (),
        names: Mapping[Path, str] | None = None,
        functions: Functions | None = None,
        emit: Emit = ignore,
    ) -> RunResult:
        """Failing code is a result. AssistantError means that there is no sandbox, or a file is unusable.

        `emit` hears of a download before it starts; the result's `notices` repeat it.
        """
        given = await asyncio.to_thread(read_inputs, files, names or {}, disk_bytes(self.settings))
        async with self._one_at_a_time:
            try:
                return await self._run(code, given, functions or {}, emit)
            except BaseException:
                await self.aclose()
                raise

    async def aclose(self) -> None:
        launcher, self._launcher = self._launcher, None
        if launcher:
            self._closing = asyncio.ensure_future(launcher.close())
        if self._closing:
            # A second Ctrl-C must not leave the sandbox running.
            await asyncio.shield(self._closing)
            self._closing = None

    async def _run(self, code: str, given: dict[str, bytes], functions: Functions, emit: Emit) -> RunResult:
        notices: list[str] = []

        def notify(text: str) -> None:
            notices.append(text)
            emit(Progress(text))

        new = {name: content for name, content in given.items() if self._inputs.get(name) != content}
        self._inputs |= new
        launcher = self._launcher
        if not (launcher and await launcher.responds(_PING_SECONDS)):
            launcher, new = await self._start(notify), self._inputs
            if self._runs:
                notices.append(STATE_LOST)
        self._runs += 1
        execution = Execution(launcher, functions, self.outputs)
        try:
            await self._copy_in(launcher, new)
            done = await execution.run(code, self._runs)
        except Stopped as stop:
            done = Done(kind="done", number=self._runs, error=str(stop))
            await self.aclose()
        return RunResult(
            success=done.error is None,
            stdout=both_ends(execution.streams["stdout"].getvalue()),
            stderr=both_ends(execution.streams["stderr"].getvalue()),
            result=done.result,
            error=done.error,
            backend=launcher.name,
            files=execution.collector.files,
            notices=notices + execution.collector.notices,
            final=done.final,
        )

    async def _start(self, notify: Notify) -> Launcher:
        failures = []
        # A restart goes back to the backend that worked, and does not wait again on one that failed.
        for launcher in sorted(_launchers(self.settings), key=lambda one: one.name != self._backend):
            await self.aclose()
            self._launcher = launcher
            try:
                await launcher.open(notify)
            except (Unavailable, OSError) as failure:
                failures.append(f"{launcher.name}: {failure}.")
            else:
                self._backend = launcher.name
                return launcher
        raise _no_sandbox(failures)

    async def _copy_in(self, launcher: Launcher, contents: dict[str, bytes]) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_COPY_SECONDS):
                for request in file_requests(contents):
                    await launcher.send(**request)
                if not contents or await launcher.responds(_COPY_SECONDS):
                    return
        self._inputs = {}
        raise Stopped("The files could not be copied in; the sandbox's disk may be full. Give them again.")


async def detect_backend(settings: Settings) -> str:
    """The backend that a run would try first. Nothing is downloaded."""
    failures = []
    for launcher in _launchers(settings):
        try:
            await launcher.check()
        except (Unavailable, OSError) as failure:
            failures.append(f"{launcher.name}: {failure}.")
        else:
            return launcher.name
        finally:
            await launcher.close()
    raise _no_sandbox(failures)


def _launchers(settings: Settings) -> list[Launcher]:
    if settings.sandbox == "off":
        raise AssistantError("sandbox", "The sandbox is off. Set ASSISTANT_SANDBOX=auto to run Python.")
    return [launcher(settings) for launcher in _LAUNCHERS[settings.sandbox]]


def _no_sandbox(failures: list[str]) -> AssistantError:
    return AssistantError("sandbox", " ".join(["Python needs a sandbox, and none is available.", *failures]))
