"""What one turn reads. All of it comes in through here, so that the gate knows what the model has seen."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from assistant.core.answers import Source
from assistant.core.documents import Document, Passage
from assistant.core.events import Emit, Quoted
from assistant.core.filter import EVERYWHERE, Filter
from assistant.library.chunking import chunk
from assistant.privacy.gate import PrivacyGate
from assistant.retrieve.evidence import Evidence
from assistant.retrieve.found import Found
from assistant.retrieve.packing import pack
from assistant.retrieve.research import Research
from assistant.store.database import now


@dataclass
class Gatherer:
    """`cited` are the addresses that recent turns drew on. `documents` are those that the user attached.

    `characters` is the budget of one search. It passes over the texts that the writer has `seen`.
    """

    research: Research
    gate: PrivacyGate
    emit: Emit
    within: Filter = EVERYWHERE
    cited: Sequence[str] = ()
    documents: Sequence[Document] = ()
    characters: int = 2000
    seen: frozenset[str] = frozenset()
    queries: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.evidence = Evidence(self.emit)

    async def choose(self, found: Found, characters: int = 0) -> list[Source]:
        """The best of what was found, within the budget, as evidence."""
        chosen = await asyncio.to_thread(pack, found, characters or self.characters, self.seen)
        is_first = not self.evidence.sources
        if (sources := self.keep([item.passage for item in chosen])) and is_first:
            self.emit(Quoted(sources[0]))
        return sources

    async def read(self, passages: Sequence[Passage], question: str, characters: int = 0) -> list[Source]:
        """A whole text if it fits the budget, and else the passages that bear on the question."""
        if sum(len(passage.text) for passage in passages) <= (characters or self.characters):
            return self.keep(passages)
        return await self.choose(await self.research.choose(question, passages, self.emit), characters)

    def keep(self, passages: Sequence[Passage]) -> list[Source]:
        self._tell_the_gate(passages)
        return self.evidence.add(passages)

    def admit(self, sources: Sequence[Source]) -> list[Source]:
        self._tell_the_gate(sources)
        return self.evidence.keep(sources)

    def whole_texts(self, urls: Sequence[str]) -> dict[str, str]:
        """By address. This blocks."""
        attached = {document.url: document.text for document in self.documents}
        return {
            url: text for url in set(urls) if (text := attached.get(url) or self.research.whole_text(url))
        }

    def _tell_the_gate(self, shown: Sequence[Passage | Source]) -> None:
        for item in shown:
            tell = self.gate.publish if item.origin in ("web", "zim") else self.gate.withhold
            tell(f"{item.title}\n{item.heading}\n{item.text}")


async def passages_of(document: Document) -> list[Passage]:
    """Of a text that is the user's own, and not in the library."""
    passages = await asyncio.to_thread(chunk, document)
    return [replace(passage, origin="document", retrieved=now()) for passage in passages]
