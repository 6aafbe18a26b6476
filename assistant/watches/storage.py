"""Questions that are kept and asked again. What each has found is in its conversation."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import TypeAdapter

from assistant.core.errors import AssistantError
from assistant.core.intent import Intent
from assistant.core.remedies import Remedy
from assistant.store.database import Store, as_id, now
from assistant.store.failures import reading
from assistant.text.plain import one_line

NOWHERE_TO_LOOK = (
    "The files that it watched were removed from the library. Remove the watch, or add it again."
)


@dataclass(frozen=True)
class Search:
    """How to look again with no model. `since` is as it was typed, so that "7d" moves with the days.

    A `stopped` search has lost all its places to erasures. With none, it would look everywhere.
    """

    intent: Intent
    sites: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    since: str | None = None
    space: str | None = None
    stopped: bool = False


@dataclass(frozen=True)
class Seen:
    """Digests: of the evidence at the last look, and of every passage on the pages that it came from."""

    evidence: frozenset[str] = frozenset()
    pages: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Watch:
    """`conversation` is None once the user has deleted it. `unread` counts changes. `error` is of the last look."""

    id: int
    question: str
    search: Search = field(repr=False)
    conversation: str | None
    checked: str
    unread: int
    error: str | None

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "search"} | {
            "space": self.search.space
        }


class Watches:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, question: str, search: Search, conversation: str, seen: Seen) -> Watch:
        added = self._store.change(
            "INSERT INTO watches (question, search, conversation, checked, seen) VALUES (?, ?, ?, ?, ?)",
            *(question, _saved(search), conversation, now(), _packed(seen)),
        )
        return self.get(added)

    def items(self, space: str | None = None) -> list[Watch]:
        rows = self._store.rows(
            "SELECT id, question, search, conversation, checked, unread, error FROM watches ORDER BY id"
        )
        with reading(self._store.file, "a watch"):
            read = TypeAdapter(Search).validate_python
            watches = [
                Watch(id, question, read(json.loads(search)), *rest) for id, question, search, *rest in rows
            ]
        return [watch for watch in watches if space in (None, watch.search.space)]

    def get(self, id: int | str) -> Watch:
        if found := [watch for watch in self.items() if watch.id == as_id(str(id).strip())]:
            return found[0]
        raise AssistantError(
            "not_found", f"There is no watch {one_line(str(id), 40)}.", Remedy("list", "watch")
        )

    def seen(self, watch: Watch) -> Seen:
        saved = self._store.value("SELECT seen FROM watches WHERE id = ?", watch.id) or "|"
        return Seen(*(frozenset(part.split()) for part in saved.split("|")))

    def record(self, watch: Watch, conversation: str | None, seen: Seen, changes: int) -> None:
        self._store.change(
            "UPDATE watches SET conversation = (SELECT id FROM conversations WHERE id = ?), checked = ?, seen = ?, "
            "unread = unread + ?, error = NULL WHERE id = ?",
            *(conversation, now(), _packed(seen), changes, watch.id),
        )

    def note_error(self, id: int, error: str) -> None:
        self._store.change("UPDATE watches SET error = ? WHERE id = ?", one_line(error, 1000), id)

    def withdraw(self, watch: Watch, paths: Collection[str]) -> None:
        """Stop it from reading these of its paths, which were removed. Its last error may name them, and goes."""
        left = tuple(path for path in watch.search.paths if path not in paths)
        search = replace(watch.search, paths=left)
        if paths and not (left or search.sites):
            search = replace(search, intent=Intent(), stopped=True)
        self._store.change(
            "UPDATE watches SET search = ?, error = ? WHERE id = ?",
            *(_saved(search), NOWHERE_TO_LOOK if search.stopped else None, watch.id),
        )

    def mark_read(self, conversation: str | None) -> None:
        if not self._store.read_only:
            self._store.change(
                "UPDATE watches SET unread = 0 WHERE conversation = ? AND unread", conversation
            )

    def remove(self, id: int | str) -> Watch:
        """Its conversation stays."""
        watch = self.get(id)
        with self._store.erasing():
            self._store.change("DELETE FROM watches WHERE id = ?", watch.id)
        return watch


def _saved(search: Search) -> str:
    return json.dumps(TypeAdapter(Search).dump_python(search), default=str)


def _packed(seen: Seen) -> str:
    return f"{' '.join(sorted(seen.evidence))}|{' '.join(sorted(seen.pages))}"
