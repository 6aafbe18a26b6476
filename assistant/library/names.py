"""What files were called before they were renamed or deleted, since saved answers cite them by those names."""

from assistant.core.filter import folder_url
from assistant.store.database import Store


class FormerNames:
    def __init__(self, store: Store) -> None:
        self._store = store

    def record(self, document: int, url: str) -> None:
        """The name may go to another file, so the last turn that can have cited this one is kept with it."""
        self._store.change(
            "INSERT INTO former_names VALUES "
            "(?, ?, coalesce((SELECT id FROM turns WHERE answer NOT NULL ORDER BY id DESC LIMIT 1), 0))",
            *(url, document),
        )

    def of(self, document: int) -> list[str]:
        """Oldest first."""
        return self._store.column("SELECT url FROM former_names WHERE document = ? ORDER BY rowid", document)

    def documents_once_in(self, path: str) -> list[int]:
        """Those that had this name, or lay in a folder that had it."""
        start = folder_url(path)
        return self._store.column(
            "SELECT DISTINCT document FROM former_names WHERE url = ? OR (url >= ? AND url < ?)",
            *(start[:-1], start, start[:-1] + "0"),
        )

    def bearer(self, url: str, turn: int) -> int | None:
        """The document that this address meant in that turn."""
        found: int | None = self._store.value(
            """SELECT coalesce(
            (SELECT document FROM former_names WHERE url = ?1 AND last_turn >= ?2 ORDER BY rowid LIMIT 1),
            (SELECT id FROM documents WHERE url = ?1),
            (SELECT document FROM former_names WHERE url = ?1 ORDER BY rowid DESC LIMIT 1))""",
            *(url, turn),
        )
        return found

    def forget(self, document: int) -> None:
        for table in ("former_names", "document_digests"):
            self._store.change(f"DELETE FROM {table} WHERE document = ?", document)
