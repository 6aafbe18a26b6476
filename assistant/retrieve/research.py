"""Finds the passages for a question: on the web, in the library, or in both."""

import asyncio
import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TYPE_CHECKING

from assistant.config import Settings
from assistant.core.documents import Document, Hit, Origin, Passage
from assistant.core.errors import AssistantError, MissingPageError
from assistant.core.events import Emit, Notice, Progress
from assistant.core.filter import Filter
from assistant.core.intent import Intent, Message
from assistant.core.timing import timed
from assistant.core.wording import count
from assistant.formats.kinds import LANGUAGES
from assistant.library import bm25
from assistant.library import passages as stored
from assistant.library.library import Library
from assistant.library.scope import documents_in, named_in
from assistant.library.vectors import VectorIndex
from assistant.library.view import LibraryView
from assistant.privacy.gate import PrivacyGate
from assistant.retrieve.found import Found
from assistant.retrieve.pages import read_page, read_pages, without_spare_snippets
from assistant.retrieve.ranking import Ranked, in_context
from assistant.retrieve.selection import CANDIDATES, Selector, page_texts
from assistant.text.language import language_of
from assistant.text.words import terms
from assistant.web.urls import canonical

if TYPE_CHECKING:
    from assistant.web.fetch import Fetcher

PAGES = 8
OWN: tuple[Origin, ...] = ("document", "zim")
EVERYTHING: tuple[Origin, ...] = ("web", *OWN)
# Passages embedded before a library search. The rest wait for an idle moment; lexical search covers them.
_CATCH_UP = 48
_BESIDE_THE_WEB = 8  # Passages of the library that are ranked for a question to the web.
# In the cross-encoder's logits. Above 0 it takes a passage to be more likely an answer than not. Below -9 is
# where the best passage of a library on other subjects usually lies, and almost none that holds an answer.
RELEVANT, _UNRELATED = 0.0, -9.0
_READABLE_QUESTION = 300  # Characters that the cross-encoder takes in.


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

    def narrow(self, intent: Intent, message: Message, emit: Emit) -> Intent:
        """Bring the library into step, then limit the scope to what the user chose or named. This blocks."""
        scope = intent.scope
        within = replace(message.within, since=message.within.since or scope.within.since)
        if (
            intent.action == "search"
            and not scope.urls
            and scope.place != "attachments"
            and "document" in self.origins
        ):
            self.library.bring_into_step(within, emit)
            if not (within.paths or within.sites or message.mode == "search"):
                named = named_in(self.library.store, message.text)
                # Every project has a package.json, so such a name does not by itself keep a question off the web.
                if (
                    intent.is_local
                    or self.settings.offline
                    or not all(p.endswith(tuple(LANGUAGES)) for p in named)
                ):
                    within = replace(within, paths=named)
        place = "library" if scope.place == "web" and within.paths and not within.sites else scope.place
        return replace(intent, scope=replace(scope, place=place, within=within))

    async def find(self, intent: Intent, gate: PrivacyGate, emit: Emit, read: Sequence[str] = ()) -> Found:
        """The web and the user's documents together, or the library when the web is out of reach."""
        within = intent.scope.within
        if intent.is_local or (within.paths and not within.sites):
            return await self._in_the_whole_library(intent, emit)
        if self.settings.offline and self.live:
            raise AssistantError("offline", "Offline mode is on, so the web cannot be searched.")
        if self.settings.offline:
            return await self._instead_of_the_web(intent, emit, "Offline: answered from the library.")
        try:
            fresh = await self._from_web([gate.release(query) for query in intent.queries], within, emit)
        except AssistantError as error:
            if error.code not in ("network", "blocked"):
                raise
            if self.live:
                raise AssistantError("unreachable", error.message) from None
            found = await self._instead_of_the_web(
                intent, emit, f"{error.message} Answered from the library instead."
            )
            if not any(found.rankings):
                raise
            return found
        if not fresh and not self.live:
            notice = "The web gave nothing to read, so the library was searched."
            return await self._instead_of_the_web(intent, emit, notice)
        fresh += await asyncio.to_thread(self._again, set(read) - {p.url for p in fresh}, within)
        found = await self.choose(intent, fresh, emit)
        # Other cached pages are left out here, so that old text never crowds out what was just found.
        own = await self._in_library(intent, emit, [o for o in self.origins if o in OWN], _BESIDE_THE_WEB)
        return found.beside(list(map(_earning_a_place, own.rankings, found.rankings, _needs(intent))))

    async def open(self, url: str, emit: Emit) -> tuple[Document, list[Passage]]:
        try:
            kept = await read_page(self.pages, self.fetcher(), Hit(url, ""), emit, live=self.live)
        except AssistantError as error:
            message = f"{url} could not be read: {error.message.rstrip('.')}."
            if isinstance(error, MissingPageError):
                raise MissingPageError(message) from None
            raise AssistantError(error.code, message) from None
        return await asyncio.to_thread(lambda: (self.pages.document(kept), self.pages.passages([kept])))

    def whole_text(self, url: str) -> str:
        """Of a stored page or document. Empty where the address is unknown."""
        for library in (self.pages, self.library):
            if (kept := library.lookup(url)) and kept.origin in ("web", *self.origins):
                return library.document(kept.id).text
        return ""

    async def choose(self, intent: Intent, passages: Sequence[Passage], emit: Emit) -> Found:
        """Rank passages that are already in hand."""

        def rank(need: str) -> list[Ranked]:
            queries = [need, *self.selector.glosses(need, _in_other_languages(passages, language_of(need)))]
            if need == intent.question and terms(asked := " ".join(intent.queries)) - terms(need):
                queries.append(asked)  # They may name a command, or be in the pages' language.
            matching = [bm25.rank(query, passages, 2 * CANDIDATES) for query in queries]
            return self.selector.rank(need, matching, rest=passages)

        emit(Progress("Choosing passages"))
        with timed("rank", emit):
            return Found(
                [await asyncio.to_thread(rank, need) for need in _needs(intent)], passages, self.library
            )

    async def _from_web(self, queries: Sequence[str], within: Filter, emit: Emit) -> list[Passage]:
        sites = " OR ".join(f"site:{site}" for site in within.sites)
        queries = [f"{query} {sites}".rstrip() for query in queries]
        emit(Progress(f"Searching for {'; '.join(queries)}"))
        fetcher = await asyncio.to_thread(self.fetcher)
        from assistant.web.search import search

        # These load while the network is being waited for.
        loading = asyncio.gather(
            asyncio.to_thread(_import_extractor), asyncio.to_thread(self.selector.reranker)
        )
        loading.add_done_callback(lambda done: done.cancelled() or done.exception())
        with timed("search", emit):
            searches = (search(self.settings, fetcher, query, emit) for query in queries)
            results = await asyncio.gather(*searches, return_exceptions=True)
        failures = [result for result in results if isinstance(result, BaseException)]
        for failure in failures:
            if len(failures) == len(results) or not isinstance(failure, AssistantError):
                raise failure
            emit(Notice(failure.message))
        in_turn = zip_longest(*(result for result in results if isinstance(result, list)))
        hits = {
            canonical(hit.url): hit for row in in_turn for hit in row if hit and within.admits_place(hit.url)
        }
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

    async def _instead_of_the_web(self, intent: Intent, emit: Emit, notice: str) -> Found:
        """A search by meaning always finds something, but a library on other subjects has nothing to read."""
        found = await self._in_the_whole_library(intent, emit)
        if not any(found.rankings) or (found.best is not None and found.best < _UNRELATED):
            return Found([], (), self.library)
        emit(Notice(notice))
        return found

    async def _in_the_whole_library(self, intent: Intent, emit: Emit) -> Found:
        emit(Progress("Searching the library"))
        return await self._in_library(intent, emit, self.origins, CANDIDATES)

    async def _in_library(self, intent: Intent, emit: Emit, origins: Sequence[Origin], limit: int) -> Found:
        ranked = []
        for need in _needs(intent):
            with timed("library", emit):
                rankings = await asyncio.to_thread(
                    self._library_rankings, need, intent.scope.within, emit, origins
                )
            with timed("rank", emit):
                ranked.append(await asyncio.to_thread(self.selector.rank, need, rankings, limit))
        return Found(ranked, (), self.library)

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
                emit(Notice(f"The library was searched by words alone. {error.message}"))
        if "zim" in origins and self.library.has(["zim"]):
            rankings.append(self.library.zim_passages(question, CANDIDATES, within))
            for notice in self.library.zim_notices():
                emit(Notice(notice))
        return rankings


def _needs(intent: Intent) -> Sequence[str]:
    """What passages are ranked against. The cross-encoder would read only the start of a long question."""
    is_long = len(intent.question) > _READABLE_QUESTION
    if intent.sides:
        return intent.sides if is_long or not intent.question else [intent.question, *intent.sides]
    return intent.queries if intent.queries and is_long else [intent.question]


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
