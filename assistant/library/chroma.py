"""Chroma's graph of the stored vectors, in the home folder or on a server. It says which ones are worth comparing.

SQLite has every vector, so a graph that is in any doubt is thrown away and filled again. What SQLite records of
the graph is withdrawn before each write and renewed after it: a write that is cut short leaves none to trust.
"""

import json
import os
import pickle
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from assistant.config import Settings
from assistant.core.disk import make_private_folder
from assistant.core.errors import AssistantError
from assistant.core.remedies import Remedy
from assistant.library import similarity
from assistant.library.stored_vectors import StoredVectors
from assistant.models.ollama import address, is_local
from assistant.store import failures
from assistant.store.database import Store
from assistant.text.plain import one_line

BATCH = 4000
# So few vectors are always compared one by one.
FEW = 4000
# Starting Chroma takes as long as comparing this many times `FEW`. A process starts it once its searches have cost that much.
_START = 60
# An erased vector stays in the graph as a blank, which takes room and lengthens searches.
_MOST_BLANK = 0.2


class _DamagedError(AssistantError):
    """Chroma failed in a way that starting afresh may cure."""

    def __init__(self, reason: str) -> None:
        super().__init__("chroma", f"Chroma failed: {reason}.", Remedy("reindex"))


class _Record(NamedTuple):
    revision: str
    server: str
    size: int
    blanks: int


