"""The copies that saved turns keep of what is being erased. A copy is known by its origin, never by its words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from assistant.core.answers import Answer, Source
from assistant.core.citing import cited_conversation, conversation_url
from assistant.library.library import Library
from assistant.memory.conversations import Conversation, Conversations, SavedTurn
from assistant.memory.erasure import Erasure

REMOVED = "Removed source"
_PIPED = "stdin:"


@dataclass(frozen=True)
class Cleaned:
    """A turn as it is `saved`, and `clean` of its copies. `cites`: its answer drew on what is erased."""

    conversation: Conversation
    saved: SavedTurn
    clean: SavedTurn
    cites: bool


class Copies:
    def __init__(self, library: Library, erasure: Erasure) -> None:
        self._library, self._erasure = library, erasure
        self._files = {file.absolute().as_uri() for file in erasure.files}
        alike = "SELECT turn, url FROM turn_files WHERE digest IN (SELECT value FROM json_each(?))"
        self._same_content = set(library.store.rows(alike, erasure.digests))
        self._quoted_facts = [f"“{fact.text}{end}" for fact in erasure.facts for end in ("”", " (")]
        self._addresses = {*erasure.removal.paths, *erasure.removal.urls}

    def in_turns(self) -> Iterator[Cleaned]:
        """Every turn that is not itself erased, conversation by conversation."""
        erasure, conversations = self._erasure, Conversations(self._library.store)
        for conversation in conversations.items():
            if conversation.id in erasure.conversations:
                continue
            is_piped = False  # Piped text stays in a conversation until other text is piped.
            for turn in conversations.turns(conversation.id):
                if turn.attached.piped:
                    is_piped = " ".join(turn.attached.piped.split()) in erasure.texts
                if turn.id not in erasure.turns:
                    yield self._cleaned(conversation, turn, is_piped)

    def _cleaned(self, conversation: Conversation, turn: SavedTurn, is_piped: bool) -> Cleaned:
        answer = turn.answer or Answer("")
        urls = {source.url for source in answer.sources}
        if answer.table:
            urls |= {row.url for row in answer.table.rows} | {item.url for item in answer.table.left_out}
        gone = {url for url in urls if (is_piped if url == _PIPED else self._is_copy(url, turn.id))}
        files = tuple(file for file in turn.attached.files if not self._is_copy(_address(file), turn.id))
        attached = replace(turn.attached, files=files, piped="" if is_piped else turn.attached.piped)
        clean = replace(turn, attached=attached, answer=turn.answer and self._redacted(turn.answer, gone))
        return Cleaned(conversation, turn, clean, cites=bool(gone) or attached != turn.attached)

    def _is_copy(self, address: str, turn: int) -> bool:
        erasure, url = self._erasure, address.partition("#")[0]
        if conversation := cited_conversation(address):
            turns = (conversation_url(conversation, erased) for erased in erasure.turns)
            return conversation in erasure.conversations or address in turns
        if not url.startswith("file:"):
            return address in erasure.removal.urls or url in erasure.removal.urls
        if url in self._files or (turn, url) in self._same_content:
            return True
        bearer = self._library.former_names.bearer(url, turn)
        return bearer in erasure.removal.documents or (bearer is None and erasure.removal.covers(url))

    def _redacted(self, answer: Answer, gone: set[str]) -> Answer:
        """Citation numbers stay, so that the answer still reads correctly."""
        numbers = {source.n for source in answer.sources if source.url in gone}
        # A query's result, and its chart, come from every sheet that it read, and a table's from every row.
        computed = {source.n for source in answer.sources if source.origin == "computed"}
        if is_computed_from_it := bool(numbers & computed or (answer.table and gone)):
            numbers |= computed

        def is_derived(text: str) -> bool:
            """Whether a query, a step or a notice was made from what is erased."""
            if any(quoted in text for quoted in self._quoted_facts):
                return True
            return bool(gone) and (
                self._erasure.wording.is_in(text) or any(a in text for a in self._addresses)
            )

        table = answer.table and replace(
            answer.table,
            rows=[row for row in answer.table.rows if row.url not in gone],
            left_out=[item for item in answer.table.left_out if item.url not in gone],
        )
        return replace(
            answer,
            table=table,
            sources=[
                Source(source.n, "", REMOVED, "", origin=source.origin) if source.n in numbers else source
                for source in answer.sources
            ],
            claims=[
                replace(claim, quote="", reason="") if numbers.intersection(claim.sources) else claim
                for claim in answer.claims
            ],
            queries=[query for query in answer.queries if not is_derived(query)],
            steps=[step for step in answer.steps if not any(map(is_derived, texts_of(step)))],
            query="" if is_computed_from_it else answer.query,
            files=[] if is_computed_from_it else answer.files,
            notices=[notice for notice in answer.notices if not is_derived(notice)],
        )


def texts_of(step: dict[str, Any]) -> list[str]:
    arguments = step["arguments"]
    return list(map(str, arguments.values() if isinstance(arguments, dict) else [arguments]))


def _address(file: Path) -> str:
    return file.resolve().as_uri()
