"""The tools that find something to read. A method's docstring is what the model is told of it."""

import asyncio
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from assistant.core.answers import Answer, Source
from assistant.core.approval import Approver
from assistant.core.citing import conversation_url
from assistant.core.documents import Document, Passage
from assistant.core.errors import AssistantError
from assistant.core.events import Notice, Progress, Quoted
from assistant.core.filter import Filter
from assistant.core.intent import Message
from assistant.core.trajectory import Call
from assistant.memory.memory import Memory
from assistant.memory.message_search import Found as FoundMessage
from assistant.memory.recall import Recall
from assistant.models.model import Model
from assistant.models.policy import Policy
from assistant.retrieve.found import Found
from assistant.retrieve.gatherer import Gatherer, passages_of
from assistant.retrieve.packing import newest_first
from assistant.retrieve.research import RELEVANT
from assistant.retrieve.screen import Screen
from assistant.retrieve.summary import summarise
from assistant.sheets.querying import is_sheet, query_sheets
from assistant.text.plain import is_web, one_line
from assistant.text.words import terms
from assistant.tools.tool import Tool
from assistant.tools.toolbox import Findings
from assistant.web.urls import canonical, find_urls, is_named, short_names

_LINKS_SHOWN, _NAMESAKES_SHOWN = 5, 8
_MESSAGES_FOUND = 4
# On the web a fact is on many pages. In the user's own text it is in one place, which must not be missed.
_OWN_TEXT_SCALE = 2


