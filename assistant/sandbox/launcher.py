"""A driver within its limits, seen as messages in and out. A backend starts it and carries the bytes."""

import asyncio
import contextlib
import hashlib
import json
import re
import secrets
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from importlib import resources
from typing import Any

from assistant.config import Settings
from assistant.core.errors import AssistantError
from assistant.sandbox.protocol import Decoder, Died, Message, Ready
from assistant.text.plain import one_line

MEGABYTE = 1 << 20
FOLDER = "/work"
SCRATCH_FOLDERS = (FOLDER, "/tmp", "/dev/shm")
MAX_PROCESSES = 64

# Linux counts processes by user, so each sandbox draws its own from ids that distributions leave unused.
_USERS = range(60_600, 61_100)
_REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w-]+\])?( ?(==|>=|<=|~=|!=|<|>) ?[\w.*+!]+)?")
_START_SECONDS = 60
_ENVIRONMENT = {
    "HOME": "/tmp",
    "USER": "sandbox",
    "LANG": "C.UTF-8",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "Agg",
    # A thread for each core, with its buffers, would use up the process and memory limits.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
}

Notify = Callable[[str], None]


class Unavailable(Exception):
    """This backend cannot serve. The message gives the cause and the fix, with no full stop."""


class Launcher(ABC):
    """One life of the driver on one backend."""

    name: str
    # After this long without a request the driver exits, where it cannot notice that the host is gone.
    idle_seconds: float | None = None

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.user = secrets.choice(_USERS)
        self.network = settings.sandbox_network and not settings.offline
        self.memory_bytes = settings.sandbox_memory_mb * MEGABYTE
        self.disk_bytes = disk_bytes(settings)
        self._token = secrets.token_hex(16)
        self._decoder = Decoder(self._token)
        self._received: deque[Message] = deque()
        self.packages = sorted(settings.sandbox_packages)
        for package in self.packages:
            if not _REQUIREMENT.fullmatch(package):
                raise AssistantError(
                    "config",
                    f"sandbox_packages holds `{one_line(package, 60)}`. Use names, like scipy>=1.13.",
                )

    @abstractmethod
    async def check(self) -> None:
        """Raise Unavailable unless `start` can be expected to work. Downloads nothing."""

    @abstractmethod
    async def start(self, notify: Notify) -> None:
        """Start the driver or raise Unavailable. `notify` is told before each download."""

    @abstractmethod
    async def read(self) -> bytes:
        """More of the driver's output, or nothing once it has gone."""

    @abstractmethod
    async def write(self, data: bytes) -> None:
        """Raises OSError if the driver has gone."""

    @abstractmethod
    async def close(self) -> None:
        """Leave nothing running, however far `start` got."""

    async def open(self, notify: Notify) -> None:
        await self.start(notify)
        await self.send(
            token=self._token,
            folder=FOLDER,
            environment=_ENVIRONMENT,
            user=self.user,
            memory_bytes=self.memory_bytes,
            disk_bytes=self.disk_bytes,
            processes=MAX_PROCESSES,
            idle_seconds=self.idle_seconds,
        )
        if not await self.responds(_START_SECONDS):
            reason = one_line(self._decoder.noise) or "no reply"
            raise Unavailable(f"Python did not start in it ({reason}); see docs/compute.md for what it needs")

    async def responds(self, seconds: float) -> bool:
        """Also discards whatever background work has printed since the last run."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.send(kind="ping")
                while not isinstance(message := await self.receive(), Ready | Died):
                    continue
                return isinstance(message, Ready)
        return False

    async def send(self, **message: Any) -> None:
        # If the driver has gone, `receive` says so, and often why.
        with contextlib.suppress(OSError):
            await self.write(json.dumps(message, default=str).encode() + b"\n")

    async def receive(self) -> Message:
        while not self._received:
            data = await self.read()
            if not data:
                return Died()
            self._received.extend(self._decoder.feed(data))
        return self._received.popleft()

    def packages_key(self, base: str) -> str:
        """Names the cached result of installing the packages on top of `base`."""
        return hashlib.sha256("\n".join([base, *self.packages]).encode()).hexdigest()[:16]

    def require_online_for_packages(self) -> None:
        if self.settings.offline:
            raise Unavailable("sandbox_packages are not installed yet; that needs offline mode off once")


def disk_bytes(settings: Settings) -> int:
    """The size of each scratch folder. They live in memory, so it follows the memory limit."""
    return settings.sandbox_memory_mb * MEGABYTE // 4


def driver_command(python: str) -> list[str]:
    """The driver travels as arguments, so that any image works and nothing is mounted."""
    folder = resources.files("assistant.sandbox.driver")
    sources = [(folder / name).read_text(encoding="utf-8") for name in ("supervisor.py", "worker.py")]
    return [python, "-I", "-S", "-c", *sources]
