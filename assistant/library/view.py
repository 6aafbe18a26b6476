"""The library as a search sees it: in step with the disk, whether or not anything may be saved.

Usually that is the saved library itself. Where changes may not be saved, or a file is searched that was never
added, they are made in a private copy, which lasts until the saved library or the paths asked for change.
"""

import threading
from collections.abc import Sequence
from pathlib import Path

from assistant.config import Settings
from assistant.core.documents import Origin, Passage
from assistant.core.events import Emit, ignore
from assistant.core.filter import EVERYWHERE, Filter
from assistant.library import passages
from assistant.library.changes import find_changes
from assistant.library.embeddings import Embedder
from assistant.library.library import Library
from assistant.library.places import is_within, mount_mark
from assistant.library.stored_vectors import StoredVectors
from assistant.library.syncing import sync_briefly, sync_stored
from assistant.library.vectors import VectorIndex
from assistant.store.database import Store

_EMBEDDING_SECONDS = 5


class LibraryView(Library):
    """`last_saved` is the highest id of a passage that the copy shares with the saved library."""

    def __init__(self, saved: Library) -> None:
        super().__init__(saved.store, saved.settings)
        self.archives = saved.archives
        self.last_saved = 0
        self._saved = saved
        self._copied: object = None
        self._lock = threading.Lock()

    def refresh(self, within: Filter = EVERYWHERE) -> None:
        self.bring_into_step(within, None)

    def lexical(
        self, query: str, limit: int, *, origins: Sequence[Origin] | None = None, within: Filter | None = None
    ) -> list[Passage]:
        """What is stored is compared with the disk again: a turn may last minutes, or search unannounced."""
        if origins is None or "document" in origins:
            self.refresh(within or EVERYWHERE)
        return super().lexical(query, limit, origins=origins, within=within)

    def bring_into_step(self, within: Filter, emit: Emit | None) -> None:
        """Before a question. Without `emit`, in silence and with no wait for new files. This blocks."""

        def sync(library: Library) -> None:
            if emit:
                sync_briefly(library, emit, within.paths)
            else:
                sync_stored(library)

        saved = self._saved
        with self._lock:
            if not saved.store.read_only:
                sync(saved)
            outside = [path for path in within.paths if self._is_outside(path)]
            if not outside:
                if not saved.store.read_only:
                    return self._show(saved.store, None)
                if not (changes := find_changes(saved.places, self.settings.home, None, retry=False)):
                    for notice in changes.notices():
                        (emit or ignore)(notice)
                    return self._show(saved.store, None)
            alone = len(outside) == len(within.paths) > 0 and not within.sites and self._is_apart(outside)
            wanted = (outside, None if alone else saved.store.version())
            if wanted == self._copied:
                return sync(self)
            # Another thread may be searching, so the copy is shown only once it is in step.
            copy = Library(Store.scratch(None if alone else saved.store), self.settings)
            last_saved = copy.store.value("SELECT max(id) FROM passages") or 0
            for path in outside:
                copy.places.drop(path)
                copy.places.put(path, "folder" if Path(path).is_dir() else "file", mount_mark(path))
            sync_briefly(copy, emit or ignore, within.paths)
            self.last_saved = last_saved
            return self._show(copy.store, wanted)

    def _show(self, store: Store, copied: object) -> None:
        self.store, self._copied = store, copied

    def _is_outside(self, path: str) -> bool:
        """Never added; or passed over in an added folder, as hidden, ignored and removed files are."""
        saved = self._saved
        if not Path(path).exists() or saved.lookup(Path(path).as_uri()) or saved.places.holds(path):
            return False
        return not (saved.places.in_a_folder(path) and saved.places.documents_in(path))

    def _is_apart(self, paths: Sequence[str]) -> bool:
        """Whether nothing that is saved bears on them, so that nothing need be copied."""
        places = self._saved.places
        removed = places.of_kind("excluded")
        return not any(
            places.documents_in(path)
            or (places.in_a_folder(path) and Path(path).is_dir())
            or any(is_within(other, path) for other in removed)
            for path in paths
        )


class ViewVectors(VectorIndex):
    """Searches what a view shows. The passages that only its copy holds get their vectors there."""

    def __init__(self, store: Store, settings: Settings, embedder: Embedder, view: LibraryView) -> None:
        super().__init__(store, settings, embedder)
        self._view = view

    def nearest(
        self, query: str, limit: int, *, origins: Sequence[Origin] | None = None, within: Filter | None = None
    ) -> list[Passage]:
        vectors = StoredVectors(self._view.store)
        if vectors.store is not self._store:
            clauses = f"WHERE p.id > ? AND {self._lacking(vectors)}"
            unsaved = passages.select(vectors.store, clauses, self._view.last_saved)
            wanted = [p for p in unsaved if not within or within.admits(p.url, p.published)]
            # The rest are found by their words.
            self._embed(vectors, wanted, _EMBEDDING_SECONDS, lambda: False)
        return self._nearest(vectors, query, limit, origins, within)
