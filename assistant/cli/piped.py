"""Reading standard input without blocking the event loop, and without hanging on an idle pipe."""

import asyncio
import os
import stat
import sys
import threading
from contextlib import suppress

from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice
from assistant.text.plain import printable

LIMIT_MB = 20
IDLE_SECONDS = 2


def is_piped() -> bool:
    try:
        mode = os.fstat(sys.stdin.fileno()).st_mode
    except (AttributeError, OSError, ValueError):
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISREG(mode) or stat.S_ISSOCK(mode)


def is_the_text(typed: tuple[str, ...]) -> bool:
    """Whether standard input stands in place of the words after a command."""
    return typed == ("-",) or (not typed and is_piped())


async def read_chunk(descriptor: int) -> bytes:
    """A daemon thread is the only portable read that can be abandoned."""
    loop = asyncio.get_running_loop()
    arrived: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        chunk = b""
        with suppress(OSError):
            chunk = os.read(descriptor, 1 << 20)
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(arrived.put_nowait, chunk)

    threading.Thread(target=read, daemon=True).start()
    return await arrived.get()


async def read_input(emit: Emit, *, wait: bool) -> str:
    """The text on standard input. Unless told to `wait`, give up on a pipe that stays silent."""
    if sys.stdin is None or not (wait or is_piped()):
        return ""
    data = bytearray()
    patience = None if wait or _follows_a_command() else IDLE_SECONDS
    try:
        while chunk := await asyncio.wait_for(read_chunk(sys.stdin.fileno()), None if data else patience):
            data += chunk
            if len(data) > LIMIT_MB * 1_000_000:
                raise AssistantError("too_large", f"The piped input is over {LIMIT_MB} MB. Pipe in less.")
    except TimeoutError:
        emit(Notice("Standard input stayed silent and was ignored. `--file -` waits for it."))
    return _as_text(bytes(data)) if data else ""


def _follows_a_command() -> bool:
    """An interactive shell gives `slow | assistant` a process group of its own, led by `slow`."""
    try:
        return os.getpgrp() not in (os.getpid(), os.getpgid(os.getppid())) and os.getppid() != 1
    except (AttributeError, OSError):
        return False


def _as_text(data: bytes) -> str:
    if data.startswith((b"%PDF-", b"PK\x03\x04")):
        from assistant.formats.read import parse

        try:
            return parse(data, "stdin:").text
        except AssistantError as error:
            raise AssistantError(error.code, f"Cannot read the piped input: {error.message}") from None
    from assistant.formats.text import decode

    text = decode(data)
    if "\0" in text:
        raise AssistantError("format", "The piped input is not text. Pass the file with --file instead.")
    return printable(text)
