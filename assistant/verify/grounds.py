"""What a text is checked against."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from heapq import nlargest

from assistant.core.answers import Source
from assistant.core.documents import Document, Passage
from assistant.library.chunking import chunk
from assistant.text.plain import is_web
from assistant.text.words import terms
from assistant.verify.markup import statements

_PASSAGES_A_CLAIM = 8


@dataclass(frozen=True)
class Grounds:
    # The passages that the writer saw.
    sources: Sequence[Source]
    # It stands alone. Empty where the text answers no question, as a summary does not.
    question: str = ""
    # The user's own words and remembered facts. Values in them are not claims.
    typed: str = ""
    # The whole text of a source, by its address, where that is known.
    whole: Mapping[str, str] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash((tuple(self.sources), self.question, self.typed))

    @cached_property
    def texts(self) -> list[str]:
        """All that each source says, with its title and date."""
        passages = [f"{s.title}\n{s.heading}\n{s.published or ''}\n{s.text}" for s in self.sources]
        return [*passages, *(self.whole.get(url, "") for url in dict.fromkeys(s.url for s in self.sources))]

    @cached_property
    def known(self) -> str:
        return "\n".join(self.texts)


def grounds_in(documents: Sequence[Document], text: str, question: str) -> Grounds:
    """The passages that share the rarest words with each statement, so that a book is as quick as a page."""
    passages: list[Passage] = [
        replace(passage, origin="web" if is_web(passage.url) else "document")
        for document in documents
        for passage in chunk(document)
    ]
    held = [terms(f"{passage.heading} {passage.text}") for passage in passages]
    spread = Counter(term for found in held for term in found)
    chosen: set[int] = set()
    for placed in statements(text):
        wanted = terms(f"{placed.statement.lead_in} {placed.statement.text} {question}")
        scores = [sum(spread[term] ** -0.5 for term in sorted(wanted & found)) for found in held]
        chosen.update(nlargest(_PASSAGES_A_CLAIM, range(len(passages)), key=scores.__getitem__))
    sources = [Source.of(n, passages[index]) for n, index in enumerate(sorted(chosen), 1)]
    return Grounds(sources, question, whole={document.url: document.text for document in documents})
