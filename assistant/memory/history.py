"""The conversation as the model sees it: recent turns verbatim, older ones as a running summary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from assistant.core.answers import Answer, Source
from assistant.core.intent import PASTED_CHARACTERS, Attached
from assistant.memory.conversations import SavedTurn
from assistant.models.model import Model
from assistant.models.prompt import Part, count_tokens, shorten, total_tokens
from assistant.privacy.gate import PrivacyGate
from assistant.text.citations import without_marks
from assistant.text.plain import one_line
from assistant.text.words import terms

_WINDOW_SHARE = 0.33
_MOST_TOKENS = 6000
_SUMMARY_TOKENS = 140
_SUMMARISE = (
    "Summarise our conversation so far in at most four sentences. Keep names, numbers and what I told you."
)


@dataclass(frozen=True)
class Exchange:
    """One earlier turn. `private`: a prompt of it held private text.

    `sent` are its queries that left the machine, `columns` what its table asked of each document, and `query` the
    SQL that it ran.
    """

    message: str
    answer: str = ""
    sources: Sequence[Source] = ()
    attached: Attached = Attached()
    private: bool = False
    id: int = 0
    sent: Sequence[str] = ()
    columns: Sequence[str] = ()
    query: str = ""

    @classmethod
    def of(cls, turn: SavedTurn) -> "Exchange":
        answer = turn.answer or Answer("")
        return cls(
            turn.message,
            # Left in, the marks would teach the model to cite sources that it no longer has.
            without_marks(answer.answer) if answer.sources or answer.claims else answer.answer,
            answer.sources,
            turn.attached,
            # Nothing is known of a turn that never ended.
            private=turn.private or turn.answer is None,
            id=turn.id,
            sent=answer.sent,
            columns=answer.table.questions if answer.table else (),
            query=answer.query,
        )


@dataclass
class History:
    exchanges: list[Exchange] = field(default_factory=list)
    summary: str = ""
    summarised: int = 0

    @classmethod
    def of_messages(cls, messages: Sequence[Mapping[str, Any]]) -> "History":
        """Our own exports mark a message as `private`."""
        exchanges: list[Exchange] = []
        for message in messages:
            if message["role"] == "user":
                exchanges.append(Exchange(message["content"], id=len(exchanges) + 1))
            elif message["role"] == "assistant" and exchanges:
                exchanges[-1] = replace(exchanges[-1], answer=message["content"])
            if message.get("private") and exchanges:
                exchanges[-1] = replace(exchanges[-1], private=True)
        return cls(exchanges)

    @property
    def holds_private(self) -> bool:
        return any(_is_private(exchange) for exchange in self.exchanges)

    def inform(self, gate: PrivacyGate) -> None:
        """No answer is public for having been given: it may repeat whatever its prompt held."""
        for exchange in self.exchanges:
            pages = (f"{s.title} {s.text}" for s in exchange.sources if s.origin in ("web", "zim"))
            gate.publish(" ".join([*exchange.sent, *pages]))
            if _is_private(exchange):
                names = " ".join(file.name for file in exchange.attached.files)
                gate.keep_private(f"{exchange.message}\n{exchange.answer}\n{names}")
            else:
                gate.note_said(exchange.message)
        if self.holds_private:
            gate.keep_private(self.summary)

    @property
    def attached(self) -> Attached:
        """A file stays in the conversation, and so does the last piped text."""
        return reduce(Attached.then, (exchange.attached for exchange in self.exchanges), Attached())

    @property
    def recent(self) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if exchange.id > self.summarised]

    def parts(self, window: int) -> list[Part]:
        parts = []
        if self.summary:
            parts.append(Part("summary", "user", f"Our conversation so far: {self.summary}", optional=True))
            parts.append(Part("summary", "assistant", "Noted.", optional=True))
        recent = self.recent
        for number, exchange in enumerate(recent, len(self.exchanges) - len(recent) + 1):
            parts += _exchange_parts(exchange, f"turn {number}", window)
        return parts

    def recalled(self, message: str) -> str:
        """Summarised turns that share rare words with the message. A summary loses details; these do not."""
        older = [(e, terms(f"{e.message} {e.answer}")) for e in self.exchanges if e.id <= self.summarised]
        weights = {term: 1 / n for term in terms(message) if (n := sum(term in held for _, held in older))}
        scored = [(sum(weights.get(term, 0) for term in held), exchange) for exchange, held in older]
        best = sorted((pair for pair in scored if pair[0] >= 0.3), key=lambda pair: -pair[0])[:3]
        lines = [
            f'Earlier, I said: "{one_line(e.message, 400)}" You said: "{one_line(e.answer, 200)}"'
            for e in sorted((exchange for _, exchange in best), key=lambda exchange: exchange.id)
        ]
        return "\n".join(lines)

    def is_too_long(self, window: int) -> bool:
        return len(self.recent) > 2 and total_tokens(self.parts(window)) > _allowance(window)

    async def fold(self, model: Model) -> None:
        """Summarise all but the last turns. Doing many at once lets the server's cache hold in between."""
        window = model.profile.window
        request = [*self.parts(window), Part("request", "user", _SUMMARISE)]
        reply = await model.write("summary", request, max_tokens=_SUMMARY_TOKENS)
        recent, room = self.recent, _allowance(window) // 3
        keep = 1
        while (
            keep < len(recent) - 1
            and count_tokens(" ".join(e.message + e.answer for e in recent[-keep - 1 :])) < room
        ):
            keep += 1
        self.summary = one_line(reply.text, 1000) or self.summary
        self.summarised = recent[-keep - 1].id


def _is_private(exchange: Exchange) -> bool:
    return exchange.private or len(exchange.message) > PASTED_CHARACTERS


def _allowance(window: int) -> int:
    return min(int(window * _WINDOW_SHARE), _MOST_TOKENS)


def _exchange_parts(exchange: Exchange, name: str, window: int) -> list[Part]:
    room = _allowance(window) // 2
    return [
        Part(name, "user", shorten(exchange.message, room), optional=True),
        Part(name, "assistant", shorten(exchange.answer, room) or "(no answer)", optional=True),
    ]
