"""Keeping Chroma true to SQLite, across processes, crashes and changes of model.

SQLite records what the vectors were made with, and for each shard a revision that changes before every
write. A process that finds another revision than the one it opened reopens that shard.
"""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from typing import Any, TypeVar

from assistant.config import Settings
from assistant.core.errors import AssistantError
from assistant.library.chroma import SHARD_PREFIX, Collection, shared_collection, unreachable
from assistant.library.shards import CAPACITY, Shards
from assistant.models.ollama import is_local
from assistant.store import failures
from assistant.store.database import Store
from assistant.text.plain import one_line

T = TypeVar("T")


class _DamagedError(Exception):
    """Chroma failed in a way that starting afresh may cure."""


def home_lock(store: Store, name: str, timeout: float = -1) -> AbstractContextManager[object]:
    """A lock across threads and processes, which the system releases if its holder dies."""
    if not store.home:
        return nullcontext()
    from filelock import FileLock

    return FileLock(store.home / f"{name}.lock", timeout=timeout)


class VectorGuard:
    def __init__(self, store: Store, settings: Settings, model: str) -> None:
        self._store = store
        self._server = settings.chroma_url if store.home else None
        self._offline = settings.offline
        self._identity = f"{model.removesuffix(':latest')} {self._server or 'embedded'}"
        self._on_disk = bool(store.home and not self._server)
        self._shards = Shards(store)
        self._collections: dict[int, Collection] = {}
        self._seen: dict[int, str] = {}
        self._lock = threading.RLock()

    def is_current(self) -> bool:
        """Whether the vectors were made with this model."""
        return self._store.state("vectors") == self._identity

    def survey(self) -> tuple[list[int], list[int]]:
        """The shards that can be read and those whose files are lost, as far as can be told without Chroma."""
        shards = self._shards.in_use()
        with self._lock:
            for retired in self._collections.keys() - self._shards.every():
                with (collection := self._collections.pop(retired)).lock:
                    collection.close()
        lost = [shard for shard in shards if not self._collection(shard).looks_present()]
        return [shard for shard in shards if shard not in lost], lost

    def read(self, shard: int, action: Callable[[Collection], T]) -> T | None:
        """None if there is no such index to read. A damaged one is discarded, to be built again."""
        with self._exclusive():
            if not self.is_current() or shard not in self._shards.every():
                return None
            # The second try keeps a passing fault from costing the shard's vectors.
            for _ in range(2 if self._collection(shard).looks_present() else 0):
                with suppress(_DamagedError):
                    return self._attempt(shard, action, writing=False)
            if not self._store.read_only:
                self._discard(shard)
            return None

    def save(self, vectors: Mapping[int, Any]) -> None:
        if not self.is_current():
            self.discard()
        with self._exclusive():
            for lost in self.survey()[1]:
                self._discard(lost)
            for tries_left in (2, 1, 0):
                shard = self._shards.with_room(self._on_disk) or self._create("ready")
                try:
                    self._attempt(shard, partial(self._put, shard, vectors), writing=True)
                    return self._drop_stale()
                except _DamagedError as error:
                    reason = error
                    if tries_left < 2:
                        self._discard(shard)
            raise _failure(reason)

    def discard(self) -> None:
        with home_lock(self._store, "erasing"), self._exclusive():
            self._store.change("DELETE FROM state WHERE name = 'vectors'")
            # Files may outlast the database that knew of them.
            strays = self._store.home.glob(f"chroma_data/{SHARD_PREFIX}*") if self._store.home else ()
            numbers = (stray.name.removeprefix(SHARD_PREFIX) for stray in strays)
            for shard in {1, *self._shards.every(), *map(int, filter(str.isdecimal, numbers))}:
                self._discard(shard)
            self._store.set_state("vectors", self._identity)

    def erase(self) -> None:
        """Move the wanted vectors of each soiled shard into new files, and only then delete the old ones."""
        if not self._on_disk:
            with self._exclusive():
                self._drop_stale()
            return
        with home_lock(self._store, "erasing"):
            while unwanted := self._shards.unwanted():
                with self._exclusive():
                    self._shards.seal(shard := unwanted[0])
                    members = self._shards.members(shard)
                parts = len(members) // CAPACITY or 1
                for part in range(parts if members else 0):
                    self._move(
                        shard, members[part * len(members) // parts : (part + 1) * len(members) // parts]
                    )
                with self._exclusive():
                    self._discard(shard)

    def close(self) -> None:
        for shard, collection in list(self._collections.items()):
            with collection.lock:
                if not self._store.home and collection.revision:
                    collection.destroy(self._name(shard))
                collection.close()

    def _move(self, shard: int, passages: list[int]) -> None:
        vectors = None
        # Whichever model made them, they stay of use to it.
        for _ in range(2 if self._collection(shard).looks_present() else 0):
            with self._exclusive(), suppress(_DamagedError):
                vectors = self._attempt(shard, partial(Collection.get, passages=passages), writing=False)
                break
        if vectors:
            # Nothing else uses a shard that is being built, so searches need not wait for it.
            new = self._create("building")
            try:
                self._attempt(new, partial(self._put, new, vectors), writing=True)
            except _DamagedError as error:
                raise _failure(error) from None

    def _put(self, shard: int, vectors: Mapping[int, Any], collection: Collection) -> None:
        passages = self._shards.expect(shard, vectors)
        collection.put({passage: vectors[passage] for passage in passages})
        self._note_files(shard)
        self._shards.assign(shard, passages)

    def _drop_stale(self) -> None:
        for shard, passages in self._shards.stale().items():
            # A damaged shard is discarded when it is next read.
            with suppress(_DamagedError):
                if self.is_current() and self._collection(shard).looks_present():
                    self._attempt(shard, partial(Collection.delete, passages=passages), writing=True)
                self._shards.dropped(passages)

    def _create(self, state: str) -> int:
        if self._store.home and (self._store.home / "chroma_data").is_file():
            (self._store.home / "chroma_data").unlink()
        self._destroy(shard := self._shards.create(state))
        return shard

    def _collection(self, shard: int) -> Collection:
        if shard not in self._collections:
            folder = self._store.home and self._store.home / "chroma_data"
            if folder and shard > 1:
                folder /= f"{SHARD_PREFIX}{shard}"
            self._collections[shard] = (
                shared_collection(folder, self._server) if folder else Collection(None, None)
            )
        return self._collections[shard]

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        if self._server and self._offline and not is_local(self._server):
            raise AssistantError(
                "offline", "The Chroma server is on another machine, and offline mode is on."
            )
        try:
            with home_lock(self._store, "vectors"), self._lock:
                yield
        except OSError as error:
            raise failures.from_os(error, self._store.home) from None

    def _attempt(self, shard: int, action: Callable[[Collection], T], *, writing: bool) -> T:
        collection = self._collection(shard)
        with collection.lock, self._explained(collection):
            revision, files = self._shards.marks(shard)
            # Damaged graph files crash the process that loads them, so unfamiliar ones are tried in another.
            if collection.fingerprint() not in (files, "", self._seen.get(shard)):
                collection.close()
                if collection.crashes(self._name(shard)):
                    raise _DamagedError("its files cannot be loaded")
            if opening := revision != collection.revision:
                collection.open(self._name(shard))
                if collection.count() < self._shards.size(shard):
                    raise _DamagedError("vectors are missing")
            if writing:
                revision = self._shards.revise(shard)
            result = action(collection)
            collection.revision = revision
            if opening or writing:
                self._note_files(shard)
            return result

    def _note_files(self, shard: int) -> None:
        collection = self._collection(shard)
        if collection.fingerprint() != self._shards.marks(shard)[1]:
            collection.blank_unused_files()
            if self._store.read_only:
                self._seen[shard] = collection.fingerprint()
            else:
                self._shards.note_files(shard, collection.fingerprint())

    def _discard(self, shard: int) -> None:
        # SQLite forgets first: a crash in between then leaves files that nothing trusts.
        self._shards.abandon(shard)
        self._destroy(shard)
        self._shards.forget(shard)

    def _destroy(self, shard: int) -> None:
        collection = self._collection(shard)
        try:
            with collection.lock, self._explained(collection):
                collection.destroy(self._name(shard))
        except _DamagedError as error:
            raise AssistantError("chroma", f"Chroma could not be emptied: {error}. Restart it.") from None

    def _name(self, shard: int) -> str:
        """Several homes may share one server."""
        if not self._store.state("collection"):
            self._store.set_state("collection", f"assistant-{os.urandom(6).hex()}")
        return self._store.state("collection") + (f"-{shard}" if shard > 1 else "")

    @contextmanager
    def _explained(self, collection: Collection) -> Iterator[None]:
        """Chroma's errors have no common type, so any without an outside cause counts as damage."""
        try:
            yield
        except BaseException as error:
            collection.close()
            panic = type(error).__name__ == "PanicException"
            if isinstance(error, AssistantError) or not (panic or isinstance(error, Exception)):
                raise
            reason = one_line(str(error), 160)
            if self._server and type(error).__module__.startswith("httpx"):
                raise unreachable(self._server) from None
            if any(sign in reason for sign in ("disk is full", "No space left", "disk I/O error")):
                raise failures.disk_full(self._store.home) from None
            if any(sign in reason for sign in ("Permission denied", "readonly database")):
                raise failures.read_only(self._store.home) from None
            raise _DamagedError(reason) from error


def _failure(reason: _DamagedError) -> AssistantError:
    return AssistantError("chroma", f"Chroma failed: {reason}. Run `assistant library reindex`.")
