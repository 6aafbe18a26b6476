"""What is kept of a turn beside its message and answer: the whole request, the steps, and why it failed."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from assistant.core.errors import AssistantError
from assistant.core.remedies import Remedy
from assistant.store.database import Store


@dataclass(frozen=True)
class TurnRecord:
    """`options` is None for a turn that was imported, or saved before requests were."""

    options: dict[str, Any] | None = None
    steps: list[str] = field(default_factory=list)
    error: AssistantError | None = None


class TurnRecords:
    """Steps and failures may repeat what was read, so triggers drop them when an erasure rewrites the answer."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def begin(self, turn: int, options: dict[str, Any]) -> None:
        self._store.change(
            "INSERT INTO turn_records (turn, options) SELECT id, ? FROM turns WHERE id = ?",
            json.dumps(options),
            turn,
        )

    def finish(
        self, turn: int, steps: Sequence[tuple[str, str | None]], error: AssistantError | None
    ) -> None:
        """Each step is its line, and the address of the page that it names."""
        with self._store.transaction():
            if error:
                remedy = error.remedy and asdict(error.remedy)
                failure = json.dumps({"code": error.code, "message": error.message, "remedy": remedy})
                self._store.change("UPDATE turn_records SET failure = ? WHERE turn = ?", failure, turn)
            for line, url in steps:
                self._store.change(
                    "INSERT INTO turn_steps SELECT id, ?, ? FROM turns WHERE id = ?", line, url, turn
                )

    def get(self, turn: int) -> TurnRecord:
        rows = self._store.rows("SELECT options, failure FROM turn_records WHERE turn = ?", turn)
        if not rows:
            return TurnRecord()
        options, failure = rows[0]
        lines = self._store.column("SELECT line FROM turn_steps WHERE turn = ? ORDER BY rowid", turn)
        return TurnRecord(json.loads(options), lines, _error(failure) if failure else None)


def _error(failure: str) -> AssistantError:
    saved = json.loads(failure)
    return AssistantError(saved["code"], saved["message"], saved["remedy"] and Remedy(**saved["remedy"]))
