"""The folders and files that the user added, and what was last seen in them."""

import os
from dataclasses import dataclass
from pathlib import Path

from assistant.core.filter import folder_url
from assistant.core.wording import count
from assistant.library.walk import Seen
from assistant.store.database import Store


@dataclass(frozen=True)
class File:
    """A file that could not be read has a `failure`."""

    place: str
    signature: str
    device: int
    digest: str
    document: int | None
    failure: str | None


@dataclass(frozen=True)
class Folder:
    path: str
    documents: int
    failed: int
    available: bool

    @property
    def summary(self) -> str:
        unread = f", {self.failed} unreadable" if self.failed else ""
        return count(self.documents, "document") + unread + ("" if self.available else ", out of reach")


def is_within(path: str, place: str) -> bool:
    return path == place or path.startswith(place.rstrip(os.sep) + os.sep)


def identity(path: str) -> str:
    """Tells a folder from the bare mount point that takes its name when its drive is unplugged."""
    status = Path(path).stat()
    return f"{status.st_dev}:{status.st_ino}"


class Places:
    """Paths are stored as bytes, since a name need not be valid text."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, path: str, kind: str) -> None:
        """Adding a folder again brings back what was removed from it."""
        mark = identity(path) if kind == "folder" else ""
        with self._store.transaction():
            for excluded in self.of_kind("excluded"):
                if is_within(excluded, path):
                    self.drop(excluded)
            self._put(path, kind, mark)

    def of_kind(self, kind: str) -> dict[str, str]:
        """Each path with its identity. The kinds are folder, file and excluded."""
        rows = self._store.rows("SELECT path, identity FROM places WHERE kind = ? ORDER BY path", kind)
        return {os.fsdecode(path): mark for path, mark in rows}

    def holds(self, place: str) -> bool:
        return bool(
            self._store.value(
                "SELECT 1 FROM places WHERE path = ? AND kind != 'excluded'", os.fsencode(place)
            )
        )

    def drop(self, place: str) -> None:
        self._store.change("DELETE FROM places WHERE path = ?", os.fsencode(place))

    def remove(self, path: str) -> None:
        """Stop following a file or folder, even if it lies in a folder that is still followed."""
        with self._store.transaction():
            for (place,) in self._store.rows("SELECT path FROM places"):
                if is_within(os.fsdecode(place), path):
                    self.drop(os.fsdecode(place))
            self._store.change(f"DELETE FROM files WHERE {_UNDER}", *_under(path))
            if any(is_within(path, folder) for folder in self.of_kind("folder")):
                self._put(path, "excluded", "")

    def folders(self) -> list[Folder]:
        counts = f"SELECT count(document), count(nullif(failure, '')) FROM files WHERE {_UNDER}"
        return [
            Folder(path, documents, failed, os.access(path, os.R_OK))
            for path in self.of_kind("folder")
            for documents, failed in self._store.rows(counts, *_under(path))
        ]

    def documents_in(self, folder: str) -> list[int]:
        start = folder_url(folder)
        rows = self._store.rows(
            "SELECT id FROM documents WHERE url >= ? AND url < ? "
            "UNION SELECT document FROM files WHERE place = ? AND document",
            *(start, start[:-1] + "0", os.fsencode(folder)),
        )
        return [row[0] for row in rows]

    def signatures(self, *, with_failures: bool) -> dict[str, tuple[str, int]]:
        """Without failures, a file that could not be read looks changed, and is tried again."""
        rows = self._store.rows(
            "SELECT path, iif(? OR failure IS NULL, signature, ''), rules FROM files", with_failures
        )
        # One call of fsdecode for each file would be a fifth of a sync.
        paths = os.fsdecode(b"\0".join(row[0] for row in rows)).split("\0")
        return {path: row[1:] for path, row in zip(paths, rows, strict=False)}

    def file(self, path: str) -> File | None:
        rows = self._store.rows(
            "SELECT place, signature, device, digest, document, failure FROM files WHERE path = ?",
            os.fsencode(path),
        )
        return File(os.fsdecode(rows[0][0]), *rows[0][1:]) if rows else None

    def record(
        self, path: str, seen: Seen, digest: str, document: int | None, failure: str | None = None
    ) -> None:
        """A `failure` of "" is a file with nothing in it."""
        self._store.change(
            "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, '')",
            *(os.fsencode(path), os.fsencode(seen.place), *seen[1:], digest, document, failure),
        )

    def forget(self, path: str) -> None:
        with self._store.transaction() as db:
            db.execute("DELETE FROM files WHERE path = ?", (os.fsencode(path),))
            db.execute("DELETE FROM places WHERE path = ? AND kind = 'file'", (os.fsencode(path),))

    def unfollowed(self) -> list[tuple[int, str]]:
        """The ids and addresses of files that were added before folders were remembered."""
        return self._store.rows(
            "SELECT id, url FROM documents WHERE url >= 'file:' AND url < 'file;' AND +origin = 'document' "
            "AND NOT EXISTS (SELECT 1 FROM files WHERE document = id)"
        )

    def _put(self, path: str, kind: str, mark: str) -> None:
        self._store.change("INSERT OR REPLACE INTO places VALUES (?, ?, ?)", os.fsencode(path), kind, mark)


_UNDER = "(path = ? OR (path >= ? AND path < ?))"


def _under(path: str) -> tuple[bytes, bytes, bytes]:
    start = os.fsencode(path.rstrip(os.sep) + os.sep)
    return os.fsencode(path), start, start[:-1] + bytes([start[-1] + 1])