@dataclass
class Lookups:
    """`typed` are the user's messages, whose addresses may be read."""

    message: Message
    gatherer: Gatherer
    screen: Screen
    model: Model
    policy: Policy
    recall: Recall
    memory: Memory | None
    typed: Sequence[str]
    approve: Approver

    def __post_init__(self) -> None:
        self._research, self._emit = self.gatherer.research, self.gatherer.emit
        self._addresses = [url for text in self.typed for url in find_urls(text)]

    def tools(self) -> list[Tool]:
        """Those that the user's flags leave, and that can do something now."""
        offered: list[Callable[..., Any]] = [self.search_library, self.read_document, self.summarise]
        if self.message.mode != "library":
            offered.insert(0, self.web_search)
            # Without an address in hand, a small model makes one up.
            if self._addresses or not self.policy.small:
                offered.append(self.read_page)
        tools = [Tool(method, timeout=math.inf) for method in offered]
        if self.memory:
            tools.append(Tool(self.search_chats, timeout=math.inf))
        if self.recall.has_unshown:
            tools.append(Tool(self.recall_memory))
        return tools

    async def web_search(self, query: str, recent: bool = False) -> Findings:
        """Search the web and read the best pages. One subject a query, with no private person, street address
        or account number in it. Set recent for the latest news."""
        if (found := await self.on_the_web(query)) is None:
            kept = (
                f"The web was not searched for “{query}”: the user has not agreed to send its private words."
            )
            own = await self.in_the_library(query, self.gatherer.within)
            return [*await self.gatherer.choose(own), kept]
        return [*await self.gatherer.choose(newest_first(found) if recent else found)]

    async def on_the_web(self, query: str) -> Found | None:
        """None if the query may not leave."""
        gatherer = self.gatherer
        if gatherer.within.is_local:
            return await self.in_the_library(query, gatherer.within)
        if not self._research.settings.offline:
            if (public := await self.screen(query)) is None:
                return None
            query = gatherer.gate.release(public)
        gatherer.queries.append(query)
        read = [*gatherer.cited, *(s.url for s in gatherer.evidence.sources if s.text in gatherer.seen)]
        return await self._research.web(query, gatherer.within, self._emit, asked=self._asked, read=read)

    async def search_library(self, query: str, since: date | None = None) -> Findings | Answer:
        """Search the user's own files, attached ones too. With since, only those of that day or later."""
        within = self.gatherer.within
        found = await self.in_the_library(query, replace(within, since=within.since or since))
        if since and not within.since:
            # The model read this day from the message, and the user may misremember it.
            if found.ranking:
                self._emit(Notice(f"Only files dated {since} or later were searched."))
            else:
                self._emit(
                    Notice(f"Nothing was found in files dated {since} or later, so older ones were searched.")
                )
                found = await self.in_the_library(query, within)
        sources = await self.gatherer.choose(found, self._own_characters)
        if not (sources and is_sheet(url := sources[0].url)) or url in (
            d.url for d in self.gatherer.documents
        ):
            return [*sources]
        # A few of a sheet's rows would give a wrong count or total, so it is queried too.
        sheet = Document(url, sources[0].title, await asyncio.to_thread(self._research.whole_text, url))
        result = await query_sheets(f"{self._asked} ({query})", [sheet], self.model, self._emit)
        if result and all(source.url == url for source in sources):
            return result
        return [*sources, *self.gatherer.admit(result.sources if result else [])]

    async def in_the_library(self, query: str, within: Filter) -> Found:
        research, gatherer = self._research, self.gatherer
        gatherer.queries.append(query)
        within = await asyncio.to_thread(research.narrowed, within, self.message.text)
        if not gatherer.documents:
            return await research.local(query, within, self._emit, cached=self.message.mode == "library")
        attached = [passage for document in gatherer.documents for passage in await passages_of(document)]
        found = await research.choose(query, attached, self._emit, self._asked)
        return await research.with_own(found, query, within, self._emit)

    async def read_document(self, name: str, find: str = "") -> Findings:
        """Read one of the user's files by its name. Of a long one, you get the parts about find."""
        passages = await self._document(name)
        return [*await self.gatherer.read(passages, find or self._asked, self._own_characters)]

    async def read_page(self, url: str, find: str = "") -> Findings:
        """Read a page from a search or from a link, or one that the user wants read. Of a long one, you get
        the parts about find, such as a term or an option."""
        passages, links = await self._page(url)
        wanted = terms(find or self._asked)
        nearest = sorted(links, key=lambda link: -len(terms(link) & wanted))[:_LINKS_SHOWN]
        found = await self.gatherer.read(passages, find or self._asked, self._own_characters)
        return [*found, *(f"Link: {link}" for link in nearest)]

    async def summarise(self, source: str) -> Findings:
        """Read through a whole file or page, by its name or address, in order to summarise or rewrite it."""
        passages = (await self._page(source))[0] if is_web(source) else await self._document(source)
        return [*await summarise(passages, self._asked, self.gatherer, self.model, self.policy)]

    async def search_chats(self, query: str, since: date | None = None) -> Findings:
        """Search your earlier conversations with the user. With since, those of that day or later come first."""
        self._emit(Progress("Searching earlier conversations"))
        found = await asyncio.to_thread(self._messages, query, since)
        if sources := self.gatherer.admit(_as_sources(found, self._own_characters)):
            self._emit(Quoted(sources[0]))
        return [*sources]

    async def recall_memory(self, query: str) -> str:
        """Recall more of what the user has said about themselves."""
        facts = await self.recall.about(query)
        return "\n".join(fact.dated for fact in facts) or "Nothing is remembered about that."

    def first_reading(self, *, queries: bool, skips_sheets: bool) -> list[Call]:
        """The steps that read the attachments. With `queries`, the sheets among them are queried instead."""
        urls = [document.url for document in self.gatherer.documents]
        read = [url for url in urls if not (is_sheet(url) and (queries or skips_sheets))]
        steps = [
            Call("read_document", {"name": name}) for url, name in short_names(urls).items() if url in read
        ]
        if len(read) < len(urls) and not skips_sheets:
            steps.append(Call("query_sheets", {"question": self.message.text}))
        return steps

    @property
    def _asked(self) -> str:
        return one_line(self.message.text, 600)

    @property
    def _own_characters(self) -> int:
        return min(_OWN_TEXT_SCALE * self.gatherer.characters, self.policy.room)

    async def _document(self, name: str) -> list[Passage]:
        """An attached file comes before the library's, and one that the message names before its namesakes."""
        for document in self.gatherer.documents:
            if is_named(document.url, name) or name == document.title:
                return await passages_of(document)
        research = self._research
        held = await asyncio.to_thread(research.library.items) if "document" in research.origins else []
        named = [
            item
            for item in held
            if item.origin == "document"
            and (is_named(item.url, name) or name == item.title)
            and self.gatherer.within.admits_place(item.url)
        ]
        narrower = await asyncio.to_thread(research.narrowed, self.gatherer.within, self.message.text)
        named = [item for item in named if narrower.admits_place(item.url)] or named
        if len(named) == 1:
            return await asyncio.to_thread(research.library.passages, [named[0].id])
        if named:
            paths = ", ".join(short_names(sorted(item.url for item in named)[:_NAMESAKES_SHOWN]).values())
            raise AssistantError("not_found", f"Several files have that name. Say which is meant: {paths}.")
        raise AssistantError("not_found", f"There is no file named “{one_line(name, 80)}”.")

    async def _page(self, url: str) -> tuple[list[Passage], Sequence[str]]:
        """An address that the model made up could carry the user's data to a page's author, so none is read."""
        public = (source for source in self.gatherer.evidence.sources if source.origin == "web")
        known = [*self._addresses, *(link for s in public for link in (s.url, *find_urls(s.text)))]
        if not (address := next((link for link in known if canonical(link) == canonical(url)), None)):
            raise AssistantError("refused", "Only addresses from the user, a search or a page can be read.")
        is_typed = any(address in find_urls(text) for text in self.typed)
        with self.model.budget.paused():
            document, passages = await self._research.open(
                address, self._emit, self.approve if is_typed else None
            )
        self._addresses += filter(is_web, document.links)
        return passages, document.links

    def _messages(self, query: str, since: date | None) -> list[FoundMessage]:
        """The best messages, each with what followed it: a decision seldom repeats its subject."""
        assert self.memory, "the tool is offered only with a memory"
        messages, among, typed = self.memory.messages, self.memory.conversations(), self.message.text
        found = messages.search(query, since=since, emit=self._emit, besides=typed, conversations=among)
        if since and not any(item.relevance is None or item.relevance > RELEVANT for item in found):
            older = messages.search(query, besides=typed, conversations=among)
            if older and older[0].created[:10] < since.isoformat():
                self._emit(Notice(f"The best match is from before {since}."))
                found = older
        best = found[:_MESSAGES_FOUND]
        return [item for match in best for item in (match, *messages.after(match, besides=typed))]


def _as_sources(found: Sequence[FoundMessage], room: int) -> list[Source]:
    kept: dict[int, FoundMessage] = {}
    for item in found:
        if item.piece not in kept and (not kept or len(item.text) <= room):
            kept[item.piece], room = item, room - len(item.text)
    return [
        Source(
            0,
            conversation_url(item.conversation, item.turn),
            item.title,
            item.text,
            published=item.created,
            heading=f"{'I' if item.role == 'user' else 'You'} said, on {item.created[:10]}",
            origin="document",
        )
        for item in kept.values()
    ]
