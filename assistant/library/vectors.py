"""Finding passages by meaning. The vectors may lag behind the library, and can always be made again."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from assistant.config import Settings
from assistant.core.documents import Origin, Passage
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Progress
from assistant.core.filter import Filter
from assistant.library import chroma, passages, similarity
from assistant.library.embeddings import BATCH, Embedder
from assistant.library.scope import documents_in
from assistant.library.stored_vectors import NEEDS_NONE, StoredVectors
from assistant.store.database import Store

# An interruption loses at most this much work.
_ROUND_SECONDS = 2
_ROUND_PASSAGES = 1024
_MAX_NEIGHBOURS = 2000
# The user's documents are embedded before cached pages.
_EMBEDDED_ORIGINS: tuple[Origin, ...] = ("document", "web")
_LISTED = "(SELECT value FROM json_each(?))"
_PASSAGES = "passages p CROSS JOIN documents d ON d.id = p.document"


class VectorIndex:
    def __init__(self, store: Store, settings: Settings, embedder: Embedder) -> None:
        self._store = store
        self._embedder = embedder
        self._vectors = StoredVectors(store)
        self._chroma = chroma.ChromaIndex(store, settings)
        self._remote = bool(settings.chroma_url)

    def pending(self, origins: Sequence[Origin] = _EMBEDDED_ORIGINS) -> int:
        """How many passages lack a vector."""
        lacking = f"WHERE {self._lacking(self._vectors)} AND origin IN {_LISTED}"
        return int(self._store.value(f"SELECT count(*) FROM {_PASSAGES} {lacking}", origins))

    def catch_up(
        self,
        emit: Emit,
        limit: int | None = None,
        stop: threading.Event | None = None,
        *,
        origins: Sequence[Origin] = _EMBEDDED_ORIGINS,
    ) -> int:
        """Embed what is pending, until `limit` passages are done or `stop` is set. Returns how many.

        With a `limit`, the caller has little time, and does not queue behind another process's import.
        """
        if self._store.read_only:
            return 0
        self._chroma.empty_shards()
        stopped, done = (stop or threading.Event()).is_set, 0
        total = self.pending(origins) if limit is None else min(self.pending(origins), limit)
        while done < total and not stopped():
            emit(Progress("Indexing passages", done, total))
            try:
                # Waiting in short spells lets `stop` through while another process embeds.
                with self._store.lock("embedding", timeout=0.5):
                    waiting = self._waiting(min(total - done, _ROUND_PASSAGES), origins)
                    done += self._embed(self._vectors, waiting, _ROUND_SECONDS, stopped)
            except TimeoutError:
                if limit is None:
                    continue
                return done
            if not waiting:
                break
        lacking = self._chroma.lacking()
        if limit is not None:
            lacking = min(lacking, chroma.BATCH) if lacking >= chroma.FEW else 0
        for taken in range(0, lacking, chroma.BATCH):
            if not stopped():
                emit(Progress("Linking passages", taken, lacking))
                self._chroma.take_in()
        if done:
            emit(Progress("Indexing passages", done, done if not stopped() else total))
        return done

    def nearest(
        self, query: str, limit: int, *, origins: Sequence[Origin] | None = None, within: Filter | None = None
    ) -> list[Passage]:
        """Best first. Empty, at no cost, while there are no vectors of this model."""
        return self._nearest(self._vectors, query, limit, origins, within)

    def rebuild(self, emit: Emit) -> int:
        if self._store.value("SELECT 1 FROM passages LIMIT 1"):
            # Fail before discarding anything if the model cannot be reached.
            self._embedder.query("test")
        self._start_again(self._vectors)
        self._store.set_state("memory_vectors", "")  # Those of facts and messages are made again when needed.
        self.erase_deleted()
        return self.catch_up(emit)

    def prepare_to_erase(self) -> None:
        """Chroma takes a second to load, which it can do while the database is being rewritten."""
        self._chroma.load()

    def erase_deleted(self) -> None:
        """Remove the vectors of deleted passages from Chroma's files: text can be partly recovered from them."""
        try:
            if self._store.home:
                self._chroma.erase_deleted()
        except AssistantError:
            if not self._remote:  # If a server is away, the next write deletes them.
                raise

    def close(self) -> None:
        self._chroma.close()

    def _nearest(
        self,
        vectors: StoredVectors,
        query: str,
        limit: int,
        origins: Sequence[Origin] | None,
        within: Filter | None,
    ) -> list[Passage]:
        store, origins = vectors.store, _EMBEDDED_ORIGINS if origins is None else origins
        if (
            limit < 1
            or not query.strip()
            or not (vectors.are_of(self._embedder.model) and vectors.dimensions())
        ):
            return []
        [vector] = similarity.unit([self._embedder.query(query)])
        if len(vector) != vectors.dimensions():  # Another model has taken the name.
            if not store.read_only:
                self._start_again(vectors)
            return []

        def among(condition: str, *listed: Sequence[int]) -> list[int]:
            sql = f"SELECT p.id FROM {_PASSAGES} WHERE {condition} AND +origin IN {_LISTED}"
            return store.column(sql, *listed, origins)

        if within:
            # Chroma's filters scan every row, so those that pass are compared here.
            candidates = among(f"p.document IN {_LISTED}", documents_in(store, within))
        else:
            # Listed first, so that none is missed that the graph takes in meanwhile.
            new = among(f"p.id IN {_LISTED}", vectors.to_index())
            near = self._from_graph(vector, limit, lambda ids: among(f"p.id IN {_LISTED}", ids))
            candidates = among("true") if near is None else list({*new, *near})
        found = passages.by_id(
            store, list(similarity.nearest(store, "passage_vectors", vector, candidates, limit))
        )
        # An entry of a journal has a day of its own.
        return [p for p in found if not within or within.admits(p.url, p.published)]

    def _from_graph(
        self, vector: Any, limit: int, wanted: Callable[[list[int]], list[int]]
    ) -> list[int] | None:
        """Some of its neighbours are deleted, or of another origin, so it may have to be asked for more."""
        asked = limit + 1
        while self._vectors.are_of(self._embedder.model) and (ids := self._chroma.nearest(vector, asked)):
            if len(found := wanted(ids)) >= limit or len(ids) < asked:
                return found
            if asked >= _MAX_NEIGHBOURS:
                break
            asked = min(asked * 5, _MAX_NEIGHBOURS)
        return None

    def _lacking(self, vectors: StoredVectors) -> str:
        return "p.embedded = 0" if vectors.are_of(self._embedder.model) else f"p.embedded != {NEEDS_NONE}"

    def _waiting(self, size: int, origins: Sequence[Origin]) -> list[Passage]:
        waiting: list[Passage] = []
        clauses = f"WHERE {self._lacking(self._vectors)} AND +d.origin = ? LIMIT ?"
        for origin in origins:
            waiting += passages.select(self._store, clauses, origin, size - len(waiting))
        return waiting

    def _embed(
        self, vectors: StoredVectors, waiting: Sequence[Passage], seconds: float, stopped: Callable[[], bool]
    ) -> int:
        made: dict[int, list[float]] = {}
        deadline = time.monotonic() + seconds
        for start in range(0, len(waiting), BATCH):
            batch = waiting[start : start + BATCH]
            texts = ["\n".join(filter(None, (p.title[:120], p.heading, p.text))) for p in batch]
            made.update(zip((p.id or 0 for p in batch), self._embedder.documents(texts), strict=True))
            if stopped() or time.monotonic() > deadline:
                break
        if made:
            # Another model's vectors go only once this one has answered.
            size = len(next(iter(made.values())))
            if not vectors.are_of(self._embedder.model) or vectors.dimensions() not in (0, size):
                self._start_again(vectors)
            vectors.save(made)
        return len(made)

    def _start_again(self, vectors: StoredVectors) -> None:
        with vectors.store.lock("vectors"):
            vectors.clear(self._embedder.model)
