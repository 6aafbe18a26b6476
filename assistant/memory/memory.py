"""The parts of memory that need models, wired together for one home."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Sequence
from copy import copy

from assistant.core.budget import BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, Progress
from assistant.library.embeddings import Embedder
from assistant.memory import changes
from assistant.memory.conversations import Conversations
from assistant.memory.fact_search import FactSearch
from assistant.memory.facts import Fact, Facts, Saved, checked
from assistant.memory.meaning import Meaning
from assistant.memory.message_index import MessageIndex
from assistant.memory.message_search import MessageSearch, Relevance
from assistant.store.database import Store

# Of the facts that a text seems to contradict, those that the chat model finds out of date.
Judge = Callable[[str, Sequence[Fact]], Awaitable[list[Fact]]]


class Memory:
    def __init__(
        self,
        store: Store,
        embedder: Embedder,
        relevance: Relevance,
        relation: changes.Relate,
        *,
        turns: Store,
    ) -> None:
        """`turns` holds the conversations that may be searched. In incognito those are not the saved ones."""
        self.facts = Facts(store)
        self.meaning = Meaning(store, embedder)
        self.fact_search = FactSearch(self.facts, self.meaning)
        of_turns = self.meaning if turns is store else Meaning(turns, embedder)
        self.messages = MessageSearch(MessageIndex(turns, of_turns), relevance)
        self._relation = relation

    def in_space(self, space: str) -> "Memory":
        """Without the conversations of other spaces, and the facts that were learnt in them."""
        inside = copy(self)
        inside.facts = Facts(self.facts.store, space)
        inside.fact_search = FactSearch(inside.facts, self.meaning)
        return inside

    def conversations(self) -> list[str] | None:
        """Those that may be searched. None means all."""
        space = self.facts.space
        return [item.id for item in Conversations(self.messages.index.store).items(space)] if space else None

    async def keep(
        self, text: str, judge: Judge, emit: Emit, *, source: str, conversation: str | None = None
    ) -> Saved:
        """Save a fact, and mark those that it replaces. In any doubt, both stay."""
        text, outdated = checked(text), []
        if suspects := await asyncio.to_thread(changes.suspects, text, self.fact_search, self._relation):
            emit(Progress("Comparing with what is remembered"))
            try:
                outdated = await judge(text, suspects)
            except (AssistantError, BudgetSpent):
                listed = "; ".join(f"“{fact.text}” ({fact.id})" for fact in suspects)
                emit(Notice(f"No chat model could say whether this replaces {listed}, so all are kept."))
        return await asyncio.to_thread(
            self.facts.add, text, source=source, conversation=conversation, replacing=outdated
        )

    def catch_up(self, stop: threading.Event) -> None:
        """Make the vectors that are missing. This blocks."""
        if facts := self.facts.items():
            self.fact_search.vectors(facts)
        self.messages.index.add_vectors(stop=stop)
