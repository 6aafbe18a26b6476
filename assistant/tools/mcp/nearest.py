"""Which few of many tools to offer: each one costs prompt tokens, and is a way to go wrong."""

from collections.abc import Sequence

from assistant.core.errors import AssistantError
from assistant.library import bm25
from assistant.library.embeddings import Embedder
from assistant.tools.tool import Tool

OFFERED = 8


class Nearest:
    """By embeddings: the reranker was trained on questions, and ranks tools poorly. Each method blocks."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._vectors: dict[str, list[float]] = {}

    def to(self, message: str, tools: Sequence[Tool]) -> list[Tool]:
        if len(tools) <= OFFERED:
            return list(tools)
        described = [f"{tool.name.replace('_', ' ')}. {tool.description[:300]}" for tool in tools]
        try:
            ranked = self._by_meaning(message, described)
        except AssistantError:
            ranked = bm25.places(message, described)
        return [tools[place] for place in ranked[:OFFERED]]

    def _by_meaning(self, query: str, texts: list[str]) -> list[int]:
        """The places of the texts, nearest first."""
        new = [text for text in texts if text not in self._vectors]
        self._vectors.update(zip(new, self._embedder.documents(new), strict=True))
        asked = self._embedder.query(query)
        scores = [sum(a * b for a, b in zip(asked, self._vectors[text], strict=True)) for text in texts]
        return sorted(range(len(texts)), key=lambda place: -scores[place])
