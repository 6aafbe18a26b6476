"""Finding damage in the database, and copying what can still be read into a new one."""

import json
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assistant.core.answers import Answer
from assistant.store import failures
from assistant.store.database import Store, require_room

# Columns that hold JSON: how each is read, and what stands in for one that cannot be.
_JSON: dict[tuple[str, str], tuple[Any, str | None]] = {
    ("turns", "answer"): (Answer.from_json, None),
    ("turns", "attachments"): (dict, None),
    ("documents", "citation"): (list, None),
    ("contents", "links"): (list, "[]"),
    ("contents", "notices"): (list, "[]"),
}
_RELINK = (
    "INSERT INTO conversations (id, title, updated) SELECT conversation, substr(message, 1, 80), min(created) "
    "FROM turns WHERE conversation NOT IN (SELECT id FROM conversations) GROUP BY conversation",
    "UPDATE facts SET conversation = NULL WHERE conversation NOT IN (SELECT id FROM conversations)",
    "UPDATE facts SET superseded_by = NULL WHERE superseded_by NOT IN (SELECT id FROM facts)",
    "DELETE FROM documents WHERE id NOT IN (SELECT document FROM contents)",
)
_REINDEX = (
    "DELETE FROM passage_words WHERE rowid NOT IN (SELECT id FROM passages)",
    # The vectors may name rows that were lost. They are made again.
    "DELETE FROM state WHERE name IN ('vectors', 'memory_vectors', 'graph', 'shards')",
    *(f"DELETE FROM {table}" for table in ("piece_vectors", "piece_words", "pieces", "example_vectors")),
    "INSERT OR IGNORE INTO unindexed_turns SELECT id FROM turns",
)


@dataclass(frozen=True)
class Saved:
    conversations: int
    facts: int
    documents: int
    damaged_copy: Path


def examine(home: Path) -> None:
    """Read every page and every saved value. Raises the first damage found."""
    with closing(Store(home)) as store:
        if store.value("PRAGMA quick_check(1)") != "ok":
            raise failures.damaged(store.file)
        for table in ("conversations", "facts"):
            store.rows(f"SELECT * FROM {table}")
        for table, column in _JSON:
            for row, text in store.rows(f"SELECT rowid, {column} FROM {table}"):
                if _readable(table, column, text) != text:
                    raise failures.damaged(store.file, f"row {row} of {table}")


def salvage(home: Path) -> Saved:
    """The damaged file is kept beside the new one."""
    file = home / "assistant.db"
    require_room(home, "Saving what is left")
    kept = home / f"assistant.damaged-{time.strftime('%Y%m%d-%H%M%S')}.db"
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        Store(Path(scratch)).close()
        with closing(sqlite3.connect(fresh := Path(scratch, file.name))) as new:
            if file.stat().st_size:  # opening an empty file would delete its log
                with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as old:
                    _copy(old, new)
            _mend(new)
            counts = [
                new.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
                for table in ("conversations", "facts", "documents")
            ]
        for suffix in ("", "-wal", "-shm"):
            with suppress(FileNotFoundError):
                Path(f"{file}{suffix}").rename(f"{kept}{suffix}")
        fresh.rename(file)
    return Saved(counts[0], counts[1], counts[2], kept)


def _copy(old: sqlite3.Connection, new: sqlite3.Connection) -> None:
    old.text_factory = lambda data: data.decode(errors="replace")
    old.execute("PRAGMA writable_schema = ON")  # lets a file that was cut short be read
    listed = new.execute("SELECT name, type, wr FROM pragma_table_list WHERE name NOT LIKE 'sqlite_%'")
    for table, kind, without_rowid in listed.fetchall():
        if kind not in ("table", "virtual"):
            continue
        with suppress(sqlite3.DatabaseError):
            had = {row[1] for row in old.execute(f"PRAGMA table_info({table})")}
            columns = [row[1] for row in new.execute(f"PRAGMA table_info({table})") if row[1] in had]
            columns = columns if without_rowid else ["rowid", *columns]
            names, marks = ", ".join(columns), ", ".join("?" * len(columns))
            select = f"SELECT {names} FROM {table}"
            for row in old.execute(select) if without_rowid else _rows(old, select):
                values = [_readable(table, *pair) for pair in zip(columns, row, strict=True)]
                with suppress(sqlite3.IntegrityError):
                    new.execute(f"INSERT INTO {table} ({names}) VALUES ({marks})", values)
    with suppress(sqlite3.DatabaseError):  # an id that was once used must not name something else
        for name, used in old.execute("SELECT name, seq FROM sqlite_sequence"):
            new.execute("DELETE FROM sqlite_sequence WHERE name = ? AND seq <= ?", (name, used))
            new.execute(
                "INSERT INTO sqlite_sequence SELECT ?1, ?2 WHERE ?1 NOT IN (SELECT name FROM sqlite_sequence)",
                (name, used),
            )
    new.commit()


def _rows(old: sqlite3.Connection, select: str) -> Iterator[tuple[Any, ...]]:
    """One at a time, stepping over pages that cannot be read; the steps grow where there are many."""
    after, misses = 0, 0
    while after < 2**62:
        try:
            row = old.execute(f"{select} WHERE rowid > ? ORDER BY rowid LIMIT 1", (after,)).fetchone()
        except sqlite3.DatabaseError:
            misses += 1
            after += 2 ** (misses // 200)
            continue
        if row is None:
            return
        after, misses = max(row[0], after + 1), 0
        yield row


def _mend(new: sqlite3.Connection) -> None:
    for statement in _RELINK:
        new.execute(statement)
    while orphans := new.execute("PRAGMA foreign_key_check").fetchall():
        for table, parent, key in {(table, parent, key) for table, _, parent, key in orphans}:
            [column] = new.execute(
                'SELECT "from" FROM pragma_foreign_key_list(?) WHERE id = ?', (table, key)
            ).fetchone()
            new.execute(
                f"DELETE FROM {table} WHERE {column} NOT NULL AND {column} NOT IN (SELECT id FROM {parent})"
            )
    for statement in _REINDEX:
        new.execute(statement)
    new.commit()


def _readable(table: str, column: str, value: Any) -> Any:
    if value is None or (table, column) not in _JSON:
        return value
    read, otherwise = _JSON[table, column]
    try:
        read(json.loads(value))
    except failures.BAD_VALUE:
        return otherwise
    return value
