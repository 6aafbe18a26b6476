"""Conversations, saved turn by turn: the message when it is sent, the answer when it ends."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assistant.core.answers import Answer, Mode
from assistant.core.citing import cited_conversation
from assistant.core.errors import AssistantError
from assistant.core.intent import Attached
from assistant.core.remedies import Remedy
from assistant.library.zim import file_path
from assistant.memory import in_flight
from assistant.memory.contents import record_files
from assistant.store.database import Store, now
from assistant.store.failures import reading
from assistant.text.plain import one_line

TITLE_LENGTH = 80
UNTITLED = "Untitled"
WATCH_TITLE = "Watch: "

_IN_SPACE = "(?1 IS NULL OR space = ?1)"
_TURN = "SELECT id, message, answer, private, created, attachments FROM turns "


@dataclass(frozen=True)
class Conversation:
    id: str
    title: str
    updated: str
    turns: int
    space: str | None = None


@dataclass(frozen=True)
class SavedTurn:
    """`answer` is None if the turn never ended. A prompt of a `private` turn held private text."""

    id: int
    message: str
    answer: Answer | None
    private: bool
    created: str
    attached: Attached = Attached()

    @property
    def mode(self) -> Mode:
        """For trying it again. Its own mode is not saved, so a private turn that sent nothing stays off the web."""
        if not self.private or self.attached or (self.answer and self.answer.sent):
            return "auto"
        route = self.answer.route if self.answer else "search"
        return "chat" if route == "chat" else "compute" if route == "compute" else "library"


class Conversations:
    def __init__(self, store: Store) -> None:
        self.store = store

    def create(self, title: str, space: str | None = None) -> str:
        self._touch(conversation := os.urandom(5).hex(), title, space)
        return conversation

    def _touch(self, conversation: str, title: str, space: str | None) -> None:
        self.store.change(
            "INSERT INTO conversations (id, title, updated, space) "
            "VALUES (?, ?, ?, (SELECT name FROM spaces WHERE name = ?)) "
            "ON CONFLICT (id) DO UPDATE SET updated = excluded.updated",
            *(conversation, as_title(title), now("microseconds"), space),
        )

    def latest(self, space: str | None = None) -> str | None:
        """A watch's conversation is passed over: a timer may have written to it last."""
        unwatched = "NOT EXISTS (SELECT 1 FROM watches WHERE conversation = c.id)"
        found = self._select(f"WHERE {_IN_SPACE} AND {unwatched} ORDER BY updated DESC LIMIT 1", space)
        return found[0].id if found else None

    def space_of(self, conversation: str | None) -> str | None:
        return next((found.space for found in self._select("WHERE id = ?", conversation)), None)

    def resolve(self, id_or_prefix: str) -> str:
        prefix = (cited_conversation(id_or_prefix) or id_or_prefix).strip().lower()
        rows = self.store.rows("SELECT id FROM conversations WHERE substr(id, 1, ?) = ?", len(prefix), prefix)
        if not prefix or not rows:
            raise _not_found(id_or_prefix)
        if len(rows) > 1:
            raise AssistantError(
                "ambiguous", f"{len(rows)} conversations start with {prefix}. Give more of it."
            )
        return str(rows[0][0])

    def get(self, id: str) -> Conversation:
        found = self._select("WHERE id = ?", id)
        if not found:
            raise _not_found(id)
        return found[0]

    def items(self, space: str | None = None) -> list[Conversation]:
        return self._select(f"WHERE {_IN_SPACE} ORDER BY updated DESC", space)

    def recent(self, limit: int) -> list[Conversation]:
        return self._select("ORDER BY updated DESC LIMIT ?", limit)

    def rename(self, id: str, title: str) -> None:
        self.store.change("UPDATE conversations SET title = ? WHERE id = ?", as_title(title), self.get(id).id)

    def begin_turn(
        self, conversation: str, message: str, attached: Attached | None = None, space: str | None = None
    ) -> int:
        with self.store.transaction():
            # The conversation may have been erased, here or in another process, since the last turn.
            self._touch(conversation, message, space)
            turn = self.store.change(
                "INSERT INTO turns (conversation, created, message, attachments) VALUES (?, ?, ?, ?)",
                *(conversation, now(), message, _saved(attached)),
            )
        record_files(self.store, turn, attached.files if attached else ())
        return turn

    def finish_turn(self, turn: int, answer: Answer, *, private: bool, facts: Iterable[int] = ()) -> bool:
        """`facts` are those that the model was shown. Returns False if an erasure keeps the answer from being saved."""
        with self.store.transaction():
            if erased := in_flight.drew_on_erased(self.store, turn, answer, facts):
                answer = Answer("", notices=[in_flight.NOT_SAVED], conversation=answer.conversation)
            self.rewrite_answer(turn, answer, private=private)
        cited = {source.url.partition("#")[0] for source in answer.sources if source.url.startswith("file:")}
        record_files(self.store, turn, map(file_path, cited))
        return not erased

    def rewrite_answer(self, turn: int, answer: Answer, *, private: bool) -> None:
        saved = json.dumps(answer.to_json(), ensure_ascii=False)
        self.store.change("UPDATE turns SET answer = ?, private = ? WHERE id = ?", saved, private, turn)

    def replace_turn(self, turn: SavedTurn) -> None:
        """Save its answer and attachments as an erasure has left them."""
        self.store.change("UPDATE turns SET attachments = ? WHERE id = ?", _saved(turn.attached), turn.id)
        if turn.answer:
            self.rewrite_answer(turn.id, turn.answer, private=turn.private)

    def discard_turn(self, conversation: str, turn: int) -> bool:
        """Erase a turn that should not have been saved. Returns whether its conversation is left."""
        with self.store.erasing():
            self.store.change("DELETE FROM turns WHERE id = ?", turn)
            if self.store.value("SELECT 1 FROM turns WHERE conversation = ?", conversation):
                return True
            self.store.change("DELETE FROM conversations WHERE id = ?", conversation)
            return False

    def turns(
        self, conversation: str, last: int | None = None, *, before: int | None = None, after: int = 0
    ) -> list[SavedTurn]:
        """Oldest first. `before` and `after` are ids of turns."""
        rows = self.store.rows(
            _TURN + "WHERE conversation = ? AND id > ? AND id < coalesce(?, id + 1) ORDER BY id DESC LIMIT ?",
            *(conversation, after, before, -1 if last is None else last),
        )
        return [self._turn(*row) for row in reversed(rows)]

    def _turn(
        self, id: int, message: str, answer: str | None, private: int, at: str, kept: str | None
    ) -> SavedTurn:
        with reading(self.store.file, f"turn {id}"):
            ended = Answer.from_json(json.loads(answer)) if answer else None
            return SavedTurn(id, message, ended, bool(private), at, _attached(kept))

    def messages(self, conversation: str) -> list[dict[str, Any]]:
        """Those of a private turn are marked, so that they stay private when they are given back as history."""
        messages: list[dict[str, Any]] = []
        for turn in self.turns(conversation):
            mark = {"private": True} if turn.private or turn.answer is None else {}
            if turn.message:  # An imported conversation may open with the assistant.
                messages.append({"role": "user", "content": turn.message, **mark})
            if turn.answer and turn.answer.answer:
                messages.append({"role": "assistant", "content": turn.answer.answer, **mark})
        return messages

    def summary(self, conversation: str) -> tuple[str, int]:
        """The running summary, and the id of the last turn that it covers."""
        rows = self.store.rows("SELECT summary, summary_upto FROM conversations WHERE id = ?", conversation)
        return rows[0] if rows else ("", 0)

    def set_summary(self, conversation: str, text: str, upto: int, during: int | None = None) -> None:
        """`during` is the turn that wrote it. One written from turns that have since been erased is dropped."""
        with self.store.transaction():
            if during and in_flight.was_erased(self.store, during, in_flight.context_address(conversation)):
                return
            self.store.change(
                "UPDATE conversations SET summary = ?, summary_upto = ? WHERE id = ?",
                text,
                upto,
                conversation,
            )

    def _select(self, clauses: str, *parameters: Any) -> list[Conversation]:
        rows = self.store.rows(
            "SELECT id, title, substr(updated, 1, 19) || 'Z', "
            "(SELECT count(*) FROM turns WHERE conversation = c.id), space FROM conversations c " + clauses,
            *parameters,
        )
        return [Conversation(*row) for row in rows]


def _saved(attached: Attached | None) -> str | None:
    if not attached:
        return None
    files = [str(file.absolute()) for file in attached.files]
    return json.dumps({"files": files, "piped": attached.piped}, ensure_ascii=False)


def _attached(kept: str | None) -> Attached:
    saved = json.loads(kept or "{}")
    return Attached(tuple(map(Path, saved.get("files", ()))), saved.get("piped", ""))


def as_title(text: str) -> str:
    return one_line(text, TITLE_LENGTH) or UNTITLED


def is_titled_after(title: str, turn: SavedTurn) -> bool:
    """Whether a title was made from this turn's message, and not given by the user."""
    return title in (as_title(turn.message), as_title(f"{WATCH_TITLE}{turn.message}"))


def _not_found(name: str) -> AssistantError:
    return AssistantError(
        "not_found", f"There is no conversation “{one_line(name, 40)}”.", Remedy("list", "history")
    )
