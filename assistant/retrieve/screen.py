"""Decides what a query may carry. Every query passes here, whoever wrote it."""

import asyncio
from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from assistant.core.approval import ApprovalRequest, Approver
from assistant.core.events import Emit, Notice
from assistant.core.remedies import Remedy
from assistant.models.model import Model
from assistant.models.prompt import Part, as_json, examples
from assistant.privacy.gate import PrivacyGate
from assistant.privacy.identifiers import identifiers
from assistant.text.words import terms

_QUERY_CHARACTERS = 300
_TASK = """\
A web search is about to be sent for me. In "private", copy any of these from my text:
- the name of a private person: me, my family, or someone I deal with
- my or their street and house number, but not the town
- an account, phone, registration or booking number, or a key
Famous people, people in the news, firms, shops, products, places, dates, amounts and file names are not private. \
Usually nothing is. If the search holds something private, give it again without that in "search". If it would be \
useless without, leave "search" empty."""
_EXAMPLES = [
    ("What did Senator Ida Roos say in Oslo on 4 May?", "Ida Roos Oslo speech 4 May", [], ""),
    (
        "my vet Jo Bell lost my cat at 4 Elm Row, Hythe, can I sue",
        "sue vet Jo Bell lost cat Hythe",
        ["Jo Bell", "4 Elm Row"],
        "sue vet lost cat Hythe",
    ),
    (
        "leaving my Orla Mobile plan, I paid 640, account OM-2291, name Una Pratt",
        "Orla Mobile leaving fee 640",
        ["OM-2291", "Una Pratt"],
        "Orla Mobile leaving fee 640",
    ),
    ("is the Varn bakery on Mill Street open, ring Adele's label", "Varn bakery Mill Street hours", [], ""),
    (
        "note to staff: lunch is late as Mr Orr is ill",
        "staff lunch late Mr Orr ill",
        ["Mr Orr"],
        "staff lunch late",
    ),
    (
        "take my niece Ada to the Holm toy museum",
        "Holm toy museum tickets",
        ["Ada"],
        "Holm toy museum tickets",
    ),
    ("is my plumber al finn any good", "Al Finn plumber reviews", ["al finn"], ""),
    (
        "fine for my car LK19 XDA, is it fair",
        "parking fine LK19 XDA appeal",
        ["LK19 XDA"],
        "parking fine appeal",
    ),
    ("where was the author Tomas Wend born", "Tomas Wend birthplace", [], ""),
]


class Redacted(BaseModel):
    private: list[str] = Field(max_length=8)
    search: str

    def found_in(self, text: str) -> list[str]:
        """The parts that point at the text: copied from it, or reworded and left out of the model's own search."""
        theirs, kept = terms(text), terms(self.search)
        parts = {part: terms(part) for part in self.private}
        return [part for part, its in parts.items() if its & theirs and (its <= theirs or not its <= kept)]


def for_engine(text: str) -> str:
    """One short line. The end of a long question holds what is asked."""
    line = " ".join(text.split())
    end = line[-_QUERY_CHARACTERS:]
    return line if end == line else end.partition(" ")[2] or end


@dataclass
class Screen:
    """The model points out particulars, and the gate holds each query to that. `ask` is None when nobody is there."""

    gate: PrivacyGate
    model: Model
    ask: Approver | None
    emit: Emit
    _decided: dict[str, str | None] = field(default_factory=dict, init=False)
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock, init=False)

    async def __call__(self, query: str, instead: str = "") -> str | None:
        """The query that may leave, or None. `instead` is tried where nobody can be asked about this one."""
        async with self._one_at_a_time:
            if query not in self._decided:
                self._decided[query] = await self._decide(for_engine(query), for_engine(instead))
            return self._decided[query]

    async def _decide(self, query: str, instead: str) -> str | None:
        query = await self._without_particulars(query)
        if not (private := self.gate.unsearchable_words(query)):
            return query
        if self.ask and (await self.ask(ApprovalRequest("search", query, marked=tuple(private)))).granted:
            self.gate.allow(query)
            return query
        self.gate.held = True
        kept = f"“{query}” was not searched for, as it holds private words: {' '.join(private)}."
        may_share = not (self.ask or self.gate.particular_words(query))
        self.emit(Notice(kept, Remedy("setting", "share_queries") if may_share else None))
        if may_share and instead:
            instead = await self._without_particulars(instead)
            return None if self.gate.unsearchable_words(instead) else instead
        return None

    async def _without_particulars(self, query: str) -> str:
        """The query itself, if it has none or cannot do without them."""
        gate = self.gate
        gate.keep_from_searches(" ".join(identifiers(query)))
        if not (doubtful := [*gate.unread_words(query), *gate.particular_words(query)]):
            return query
        text = "\n".join(gate.lines_with(doubtful))
        reply = await self.model.structured("privacy", request(text, query), Redacted, max_tokens=150)
        if reply is None:
            return query
        gate.keep_from_searches(" ".join(reply.found_in(" ".join([text, *doubtful]))))
        gate.mark_read(f"{text} {query}")
        shorter = for_engine(reply.search)
        if gate.particular_words(query) and terms(shorter) and not gate.particular_words(shorter):
            return shorter
        return query


def request(text: str, query: str) -> list[Part]:
    worked = (
        (f"Text: {said}\nSearch: {sought}", as_json({"private": private, "search": search}))
        for said, sought, private, search in _EXAMPLES
    )
    asked = Part("query", "user", f"Text: {text}\nSearch: {query}")
    return [Part("instructions", "system", _TASK), *examples(worked), asked]
