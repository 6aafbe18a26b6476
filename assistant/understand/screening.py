"""Decides what a search may carry: the public question, or what the user allows, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile

from pydantic import BaseModel, Field

from assistant.core.approval import ApprovalRequest, Approver
from assistant.core.events import Emit, Notice, Progress
from assistant.core.intent import Intent
from assistant.models.model import Model
from assistant.models.prompt import Part
from assistant.privacy.gate import PrivacyGate
from assistant.privacy.identifiers import identifiers
from assistant.prompts.privacy import parting_request
from assistant.text.plain import one_line
from assistant.text.words import terms
from assistant.understand.queries import for_engine

_KEPT_LOCAL = (
    "The web was not searched, as “{query}” holds private words: {words}. Ask again without them, "
    "or send it yourself with `assistant search`."
)


class Parted(BaseModel):
    private: list[str] = Field(max_length=8)
    search: str


@dataclass
class Screen:
    """`ask` is None when nobody is there. `follows_documents`: the last answer came from the user's files."""

    gate: PrivacyGate
    model: Model
    opening: Sequence[Part]
    ask: Approver | None
    emit: Emit
    follows_documents: bool = False
    offline: bool = False
    _refused: bool = field(default=False, init=False)

    async def __call__(self, intent: Intent) -> Intent:
        gate, queries = self.gate, " ".join(intent.queries)
        if intent.is_local or self.offline or intent.scope.urls or not queries:
            return intent
        gate.keep_from_searches(" ".join(identifiers(queries)))
        if self.follows_documents and gate.private_words(queries) and not gate.asks_for_the_web:
            return _local(intent)
        if gate.is_unread(queries) or not self._sendable(intent):
            intent = await self._parted(intent)
        if sendable := self._sendable(intent):
            return replace(intent, queries=sendable)
        query = intent.queries[0]
        if self.ask and not self._refused and (await self.ask(ApprovalRequest("search", query))).granted:
            gate.allow(query)
            return replace(intent, queries=(query,))
        self._refused = True
        self.emit(Notice(_KEPT_LOCAL.format(query=query, words=" ".join(gate.unsearchable_words(query)))))
        return _local(intent)

    def _sendable(self, intent: Intent) -> tuple[str, ...]:
        return tuple(query for query in intent.queries if not self.gate.unsearchable_words(query))

    async def _parted(self, intent: Intent) -> Intent:
        """The model names the particulars and words a query without them. The gate then holds it to that."""
        self.emit(Progress("Leaving out private details"))
        gate, question = self.gate, one_line(intent.question, 1500)
        parts = [*self.opening, *parting_request(question)]
        reply = await self.model.structured("privacy", parts, Parted, max_tokens=150)
        if reply is None:
            gate.keep_from_searches(" ".join(intent.queries))
            return intent
        gate.keep_from_searches(
            " ".join(_bare(part) for part in reply.private if terms(part) & terms(question))
        )
        gate.mark_read(" ".join([question, *intent.queries, reply.search]))
        is_public = self._sendable(intent) == intent.queries and not intent.personal
        if is_public or not terms(reply.search):
            return intent
        return replace(intent, queries=(for_engine(reply.search),))


def _bare(particular: str) -> str:
    """A model copies "landlord Mr Bell" or "flat 3B". What stands in lower case before the rest only describes it."""
    return (
        " ".join(dropwhile(lambda word: word.isalpha() and word.islower(), particular.split())) or particular
    )


def _local(intent: Intent) -> Intent:
    return replace(intent, scope=replace(intent.scope, place="library"), kept_local=True)
