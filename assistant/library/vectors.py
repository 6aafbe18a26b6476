"""Finding passages by meaning. The index may lag behind the library, and can always be built again."""

import json
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from assistant.config import Settings
from assistant.core.documents import Origin, Passage
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Progress
from assistant.library import passages
from assistant.library.chroma import Collection
from assistant.library.embeddings import BATCH, Embeds
from assistant.library.vector_guard import VectorGuard, home_lock
from assistant.store.database import Store

# An interruption loses at most this much work.
_ROUND_SECONDS = 2
_ROUND_PASSAGES = 1024
_MAX_NEIGHBOURS = 2000
# The user's documents are embedded before cached pages.
_EMBEDDED_ORIGINS: tuple[Origin, ...] = ("document", "web")


class VectorIndex:
    def __init__(self, store: Store, settings: Settings, embedder: Embeds) -> None:
        self._store = store
        self._embedder = embedder
        self._guard = VectorGuard(store, settings, embedder.model)
        self._remote = bool(settings.chroma_url)

    def pending(self, origins: Sequence[Origin] = _EMBEDDED_ORIGINS) -> int:
        """How many passages lack a vector. Chroma is not imported."""
        return int(
            self._store.value(
                "SELECT count(*) FROM passages p CROSS JOIN documents d ON d.id = p.document "
                f"WHERE {self._lacking()} AND origin IN (SELECT value FROM json_each(?))",
                json.dumps(origins),
            )
        )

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
        stopped = (stop or threading.Event()).is_set
        done = 0
        # Counted again at the end, since opening Chroma may reveal that its vectors are lost.
        for _ in range(2):
            total = done + self.pending(origins)
            total = total if limit is None else min(total, limit)
            while done < total and not stopped():
                emit(Progress("Indexing passages", done, total))
                try:
                    # Waiting in short spells lets `stop` through while another process embeds.
                    with home_lock(self._store, "embedding", timeout=0.5):
                        count = self._embed_round(min(total - done, _ROUND_PASSAGES), origins, stopped)
                except TimeoutError:
                    if limit is None:
                        continue
                    return done
                if not count:
                    break
                done += count
        if done:
            emit(Progress("Indexing passages", done, done if not stopped() else total))
        return done

    def nearest(self, query: str, limit: int, *, origins: Sequence[Origin] | None = None) -> list[Passage]:
        """Best first. Empty, at no cost, while there is no index for this model."""
        if limit < 1 or not query.strip() or not self._guard.usable():
            return []
        vector = self._embedder.query(query)
        # Filtering here and asking again is cheaper than Chroma's filters, which scan every row.
        asked = limit
        while True:
            ids = self._guard.read(partial(Collection.nearest, vector=vector, limit=asked)) or []
            found = [p for p in passages.by_id(self._store, ids) if origins is None or p.origin in origins]
            if len(found) >= limit or len(ids) < asked or asked >= _MAX_NEIGHBOURS:
                return found[:limit]
            asked = min(asked * 5, _MAX_NEIGHBOURS)

    def rebuild(self, emit: Emit) -> int:
        if self._store.value("SELECT 1 FROM passages LIMIT 1"):
            # Fail before discarding anything if the model cannot be reached.
            self._embedder.query("test")
        self._guard.discard()
        return self.catch_up(emit)

    def erase_deleted(self) -> None:
        """Remove the vectors of deleted passages from the disk: text can be partly recovered from them."""
        if not self._store.value("SELECT 1 FROM stale_vectors LIMIT 1"):
            return
        if self._remote:
            # If the server is away, the next write deletes them.
            with suppress(AssistantError):
                if self._guard.usable():
                    self._guard.write(self._drop_stale)
        elif self._guard.usable():
            self._guard.write(self._drop_stale)
            self._guard.write(self._guard.refill)
        else:
            self._guard.discard()

    def close(self) -> None:
        self._guard.close()

    def _lacking(self) -> str:
        return "p.embedded = 0" if self._guard.usable() else "true"

    def _embed_round(self, size: int, origins: Sequence[Origin], stopped: Callable[[], bool]) -> int:
        waiting: list[Passage] = []
        for origin in origins:
            waiting += passages.select(
                self._store, f"WHERE {self._lacking()} AND +d.origin = ? LIMIT ?", origin, size - len(waiting)
            )
        vectors: dict[int, list[float]] = {}
        deadline = time.monotonic() + _ROUND_SECONDS
        for start in range(0, len(waiting), BATCH):
            batch = waiting[start : start + BATCH]
            texts = ["\n".join(filter(None, (p.title[:120], p.heading, p.text))) for p in batch]
            vectors.update(zip((p.id or 0 for p in batch), self._embedder.documents(texts), strict=True))
            if stopped() or time.monotonic() > deadline:
                break
        if vectors:
            self._guard.write(partial(self._save, vectors))
        return len(vectors)

    def _save(self, vectors: dict[int, list[float]], collection: Collection) -> None:
        collection.put(vectors)
        with self._store.transaction() as db:
            for passage in vectors:
                if not db.execute("UPDATE passages SET embedded = 1 WHERE id = ?", (passage,)).rowcount:
                    db.execute("INSERT OR IGNORE INTO stale_vectors VALUES (?)", (passage,))
        self._drop_stale(collection)

    def _drop_stale(self, collection: Collection) -> None:
        stale = [row[0] for row in self._store.rows("SELECT passage FROM stale_vectors")]
        collection.delete(stale)
        self._store.change(
            "DELETE FROM stale_vectors WHERE passage IN (SELECT value FROM json_each(?))", json.dumps(stale)
        )
