"""Finds the passages for a question: on the web, in the library, or in both."""

import asyncio
import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from assistant.config import Settings
from assistant.core.approval import Approver
from assistant.core.documents import Document, Hit, Origin, Passage
from assistant.core.errors import AssistantError, MissingPageError
from assistant.core.events import Emit, Notice, Progress
from assistant.core.filter import Filter
from assistant.core.timing import timed
from assistant.core.wording import count
from assistant.formats.kinds import LANGUAGES
from assistant.library import bm25
from assistant.library import passages as stored
from assistant.library.library import Library
from assistant.library.scope import documents_in, named_in
from assistant.library.vectors import VectorIndex
from assistant.library.view import LibraryView
from assistant.retrieve.found import Found
from assistant.retrieve.pages import read_page, read_pages, without_spare_snippets
from assistant.retrieve.ranking import Ranked, in_context
from assistant.retrieve.selection import CANDIDATES, Selector, page_texts
from assistant.text.language import language_of
from assistant.text.words import terms
from assistant.web.urls import canonical

if TYPE_CHECKING:
    from assistant.web.fetch import Fetcher

OWN: tuple[Origin, ...] = ("document", "zim")
EVERYTHING: tuple[Origin, ...] = ("web", *OWN)
# Passages embedded before a library search. The rest wait for an idle moment; lexical search covers them.
_CATCH_UP = 48
_BESIDE_OTHERS = 8  # Passages of the library that are ranked for a question to the web or an attachment.
# In the cross-encoder's logits. Above 0 it takes a passage to be more likely an answer than not. Below -9 is
# where the best passage of a library on other subjects usually lies, and almost none that holds an answer.
RELEVANT, _UNRELATED = 0.0, -9.0


