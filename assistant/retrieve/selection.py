"""Chooses the best of many candidate passages: by a cross-encoder where there is one, else by fused rankings."""

from collections.abc import Iterable, Sequence
from itertools import chain

from assistant.core.documents import Passage
from assistant.models.reranker import Reranker, multilingual, reading, shared
from assistant.retrieve.ranking import Ranked, fuse, rerank

CANDIDATES = 32  # Forty find no more, and 24 lose steps of how-tos.


class Selector:
    """Every method blocks, so callers use a thread."""

    def reranker(self) -> Reranker | None:
        return shared()

    def rank(
        self,
        question: str,
        rankings: Sequence[Sequence[Passage]],
        limit: int = CANDIDATES,
        *,
        rest: Sequence[Passage] = (),
    ) -> list[Ranked]:
        """The first `limit` different texts of the fused rankings. If those are too few, `rest` makes them up."""
        different: dict[str, Passage] = {}
        for passage in chain((item.passage for item in fuse(*rankings)), rest):
            different.setdefault(passage.text, passage)
        candidates = list(different.values())[:limit]
        if candidates and (reranker := reading(question, page_texts(candidates))):
            return rerank(reranker, question, candidates)
        return fuse(candidates)

    def relevance(self, question: str, texts: Sequence[str]) -> list[float] | None:
        """None where no installed cross-encoder can read them."""
        reranker = reading(question, [" ".join(texts)])
        return reranker.scores(question, texts) if reranker else None

    def glosses(self, question: str, texts: Sequence[str]) -> list[str]:
        """The question in the words of each text, which is in another language. Empty without the model."""
        reranker = multilingual() if texts else None
        return [reranker.gloss(question, text) for text in texts] if reranker else []


def page_texts(passages: Iterable[Passage]) -> list[str]:
    """One text for each page: a passage alone, such as a table, may not show its language."""
    pages: dict[str, list[str]] = {}
    for passage in passages:
        pages.setdefault(passage.url, []).append(passage.text)
    return [" ".join(texts) for texts in pages.values()]
