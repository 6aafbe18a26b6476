"""The passages' vectors in SQLite, where one transaction erases them with their text."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from assistant.store.database import Store

_LISTED = "(SELECT value FROM json_each(?))"
_COMPARED_AT_ONCE = 10_000


class StoredVectors:
    """They have length 1 and half precision."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def dimensions(self) -> int:
        return int(self.store.value("SELECT length(vector) / 2 FROM passage_vectors LIMIT 1") or 0)

    def are_of(self, model: str) -> bool:
        return self.store.state("vectors") == model.removesuffix(":latest")

    def clear(self, model: str) -> None:
        with self.store.transaction() as db:
            db.execute("DELETE FROM passage_vectors")
            db.execute("DELETE FROM vectors_to_index")
            db.execute("UPDATE passages SET embedded = 0 WHERE embedded")
            db.execute("DELETE FROM state WHERE name IN ('graph', 'shards')")
            self.store.set_state("vectors", model.removesuffix(":latest"))

    def save(self, vectors: Mapping[int, Sequence[float]]) -> None:
        """A passage that has been deleted meanwhile is passed over."""
        with self.store.transaction() as db:
            for passage, vector in zip(vectors, unit(list(vectors.values())).astype("<f2"), strict=True):
                if db.execute("UPDATE passages SET embedded = 1 WHERE id = ?", (passage,)).rowcount:
                    db.execute("REPLACE INTO passage_vectors VALUES (?, ?)", (passage, vector.tobytes()))
                    db.execute("REPLACE INTO vectors_to_index VALUES (?)", (passage,))

    def to_index(self, limit: int = -1) -> list[int]:
        """The passages whose vectors the graph lacks."""
        return [row[0] for row in self.store.rows("SELECT passage FROM vectors_to_index LIMIT ?", limit)]

    def read(self, passages: Sequence[int]) -> tuple[list[int], Any]:
        """Those that have a vector, and a row for each."""
        import numpy as np

        rows = self.store.rows(
            f"SELECT passage, vector FROM passage_vectors WHERE passage IN {_LISTED}", json.dumps(passages)
        )
        vectors = np.frombuffer(b"".join([row[1] for row in rows]), "<f2").astype(np.float32)
        return [row[0] for row in rows], vectors.reshape(len(rows), -1) if rows else vectors

    def nearest(self, vector: Any, among: Sequence[int], limit: int) -> list[int]:
        scored: list[tuple[float, int]] = []
        for start in range(0, len(among), _COMPARED_AT_ONCE):
            ids, vectors = self.read(among[start : start + _COMPARED_AT_ONCE])
            scored += zip((-(vectors @ vector)).tolist(), ids, strict=True) if ids else ()
        return [passage for _, passage in sorted(scored)[:limit]]


def unit(vectors: Sequence[Sequence[float]]) -> Any:
    import numpy as np

    rows = np.array(vectors, np.float32)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
