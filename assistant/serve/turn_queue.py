"""Runs the turns of all clients, one at a time: the model has one cache, and each turn would evict the other's."""

import asyncio
import hashlib
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace

from assistant.app.services import Services
from assistant.app.session import Session
from assistant.app.values import Exchange, History
from assistant.core.answers import Mode
from assistant.core.events import Event
from assistant.serve.content import Content, answer_in, cites_a_file
from assistant.serve.open_webui import as_one_text
from assistant.serve.replies import Refusal
from assistant.serve.requests import MODELS, Asked

MOST_REQUESTS = 32
_REMEMBERED = 64


class TurnQueue:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._working = asyncio.Lock()
        self._admitted = 0
        self._recent: dict[bytes, Exchange] = {}

    @contextmanager
    def place(self) -> Iterator[None]:
        if self._admitted >= MOST_REQUESTS:
            raise Refusal(429, "busy", f"{MOST_REQUESTS} requests are waiting already. Try again later.")
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1

    async def turn(self, asked: Asked, content: Content) -> AsyncGenerator[Event]:
        """The caller writes its reply to `content`, by which the turn is known when a client sends it back."""
        async with self._working:
            session = Session(self._services, given=[] if asked.is_task else self._history(asked))
            mode: Mode = "chat" if asked.is_task else "auto"
            strategy = "direct" if asked.is_task else MODELS[asked.model]
            try:
                events = session.stream(
                    asked.text, mode=mode, strategy=strategy, attached=as_one_text(asked.files)
                )
                async with aclosing(events):
                    async for event in events:
                        yield event
            finally:
                if (exchange := self._take_back(session)) and content.text and not asked.is_task:
                    self._remember(_key(asked.text, content.text), exchange)

    def _remember(self, key: bytes, exchange: Exchange) -> None:
        """A client sends back text alone, and "shorter" must be checked against the answer's sources."""
        self._recent[key] = exchange
        if len(self._recent) > _REMEMBERED:
            del self._recent[next(iter(self._recent))]

    def _history(self, asked: Asked) -> list[Exchange]:
        history = []
        for given in History.of_messages(asked.earlier).exchanges:
            known = self._recent.get(_key(given.message, given.answer))
            read = replace(given, answer=answer_in(given.answer), private=cites_a_file(given.answer))
            history.append(replace(known or read, id=given.id))
        return history

    def _take_back(self, session: Session) -> Exchange | None:
        """The incognito store is in memory, and would grow with every turn."""
        if not (conversation := session.conversation):
            return None
        conversations, exchange = self._services.conversations, None
        for saved in conversations.turns(conversation):
            exchange = Exchange.of(saved)
            conversations.discard_turn(conversation, saved.id)
        return exchange


def _key(message: str, content: str) -> bytes:
    return hashlib.sha256("\0".join([message, *content.split()]).encode()).digest()
