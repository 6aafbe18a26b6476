"""The assistant's parts for one home folder. Each is made when first needed, to keep start-up short."""

import asyncio
import contextlib
import os
import tempfile
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assistant.app.erasing import Eraser
from assistant.config import Settings
from assistant.core.answers import Source
from assistant.core.approval import Approver, refuse
from assistant.core.budget import Budget
from assistant.core.disk import close_to_others
from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, Progress, Routed, ignore
from assistant.core.filter import EVERYWHERE, Filter
from assistant.core.intent import COMPUTING, LOOKUPS, Message
from assistant.core.timing import timed
from assistant.library.embeddings import Embedder
from assistant.library.files import read_any
from assistant.library.library import Library
from assistant.library.scope import make_filter
from assistant.library.syncing import sync_until
from assistant.library.vectors import VectorIndex
from assistant.library.view import LibraryView, ViewVectors
from assistant.memory import changes
from assistant.memory.conversations import Conversation, Conversations
from assistant.memory.facts import Fact, Facts
from assistant.memory.history import History
from assistant.memory.memory import Memory
from assistant.memory.records import TurnRecords
from assistant.memory.spaces import Space, Spaces
from assistant.models.model import Model
from assistant.models.policy import Policy
from assistant.models.profile import last_known_profile, load_profile
from assistant.models.server import ChatServer
from assistant.models.trial import tried
from assistant.privacy.gate import PrivacyGate
from assistant.retrieve import screen
from assistant.retrieve.evidence import Evidence
from assistant.retrieve.packing import pack
from assistant.retrieve.research import EVERYTHING, Research
from assistant.retrieve.screen import Screen, for_engine
from assistant.retrieve.selection import Selector
from assistant.store.database import Store
from assistant.text.plain import is_web
from assistant.tools.mcp.nearest import Nearest
from assistant.tools.mcp.servers import Servers
from assistant.tools.tool import Tool
from assistant.tools.toolbox import RESERVED
from assistant.turn import router_prompt
from assistant.turn.router import STEP_NAMES
from assistant.verify.verifier import Verifier
from assistant.watches.storage import Watches

if TYPE_CHECKING:
    from assistant.sandbox.sandbox import Sandbox
    from assistant.web.fetch import Fetcher


