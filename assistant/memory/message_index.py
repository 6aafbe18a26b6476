"""Messages cut into pieces, with their words and vectors. It lags behind the turns, and catches up when asked."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from assistant.core.events import Emit, Progress, ignore
from assistant.library.embeddings import BATCH
from assistant.library.similarity import packed
from assistant.memory.meaning import Meaning
from assistant.store.database import Store
from assistant.text.sentences import sentence_spans
from assistant.text.words import indexed

_PIECE_CHARACTERS = 600
_TURNS_AT_ONCE = 500


class MessageIndex:
    """Every method blocks."""

    def __init__(self, store: Store, meaning: Meaning) -> None:
        self.store = store
        self.meaning = meaning

    def add_words(self) -> None:
        while self.store.value("SELECT 1 FROM unindexed_turns LIMIT 1"):
            with self.store.transaction():
                for turn, created, message, answer in self.store.rows(
                    "SELECT id, created, message, iif(json_valid(answer), json_extract(answer, '$.answer'), '') "
                    "FROM unindexed_turns CROSS JOIN turns ON id = turn ORDER BY turn LIMIT ?",
                    _TURNS_AT_ONCE,
                ):
                    self._add(turn, created, "user", message)
                    self._add(turn, created, "assistant", str(answer or ""))
                self.store.change(
                    "DELETE FROM unindexed_turns WHERE turn IN "
                    "(SELECT turn FROM unindexed_turns ORDER BY turn LIMIT ?)",
                    _TURNS_AT_ONCE,
                )

    def pending(self) -> int:
        """How many pieces lack a vector."""
        lacking = "WHERE embedded = 0" if self.meaning.is_current else ""
        return int(self.store.value(f"SELECT count(*) FROM pieces {lacking}"))

    def add_vectors(
        self, emit: Emit = ignore, seconds: float = float("inf"), stop: threading.Event | None = None
    ) -> None:
        """Newest first. An interruption loses one batch at most."""
        self.add_words()
        deadline, done, total = time.monotonic() + seconds, 0, self.pending()
        while done < total and time.monotonic() < deadline and not (stop and stop.is_set()):
            emit(Progress("Indexing messages", done, total))
            lacking = "WHERE embedded = 0" if self.meaning.is_current else ""
            batch = self.store.rows(f"SELECT id, text FROM pieces {lacking} ORDER BY id DESC LIMIT ?", BATCH)
            if not batch:
                return
            vectors = self.meaning.vectors([text for _, text in batch])
            with self.store.transaction():
                self.meaning.adopt()
                for (piece, _), vector in zip(batch, vectors, strict=True):
                    # Either does nothing if the message has been erased meanwhile.
                    self.store.change("UPDATE pieces SET embedded = 1 WHERE id = ?", piece)
                    self.store.change(
                        "INSERT OR REPLACE INTO piece_vectors SELECT id, ? FROM pieces WHERE id = ?",
                        *(packed(vector), piece),
                    )
            done += len(batch)

    def _add(self, turn: int, created: str, role: str, message: str) -> None:
        month = ""
        with suppress(ValueError):
            month = f"{date.fromisoformat(created[:10]):%B %Y}"
        for text in pieces(message):
            piece = self.store.change(
                "INSERT INTO pieces (turn, role, created, text) VALUES (?, ?, ?, ?)",
                turn,
                role,
                created,
                text,
            )
            self.store.change(
                "INSERT INTO piece_words (rowid, body, month) VALUES (?, ?, ?)",
                piece,
                indexed(text),
                indexed(month),
            )


def pieces(text: str) -> Iterator[str]:
    """Runs of whole sentences. Only a sentence that is too long by itself is cut."""
    spans = [
        (at, min(at + _PIECE_CHARACTERS, end))
        for start, end in (sentence_spans(text) if len(text) > _PIECE_CHARACTERS else [(0, len(text))])
        for at in range(start, end, _PIECE_CHARACTERS)
    ]
    first = 0
    for at, (_, end) in enumerate(spans):
        if at + 1 == len(spans) or spans[at + 1][1] - spans[first][0] > _PIECE_CHARACTERS:
            if piece := text[spans[first][0] : end].strip():
                yield piece
            first = at + 1
