"""Finding messages by their words and their meaning."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from math import log

from assistant.core.citing import conversation_url
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, ignore
from assistant.core.wording import count
from assistant.library import similarity, word_search
from assistant.library.bm25 import terms
from assistant.library.word_search import Where
from assistant.memory.facts import Facts
from assistant.memory.message_index import MessageIndex
from assistant.memory.traces import Gist, Wording
from assistant.text.words import STOP_WORDS, stem, words

# The cross-encoder's logit for each text, or None where it cannot judge.
Relevance = Callable[[str, Sequence[str]], list[float] | None]

_CATCH_UP_SECONDS = 2
_LISTED, _RERANKED = 100, 30
_SHORTLIST = 400
_NEAR = 2.5  # In the units of `Meaning.nearness`.
_FUSION = 20
# A reply often lacks the words of what it replies to.
_PREVIOUS_WEIGHT = 0.4


@dataclass(frozen=True)
class Found:
    """`text` is the message, or the matching part of a long one."""

    piece: int
    conversation: str
    title: str
    turn: int
    role: str
    created: str
    text: str
    relevance: float | None = None


class MessageSearch:
    """Every method blocks."""

    def __init__(self, index: MessageIndex, relevance: Relevance) -> None:
        self.index = index
        self._store = index.store
        self._relevance = relevance

    def search(
        self,
        query: str,
        limit: int = 20,
        since: date | None = None,
        emit: Emit = ignore,
        besides: str | None = None,
        conversations: Collection[str] | None = None,
    ) -> list[Found]:
        """Best first, and one piece of a message at most.

        `besides` is a question about earlier conversations. It is left out, as are the answers to its like, and
        what the user has since corrected.
        With `conversations`, only those with these ids are searched.
        """
        if not terms(query):
            return []
        self.index.add_words()
        where = _where(since, conversations)
        scores: defaultdict[int, float] = defaultdict(float)
        for ranking in (self._by_words(query, where), self._by_meaning(query, where, emit)):
            for place, piece in enumerate(ranking):
                scores[piece] += 1 / (_FUSION + place)
        found = self._read(sorted(scores, key=lambda piece: -scores[piece])[: max(limit, _RERANKED)], besides)
        if found and (logits := self._relevance(query, [item.text for item in found])):
            judged = [replace(item, relevance=logit) for item, logit in zip(found, logits, strict=True)]
            order = sorted(range(len(found)), key=lambda at: log(at + 1) - logits[at])
            found = [judged[at] for at in order]
        messages: dict[tuple[int, str], Found] = {}
        for item in found:
            messages.setdefault((item.turn, item.role), item)
        return list(messages.values())[:limit]

    def after(self, found: Found, besides: str) -> list[Found]:
        """What was said next."""
        pieces = self._store.column(
            "SELECT p.id FROM turns t JOIN pieces p ON p.turn = t.id WHERE conversation = ? "
            "AND (t.id, p.id) > (?, ?) ORDER BY t.id, p.id LIMIT 2",
            *(found.conversation, found.turn, found.piece),
        )
        return self._read(pieces, besides)

    def conversations_holding(self, typed: str) -> set[str]:
        """Those with a message that has every word, or its start. It is quick enough to follow typing."""
        every = words(typed)
        if not (wanted := [word for word in every if word not in STOP_WORDS] or every):
            return set()
        self.index.add_words()
        holding = self._store.column(
            "SELECT DISTINCT conversation FROM piece_words CROSS JOIN pieces p ON p.id = piece_words.rowid "
            "CROSS JOIN turns t ON t.id = p.turn WHERE body MATCH ?",
            " AND ".join(f'"{stem(word)}"*' for word in wanted),
        )
        return set(holding)

    def _by_words(self, query: str, where: Where | None) -> list[int]:
        scores = word_search.search(self._store, word_search.PIECES, query, _SHORTLIST, where)
        with_previous = {
            piece: score + _PREVIOUS_WEIGHT * scores.get(piece - 1, 0) for piece, score in scores.items()
        }
        return sorted(with_previous, key=lambda piece: -with_previous[piece])[:_LISTED]

    def _by_meaning(self, query: str, where: Where | None, emit: Emit) -> list[int]:
        meaning = self.index.meaning
        try:
            self.index.add_vectors(emit, _CATCH_UP_SECONDS)
            if waiting := self.index.pending():
                emit(Notice(f"{count(waiting, 'older message')} can be found by their words alone so far."))
            sql, parameters = where or Where("true")
            among = self._store.column(f"SELECT id FROM pieces WHERE {sql}", *parameters)
            if not (meaning.is_current and among):
                return []
            vector = meaning.query(query)
            near = similarity.nearest(self._store, "piece_vectors", vector, among, _LISTED)
            nearness = meaning.nearness(vector, near.values())
        except AssistantError as error:
            emit(
                Notice(
                    f"{error.message} Until then, messages are searched by their words alone.", error.remedy
                )
            )
            return []
        return [piece for piece, score in zip(near, nearness, strict=True) if score >= _NEAR]

    def _read(self, pieces: list[int], besides: str | None) -> list[Found]:
        rows = self._store.rows(
            "SELECT p.id, c.id, c.title, t.id, p.role, p.created, p.text FROM json_each(?1) j "
            "CROSS JOIN pieces p ON p.id = j.value CROSS JOIN turns t ON t.id = p.turn "
            "CROSS JOIN conversations c ON c.id = t.conversation "
            "WHERE ?2 IS NULL OR NOT (t.message = ?2 OR instr(coalesce(t.answer, ''), ?3)) ORDER BY j.key",
            *(pieces, besides, f'"url": "{conversation_url("")}'),
        )
        found = [Found(*row) for row in rows]
        return found if besides is None else self._without_corrected(found)

    def _without_corrected(self, found: list[Found]) -> list[Found]:
        """The turns that state a memory as it was before an edit, or drew on that, must not answer in its place."""
        facts = {fact.id: fact for fact in Facts(self._store).items(superseded=True)}
        for old in (fact for fact in facts.values() if fact.is_corrected):
            wrong, right = Gist(old.text), Wording([facts[old.superseded_by or 0].text])
            rows = self._store.rows(
                "SELECT id, message, instr(answer, ?) FROM turns WHERE id IN (SELECT value FROM json_each(?))",
                *(json.dumps(f"“{old.text}”", ensure_ascii=False)[1:-1], [item.turn for item in found]),
            )
            stale = {
                turn
                for turn, said, drew_on in rows
                if drew_on or (wrong.is_in(said) and not right.is_in(said))
            }
            found = [
                item
                for item in found
                if right.is_in(item.text) or not (item.turn in stale or wrong.is_in(item.text))
            ]
        return found


def _where(since: date | None, conversations: Collection[str] | None) -> Where | None:
    conditions: dict[str, object] = {}
    if since:
        conditions["created >= ?"] = datetime.combine(since, time()).astimezone(UTC).isoformat()[:19]
    if conversations is not None:
        listed = "(SELECT conversation FROM turns WHERE id = turn) IN (SELECT value FROM json_each(?))"
        conditions[listed] = list(conversations)
    return Where(" AND ".join(conditions), list(conditions.values())) if conditions else None
