"""The tools that every strategy has."""

import asyncio

from assistant.compute import python
from assistant.compute.calculator import calculate
from assistant.core.answers import Source
from assistant.core.errors import AssistantError
from assistant.core.events import Event, PageRead
from assistant.retrieve.ranking import pack
from assistant.retrieve.research import Found
from assistant.text.plain import is_web
from assistant.text.words import terms
from assistant.tools.tool import Tool
from assistant.turn.state import Turn
from assistant.understand.router import as_typed
from assistant.web.urls import canonical, find_urls
from assistant.write import memories

NAMES = frozenset(
    {"web_search", "read_page", "search_library", "recall_memory", "calculator", "python", "final_answer"}
)
LOOKUPS = ("web_search", "search_library", "read_page")
# Of the longest observation: a run reads several.
_OBSERVATION_SHARE = 0.55
_LINKS_SHOWN = 5
_SANDBOX_START_SECONDS = 600


class Builtins:
    """Keeps track of which addresses may be read."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._shown: set[str] = set()
        typed = [turn.message.text, *(exchange.message for exchange in turn.history.exchanges)]
        self._readable = {canonical(url): url for text in typed for url in find_urls(text)}

    def tools(self) -> list[Tool]:
        """Only those that can do something now, since each one more is a way for a small model to go wrong."""
        turn, tools = self._turn, []
        research, shown = turn.research, self._passages
        online = not (turn.intent.is_local or turn.settings.offline)
        if online:
            tools.append(Tool(self.web_search, format_output=shown))
            # Without an address in hand, a small model makes one up.
            if self._readable or not turn.policy.spare:
                tools.append(Tool(self.read_page, format_output=shown))
        if not online or research.library.has([origin for origin in research.origins if origin != "web"]):
            tools.append(Tool(self.search_library, format_output=shown, timeout=300))
        if turn.facts and turn.facts.facts.items():
            tools.append(Tool(self.recall_memory))
        tools.append(Tool(self.calculator))
        # Asked for a fact, a small model would print one that it made up.
        misleads = turn.policy.spare and turn.intent.route == "search" and not turn.files
        if turn.sandbox and turn.settings.sandbox != "off" and not misleads:
            seconds = turn.settings.sandbox_seconds + _SANDBOX_START_SECONDS
            tools.append(Tool(self.python, effect="execute", timeout=seconds))
        return tools

    async def web_search(self, query: str) -> list[Source | str]:
        """Search the web for one fact."""
        turn = self._turn
        turn.queries.append(turn.gate.release(query))
        found = self._observe(
            await turn.research.find(as_typed(query, "web", turn.intent.scope.within), turn.gate, self._watch)
        )
        shown = [] if turn.policy.spare else [s.url for s in found if s.origin == "web"]
        return [*found, *(f"Link: {url}" for url in dict.fromkeys(shown))]

    async def read_page(self, url: str) -> list[Source | str]:
        """Read a page whose address you were given."""
        # An address that the model made up could carry the user's data to a page's author.
        if not (known := self._readable.get(canonical(url))):
            raise AssistantError("refused", "Only addresses from the user, a search or a page can be read.")
        turn = self._turn
        document, passages = await turn.research.open(known, turn.emit)
        self._allow(document.links)
        links = sorted(document.links, key=lambda link: -len(terms(link) & terms(turn.question)))[
            :_LINKS_SHOWN
        ]
        found = self._observe(await turn.research.choose(as_typed(turn.question), passages, turn.emit))
        return [*found, *(f"Link: {link}" for link in links)]

    async def search_library(self, query: str) -> list[Source]:
        """Search the user's own documents and saved pages."""
        return self._observe(
            await self._turn.research.find(
                as_typed(query, "library", self._turn.intent.scope.within), self._turn.gate, self._turn.emit
            )
        )

    async def recall_memory(self, query: str) -> str:
        """Recall what the user said about themselves."""
        facts = await asyncio.to_thread(self._turn.facts.search, query) if self._turn.facts else []
        text = "\n".join(fact.dated for fact in facts)
        await memories.show(self._turn, facts)
        return text or "Nothing is remembered about that."

    def calculator(self, expression: str) -> str:
        """Work out a sum, such as 17 * 23."""
        return calculate(expression)

    async def python(self, code: str) -> str:
        """Run Python and see what it prints."""
        result = await python.run(self._turn, code)
        if not result.success:
            raise AssistantError("code", python.describe(result))
        if self._turn.files:
            self._turn.read_private(python.describe(result))
        return python.describe(result)

    def _observe(self, result: Found) -> list[Source]:
        """What earlier calls have shown is passed over, if there is anything new."""
        turn, found = self._turn, [item for ranking in result.rankings for item in ranking]
        room = int(turn.policy.observation_characters * _OBSERVATION_SHARE)
        chosen = pack(found, room)
        if all(item.passage.text in self._shown for item in chosen):
            chosen = pack([item for item in found if item.passage.text not in self._shown], room) or chosen
        sources = turn.evidence.add(chosen)
        self._shown.update(source.text for source in sources)
        for source in sources:
            if source.origin == "document":
                self._turn.read_private(f"{source.title} {source.text}")
            else:
                turn.gate.publish(f"{source.title} {source.text}")
                self._allow((source.url, *find_urls(source.text)))
        return sources

    def _passages(self, found: list[Source | str]) -> str:
        text = self._turn.evidence.render([item for item in found if isinstance(item, Source)])
        return "\n".join([text or "Nothing was found.", *(item for item in found if isinstance(item, str))])

    def _allow(self, urls: tuple[str, ...]) -> None:
        self._readable |= {canonical(url): url for url in urls if is_web(url)}

    def _watch(self, event: Event) -> None:
        if isinstance(event, PageRead):
            self._allow((event.url,))
        self._turn.emit(event)
