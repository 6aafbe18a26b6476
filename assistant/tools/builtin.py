"""The tools that every strategy has."""

import asyncio
from collections.abc import Sequence

from assistant.compute.calculator import calculate
from assistant.compute.python import Workspace, describe
from assistant.core.answers import Source
from assistant.core.errors import AssistantError
from assistant.core.intent import Intent, Place
from assistant.retrieve.found import Found
from assistant.retrieve.gatherer import Gatherer
from assistant.retrieve.packing import pack
from assistant.text.plain import is_web
from assistant.text.words import terms
from assistant.tools.tool import Tool
from assistant.understand.queries import as_typed
from assistant.web.urls import canonical, find_urls
from assistant.write.writer import Writer

NAMES = frozenset(
    {"web_search", "read_page", "search_library", "recall_memory", "calculator", "python", "final_answer"}
)
LOOKUPS = ("web_search", "search_library", "read_page")
_OBSERVATION_SHARE = 0.7  # Titles and links take the rest.
_LINKS_SHOWN = 5
_SANDBOX_START_SECONDS = 600


class Builtins:
    """Keeps track of which addresses may be read. `typed` are the user's messages."""

    def __init__(
        self, intent: Intent, gatherer: Gatherer, writer: Writer, workspace: Workspace, typed: Sequence[str]
    ) -> None:
        self._intent, self._gatherer, self._workspace = intent, gatherer, workspace
        self._policy, self._recall = writer.policy, writer.recall
        self._readable = {canonical(url): url for text in typed for url in find_urls(text)}

    def tools(self) -> list[Tool]:
        """Only those that can do something now, since each one more is a way for a small model to go wrong."""
        research, shown, tools = self._gatherer.research, self._passages, []
        online = not (self._intent.is_local or research.settings.offline)
        if online:
            tools.append(Tool(self.web_search, format_output=shown, timeout=300))
            # Without an address in hand, a small model makes one up.
            if self._readable or not self._policy.small:
                tools.append(Tool(self.read_page, format_output=shown))
        if not online or research.library.has([origin for origin in research.origins if origin != "web"]):
            tools.append(Tool(self.search_library, format_output=shown, timeout=300))
        if self._recall.search and self._recall.search.facts.items():
            tools.append(Tool(self.recall_memory))
        tools.append(Tool(self.calculator))
        # Asked for a fact, a small model would print one that it made up.
        misleads = self._policy.small and self._intent.route == "search" and not self._workspace.files
        if self._workspace.sandbox and research.settings.sandbox != "off" and not misleads:
            seconds = research.settings.sandbox_seconds + _SANDBOX_START_SECONDS
            tools.append(Tool(self.python, effect="execute", timeout=seconds))
        return tools

    async def web_search(self, query: str) -> list[Source | str]:
        """Search the web for one fact."""
        self._gatherer.gate.check(query)
        found = await self._search(query, "web")
        shown = [] if self._policy.small else [s.url for s in found if s.origin == "web"]
        return [*found, *(f"Link: {url}" for url in dict.fromkeys(shown))]

    async def read_page(self, url: str) -> list[Source | str]:
        """Read a page whose address you were given."""
        # An address that the model made up could carry the user's data to a page's author.
        if not (known := self._readable.get(canonical(url))):
            raise AssistantError("refused", "Only addresses from the user, a search or a page can be read.")
        research, emit, question = self._gatherer.research, self._gatherer.emit, self._intent.question
        document, passages = await research.open(known, emit)
        self._allow(document.links)
        links = sorted(document.links, key=lambda link: -len(terms(link) & terms(question)))[:_LINKS_SHOWN]
        found = await self._observe(await research.choose(as_typed(question), passages, emit))
        return [*found, *(f"Link: {link}" for link in links)]

    async def search_library(self, query: str) -> list[Source]:
        """Search the user's own documents and saved pages."""
        return await self._search(query, "library")

    async def recall_memory(self, query: str) -> str:
        """Recall what the user said about themselves."""
        search = self._recall.search
        facts = await asyncio.to_thread(search.search, query) if search else []
        await self._recall.show(facts)
        return "\n".join(fact.dated for fact in facts) or "Nothing is remembered about that."

    def calculator(self, expression: str) -> str:
        """Work out a sum, such as 17 * 23."""
        return calculate(expression)

    async def python(self, code: str) -> str:
        """Run Python and see what it prints."""
        result = await self._workspace.run(code)
        if not result.success:
            raise AssistantError("code", describe(result))
        return describe(result)

    async def _search(self, query: str, place: Place) -> list[Source]:
        # Two branches of a tree may need the same passage, so none is passed over.
        intent = as_typed(query, place, self._intent.scope.within)
        return await self._observe(await self._gatherer.find(intent, again=True))

    async def _observe(self, found: Found) -> list[Source]:
        room = int(self._policy.observation_characters * _OBSERVATION_SHARE)
        sources = self._gatherer.keep(await asyncio.to_thread(pack, found, room))
        for source in sources:
            if source.origin != "document":
                self._allow((source.url, *find_urls(source.text)))
        return sources

    def _passages(self, found: list[Source | str]) -> str:
        text = self._gatherer.evidence.render([item for item in found if isinstance(item, Source)])
        return "\n".join([text or "Nothing was found.", *(item for item in found if isinstance(item, str))])

    def _allow(self, urls: Sequence[str]) -> None:
        self._readable |= {canonical(url): url for url in urls if is_web(url)}
