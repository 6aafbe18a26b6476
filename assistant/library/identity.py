"""Telling whether a file has changed, and knowing it again under another name."""

import hashlib
import os
import struct
import sys
import time
from pathlib import Path

from assistant.formats import limits

_UNSETTLED = ":unsettled"
_STATX_BTIME = 0x800


def signature(status: os.stat_result) -> str:
    """A program can give a file the size and date of another, but not its inode and the time of that change."""
    text = f"{status.st_size}-{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
    # Until the file system's clock has ticked, a further edit would leave all of these as they are.
    tick = 20_000_000 if status.st_ctime_ns % 10**9 else 2 * 10**9
    return text + _UNSETTLED if abs(time.time_ns() - status.st_ctime_ns) < tick else text


def is_unchanged(before: str, now: str) -> bool:
    return before == now and not now.endswith(_UNSETTLED)


def size_and_date(signature: str) -> str:
    """The part that a rename or a change of permissions leaves alone."""
    return signature.partition(":")[0]


def size(signature: str) -> int:
    return int(signature.partition("-")[0] or -1)


def digest(path: str, signature: str) -> str:
    """An archive is too large to be worth reading through."""
    if size(signature) > limits.FILE_BYTES:
        return size_and_date(signature)
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def identity(path: str | Path) -> str:
    """The same after a rename or an edit in place. Empty if the file is missing, or the disk cannot tell.

    The inode alone will not do: that of a deleted file goes to the next one that is made.
    """
    try:
        status = Path(path).stat()
    except OSError:
        return ""
    if sys.platform == "linux":
        born: object = _birth(path)
    else:
        born = getattr(status, "st_birthtime", status.st_ctime)
    return f"{status.st_ino}:{born}" if born and status.st_ino else ""


def _birth(path: str | Path) -> int:
    """Linux gives the time only through statx, which Python's `os` lacks."""
    import ctypes

    found = ctypes.create_string_buffer(256)
    statx = getattr(ctypes.pythonapi, "statx", None)
    if not statx or statx(-1, os.fsencode(Path(path).absolute()), 0, _STATX_BTIME, found):
        return 0
    known, seconds, nanoseconds = struct.unpack_from("=I76xqI", found)
    return int(seconds * 10**9 + nanoseconds) if known & _STATX_BTIME else 0
