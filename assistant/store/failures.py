"""What to tell the user when the home folder cannot be used."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from assistant.core.errors import AssistantError
from assistant.core.remedies import Remedy

# Codes of failures that would fail every later page or file too.
FATAL = frozenset({"disk_full", "disk", "home", "corrupt", "busy"})
SALVAGE = "Restore it from a backup."
# What reading a saved value raises when it is not what was written.
BAD_VALUE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
# SQLite gives these no code of their own.
_BAD_CONTENT = ("Could not decode to UTF-8", "malformed JSON")


def damaged(file: Path | None, what: str = "") -> AssistantError:
    return AssistantError(
        "corrupt", f"{file} is damaged{f' ({what})' if what else ''}. {SALVAGE}", Remedy("salvage")
    )


@contextmanager
def reading(file: Path | None, row: str) -> Iterator[None]:
    """Around the decoding of one row, which the error then names."""
    try:
        yield
    except BAD_VALUE:
        raise damaged(file, row) from None


def disk_full(home: Path | None) -> AssistantError:
    return AssistantError("disk_full", f"The disk that holds {home} is full. Free some space and try again.")


def read_only(home: Path | None) -> AssistantError:
    return AssistantError(
        "home", f"The home folder {home} is not writable. Check its permissions.", Remedy("choose_home")
    )


def from_os(error: OSError, home: Path | None) -> AssistantError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return disk_full(home)
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return read_only(home)
    reason = "a file is in the way" if error.errno in (errno.EEXIST, errno.ENOTDIR) else error.strerror
    return AssistantError("home", f"{home} cannot be the home folder: {reason}.", Remedy("choose_home"))


def from_sqlite(error: sqlite3.Error, file: Path | None) -> AssistantError | None:
    """None means a fault in our own SQL, which must not be disguised."""
    home = file.parent if file else None
    match primary_code(error):
        case sqlite3.SQLITE_FULL:
            return disk_full(home)
        case sqlite3.SQLITE_IOERR:
            return AssistantError(
                "disk", f"{file} could not be read or written. The disk may be full: free some space."
            )
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
            return read_only(home)
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return damaged(file)
        case sqlite3.SQLITE_BUSY:
            return AssistantError("busy", f"Another program has locked {file}. Close it and try again.")
    if str(error).startswith(_BAD_CONTENT):
        return damaged(file, "a saved value cannot be read")
    return None


def primary_code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
