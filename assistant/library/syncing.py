"""Bringing the library into step with the added folders and files. Each file is saved as it is read."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from assistant.core.documents import Document, Origin
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Event, Notice, Progress
from assistant.core.remedies import Remedy
from assistant.core.wording import count
from assistant.formats import limits
from assistant.formats.kinds import RECORDINGS
from assistant.library.changes import Changes, find_changes, find_moves
from assistant.library.exclusions import Exclusions
from assistant.library.identity import digest, size, size_and_date
from assistant.library.library import Library
from assistant.library.places import File, is_within
from assistant.library.walk import Seen
from assistant.media.recordings import Recording
from assistant.media.speech_model import speech_model
from assistant.store.failures import FATAL
from assistant.text.plain import is_web, one_line

# What a question will wait for, of new files; and of those that it was told to look in.
_QUICK_SECONDS = 2
_QUICK_BYTES = 2 * limits.MB
_ASKED_SECONDS = 60
# The step at which a caller that can ask the user offers the download.
NEEDS_SPEECH_MODEL = Progress("Looking for the speech model")


@dataclass
class Report:
    """Paths and URLs. `failed` gives each one's reason; `left_out` counts files by kind."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    renamed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failed: list[tuple[str, str]] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    pending: int = 0

    def remarks(self) -> list[str]:
        kinds = ", ".join(f"{number} {one_line(kind, 30)}" for kind, number in self.left_out.most_common())
        moves = (("Renamed", self.renamed), ("Removed", self.removed))
        lines = [
            f"{what} {count(len(paths), 'page' if all(map(is_web, paths)) else 'file')}."
            for what, paths in moves
            if paths
        ]
        return [*lines, f"Left out: {kinds}."] if kinds else lines


def sync_briefly(library: Library, emit: Emit, asked: Sequence[str] = ()) -> None:
    """Before a question. What is stored is always made true; new files are read as far as that is quick."""
    report, began = Report(), None

    def can_wait(path: str, seen: Seen) -> bool:
        nonlocal began
        began = began or time.monotonic()
        if any(is_within(path, place) or seen.place == place for place in asked):
            return time.monotonic() - began > _ASKED_SECONDS
        is_slow = size(seen.signature) > _QUICK_BYTES or path.lower().endswith(RECORDINGS)
        return is_slow or time.monotonic() - began > _QUICK_SECONDS

    for event in Sync(library, report, can_wait).steps(first=asked):
        emit(event)
    for path, reason in report.failed[:3]:
        emit(Notice(one_line(f"Could not read {path}: {reason}", 400)))
    if report.pending:
        new = count(report.pending, "new file")
        is_unsaved = library.store.home is None and asked
        emit(Notice(f"The library has yet to take in {new}.", Remedy("add" if is_unsaved else "sync")))


def sync_stored(library: Library) -> None:
    """Make what is stored true, and leave new files for later."""
    for _ in Sync(library, Report(), lambda path, seen: True).steps():
        pass


def sync_until(library: Library, stop: threading.Event) -> None:
    for _ in Sync(library, Report()).steps():
        if stop.is_set():
            return


