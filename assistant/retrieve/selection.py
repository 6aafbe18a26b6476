"""Chooses the best of many candidate passages: by a cross-encoder where there is one, else by fused rankings."""

from collections.abc import Iterable, Sequence

from assistant.core.documents import Passage
from assistant.core.errors import AssistantError
from assistant.library.embeddings import Embedder
from assistant.models.reranker import Reranker, multilingual, reading, shared
from assistant.retrieve.ranking import Ranked, distinct, fuse, rerank

CANDIDATES = 40


class Selector:
    """Every method blocks, so callers use a thread."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def reranker(self) -> Reranker | None:
        return shared()

    def rank(
        self, question: str, rankings: Sequence[Sequence[Passage]], *, recent: bool = False
    ) -> list[Ranked]:
        candidates = distinct([item.passage for item in fuse(*rankings)[: 2 * CANDIDATES]])[:CANDIDATES]
        if candidates and (reranker := reading(question, page_texts(candidates))):
            return rerank(reranker, question, candidates, recent=recent)
        return fuse(candidates)

    def relevance(self, question: str, texts: Sequence[str]) -> list[float] | None:
        """None where no installed cross-encoder can read them."""
        reranker = reading(question, [" ".join(texts)])
        return reranker.scores(question, texts) if reranker else None

    def glosses(self, question: str, texts: Sequence[str]) -> list[str]:
        """The question in the words of each text, which is in another language. Empty without the model."""
        reranker = multilingual() if texts else None
        return [reranker.gloss(question, text) for text in texts] if reranker else []

    def closeness(self, question: str, texts: list[str]) -> list[float]:
        """Empty where there is no embedding model."""
        try:
            asked, vectors = self._embedder.query(question), self._embedder.documents(texts)
        except AssistantError:
            return []
        return [sum(a * b for a, b in zip(asked, vector, strict=True)) for vector in vectors]


def page_texts(passages: Iterable[Passage]) -> list[str]:
    """One text for each page: a passage alone, such as a table, may not show its language."""
    pages: dict[str, list[str]] = {}
    for passage in passages:
        pages.setdefault(passage.url, []).append(passage.text)
    return [" ".join(texts) for texts in pages.values()]