@dataclass
class Research:
    """Pages go into `pages`, which is the library unless nothing may be saved. `origins` limits what is seen.

    With `live`, nothing that is saved stands in for the web.
    """

    settings: Settings
    library: LibraryView
    pages: Library
    vectors: VectorIndex
    selector: Selector
    fetcher: Callable[[], "Fetcher"]
    origins: tuple[Origin, ...] = EVERYTHING
    live: bool = False

    def in_step(self, within: Filter, emit: Emit) -> None:
        """Bring the library into step with the disk, before a question. This blocks."""
        if "document" in self.origins:
            self.library.bring_into_step(within, emit)

    def narrowed(self, within: Filter, text: str) -> Filter:
        """The user's scope, or without one, the files and folders that the text names. This blocks."""
        if within.paths or within.sites or "document" not in self.origins:
            return within
        return replace(within, paths=named_in(self.library.store, text))

    async def web(
        self, query: str, within: Filter, emit: Emit, *, asked: str = "", read: Sequence[str] = ()
    ) -> Found:
        """The web and the user's documents together, or the library when the web is out of reach.

        The query is sent as it is. `asked` is what it was written for. The pages that were `read` before compete too.
        """
        if self.settings.offline and self.live:
            raise AssistantError("offline", "Offline mode is on, so the web cannot be searched.")
        if self.settings.offline:
            return await self._instead_of_the_web(query, within, emit, "Offline: answered from the library.")
        try:
            fresh = await self._from_web(query, within, emit)
        except AssistantError as error:
            if error.code not in ("network", "blocked"):
                raise
            if self.live:
                raise AssistantError("unreachable", error.message, error.remedy) from None
            notice = f"{error.message} Answered from the library instead."
            if not (found := await self._instead_of_the_web(query, within, emit, notice)).ranking:
                raise
            return found
        if not fresh and not self.live:
            notice = "The web gave nothing to read, so the library was searched."
            return await self._instead_of_the_web(query, within, emit, notice)
        fresh += await asyncio.to_thread(self._again, set(read) - {p.url for p in fresh}, within)
        found = await self.choose(query, fresh, emit, asked)
        # Other cached pages are left out here, so that old text never crowds out what was just found.
        return await self.with_own(found, query, within, emit)

    async def with_own(self, found: Found, query: str, within: Filter, emit: Emit) -> Found:
        """Joined by those passages of the user's documents that earn a place beside it."""
        own = await self._in_library(query, within, emit, self._own_origins, _BESIDE_OTHERS)
        return found.beside(_earning_a_place(own.ranking, found.ranking, query))

    async def local(self, query: str, within: Filter, emit: Emit, *, cached: bool = True) -> Found:
        """The library alone. Without `cached`, the pages that searches left in it stay out."""
        emit(Progress("Searching the library"))
        origins = self.origins if cached else self._own_origins
        return await self._in_library(query, within, emit, origins, CANDIDATES)

    async def as_typed(self, query: str, within: Filter, emit: Emit, *, local: bool) -> Found:
        """A search that no model has read. It stays local if it is limited to files, or names one."""
        await asyncio.to_thread(self.in_step, within, emit)
        named = await asyncio.to_thread(self.narrowed, within, query)
        # Every project has a package.json, so such a name does not by itself keep a question off the web.
        if local or self.settings.offline or not all(path.endswith(tuple(LANGUAGES)) for path in named.paths):
            within = named
        if local or (within.paths and not within.sites):
            return await self.local(query, within, emit)
        return await self.web(query, within, emit)

    def nearest_documents(self, text: str, within: Filter, limit: int) -> list[Passage]:
        """The first passage of each of the user's documents that shares most words with the text. This blocks."""
        if "document" not in self.origins or not self.library.has(["document"]):
            return []
        matches = self.library.lexical(text, _BESIDE_OTHERS, origins=["document"], within=within)
        clauses = "WHERE d.url = ? ORDER BY p.position LIMIT 1"
        urls = list(dict.fromkeys(passage.url for passage in matches))[:limit]
        return [first for url in urls for first in stored.select(self.library.store, clauses, url)]

    @property
    def _own_origins(self) -> list[Origin]:
        return [origin for origin in self.origins if origin in OWN]

    async def open(
        self, url: str, emit: Emit, approve: Approver | None = None
    ) -> tuple[Document, list[Passage]]:
        """A picture or a recording is read only with `approve`, which is for an address that the user gave."""
        from assistant.media.addresses import MediaReader

        fetcher, home = self.fetcher(), self.pages.store.home_to_write
        media = MediaReader(fetcher, self.settings, home, approve, emit) if approve else None
        try:
            kept = await read_page(self.pages, fetcher, Hit(url, ""), emit, live=self.live, read_media=media)
        except AssistantError as error:
            message = f"{url} could not be read: {error.message.rstrip('.')}."
            if isinstance(error, MissingPageError):
                raise MissingPageError(message) from None
            raise AssistantError(error.code, message, error.remedy) from None
        return await asyncio.to_thread(lambda: (self.pages.document(kept), self.pages.passages([kept])))

    def whole_text(self, url: str) -> str:
        """Of a stored page or document. Empty where the address is unknown."""
        for library in (self.pages, self.library):
            if (kept := library.lookup(url)) and kept.origin in ("web", *self.origins):
                return library.document(kept.id).text
        return ""

    async def choose(self, question: str, passages: Sequence[Passage], emit: Emit, asked: str = "") -> Found:
        """Rank passages that are already in hand. The words of `asked` find candidates too."""

        def rank() -> list[Ranked]:
            foreign = _in_other_languages(passages, language_of(question))
            queries = [question, *self.selector.glosses(question, foreign)]
            if terms(asked) - terms(question):
                queries.append(asked)
            matching = [bm25.rank(query, passages, 2 * CANDIDATES) for query in queries]
            return self.selector.rank(question, matching, rest=passages)

        emit(Progress("Choosing passages"))
        with timed("rank", emit):
            return Found(await asyncio.to_thread(rank), passages, self.library, f"{question} {asked}")

    async def _from_web(self, query: str, within: Filter, emit: Emit) -> list[Passage]:
        sites = " OR ".join(f"site:{site}" for site in within.sites)
        query = f"{query} {sites}".rstrip()
        emit(Progress(f"Searching for {query}"))
        fetcher = await asyncio.to_thread(self.fetcher)
        from assistant.web.search import search

        # These load while the network is being waited for.
        loading = asyncio.gather(
            asyncio.to_thread(_import_extractor), asyncio.to_thread(self.selector.reranker)
        )
        loading.add_done_callback(lambda done: done.cancelled() or done.exception())
        with timed("search", emit):
            results = await search(self.settings, fetcher, query, emit)
        hits = {canonical(hit.url): hit for hit in results if within.admits_place(hit.url)}
        with timed("read pages", emit):
            kept = await read_pages(self.pages, fetcher, list(hits.values()), emit, live=self.live)
            read = await asyncio.to_thread(self.pages.passages, kept)
        if outside := {p.url for p in read if within and not within.admits(p.url, p.published)}:
            emit(Notice(f"Left out {count(len(outside), 'page')}: older, undated or on another site."))
        return without_spare_snippets([passage for passage in read if passage.url not in outside])

    def _again(self, urls: set[str], within: Filter) -> list[Passage]:
        pages = (self.pages.lookup(url) for url in sorted(urls))
        passages = self.pages.passages([page.id for page in pages if page])
        return [p for p in passages if p.origin == "web" and within.admits(p.url, p.published)]

    async def _instead_of_the_web(self, query: str, within: Filter, emit: Emit, notice: str) -> Found:
        """A search by meaning always finds something, but a library on other subjects has nothing to read."""
        found = await self.local(query, within, emit)
        if not found.ranking or (found.best is not None and found.best < _UNRELATED):
            return Found([], (), self.library)
        emit(Notice(notice))
        return found

    async def _in_library(
        self, query: str, within: Filter, emit: Emit, origins: Sequence[Origin], limit: int
    ) -> Found:
        with timed("library", emit):
            rankings = await asyncio.to_thread(self._library_rankings, query, within, emit, origins)
        with timed("rank", emit):
            ranking = await asyncio.to_thread(self.selector.rank, query, rankings, limit)
        return Found(ranking, (), self.library, query)

    def _library_rankings(
        self, question: str, within: Filter, emit: Emit, origins: Sequence[Origin]
    ) -> list[list[Passage]]:
        rankings = []
        # Cached pages are in no folder, so nobody should wait for their vectors.
        left_out = ("zim", "web") if within.paths and not within.sites else ("zim",)
        if kept := [origin for origin in origins if origin not in left_out and self.library.has([origin])]:
            store = self.library.store
            documents = documents_in(store, within) if within else None
            foreign = stored.in_other_languages(store, language_of(question), documents, kept)
            for query in (*self.selector.glosses(question, foreign), question):
                rankings.append(self.library.lexical(query, CANDIDATES, origins=kept, within=within))
            try:
                self.vectors.catch_up(emit, limit=_CATCH_UP, origins=kept)
                rankings.append(self.vectors.nearest(question, CANDIDATES // 2, origins=kept, within=within))
            except AssistantError as error:
                emit(Notice(f"The library was searched by words alone. {error.message}", error.remedy))
        if "zim" in origins and self.library.has(["zim"]):
            rankings.append(self.library.zim_passages(question, CANDIDATES, within, emit))
        return rankings


def _earning_a_place(own: Sequence[Ranked], web: Sequence[Ranked], need: str) -> list[Ranked]:
    """A search of the library always finds something, and a private note must not be shown for nothing.

    Without a reranker, a passage needs as many of the question's words as the web's best has.
    """

    def shared(item: Ranked) -> int:
        return len(terms(need) & terms(in_context(item.passage)))

    least = max([1, *map(shared, web[:1])])
    return [i for i in own if (shared(i) >= least if i.relevance is None else i.relevance > RELEVANT)]


def _in_other_languages(passages: Sequence[Passage], language: str) -> list[str]:
    """The text in each language but this one."""
    texts: dict[str, str] = {}
    for text in page_texts(passages):
        if (other := language_of(text)) != language:
            texts[other] = f"{texts.get(other, '')} {text}"
    return list(texts.values())


def _import_extractor() -> None:
    for module in ("assistant.formats.html", "trafilatura"):
        importlib.import_module(module)
