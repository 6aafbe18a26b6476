"""Scores how well a text answers a question, with a cross-encoder."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from assistant.models.encoders import (
    MULTILINGUAL_RERANKER,
    RERANKER,
    Encoder,
    load_once,
    open_graph,
    open_tokenizer,
)
from assistant.models.reranker_model import TOKEN_VECTORS
from assistant.text.language import is_english
from assistant.text.words import words

_QUESTION_TOKENS, _TEXT_TOKENS = 80, 200


class Reranker:
    """For English. Scores are logits: above 0 is relevant, and they rarely leave -11 to 11."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._session = open_graph(folder)
        self._tokenizer = open_tokenizer(folder)

    def scores(self, question: str, texts: Sequence[str]) -> list[float]:
        asked = self._ids(question, _QUESTION_TOKENS)

        def score(text: str) -> float:
            inputs = self._inputs(asked, self._ids(text, _TEXT_TOKENS)[1:])
            return float(self._session.run(None, inputs)[0][0, 0])

        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            return list(pool.map(score, texts))

    def _inputs(self, asked: list[int], text: list[int]) -> dict[str, Any]:
        import numpy as np

        ids = np.array(asked + text, dtype=np.int64)
        positions = np.arange(len(ids), dtype=np.int64)
        return {"ids": ids, "types": (positions >= len(asked)).astype(np.int64), "positions": positions}

    def _ids(self, text: str, limit: int) -> list[int]:
        ids = self._tokenizer.encode(text[: limit * 10]).ids
        return [*ids[:-1][:limit], ids[-1]]


class MultilingualReranker(Reranker):
    """For a question and a text in any two languages, at twice the cost."""

    def gloss(self, question: str, text: str) -> str:
        """The words of the text that lie nearest to the question's: a query in the text's language.

        In the model's own vocabulary, "Brücke" and "мост" lie beside "bridge".
        """
        import numpy as np

        known = sorted(set(words(text)))
        pieces = [list(encoded.ids)[1:-1] or [0] for encoded in self._tokenizer.encode_batch(known)]
        asked = [
            n for n in self._ids(question, _QUESTION_TOKENS)[1:-1] if words(self._tokenizer.id_to_token(n))
        ]
        if not known or not asked:
            return ""
        table = np.load(self.folder / TOKEN_VECTORS, mmap_mode="r")
        starts = np.cumsum([0, *map(len, pieces[:-1])])
        vectors = np.add.reduceat(table[np.concatenate(pieces)], starts, dtype=np.float32)
        nearness = table[asked].astype(np.float32) @ vectors.T / np.linalg.norm(vectors, axis=1)
        return " ".join(known[index] for index in nearness.argmax(axis=1))

    def _inputs(self, asked: list[int], text: list[int]) -> dict[str, Any]:
        """XLM-RoBERTa parts a pair with two separators, has one token type, and counts positions from 2."""
        inputs = super()._inputs([*asked, asked[-1]], text)
        return inputs | {"types": inputs["types"] * 0, "positions": inputs["positions"] + 2}


def shared() -> Reranker | None:
    """The process's one English reranker, loaded on first use. None where it is not installed. This blocks."""
    return _load(Reranker, RERANKER)


def multilingual() -> MultilingualReranker | None:
    """As `shared`."""
    return _load(MultilingualReranker, MULTILINGUAL_RERANKER)


def reading(question: str, texts: Sequence[str]) -> Reranker | None:
    """The quickest reranker that can read them all, or failing that the texts as a whole."""
    if not all(map(is_english, [question, *texts])) and (any_language := multilingual()):
        return any_language
    return shared() if is_english(" ".join(texts)) else None


_Kind = TypeVar("_Kind", bound=Reranker)


def _load(kind: type[_Kind], encoder: Encoder) -> _Kind | None:
    try:
        return load_once(kind, encoder.folder()) if encoder.installed() else None
    except Exception:  # A damaged file raises onnxruntime's own errors, and callers can do without.
        return None
