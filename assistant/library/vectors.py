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
from assistant.core.filter import Filter
from assistant.library import passages
from assistant.library.chroma import Collection
from assistant.library.embeddings import BATCH, Embeds
from assistant.library.scope import documents_in
from assistant.library.shards import Shards
from assistant.library.vector_guard import VectorGuard, home_lock
from assistant.store.database import Store

# An interruption loses at most this much work.
_ROUND_SECONDS = 2
_ROUND_PASSAGES = 1024
_MAX_NEIGHBOURS = 2000
# The user's documents are embedded before cached pages.
_EMBEDDED_ORIGINS: tuple[Origin, ...] = ("document", "web")


def embedded_text(passage: Passage) -> str:
    return "\n".join(filter(None, (passage.title[:120], passage.heading, passage.text)))


class VectorIndex:
    def __init__(self, store: Store, settings: Settings, embedder: Embeds) -> None:
        self._store = store
        self._embedder = embedder
        self._guard = VectorGuard(store, settings, embedder.model)
        self._shards = Shards(store)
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
        if self._store.read_only:
            return 0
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

    def nearest(
        self, query: str, limit: int, *, origins: Sequence[Origin] | None = None, within: Filter | None = None
    ) -> list[Passage]:
        """Best first. Empty, at no cost, while there is no index for this model."""
        if limit < 1 or not query.strip() or not self._has_vectors():
            return []
        vector = self._embedder.query(query)
        documents = documents_in(self._searched, within) if within else None
        # Filtering here and asking again is cheaper than Chroma's filters, which scan every row.
        asked = limit
        while True:
            ids = list(dict.fromkeys(passage for _, passage in self._neighbours(vector, asked, documents)))
            found = [p for p in passages.by_id(self._searched, ids) if origins is None or p.origin in origins]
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
        if self._remote:
            # If the server is away, the next write deletes them.
            with suppress(AssistantError):
                self._guard.erase()
        else:
            self._guard.erase()

    def close(self) -> None:
        self._guard.close()

    @property
    def _searched(self) -> Store:
        return self._store

    def _has_vectors(self) -> bool:
        return self._guard.is_current() and bool(self._guard.survey()[0])

    def _neighbours(
        self, vector: list[float], limit: int, documents: list[int] | None
    ) -> list[tuple[float, int]]:
        """Distances and passages, nearest first."""

        def search(shard: int, collection: Collection) -> list[tuple[float, int]]:
            # Listed under the lock: Chroma fails if it is asked for a passage that has just been deleted.
            among = None if documents is None else self._shards.members_of(documents, shard)
            return [] if among == [] else collection.nearest(vector, limit, among)

        found: list[tuple[float, int]] = []
        asked: set[int] = set()
        # Looked up again at the end, since a removal may have moved vectors to a new shard meanwhile.
        while shards := set(self._guard.survey()[0]) - asked:
            for shard in shards if documents is None else shards & self._shards.holding(documents):
                found += self._guard.read(shard, partial(search, shard)) or []
            asked |= shards
        return sorted(set(found))[:limit]

    def _lacking(self) -> str:
        if not self._guard.is_current():
            return "true"
        lost = self._guard.survey()[1]
        return f"p.embedded IN {(0, *lost)}" if lost else "p.embedded = 0"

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
            texts = list(map(embedded_text, batch))
            vectors.update(zip((p.id or 0 for p in batch), self._embedder.documents(texts), strict=True))
            if stopped() or time.monotonic() > deadline:
                break
        if vectors:
            self._guard.save(vectors)
        return len(vectors)
