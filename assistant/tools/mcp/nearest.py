"""Which few of many tools to offer: each one costs prompt tokens, and is a way to go wrong."""

from collections.abc import Sequence

from assistant.core.errors import AssistantError
from assistant.library import bm25
from assistant.library.embeddings import Embeds
from assistant.tools.tool import Tool

OFFERED = 8
_RIVALS = 3
_CLOSE = 0.04  # In cosine similarity: a tool this near to the best is the model's to choose.


class Nearest:
    """By embeddings: the reranker was trained on questions, and ranks tools poorly. Each method blocks."""

    def __init__(self, embedder: Embeds) -> None:
        self._embedder = embedder
        self._vectors: dict[str, list[float]] = {}

    def to(self, message: str, tools: Sequence[Tool]) -> list[Tool]:
        if len(tools) <= OFFERED:
            return list(tools)
        described = [_described(tool) for tool in tools]
        try:
            scores = self._closeness(message, described)
        except AssistantError:
            return [tools[place] for place in bm25.places(message, described)[:OFFERED]]
        return [tools[place] for place in _best_first(scores)[:OFFERED]]

    def doing(self, operation: str, message: str, tools: Sequence[Tool]) -> list[Tool]:
        """The tool that is most like `operation`, a name that the model made up, with any close rivals."""
        operation, described = _spaced(operation), [_described(tool) for tool in tools]
        names = [_spaced(tool.name) for tool in tools]
        try:
            views = [
                self._closeness(*pair)
                for pair in ((operation, names), (operation, described), (message, described))
            ]
        except AssistantError:
            return list(tools)
        scores = [sum(view) / len(views) for view in zip(*views, strict=True)]
        return [
            tools[place] for place in _best_first(scores)[:_RIVALS] if scores[place] >= max(scores) - _CLOSE
        ]

    def _closeness(self, query: str, texts: list[str]) -> list[float]:
        new = [text for text in texts if text not in self._vectors]
        self._vectors.update(zip(new, self._embedder.documents(new), strict=True))
        asked = self._embedder.query(query)
        return [sum(a * b for a, b in zip(asked, self._vectors[text], strict=True)) for text in texts]


def _best_first(scores: list[float]) -> list[int]:
    return sorted(range(len(scores)), key=lambda place: -scores[place])


def _described(tool: Tool) -> str:
    return f"{_spaced(tool.name)}. {tool.description[:300]}"


def _spaced(name: str) -> str:
    return name.replace("_", " ")
