"""Comparing stored vectors: those of passages, of messages and of facts.

They have length 1 and half precision. Each lies in SQLite, in a column `vector` under the row id of its text,
so that one transaction erases both.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from assistant.store.database import Store

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Vectors = NDArray[Any]

Table = Literal["passage_vectors", "piece_vectors", "facts"]
_COMPARED_AT_ONCE = 2000


def nearest(
    store: Store, table: Table, vector: "Vectors", among: Sequence[int], limit: int
) -> dict[int, float]:
    """Row ids with their cosines, best first."""
    import numpy as np

    cosines: dict[int, float] = {}
    for start in range(0, len(among), _COMPARED_AT_ONCE):
        if stored := read(store, table, among[start : start + _COMPARED_AT_ONCE]):
            # Not `@`, whose threads wait for each other while the chat model has the cores.
            products = np.einsum("ij,j", unpacked(list(stored.values())), vector)
            cosines.update(zip(stored, products.tolist(), strict=True))
    return {row: cosines[row] for row in sorted(cosines, key=cosines.__getitem__, reverse=True)[:limit]}


def read(store: Store, table: Table, ids: Sequence[int]) -> dict[int, bytes]:
    """A row that has no vector is left out."""
    listed = "rowid IN (SELECT value FROM json_each(?)) AND vector IS NOT NULL"
    return dict(store.rows(f"SELECT rowid, vector FROM {table} WHERE {listed}", ids))


def unit(vectors: Sequence[Sequence[float]]) -> "Vectors":
    import numpy as np

    rows = np.array(vectors, np.float32)
    scaled: Vectors = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    return scaled


def packed(vectors: "Vectors") -> bytes:
    return vectors.astype("<f2").tobytes()


def unpacked(stored: Sequence[bytes]) -> "Vectors":
    import numpy as np

    return np.frombuffer(b"".join(stored), "<f2").reshape(len(stored), -1).astype(np.float32)
