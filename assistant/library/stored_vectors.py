"""Which passages have a vector, of which model, and whether the graph has it yet."""

from collections.abc import Mapping, Sequence

from assistant.library.similarity import packed, unit
from assistant.store.database import Store

# A passage's `embedded` is 1 with a vector, 0 while it waits for one, and this if it is never to have one.
NEEDS_NONE = -1


class StoredVectors:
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
            db.execute("UPDATE passages SET embedded = 0 WHERE embedded = 1")
            db.execute("DELETE FROM state WHERE name IN ('graph', 'shards')")
            self.store.set_state("vectors", model.removesuffix(":latest"))

    def save(self, vectors: Mapping[int, Sequence[float]]) -> None:
        self.save_packed(dict(zip(vectors, map(packed, unit(list(vectors.values()))), strict=True)))

    def save_packed(self, vectors: Mapping[int, bytes]) -> None:
        """A passage that has been deleted meanwhile is passed over."""
        with self.store.transaction() as db:
            for passage, vector in vectors.items():
                if db.execute("UPDATE passages SET embedded = 1 WHERE id = ?", (passage,)).rowcount:
                    db.execute("REPLACE INTO passage_vectors VALUES (?, ?)", (passage, vector))
                    db.execute("REPLACE INTO vectors_to_index VALUES (?)", (passage,))

    def to_index(self, limit: int = -1) -> list[int]:
        """The passages whose vectors the graph lacks."""
        return self.store.column("SELECT passage FROM vectors_to_index LIMIT ?", limit)
