"""One SQLite connection, shared by threads, on a file shared by processes."""

import json
import os
import re
import shutil
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from assistant.core.disk import close_to_others, make_private_folder
from assistant.core.errors import AssistantError, UsageError
from assistant.core.remedies import Remedy
from assistant.store import failures
from assistant.store.migrations import MIGRATIONS, migrate, schema_version

BUSY_SECONDS = 60
_CREATION_SECONDS = 2
_SURROGATE = re.compile("[\ud800-\udfff]")


def now(timespec: str = "seconds") -> str:
    return datetime.now(UTC).isoformat(timespec=timespec).replace("+00:00", "Z")


def storable(text: str) -> str:
    """Undecodable bytes in arguments and file names arrive as surrogates, which SQLite refuses."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def as_id(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,18}", text) else None


class Store:
    """With a `home` of None, everything stays in memory. Once open, a `read_only` store refuses every write.

    A list, tuple or set among a statement's parameters is bound as a JSON array.
    """

    def __init__(self, home: Path | None, *, read_only: bool = False) -> None:
        self.home = home
        self.read_only = False
        self.file = home / "assistant.db" if home else None
        self._lock = threading.RLock()
        self._file_locks: dict[str, AbstractContextManager[object]] = {}
        with self._guarded():
            if home:
                make_private_folder(home)
                if not os.access(home, os.W_OK):
                    raise failures.read_only(home)
                _refuse_emptied(home / "assistant.db")
            self._db = sqlite3.connect(
                self.file or ":memory:", timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                self._prepare()
            except BaseException:
                self._db.close()
                raise
            self.read_only = read_only
            self._db.execute(f"PRAGMA query_only = {read_only}")

    @classmethod
    def scratch(cls, original: "Store | None") -> "Store":
        """A store that lasts as long as it is referred to, empty or a copy. SQLite keeps it in a nameless file."""
        scratch = cls(None)
        db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        weakref.finalize(scratch, db.close)
        with (original or scratch)._guarded():
            (original or scratch)._db.backup(db)
        scratch.close()
        scratch._db = db
        db.execute("PRAGMA foreign_keys = ON")
        return scratch

    def version(self) -> tuple[int, int]:
        """Changes with every write, by any process."""
        return self.value("PRAGMA data_version"), self._db.total_changes

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        with self._guarded():
            return self._db.execute(sql, list(map(_bound, parameters))).fetchall()

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.column(sql, *parameters)), None)

    def change(self, sql: str, *parameters: Any) -> int:
        """Run one write, and return the new row's id if it inserted one."""
        with self.transaction() as db:
            return db.execute(sql, list(map(_bound, parameters))).lastrowid or 0

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. An inner transaction is part of the outer one."""
        self.require_writable()
        with self._guarded():
            if self._db.in_transaction:
                yield self._db
                return
            try:
                self._db.execute("BEGIN IMMEDIATE")
                yield self._db
                self._db.commit()
            except BaseException:
                self._db.rollback()
                raise

    def lock(self, name: str, timeout: float = -1) -> AbstractContextManager[object]:
        """A lock across threads and processes, which the system releases if its holder dies. It may be nested."""
        if not self.home:
            return nullcontext()
        from filelock import FileLock

        return self._file_locks.setdefault(name, FileLock(self.home / f"{name}.lock", timeout=timeout))

    @property
    def home_to_write(self) -> Path | None:
        """None where nothing may be saved."""
        return None if self.read_only else self.home

    def state(self, name: str) -> str:
        return str(self.value("SELECT value FROM state WHERE name = ?", name) or "")

    def set_state(self, name: str, value: str) -> None:
        self.change("INSERT OR REPLACE INTO state VALUES (?, ?)", name, value)

    def require_writable(self) -> None:
        if self.read_only:
            raise UsageError("This chat is incognito, so nothing that is saved can be changed.")

    def require_room(self) -> None:
        """Call it before deleting anything: erasing rewrites the database."""
        self.require_writable()
        if self.home:
            require_room(self.home, "Erasing")

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """A transaction whose deletions leave no bytes. If it is cut short, the next start completes it."""
        self.require_room()
        with self.transaction():
            yield
            self.set_state("scrub", "due")
        self._scrub()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _prepare(self) -> None:
        version = schema_version(self._db)
        if version > max(MIGRATIONS):
            raise AssistantError(
                "newer_home",
                f"{self.file} was written by a newer version of assistant. Upgrade to open it.",
                Remedy("choose_home"),
            )
        if version and version not in MIGRATIONS:
            raise AssistantError(
                "home", f"{self.file} has format {version}, which was never released.", Remedy("choose_home")
            )
        if self.file:
            close_to_others(self.file.parent)
            close_to_others(self.file)
        # Large pages halve the time of an erasure's rewrite. Only a new database takes them.
        for pragma in (
            "page_size = 16384",
            "foreign_keys = ON",
            "synchronous = NORMAL",
            "secure_delete = ON",
        ):
            self._db.execute(f"PRAGMA {pragma}")
        self._use_write_ahead_log()
        if version < max(MIGRATIONS):
            with self.transaction() as db:
                migrate(db)
        if self.state("scrub"):
            # A full disk must not lock the user out; the scrub stays due.
            with suppress(AssistantError):
                self._scrub()

    def _use_write_ahead_log(self) -> None:
        # SQLite ignores the busy timeout when two processes make this switch at once.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if failures.primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _scrub(self) -> None:
        """Deleted text lingers in old index segments, in the log and, despite `secure_delete`, in pages' slack."""
        with self._guarded():
            for index in ("passage_words", "piece_words"):
                self.change(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
            self._db.execute("VACUUM")
            deadline = time.monotonic() + BUSY_SECONDS
            while self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                if time.monotonic() > deadline:
                    raise AssistantError(
                        "busy",
                        f"Deleted, but not yet erased: another program is reading {self.file}. "
                        "Close it; the next start completes the erasure.",
                    )
                time.sleep(0.05)
            self.set_state("scrub", "")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                if explained := failures.from_sqlite(error, self.file):
                    raise explained from None
                raise
            except OSError as error:
                raise failures.from_os(error, self.home) from None


def require_room(home: Path, work: str) -> None:
    needed = 0
    # The database twice: VACUUM makes a copy, and writes that back through the log.
    for file in (
        *[home / "assistant.db"] * 2,
        home / "assistant.db-wal",
        home / "chroma_data/chroma.sqlite3",
    ):
        with suppress(OSError):
            needed += file.stat().st_size
    if (free := shutil.disk_usage(home).free) < needed:
        raise AssistantError(
            "disk_full",
            f"The disk that holds {home} is nearly full. {work} needs {(needed - free) // 10**6 + 1:,} MB "
            "more; nothing has been deleted. Free that much and try again.",
        )


def _refuse_emptied(file: Path) -> None:
    """SQLite would take an empty file for a new database. One that is being created is empty for a moment."""
    with suppress(FileNotFoundError):
        while (status := file.stat()).st_size == 0:
            if abs(time.time() - status.st_mtime) > _CREATION_SECONDS:
                raise failures.damaged(file, "it is empty")
            time.sleep(0.02)


def _bound(value: Any) -> Any:
    if isinstance(value, list | tuple | set):
        return json.dumps(list(value))
    return storable(value) if isinstance(value, str) else value
