"""Long-term facts, in the user's own words. One that is replaced stays, marked, until it is forgotten."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from assistant.core.errors import AssistantError, UsageError
from assistant.core.remedies import Remedy
from assistant.store.database import Store, as_id, now
from assistant.text.plain import one_line

MAX_LENGTH = 1000
OVERHEARD, EDITED = "learnt as you talked", "edited"


@dataclass(frozen=True)
class Fact:
    """`source`, `conversation` and `space` say where it was learnt. `learnt`, `used` and `superseded` are times."""

    id: int
    text: str
    learnt: str
    source: str
    conversation: str | None
    used: str | None = None
    superseded: str | None = None
    superseded_by: int | None = None
    space: str | None = None

    @property
    def is_corrected(self) -> bool:
        """Whether it is the wording from before an edit. Only that is saved later than what replaced it."""
        return self.superseded_by is not None and self.superseded_by < self.id

    @property
    def when(self) -> str:
        """The day on which it was said, from which a reader works out its "tomorrow" or "last week"."""
        verb = "corrected" if self.source == EDITED else "said"
        try:
            day = datetime.fromisoformat(self.learnt).astimezone()
        except (ValueError, OverflowError):  # A damaged date must not hide the fact.
            return f"{verb} earlier"
        return f"{verb} on {day:%A} {day.day} {day:%B %Y}"

    @property
    def dated(self) -> str:
        return f"{self.text} ({self.when})"

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"dated": self.dated}


@dataclass(frozen=True)
class Saved:
    fact: Fact
    replaced: list[Fact]
    is_new: bool = True


class Facts:
    def __init__(self, store: Store, space: str | None = None) -> None:
        self.store = store
        self.space = space

    def add(
        self, text: str, *, source: str, conversation: str | None = None, replacing: Iterable[Fact] = ()
    ) -> Saved:
        """A fact that is said again is kept once, with the new day: "I fly tomorrow" is about another flight."""
        with self.store.transaction():
            if same := self.known(text):
                self.store.change("UPDATE facts SET learnt = ? WHERE id = ?", now(), same.id)
                return Saved(self.get(same.id), [], is_new=False)
            added = self.store.change(
                "INSERT INTO facts (text, learnt, source, conversation, space) "
                "VALUES (?1, ?2, ?3, (SELECT id FROM conversations WHERE id = ?4), "
                "coalesce(?5, (SELECT space FROM conversations WHERE id = ?4)))",
                *(checked(text), now(), source, conversation, self.space),
            )
            for old in replacing:
                self.store.change(
                    "UPDATE facts SET superseded = ?, superseded_by = ? "
                    "WHERE id = ? AND text = ? AND superseded IS NULL",
                    *(now(), added, old.id, old.text),
                )
            self.store.set_state("undoable_fact", str(added))
            return Saved(self.get(added), self._select("WHERE superseded_by = ?", added))

    def known(self, text: str) -> Fact | None:
        """The current fact that says just this."""
        said = spelling(checked(text))
        return next((fact for fact in self.items() if spelling(fact.text) == said), None)

    def items(self, *, superseded: bool = False) -> list[Fact]:
        """Oldest first. Inside a space, those that were learnt in another are left out."""
        return self._select(
            "WHERE (? OR superseded IS NULL) AND coalesce(space = ?, true) ORDER BY learnt, id",
            superseded,
            self.space,
        )

    def get(self, id: int | str) -> Fact:
        if found := self._select("WHERE id = ?", as_id(str(id))):
            return found[0]
        raise AssistantError(
            "not_found", f"There is no memory {one_line(str(id), 40)}.", Remedy("list", "memory")
        )

    def earlier_versions(self, id: int) -> list[Fact]:
        """What this fact replaced, and what that replaced. Newest first."""
        return self._select(
            "WHERE id IN (WITH RECURSIVE older (id) AS (SELECT id FROM facts WHERE superseded_by = ? UNION "
            "SELECT f.id FROM facts f JOIN older ON f.superseded_by = older.id) SELECT id FROM older) "
            "ORDER BY superseded DESC, id DESC",
            id,
        )

    def edit(self, id: int | str, text: str) -> Fact:
        """The old wording becomes an earlier version. Forgetting needs it, to find that wording's copies."""
        with self.store.transaction():
            fact = self.get(id)
            if checked(text) != fact.text:
                self.store.change(
                    "INSERT INTO facts (text, learnt, source, conversation, space, used, superseded, superseded_by) "
                    "SELECT text, learnt, source, conversation, space, used, ?, id FROM facts WHERE id = ?",
                    *(now(), fact.id),
                )
                self.store.change(
                    "UPDATE facts SET text = ?, learnt = ?, source = ?, vector = NULL WHERE id = ?",
                    *(checked(text), now(), EDITED, fact.id),
                )
                self.store.set_state("undoable_fact", "")
            return self.get(id)

    def restore(self, id: int | str) -> Fact:
        """An edit is taken back, so that one wording holds. Another fact that replaced it stays: both may be true."""
        with self.store.transaction():
            if not (fact := self.get(id)).superseded:
                raise UsageError(f"Memory {fact.id} has not been replaced.")
            if fact.is_corrected and fact.superseded_by:
                self.store.change("DELETE FROM facts WHERE id = ?", fact.id)
                learnt, fact = fact.learnt, self.edit(fact.superseded_by, fact.text)
                self.store.change("UPDATE facts SET learnt = ? WHERE id = ?", learnt, fact.id)
            self.store.change(
                "UPDATE facts SET superseded = NULL, superseded_by = NULL WHERE id = ?", fact.id
            )
            return self.get(fact.id)

    def undoable(self) -> Fact | None:
        """The fact that was saved last, until it is undone, edited or forgotten."""
        return next(iter(self._select("WHERE id = ?", as_id(self.store.state("undoable_fact")))), None)

    def undo(self, fact: Fact) -> list[Fact]:
        """Take back a fact, and return those that it had replaced, which hold again. No message is touched."""
        with self.store.erasing():
            restored = [self.restore(old.id) for old in self._select("WHERE superseded_by = ?", fact.id)]
            self.store.change("DELETE FROM facts WHERE id = ?", fact.id)
        return restored

    def mark_used(self, facts: Iterable[Fact]) -> None:
        self.store.change(
            "UPDATE facts SET used = ? WHERE id IN (SELECT value FROM json_each(?))",
            *(now(), [fact.id for fact in facts]),
        )

    def way_of_learning(self) -> str | None:
        """What the user chose when asked. The setting `learn` overrides it."""
        return self.store.state("learn") or None

    def choose_way_of_learning(self, way: str) -> None:
        self.store.set_state("learn", way)

    def _select(self, clauses: str, *parameters: Any) -> list[Fact]:
        columns = "id, text, learnt, source, conversation, used, superseded, superseded_by, space"
        return [Fact(*row) for row in self.store.rows(f"SELECT {columns} FROM facts {clauses}", *parameters)]


def checked(text: str) -> str:
    line = one_line(text, MAX_LENGTH + 2)
    if not line:
        raise UsageError("There is nothing to remember. Give the fact as text.")
    if len(line) > MAX_LENGTH:
        raise UsageError(f"A memory holds at most {MAX_LENGTH} characters. Add longer text to the library.")
    return line


def spelling(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split()).rstrip(".!")
