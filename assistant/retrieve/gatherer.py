"""The searches of one turn: each is screened, and what it finds joins the evidence."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from assistant.core.answers import Source
from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, Quoted
from assistant.core.intent import Intent
from assistant.privacy.gate import PrivacyGate
from assistant.retrieve import gathering
from assistant.retrieve.evidence import Evidence
from assistant.retrieve.found import Found
from assistant.retrieve.packing import pack
from assistant.retrieve.ranking import Ranked
from assistant.retrieve.research import Research


@dataclass
class Gatherer:
    """`cited` are the addresses that recent turns drew on. `documents` are those that the user attached."""

    research: Research
    gate: PrivacyGate
    screen: Callable[[Intent], Awaitable[Intent]]
    emit: Emit
    cited: Sequence[str] = ()
    documents: Sequence[Document] = ()
    queries: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.evidence = Evidence(self.emit)

    async def gather(self, intent: Intent, characters: int) -> list[Source]:
        chosen = await asyncio.to_thread(pack, await self.find(intent), characters)
        is_first = not self.evidence.sources
        if (sources := self.keep(chosen)) and is_first:
            self.emit(Quoted(sources[0]))
        return sources

    async def find(self, intent: Intent, *, again: bool = False) -> Found:
        """`again`: passages that the turn has already may be found too."""
        intent = await self.screen(intent)
        self.queries += intent.queries
        try:
            return await gathering.find(
                *(self.research, intent, self.gate, self.emit),
                attached=self.documents,
                seen=() if again else {source.text for source in self.evidence.sources},
                read=[*self.cited, *(source.url for source in self.evidence.sources)],
            )
        except AssistantError as error:
            # With no connection there is nothing to read, as when offline. Nor may a later search lose the first.
            if not self.evidence.sources and (error.code != "network" or intent.scope.urls):
                raise
            self.emit(Notice(error.message))
            return Found([], (), self.research.library)

    def keep(self, chosen: Sequence[Ranked]) -> list[Source]:
        return self.admit([Source.of(0, item.passage) for item in chosen], chosen)

    def admit(self, sources: Sequence[Source], ranked: Sequence[Ranked] = ()) -> list[Source]:
        """All evidence comes in by this way, so that the gate knows what the model may have read."""
        for source in sources:
            tell = self.gate.withhold if source.origin == "document" else self.gate.publish
            tell(f"{source.title} {source.heading} {source.text}")
        return self.evidence.add(ranked) if ranked else self.evidence.keep(sources)

    def whole_texts(self, urls: Sequence[str]) -> dict[str, str]:
        """By address. This blocks."""
        attached = {document.url: document.text for document in self.documents}
        return {
            url: text for url in set(urls) if (text := attached.get(url) or self.research.whole_text(url))
        }
