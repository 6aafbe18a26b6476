"""The folders and files that the user added, and what was last seen in them."""

import os
from dataclasses import dataclass
from pathlib import Path

from assistant.core.filter import folder_url
from assistant.core.wording import count
from assistant.library.identity import identity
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
    identity: str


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


def mount_mark(path: str) -> str:
    """Tells a folder from the bare mount point that takes its name when its drive is unplugged."""
    status = Path(path).stat()
    return f"{status.st_dev}:{status.st_ino}"


class Places:
    """Paths are stored as bytes, since a name need not be valid text."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, path: str, kind: str) -> None:
        """Adding a folder again brings back what was removed from it."""
        with self._store.transaction():
            for excluded in self.of_kind("excluded"):
                if is_within(excluded, path):
                    self.drop(excluded)
            self.put(path, kind, mount_mark(path) if kind == "folder" else "")

    def of_kind(self, kind: str) -> dict[str, str]:
        """Each path with its mark. The kinds are folder, file and excluded."""
        rows = self._store.rows("SELECT path, identity FROM places WHERE kind = ? ORDER BY path", kind)
        return {os.fsdecode(path): mark for path, mark in rows}

    def kind(self, place: str) -> str | None:
        found: str | None = self._store.value("SELECT kind FROM places WHERE path = ?", os.fsencode(place))
        return found

    def holds(self, place: str) -> bool:
        return self.kind(place) in ("folder", "file")

    def in_a_folder(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self.of_kind("folder"))

    def follows(self, path: str) -> bool:
        """Whether it was added, or lies in an added folder, and has not been removed since."""
        return self.holds(path) or (
            self.in_a_folder(path) and not any(is_within(path, gone) for gone in self.of_kind("excluded"))
        )

    def drop(self, place: str) -> None:
        with self._store.transaction() as db:
            for table in ("places", "removal_marks"):
                db.execute(f"DELETE FROM {table} WHERE path = ?", (os.fsencode(place),))

    def rename(self, place: str, path: str) -> None:
        with self._store.transaction():
            if kind := self.kind(place):
                self.drop(place)
                self.put(path, kind, mount_mark(path) if kind == "folder" else "")

    def remove(self, path: str) -> None:
        """Stop following a file or folder. What was removed from it earlier stays out of any folder above."""
        with self._store.transaction():
            self._store.change(f"DELETE FROM places WHERE kind != 'excluded' AND {_UNDER}", *_under(path))
            self._store.change(f"DELETE FROM files WHERE {_UNDER}", *_under(path))
            if not self.in_a_folder(path):
                for table in ("places", "removal_marks"):
                    self._store.change(f"DELETE FROM {table} WHERE {_UNDER}", *_under(path))

    def folders(self) -> list[Folder]:
        counts = f"SELECT count(document), count(nullif(failure, '')) FROM files WHERE {_UNDER}"
        return [
            Folder(path, documents, failed, os.access(path, os.R_OK))
            for path in self.of_kind("folder")
            for documents, failed in self._store.rows(counts, *_under(path))
        ]

    def documents_in(self, folder: str) -> list[int]:
        start = folder_url(folder)
        return self._store.column(
            "SELECT id FROM documents WHERE url >= ? AND url < ? "
            "UNION SELECT document FROM files WHERE place = ? AND document",
            *(start, start[:-1] + "0", os.fsencode(folder)),
        )

    def signatures(self, *, with_failures: bool) -> dict[str, tuple[str, int]]:
        """Without failures, a file that could not be read looks changed, and is tried again."""
        rows = self._store.rows(
            "SELECT path, iif(? OR failure IS NULL, signature, ''), rules FROM files", with_failures
        )
        # One call of fsdecode for each file would be a fifth of a sync.
        paths = os.fsdecode(b"\0".join(row[0] for row in rows)).split("\0")
        return {path: row[1:] for path, row in zip(paths, rows, strict=False)}

    def file(self, path: str) -> File | None:
        return self._files("WHERE path = ?", os.fsencode(path)).get(path)

    def files_in(self, path: str) -> list[File]:
        return list(self._files(f"WHERE {_UNDER}", *_under(path)).values())

    def sample(self, place: str) -> dict[str, File]:
        """Some of a place's files, by which it is known again after a rename."""
        return self._files(f"WHERE {_UNDER} LIMIT ?", *_under(place), _SAMPLE)

    def identities(self) -> dict[str, str]:
        """The path of each file that was read, by its identity."""
        rows = self._store.rows("SELECT identity, path FROM files WHERE identity != '' AND document")
        return {identity: os.fsdecode(path) for identity, path in rows}

    def record(
        self, path: str, seen: Seen, digest: str, document: int | None, failure: str | None = None
    ) -> None:
        """A `failure` of "" is a file with nothing in it."""
        self._store.change(
            "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(
                os.fsencode(path),
                os.fsencode(seen.place),
                *seen[1:],
                digest,
                document,
                failure,
                identity(path),
            ),
        )

    def forget(self, path: str) -> None:
        """A file that was added by itself is no longer followed, unless another has taken its name."""
        with self._store.transaction() as db:
            db.execute("DELETE FROM files WHERE path = ?", (os.fsencode(path),))
            if not os.path.lexists(path):
                db.execute("DELETE FROM places WHERE path = ? AND kind = 'file'", (os.fsencode(path),))

    def put(self, path: str, kind: str, mark: str) -> None:
        self._store.change("INSERT OR REPLACE INTO places VALUES (?, ?, ?)", os.fsencode(path), kind, mark)

    def _files(self, clauses: str, *parameters: object) -> dict[str, File]:
        columns = "path, place, signature, device, digest, document, failure, identity"
        return {
            os.fsdecode(path): File(os.fsdecode(place), *rest)
            for path, place, *rest in self._store.rows(f"SELECT {columns} FROM files {clauses}", *parameters)
        }


_SAMPLE = 20
_UNDER = "(path = ? OR (path >= ? AND path < ?))"


def _under(path: str) -> tuple[bytes, bytes, bytes]:
    start = os.fsencode(path.rstrip(os.sep) + os.sep)
    return os.fsencode(path), start, start[:-1] + bytes([start[-1] + 1])
