"""What a text is checked against."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from heapq import nlargest
from typing import Self

from assistant.core.answers import Source
from assistant.core.documents import Document, Passage
from assistant.core.wording import day_in_words
from assistant.library.chunking import chunk
from assistant.text.plain import is_web
from assistant.text.words import terms
from assistant.verify.context import near_days, scale_of, with_scales
from assistant.verify.figures import Figure, figures
from assistant.verify.markup import statements

_PASSAGES_A_CLAIM, _MOST_READ = 8, 16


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

    @cached_property
    def passages(self) -> list[Source]:
        """The sources without the calculator's lines, whose numbers the writer chose."""
        return [source for source in self.sources if not is_sum(source)]

    @cached_property
    def known(self) -> str:
        """All that the sources say."""
        said = [f"{s.url}\n{s.title}\n{s.heading}\n{s.text}" for s in self.sources]
        return "\n".join([*said, *self.whole.values()])

    @property
    def own(self) -> str:
        """What needs no source: the user's words, and today's date."""
        return f"{self.typed}\n{self.question}\n{day_in_words(date.today())}"

    @cached_property
    def given(self) -> frozenset[Figure]:
        """The figures of the passages, and the user's own."""
        texts = [self.typed, *map(self.as_read, self.passages)]
        return frozenset(figure for text in texts for figure in figures(text))

    @cached_property
    def given_elsewhere(self) -> frozenset[Figure]:
        """The figures of the whole pages."""
        pages = {source.url for source in self.passages if source.url in self.whole}
        texts = (with_scales(self.whole[url]) for url in pages)
        return frozenset(f for text in texts for part in text.split("\n\n") for f in figures(part))

    @cached_property
    def nearness(self) -> "Nearness":
        return Nearness([f"{source.title} {source.heading} {source.text}" for source in self.passages])

    def near(self, text: str) -> list[Source]:
        """The passages that are worth reading for a statement, in their order."""
        if len(self.passages) <= _MOST_READ:
            return self.passages
        return [
            self.passages[at] for at in sorted(self.nearness.nearest([f"{text} {self.question}"], _MOST_READ))
        ]

    def as_read(self, source: Source) -> str:
        text = with_scales(source.text, scale_of(source, self.whole.get(source.url, "")))
        return "\n".join([source.title, source.heading, text, *map(str, near_days(source, text))])

    def with_sources(self, more: Iterable[Source]) -> Self:
        """Those that it does not have yet are numbered on from its own."""
        held = {(source.url, source.text) for source in self.sources}
        new = {(source.url, source.text): source for source in more if (source.url, source.text) not in held}
        first = max((source.n for source in self.sources), default=0) + 1
        added = [replace(source, n=n) for n, source in enumerate(new.values(), first)]
        return replace(self, sources=[*self.sources, *added]) if added else self


def is_sum(source: Source) -> bool:
    return source.origin == "computed" and " = " in source.text and "\n" not in source.text


def by_page(sources: Sequence[Source]) -> list[Source]:
    """One source a page, numbered from 1, whose text holds all of that page's passages."""
    pages: dict[str, list[Source]] = {}
    for source in sources:
        pages.setdefault(source.link, []).append(source)
    return [
        replace(
            passages[0],
            n=n,
            text="\n\n".join(dict.fromkeys(passage.text for passage in passages)),
            heading=passages[0].heading if len({passage.heading for passage in passages}) == 1 else "",
        )
        for n, passages in enumerate(pages.values(), 1)
    ]


class Nearness:
    """Finds the texts that share the rarest words with another."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._holders: dict[str, list[int]] = {}
        self._count = len(texts)
        for at, text in enumerate(texts):
            for term in terms(text):
                self._holders.setdefault(term, []).append(at)

    def nearest(self, wanted: Iterable[str], each: int) -> list[int]:
        """The places of so many texts for each of the `wanted`. The nearest lead."""
        rankings = []
        for text in wanted:
            scores = [0.0] * self._count
            for term in sorted(terms(text) & self._holders.keys()):
                for at in (holders := self._holders[term]):
                    scores[at] += len(holders) ** -0.5
            rankings.append(nlargest(each, range(self._count), key=scores.__getitem__))
        return list(dict.fromkeys(at for rank in zip(*rankings, strict=True) for at in rank))


def grounds_in(documents: Sequence[Document], text: str, question: str) -> Grounds:
    """The passages that are nearest to each statement, so that a book is as quick as a page."""
    passages: list[Passage] = [
        replace(passage, origin="web" if is_web(passage.url) else "document")
        for document in documents
        for passage in chunk(document)
    ]
    wanted = [f"{placed.statement.lead_in} {placed.statement.text} {question}" for placed in statements(text)]
    chosen = set(Nearness([f"{p.heading} {p.text}" for p in passages]).nearest(wanted, _PASSAGES_A_CLAIM))
    if "`" in text:  # Any of the documents may be the code's manual.
        read = {passages[at].url for at in chosen}
        chosen |= {at for at, p in enumerate(passages) if p.position == 0 and p.url not in read}
    sources = [Source.of(n, passages[index]) for n, index in enumerate(sorted(chosen), 1)]
    return Grounds(sources, question, whole={document.url: document.text for document in documents})
