"""Chooses the best of many candidate passages: by the cross-encoder where it applies, else by fused rankings."""

from collections.abc import Sequence

from assistant.core.documents import Passage
from assistant.core.errors import AssistantError
from assistant.library.embeddings import Embedder
from assistant.models.reranker import Reranker, shared
from assistant.retrieve.ranking import Ranked, distinct, fuse, in_context, rerank
from assistant.text.language import is_english

CANDIDATES = 40


class Selector:
    """Every method blocks, so callers use a thread."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def reranker(self) -> Reranker | None:
        return shared()

    def rank(
        self, question: str, rankings: Sequence[Sequence[Passage]], *, embed: bool, recent: bool = False
    ) -> list[Ranked]:
        """`embed` allows vectors to be made now, for candidates that no vector search has seen."""
        fused = fuse(*rankings)
        candidates = distinct([item.passage for item in fused[: 2 * CANDIDATES]])[:CANDIDATES]
        sample = " ".join(passage.text for passage in candidates[:8])
        if candidates and is_english(sample) and (reranker := self.reranker()):
            return rerank(reranker, question, candidates, recent=recent)
        return fuse(
            candidates, self._by_meaning(question, candidates) if embed and len(candidates) > 1 else []
        )

    def relevance(self, question: str, texts: Sequence[str]) -> list[float] | None:
        """None where the cross-encoder cannot judge."""
        if is_english(" ".join(texts)) and (reranker := self.reranker()):
            return reranker.scores(question, texts)
        return None

    def closeness(self, question: str, texts: list[str]) -> list[float]:
        """Empty where there is no embedding model."""
        try:
            asked, vectors = self._embedder.query(question), self._embedder.documents(texts)
        except AssistantError:
            return []
        return [sum(a * b for a, b in zip(asked, vector, strict=True)) for vector in vectors]

    def _by_meaning(self, question: str, candidates: list[Passage]) -> list[Passage]:
        closeness = self.closeness(question, [in_context(passage) for passage in candidates])
        return [candidates[index] for index in sorted(range(len(closeness)), key=lambda i: -closeness[i])]
