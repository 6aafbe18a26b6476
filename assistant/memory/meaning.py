"""The embedding model as memory uses it: what its vectors say of a text. Every method blocks."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from assistant.library.embeddings import Embedder
from assistant.library.similarity import packed, unit, unpacked
from assistant.memory.examples import ABOUT_ME
from assistant.store.database import Store

if TYPE_CHECKING:
    from assistant.library.similarity import Vectors

_DISCARD = (
    "UPDATE facts SET vector = NULL",
    "DELETE FROM piece_vectors",
    "UPDATE pieces SET embedded = 0 WHERE embedded",
    "DELETE FROM example_vectors",
)


class Meaning:
    """Raises `AssistantError` when the embedding model is out of reach. A read-only store keeps no vectors."""

    def __init__(self, store: Store, embedder: Embedder) -> None:
        self._store = store
        self._embedder = embedder
        self.query = lru_cache(maxsize=256)(lambda text: unit([embedder.query(text)])[0])

    @property
    def is_current(self) -> bool:
        """Whether the stored vectors are this model's."""
        return self._store.state("memory_vectors") == self._embedder.model

    def vectors(self, texts: Sequence[str]) -> "Vectors":
        return unit(self._embedder.documents(texts))

    def adopt(self) -> None:
        """Call it in the transaction that saves new vectors: another model's go only once this one has answered."""
        if not self.is_current:
            for statement in _DISCARD:
                self._store.change(statement)
            self._store.set_state("memory_vectors", self._embedder.model)

    def nearness(self, query: "Vectors", cosines: Iterable[float]) -> list[float]:
        """In deviations above an unrelated statement's. A cosine's own scale differs from model to model."""
        import numpy as np

        low, middle, high = np.percentile(self._examples @ query, [16, 50, 84])
        return [float((cosine - middle) / max((high - low) / 2, 1e-3)) for cosine in cosines]

    @cached_property
    def _examples(self) -> "Vectors":
        """Their vectors are made once for each model."""
        digest = hashlib.sha256("\n".join([self._embedder.model, *ABOUT_ME]).encode()).hexdigest()
        kept = self._store.value("SELECT vectors FROM example_vectors WHERE digest = ?", digest)
        if kept and self.is_current:
            return unpacked([kept]).reshape(len(ABOUT_ME), -1)
        vectors = self.vectors(ABOUT_ME)
        if not self._store.read_only:
            with self._store.transaction():
                self.adopt()
                self._store.change(
                    "INSERT OR REPLACE INTO example_vectors VALUES (?, ?)", digest, packed(vectors)
                )
        return vectors
