"""Scores how well a text answers a question, with the cross-encoder."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from assistant.models.encoder_files import open_graph, open_tokenizer
from assistant.models.reranker_model import folder, installed

_QUESTION_TOKENS, _TEXT_TOKENS = 80, 200


class Reranker:
    """English only. Scores are logits: above 0 is relevant, and they rarely leave -11 to 11."""

    def __init__(self) -> None:
        self._session = open_graph(folder())
        self._tokenizer = open_tokenizer(folder())

    def scores(self, question: str, texts: Sequence[str]) -> list[float]:
        import numpy as np

        asked = self._ids(question, _QUESTION_TOKENS)

        def score(text: str) -> float:
            ids = np.array(asked + self._ids(text, _TEXT_TOKENS)[1:], dtype=np.int64)
            positions = np.arange(len(ids), dtype=np.int64)
            inputs = {"ids": ids, "types": (positions >= len(asked)).astype(np.int64), "positions": positions}
            return float(self._session.run(None, inputs)[0][0, 0])

        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            return list(pool.map(score, texts))

    def _ids(self, text: str, limit: int) -> list[int]:
        ids = self._tokenizer.encode(text[: limit * 10]).ids
        return [*ids[:-1][:limit], ids[-1]]


_loaded: dict[Path, Reranker] = {}
_lock = threading.Lock()


def shared() -> Reranker | None:
    """The process's one instance, loaded on first use. None where it is not installed. This blocks."""
    with _lock:
        if folder() not in _loaded and installed():
            try:
                _loaded[folder()] = Reranker()
            except Exception:  # A damaged file raises onnxruntime's own errors, and callers can do without.
                return None
        return _loaded.get(folder())