def reason(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "There is no such file or folder. Check the name."
    return f"It cannot be read: {getattr(error, 'strerror', None) or error}."


class Sync:
    def __init__(
        self,
        library: Library,
        report: Report,
        can_wait: Callable[[str, Seen], bool] = lambda path, seen: False,
    ) -> None:
        """`can_wait` is asked of each new file, and those that can are left pending."""
        self._library, self._places = library, library.places
        self._exclusions = Exclusions(library.store)
        self._report = report
        self._can_wait = can_wait
        self._moved: set[str] = set()

    def follow_moves(self) -> dict[str, str]:
        """Only give files their new names. Returns the new path of each added place that has one."""
        return self._survey(None, retry=False).renamed

    def steps(
        self, only: Sequence[str] | None = None, *, retry: bool = False, first: Sequence[str] = ()
    ) -> Iterator[Event]:
        """The caller may stop at any event. `retry` reads again the files that failed before.

        `only` are the places that the user is adding, which brings back what was removed from them.
        """
        report, changes = self._report, self._survey(only, retry=retry)
        walk = changes.walk
        report.unchanged += walk.same
        report.left_out += walk.left_out
        report.failed += [
            (path, reason(error))
            for path, error in walk.unreadable.items()
            if retry and path not in changes.away
        ]
        for before, path in changes.renamed.items():
            if self._places.kind(path) == "folder":
                yield Notice(f"The folder {one_line(before)} is now {one_line(path)}.")
        yield from changes.notices()
        stored = {path for path in walk.different if self._has_text(path)}
        new = sorted(
            walk.different.keys() - stored, key=lambda p: (not any(is_within(p, f) for f in first), p)
        )
        order = [*sorted(changes.gone), *sorted(stored), *new]
        report.pending = len(order)
        for done, path in enumerate(order):
            if seen := walk.different.get(path):
                if path not in stored and self._can_wait(path, seen):
                    continue
                yield Progress(f"Reading {one_line(Path(path).name)}", done, len(order))
                yield from self._take_in(path, seen, adding=only is not None, retry=retry)
            else:
                yield Progress(f"Removing {one_line(Path(path).name)}", done, len(order))
                self._let_go(path)
            report.pending -= 1

    def _survey(self, only: Sequence[str] | None, *, retry: bool) -> Changes:
        """What has changed, once every file that has moved has its new name."""
        places, store = self._places, self._library.store
        self._exclusions.refresh()
        changes = find_changes(places, self._library.settings.home, only, retry=retry)
        if not (moves := find_moves(places, changes)) and not changes.renamed:
            return changes
        known = {before: places.file(before) for before in moves}
        with store.transaction():
            for before, path in changes.renamed.items():
                places.rename(before, path)
            # Another process may have followed or removed them meanwhile.
            files = {moves[before]: f for before, f in known.items() if f and f == places.file(before)}
            self._library.move({file.document: Path(path) for path, file in files.items() if file.document})
            for before in (before for before, path in moves.items() if path in files):
                places.forget(before)
                changes.gone.pop(before, None)
            for path, file in files.items():
                # It is still to be compared with what was read.
                seen = changes.walk.different[path]._replace(signature=size_and_date(file.signature))
                places.record(path, seen, file.digest, file.document)
        self._moved.update(files)
        self._report.renamed += files
        return changes

    def _has_text(self, path: str) -> bool:
        file = self._places.file(path)
        return bool(file and file.document)

    def _let_go(self, path: str) -> None:
        with self._library.store.transaction():
            if file := self._places.file(path):  # Another process may have renamed it meanwhile.
                self._places.forget(path)
                self._library.delete(file.document)
                self._report.removed += [path] if file.document else []

    def _take_in(self, path: str, seen: Seen, *, adding: bool, retry: bool) -> Iterator[Event]:
        old, file = self._places.file(path), Path(path)
        try:
            if not file.is_file():
                raise AssistantError(
                    "file", "It is not a regular file. Save its contents to one, and add that."
                )
            content = digest(path, seen.signature)
            if old and old.document and old.digest == content:
                with self._library.store.transaction():
                    if self._places.file(path) == old:  # It may have been removed meanwhile.
                        self._places.record(path, seen, content, old.document)
                self._report.unchanged += [] if path in self._moved else [path]
                return
            if adding or (seen.place == path and not old):
                self._exclusions.lift(path, seen, content)
            elif self._exclusions.catch(path, seen, content, is_new=not old):
                self._let_go(path)
                self._report.left_out["removed earlier"] += 1
                return
            yield from self._read(file, seen, content)
        except (AssistantError, OSError) as error:
            self._fail(path, seen, old, error, retry=retry)

    def _read(self, file: Path, seen: Seen, digest: str) -> Iterator[Event]:
        library, heard = self._library, None
        if file.suffix.lower() in RECORDINGS:
            if not speech_model(library.settings).installed():
                yield NEEDS_SPEECH_MODEL
            recording = Recording(file, digest, library.store.home_to_write, library.settings)
            yield from recording.steps()
            heard = recording.document()
            recording.discard()
        document, origin, length = read_for_library(library, file, heard)
        with library.store.transaction():
            # It may have been removed while it was being read.
            between = (str(path) for path in (file, *file.parents) if not is_within(seen.place, str(path)))
            if not self._places.holds(seen.place) or "excluded" in map(self._places.kind, between):
                return
            old = library.lookup(document.url)
            same = old and library.document(old.id).text == document.text
            kept = library.keep(document, origin, etag=seen.signature, size=length)
            self._places.record(str(file), seen, digest, kept)
        report = self._report
        (report.unchanged if same else report.changed if old else report.added).append(str(file))
        for notice in () if same else document.notices:
            yield Notice(f"{one_line(str(file))}: {notice}")

    def _fail(
        self, path: str, seen: Seen, old: File | None, error: AssistantError | OSError, *, retry: bool
    ) -> None:
        code = error.code if isinstance(error, AssistantError) else "file"
        if code in FATAL:
            raise error
        why = (
            (str(error) if code == "download" else error.message).removeprefix(f"Cannot read {path}: ")
            if isinstance(error, AssistantError)
            else reason(error)
        )
        if code == "empty" and seen.place != path:
            why = ""
            self._report.left_out["with no text"] += 1
        elif code == "download" and seen.place != path:
            self._report.left_out["that need the speech model"] += 1
        elif retry or not (old and old.failure == why):
            self._report.failed.append((path, why))
        # Text that the file no longer holds must not answer. A file that is only locked may still hold it.
        locked, looks = code == "file", size_and_date(seen.signature)
        kept = old if locked and old and size_and_date(old.signature) == looks else None
        # A lock leaves no sign when it ends, so the next sync must try again.
        seen = seen._replace(signature=looks) if locked else seen
        with self._library.store.transaction():
            if self._places.file(path) != old:
                return
            if old and not kept:
                self._library.delete(old.document)
            if old or (seen.place != path and self._places.holds(seen.place)):
                content, document = (kept.digest, kept.document) if kept else ("", None)
                self._places.record(path, seen, content, document, why)
            elif seen.place == path:
                self._places.drop(path)


def read_for_library(
    library: Library, file: Path, heard: Document | None = None
) -> tuple[Document, Origin, int | None]:
    """A file that declares no date has the day it was last saved. `heard` is a recording's transcript."""
    from assistant.formats.read import read_file

    status = file.stat()
    if file.suffix.lower() == ".zim":
        library.archives.close(file.as_uri())
        return library.archives.describe(file.as_uri()), "zim", status.st_size
    document = heard or read_file(file)
    saved = date.fromtimestamp(min(max(status.st_mtime, 0), time.time())).isoformat()
    return replace(document, published=document.published or saved), "document", None