class ChromaIndex:
    """Embedded Chroma is not safe across processes, so they take turns."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._vectors = store, StoredVectors(store)
        self._folder = (store.home or settings.home) / "chroma_data"
        self._server, self._offline = settings.chroma_url or "", settings.offline
        self._worker: subprocess.Popen[bytes] | None = None
        self._opened = self._damaged = ""
        self._compared = 0
        self._lock = threading.RLock()

    def nearest(self, vector: Any, limit: int) -> list[int] | None:
        """None if there is no graph worth asking."""
        if not (record := self._record()) or record.size < FEW:
            return None
        self._compared += record.size
        if not (self._worker or self._server) and self._compared < _START * FEW:
            return None
        with self._turn():
            if not (record := self._record()):
                return None
            try:
                self._open(record)
                found: list[int] = self._call("nearest", vector, limit)
            except _DamagedError:
                self._damaged = record.revision
                if not self._store.read_only:
                    self._note(None)
                return None
            return found

    def lacking(self) -> int:
        """How many stored vectors it has yet to take in."""
        table = "vectors_to_index" if self._record() else "passage_vectors"
        return int(self._store.value(f"SELECT count(*) FROM {table}")) if self._store.home else 0

    def take_in(self) -> None:
        """One batch of the vectors that it lacks."""
        with self._turn():
            self.erase_deleted()
            try:
                self._add()
            except _DamagedError:
                self.discard()
                self._add()

    def empty_shards(self) -> None:
        """Once: store the vectors that earlier versions kept in Chroma alone. Any that are lost are made again."""
        if not self._store.state("shards"):
            return
        with self._turn():
            files = [self._folder / "chroma.sqlite3", *self._folder.glob("shard-*/chroma.sqlite3")]
            folders = (
                [""] if self._server else [str(file.parent.absolute()) for file in files if file.is_file()]
            )
            for folder in folders if self._store.state("shards") == (self._server or "embedded") else ():
                with suppress(_DamagedError):
                    for start in count(0, BATCH):
                        if not (vectors := self._call("read_shard", folder, start, BATCH)):
                            break
                        self._vectors.save(vectors)
            self._store.change("DELETE FROM state WHERE name = 'shards'")

    def load(self) -> None:
        """Let the process of a graph in the home folder start, and do not wait for it."""
        with self._turn():
            if self._record() and not self._server:
                self._worker = self._worker or self._start()

    def erase_deleted(self) -> None:
        self.empty_shards()
        with self._turn():
            deleted = self._store.column("SELECT passage FROM stale_vectors")
            record = self._record()
            if not record or record.blanks + len(deleted) > _MOST_BLANK * record.size:
                return self.discard()
            try:
                for start in range(0, len(deleted), BATCH):
                    batch = deleted[start : start + BATCH]
                    self._open(record)
                    self._note(None)
                    size = self._call("erase", batch, self._vectors.dimensions())
                    record = self._written("stale_vectors", batch, size, record.blanks + record.size - size)
            except _DamagedError:
                self.discard()

    def discard(self) -> None:
        with self._turn():
            self._note(None)
            self.close()
            if self._folder.is_file():
                self._folder.unlink()
            for entry in self._folder.glob("*"):
                if entry.is_dir():
                    shutil.rmtree(entry)
                elif entry.name != ".gitkeep":
                    entry.unlink()
            if self._server and self._store.state("collection"):
                self._call("drop_collections")
            self._store.change("DELETE FROM stale_vectors")

    def close(self) -> None:
        with self._lock:
            worker, self._worker, self._opened = self._worker, None, ""
            if worker:
                worker.kill()
                with suppress(OSError):
                    worker.communicate()

    def _add(self) -> None:
        if record := self._record():
            self._open(record)
        else:
            self._store.change("INSERT OR IGNORE INTO vectors_to_index SELECT passage FROM passage_vectors")
        if not (stored := similarity.read(self._store, "passage_vectors", self._vectors.to_index(BATCH))):
            return
        ids, vectors = list(stored), similarity.unpacked(list(stored.values()))
        self._note(None)
        if not record:
            self._call("create", vectors.shape[1])
        self._written(
            "vectors_to_index", ids, self._call("add", ids, vectors), record.blanks if record else 0
        )

    def _record(self) -> _Record | None:
        with suppress(*failures.BAD_VALUE):
            record = _Record(*json.loads(self._store.state("graph")))
            is_there = self._server or (self._folder / "chroma.sqlite3").is_file()
            if is_there and record.server == self._server and record.revision != self._damaged:
                return record
        return None

    def _note(self, record: _Record | None) -> None:
        self._store.set_state("graph", json.dumps(record))

    def _written(self, queue: str, ids: list[int], size: int, blanks: int) -> _Record:
        record = _Record(os.urandom(8).hex(), self._server, size, blanks)
        with self._store.transaction():
            self._store.change(f"DELETE FROM {queue} WHERE passage IN (SELECT value FROM json_each(?))", ids)
            self._note(record)
        self._opened = record.revision
        return record

    def _open(self, record: _Record) -> None:
        if self._opened != record.revision and self._call("open") != record.size:
            raise _DamagedError("vectors are missing")
        self._opened = record.revision

    def _call(self, *request: Any) -> Any:
        worker = self._worker = self._worker or self._start()
        assert worker.stdin and worker.stdout, "both are pipes"
        try:
            pickle.dump(request, worker.stdin)
            worker.stdin.flush()
            result, reason = pickle.load(worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            result, reason = None, "it crashed"
        except BaseException:
            self.close()
            raise
        if reason is None:
            return result
        self.close()
        # Chroma's errors have no common type, so any without an outside cause counts as damage.
        if self._server:
            check_server(self._server)
        if any(sign in reason for sign in ("disk is full", "No space left", "disk I/O error")):
            raise failures.disk_full(self._store.home)
        if any(sign in reason for sign in ("Permission denied", "readonly database")):
            raise failures.read_only(self._store.home)
        raise _DamagedError(one_line(reason, 160))

    def _start(self) -> "subprocess.Popen[bytes]":
        if not self._server:
            make_private_folder(self._folder)
        elif self._offline and not is_local(self._server):
            raise AssistantError(
                "offline", "The Chroma server is on another machine, and offline mode is on."
            )
        else:
            check_server(self._server)  # Chroma's client has no time limit.
        if not self._store.state("collection"):  # Several homes may share one server.
            self._store.set_state("collection", f"assistant-{os.urandom(6).hex()}")
        script, name = Path(__file__).with_name("chroma_worker.py"), self._store.state("collection")
        return subprocess.Popen(
            [sys.executable, "-P", script, self._folder.absolute(), self._server, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=script.parent,
            env={k: v for k, v in os.environ.items() if not k.startswith("ASSISTANT_")} | {"no_proxy": "*"},
            start_new_session=True,  # Ctrl+C in a chat cancels a turn, and must not cut a write short.
        )

    @contextmanager
    def _turn(self) -> Iterator[None]:
        try:
            with self._lock, self._store.lock("vectors"):
                yield
        except OSError as error:
            raise failures.from_os(error, self._store.home) from None


def check_server(server: str) -> None:
    import httpx

    try:
        httpx.get(f"{server}/api/v2/heartbeat", timeout=3, trust_env=False).raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL):
        raise AssistantError(
            "chroma",
            f"No Chroma server answers at {address(server)}. Start it, or unset ASSISTANT_CHROMA_URL.",
        ) from None
