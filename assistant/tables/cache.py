"""What has been read out of each document for a table. It goes when the document changes or is removed."""

import hashlib
import json
from dataclasses import asdict

from assistant.core.tables import Cell
from assistant.store.database import Store


class Cells:
    """Of one document, as one model read it. A document with no `id` is not in the library, and keeps none."""

    def __init__(self, store: Store, id: int | None, text: str, model: str) -> None:
        self._store, self._id, self._text, self._model = store, id, text, model

    def get(self, question: str) -> Cell | None:
        saved = self._store.value(
            "SELECT cell FROM cells WHERE document = ? AND question = ?", self._id, self._key(question)
        )
        return Cell(**json.loads(saved)) if saved else None

    def put(self, question: str, cell: Cell) -> None:
        if not self._store.read_only:
            # The document may have changed or gone while it was being read.
            self._store.change(
                "INSERT OR REPLACE INTO cells SELECT document, ?, ? FROM contents WHERE document = ? AND text = ?",
                *(self._key(question), json.dumps(asdict(cell), ensure_ascii=False), self._id, self._text),
            )

    def _key(self, question: str) -> str:
        """A digest, so that no word of a question outlives its conversation."""
        asked = f"{self._model}\0{question.casefold()}"
        return hashlib.sha256(asked.encode(errors="replace")).hexdigest()[:24]