class Services:
    """`incognito` saves nothing. Without `personal` there is no memory, local file or code, and the library
    shows only with `documents`: that is what other programs get."""

    def __init__(
        self, settings: Settings, *, incognito: bool = False, personal: bool = True, documents: bool = True
    ) -> None:
        self.settings = settings
        self.incognito = incognito
        self.personal = personal
        self._documents = documents
        self._chat = ChatServer(settings)
        self._fetcher: Fetcher | None = None
        self.mcp = Servers(RESERVED | STEP_NAMES | {*LOOKUPS, *COMPUTING})
        self._told: set[str] = set()
        self._loading: threading.Thread | None = None
        self._retired: list[ChatServer | Fetcher] = []
        self._resources = contextlib.ExitStack()

    @cached_property
    def store(self) -> Store:
        # An incognito start must not create a home either.
        absent = self.incognito and not (self.settings.home / "assistant.db").exists()
        return self._resources.enter_context(
            contextlib.closing(Store(None if absent else self.settings.home, read_only=self.incognito))
        )

    @cached_property
    def library(self) -> Library:
        return Library(self.store, self.settings)

    @cached_property
    def current_library(self) -> LibraryView:
        """What searches read."""
        return LibraryView(self.library)

    @cached_property
    def vectors(self) -> VectorIndex:
        index = ViewVectors(self.store, self.settings, self._embedder, self.current_library)
        return self._resources.enter_context(contextlib.closing(index))

    @cached_property
    def conversations(self) -> Conversations:
        return Conversations(self._written)

    @cached_property
    def records(self) -> TurnRecords:
        return TurnRecords(self._written)

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.store)

    @cached_property
    def spaces(self) -> Spaces:
        return Spaces(self.store)

    @cached_property
    def watches(self) -> Watches:
        return Watches(self.store)

    @cached_property
    def memory(self) -> Memory:
        return Memory(
            self.store,
            self._embedder,
            self.research.selector.relevance,
            self.verifier.relation,
            turns=self._written,
        )

    @cached_property
    def verifier(self) -> Verifier:
        return Verifier()

    @cached_property
    def eraser(self) -> Eraser:
        return Eraser(self.store, self.library, self.vectors)

    @property
    def fetcher(self) -> "Fetcher":
        from assistant.web.fetch import Fetcher

        self._fetcher = self._fetcher or Fetcher(self.settings)
        return self._fetcher

    @cached_property
    def research(self) -> Research:
        pages = Library(self._written, self.settings) if self.incognito else self.library
        origins = EVERYTHING if self.personal else ("document", "zim") if self._documents else ()
        return Research(
            self.settings,
            self.current_library,
            pages,
            self.vectors,
            Selector(),
            lambda: self.fetcher,
            origins,
        )

    def research_in(self, space: Space | None) -> Research:
        """A space with no sources of its own has the web, and none of the user's documents."""
        return (
            replace(self.research, origins=("web",))
            if space and not (space.paths or space.sites)
            else self.research
        )

    def settings_in(self, space: Space | None) -> Settings:
        instructions = f"{self.settings.instructions}\n{space.instructions}".strip() if space else ""
        return self.settings.model_copy(update={"instructions": instructions}) if space else self.settings

    async def save_space(
        self,
        name: str,
        paths: Sequence[str] | None,
        sites: Sequence[str] | None,
        instructions: str | None,
        emit: Emit,
    ) -> Space:
        """What is None stays as it was. Its files join the library, so that no question waits for them."""
        from assistant.library.importing import add_to_library

        within = self.filter(sites or (), paths or (), None)
        space = self.spaces.save(
            name,
            None if paths is None else within.paths,
            None if sites is None else within.sites,
            instructions,
        )
        places = self.library.places
        if new := [path for path in within.paths if not (places.holds(path) or places.in_a_folder(path))]:
            for target, reason in (
                await add_to_library(self.library, self.vectors, self.fetcher, new, emit)
            ).failed:
                emit(Notice(f"Could not read {target}: {reason}"))
        return space

    async def model(self, emit: Emit) -> Model:
        """The chat model with a fresh budget."""
        emit(Progress("Loading the model"))
        with timed("load model", emit):
            profile = await load_profile(self.settings)
            await self._chat.client()
        profile = await tried(self._chat, profile, emit)
        limits = self.settings
        return Model(
            self._chat, profile, Budget(limits.max_model_calls, limits.max_tokens, limits.max_seconds), emit
        )

    async def tools_for(self, message: Message, history: History, emit: Emit) -> list[Tool]:
        """The few tools of the user's MCP servers that are nearest to the message. Other programs get none."""
        if not self.personal or message.mode != "auto" or message.only_searches:
            return []
        available = await self.mcp.available(self.settings)
        for problem in available.problems:
            if problem not in self._told:
                emit(Notice(problem))
        self._told = set(available.problems)
        if not available.tools:
            return []
        # "And in Paris?" is near to no tool, so the one that the last answer cited stays on offer.
        cited = {source.url for last in history.exchanges[-1:] for source in last.sources}
        nearest = await asyncio.to_thread(self._nearest.to, message.text, available.tools)
        return list(dict.fromkeys([*nearest, *(tool for tool in available.tools if tool.url in cited)]))

    async def route(self, text: str, history: list[dict[str, Any]], emit: Emit) -> Routed:
        """The first stage alone."""
        from assistant.turn.turn import Turn

        model, earlier = await self.model(emit), History.of_messages(history)
        turn = Turn(
            Message(text),
            earlier,
            self.settings,
            model,
            self.research,
            self.verifier,
            emit,
            refuse,
            self.memory,
            sandbox=partial(self.new_sandbox, "route"),
            outputs=partial(self.outputs, "route"),
            custom=await self.tools_for(Message(text), earlier, emit),
        )
        return await turn.understand()

    async def screen(self, text: str, emit: Emit, approve: Approver | None) -> Screen | None:
        """For queries that are made from the user's `text` outside a turn. None if no chat model answers."""
        try:
            return Screen(PrivacyGate(text), await self.model(emit), approve, emit)
        except AssistantError:
            return None

    async def outdated_by(self, text: str, suspects: Sequence[Fact], emit: Emit) -> list[Fact]:
        """For a fact that is added outside a turn."""
        return await changes.outdated(text, suspects, await self.model(emit))

    def find_conversations(self, words: str, space: str | None) -> list[Conversation]:
        """Those that hold the words, or failing that, those that are near them in meaning. This blocks."""
        items = self.conversations.items(space)
        if not words:
            return items
        inside = self.memory.messages.conversations_holding(words)
        if literal := [item for item in items if item.id in inside or words.lower() in item.title.lower()]:
            return literal
        by_id = {item.id: item for item in items}
        near = self.memory.messages.search(words, conversations=by_id if space else None)
        return list(dict.fromkeys(by_id[m.conversation] for m in near if m.conversation in by_id))

    def filter(self, sites: Sequence[str], paths: Sequence[str], since: str | date | None) -> Filter:
        return make_filter(self.store, sites, paths, since)

    async def search(
        self,
        query: str,
        emit: Emit,
        *,
        local: bool = False,
        within: Filter = EVERYWHERE,
        space: str | None = None,
    ) -> list[Source]:
        """The passages for a query, as it was typed and with no chat model."""
        inside = self.spaces.get(space) if space else None
        within = inside.limit(within) if inside else within
        found = await self.research_in(inside).as_typed(for_engine(query), within, emit, local=local)
        chosen = await asyncio.to_thread(pack, found, Policy.of(last_known_profile(self.settings)).evidence())
        return Evidence(ignore).add([item.passage for item in chosen])

    async def read(self, url_or_path: str, emit: Emit = ignore, approve: Approver = refuse) -> Document:
        if is_web(url_or_path):
            return (await self.research.open(url_or_path, emit, approve))[0]
        if not self.personal or "://" in url_or_path:
            raise AssistantError("refused", "Only http and https addresses can be read. Give one of those.")
        return await read_any(Path(url_or_path), lambda: self.library, approve, emit, again=False)

    async def warm(self) -> None:
        """Load the models and have the server read the long openings, so that the first turn waits for neither.

        The router's comes last, for a server that keeps only one.
        """
        model = await self.model(ignore)
        if not self.settings.offline:
            await model.write("warm-up", screen.request("hello", "hello"), max_tokens=1)
        opening = router_prompt.opening(capable=Policy.of(model.profile).capable)
        await model.write("warm-up", [*opening, router_prompt.request("hello", (), (), {}, 0)], max_tokens=1)
        await asyncio.to_thread(self.load_encoders().join)

    def load_encoders(self) -> threading.Thread:
        """Start loading the reranker and the entailment model. They need no GIL, so a second core does it unseen."""
        if self._loading is None:
            self._loading = threading.Thread(
                target=_call_each, args=(self.verifier.load, self.research.selector.reranker)
            )
            self._loading.start()
        return self._loading

    async def index_in_background(self) -> None:
        if self.incognito:
            return
        stop = threading.Event()
        try:
            await asyncio.to_thread(sync_until, self.library, stop)
            await asyncio.to_thread(self.vectors.catch_up, ignore, stop=stop)
            await asyncio.to_thread(self.memory.catch_up, stop)
        finally:
            stop.set()

    def new_sandbox(self, name: str) -> "Sandbox":
        from assistant.sandbox.sandbox import Sandbox

        return Sandbox(self.settings, self.outputs(name))

    def outputs(self, conversation: str) -> Path:
        """The folder for the files that a conversation writes. It is made when first written to."""
        if self.incognito:
            # A name that nobody can guess, so that nobody can have made the folder first.
            return Path(tempfile.gettempdir(), f"assistant-{os.urandom(8).hex()}")
        close_to_others(self.settings.home)
        return self.settings.home / "outputs" / conversation

    def change(self, **settings: Any) -> None:
        """For settings that leave the home folder as it is, such as `model` and `offline`."""
        before, self.settings = self.settings, self.settings.model_copy(update=settings)
        if self.settings.embed_model != before.embed_model:
            for name in ("_embedder", "_nearest", "vectors", "eraser", "research", "memory"):
                vars(self).pop(name, None)
        self._retired += [self._chat, *filter(None, [self._fetcher])]
        self._chat, self._fetcher = ChatServer(self.settings), None
        if "library" in vars(self):
            self.library.settings = self.settings
        if "research" in vars(self):
            self.research.settings = self.settings

    async def disconnect(self) -> None:
        """Connections belong to one event loop. They reopen when needed."""
        for connection in (self._chat, self.mcp, *filter(None, [self._fetcher]), *self._retired):
            await connection.aclose()
        self._retired.clear()

    async def aclose(self) -> None:
        await self.disconnect()
        self._resources.close()

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder(self.settings)

    @cached_property
    def _nearest(self) -> Nearest:
        return Nearest(self._embedder)

    @cached_property
    def _written(self) -> Store:
        """Where turns and fetched pages go."""
        return (
            self._resources.enter_context(contextlib.closing(Store(None))) if self.incognito else self.store
        )


def _call_each(*functions: Callable[[], object]) -> None:
    for function in functions:
        function()
