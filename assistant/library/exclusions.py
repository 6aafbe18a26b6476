"""Keeping what was removed from an added folder out of the library, wherever it is moved.

An exclusion is a path with marks: the identity of the file or folder, the digest of its content, and its name
within its own folder. An editor's save changes the first two, and the renaming of a folder none.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from assistant.library.identity import digest, identity, is_unchanged, signature, size
from assistant.library.places import Places, is_within
from assistant.library.walk import Seen
from assistant.store.database import Store

_FOLDER = "folder"


def marks_of(identity: str, digest: str, signature: str) -> list[str]:
    """The keys by which a removed file is known again. An empty file's digest is left out, as all share it."""
    marks = [f"identity {identity}"] if identity else []
    if digest and size(signature):
        marks.append(f"content {digest}")
    return marks


class Exclusions:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._places = Places(store)

    def add(self, path: str, marks: Iterable[str] = ()) -> None:
        """It is also marked as it now is on the disk."""
        state, marks = "", list(marks)
        with suppress(OSError):
            if Path(path).is_dir():
                state, marks = _FOLDER, marks + marks_of(identity(path), "", "")
            elif Path(path).is_file():
                state = signature(Path(path).stat())
                marks += _name_marks(path) + marks_of(identity(path), digest(path, state), state)
        with self._store.transaction() as db:
            self._places.put(path, "excluded", state)
            db.executemany(
                "INSERT OR IGNORE INTO removal_marks VALUES (?, ?)",
                [(os.fsencode(path), mark) for mark in marks],
            )

    def refresh(self) -> None:
        """Mark the files that have been edited since they were removed."""
        for path, state in self._places.of_kind("excluded").items():
            with suppress(OSError):
                if state != _FOLDER and not is_unchanged(state, signature(Path(path).stat())):
                    with self._store.transaction():
                        if self._places.kind(path) == "excluded":
                            self.add(path)

    def catch(self, path: str, seen: Seen, content: str, *, is_new: bool) -> bool:
        """Whether this file is one that was removed, or lies in such a folder. If so it is excluded here too."""
        for found, marks in self._candidates(path, seen, content, is_new):
            for mark in marks:
                if before := self._store.value("SELECT path FROM removal_marks WHERE mark = ?", mark):
                    self._follow(os.fsdecode(before), found)
                    return True
        return False

    def lift(self, path: str, seen: Seen, content: str) -> None:
        """For a file that the user adds again."""
        for _, marks in self._candidates(path, seen, content, is_new=True):
            for mark in marks:
                self._store.change("DELETE FROM removal_marks WHERE mark = ?", mark)

    def _candidates(self, path: str, seen: Seen, content: str, is_new: bool) -> list[tuple[str, list[str]]]:
        """A file that the library holds has been let in, so it is judged only by what it now is."""
        if not self._store.value("SELECT 1 FROM removal_marks LIMIT 1"):
            return []
        own = marks_of(identity(path), content, seen.signature)
        if not is_new:
            return [(path, own)]
        folders = [str(up) for up in reversed(Path(path).parents) if is_within(str(up), seen.place)]
        return [*((up, marks_of(identity(up), "", "")) for up in folders), (path, own + _name_marks(path))]

    def _follow(self, before: str, path: str) -> None:
        was_folder = self._places.of_kind("excluded").get(before) == _FOLDER
        with self._store.transaction():
            marks = []
            # Once it has moved on, its old name is free for another.
            if not os.path.lexists(before) and was_folder == Path(path).is_dir():
                marks = self._store.column(
                    "SELECT mark FROM removal_marks WHERE path = ? AND mark NOT LIKE 'name %'",
                    os.fsencode(before),
                )
                self._places.drop(before)
            self.add(path, marks)


def _name_marks(path: str) -> list[str]:
    folder = identity(Path(path).parent)
    return [f"name {folder} {os.fsencode(Path(path).name).hex()}"] if folder else []
