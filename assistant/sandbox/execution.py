"""One run of code: its clock, its output and its calls to the host."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from io import StringIO
from pathlib import Path
from typing import Any

from assistant.sandbox.files import Collector
from assistant.sandbox.launcher import Launcher
from assistant.sandbox.protocol import Call, Died, Done, FilePart, Output, Skipped
from assistant.text.plain import one_line

Functions = Mapping[str, Callable[..., Awaitable[Any]]]

KEPT_CHARACTERS = 50_000
FLOOD_CHARACTERS = 1_000_000
# Time spent in host functions is not counted, so an endless loop of calls needs its own limit.
MAX_CALLS = 200


class Stopped(Exception):
    """The run hit a limit or crashed, and the sandbox cannot be used again."""


def both_ends(text: str) -> str:
    missing, half = len(text) - KEPT_CHARACTERS, KEPT_CHARACTERS // 2
    return f"{text[:half]}\n[{missing} characters left out]\n{text[-half:]}" if missing > 0 else text


class Execution:
    def __init__(self, launcher: Launcher, functions: Functions, outputs: Path) -> None:
        self._launcher = launcher
        self._functions = functions
        self._calls = 0
        self.streams = {"stdout": StringIO(), "stderr": StringIO()}
        self.collector = Collector(outputs, launcher.disk_bytes)

    async def run(self, code: str, number: int) -> Done:
        seconds = self._launcher.settings.sandbox_seconds
        try:
            async with asyncio.timeout(seconds) as clock:
                await self._launcher.send(kind="run", code=code, number=number, functions=[*self._functions])
                return await self._follow(number, clock)
        except TimeoutError:
            raise Stopped(
                f"The code was stopped at the time limit of {seconds:g} seconds (sandbox_seconds)."
            ) from None

    async def _follow(self, number: int, clock: asyncio.Timeout) -> Done:
        while True:
            match message := await self._launcher.receive():
                case Output():
                    self.streams[message.kind].write(message.text)
                    if self.streams[message.kind].tell() > FLOOD_CHARACTERS:
                        raise Stopped(
                            f"The code was stopped at the output limit of {FLOOD_CHARACTERS:,} characters."
                        )
                case Call():
                    await self._launcher.send(kind="reply", **await self._serve_unclocked(message, clock))
                case FilePart():
                    await asyncio.to_thread(self.collector.add, message)
                case Skipped():
                    self.collector.refuse(message.name, "it is a link, or not a readable file")
                case Done(out_of_memory=True) | Died(out_of_memory=True):
                    limit = self._launcher.settings.sandbox_memory_mb
                    raise Stopped(
                        f"The code was stopped at the memory limit of {limit} MB (sandbox_memory_mb)."
                    )
                case Died():
                    status = "" if message.status is None else f" with status {message.status}"
                    raise Stopped(f"Python ended{status}: it exited, crashed or ran out of memory.")
                case Done() if message.number == number:
                    return message

    async def _serve_unclocked(self, call: Call, clock: asyncio.Timeout) -> dict[str, Any]:
        self._calls += 1
        if self._calls > MAX_CALLS:
            raise Stopped(f"The code was stopped at the limit of {MAX_CALLS} function calls.")
        if call.name not in self._functions:
            return {"error": "it is not available in this run"}
        now = asyncio.get_running_loop().time
        remaining = (clock.when() or 0) - now()
        clock.reschedule(None)
        try:
            return {"value": await self._functions[call.name](*call.args, **call.kwargs)}
        except Exception as error:
            return {"error": one_line(str(error) or type(error).__name__, 1000)}
        finally:
            clock.reschedule(now() + remaining)
