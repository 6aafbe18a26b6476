"""Everything that has been read: cached web pages, the user's documents and ZIM archives."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from assistant.config import Settings
from assistant.core.documents import Document, Origin, Passage
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, ignore
from assistant.core.filter import EVERYWHERE, Filter
from assistant.core.remedies import Remedy
from assistant.library import bm25, passages, word_search
from assistant.library.chunking import chunk
from assistant.library.names import FormerNames
from assistant.library.places import Places
from assistant.library.scope import documents_in
from assistant.library.zim import Archives, file_path
from assistant.store.database import Store, as_id, now, storable
from assistant.store.failures import reading
from assistant.text.plain import one_line

FRESH_FOR = timedelta(minutes=15)
# A page is held whole, as passages and as indexed words.
DISK_BYTES_PER_TEXT_BYTE = 4
_SHORTLIST = 150
_OPENING_CHARACTERS = 150

_SELECT = "SELECT id, url, title, origin, retrieved, published, etag, last_modified, size FROM documents "


@dataclass(frozen=True)
class Stored:
    """`size` counts bytes of text, or of the file for a ZIM archive."""

    id: int
    url: str
    title: str
    origin: Origin
    retrieved: str
    published: str | None
    etag: str | None
    last_modified: str | None
    size: int

    @property
    def fresh(self) -> bool:
        """Whether it was read so recently that its server need not be asked again."""
        return timedelta(0) <= datetime.now(UTC) - datetime.fromisoformat(self.retrieved) < FRESH_FOR


class Library:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store
        self.settings = settings
        self.archives = Archives()

    @property
    def places(self) -> Places:
        return Places(self.store)

    @property
    def former_names(self) -> FormerNames:
        return FormerNames(self.store)

    def keep(
        self,
        document: Document,
        origin: Origin,
        *,
        etag: str | None = None,
        last_modified: str | None = None,
        size: int | None = None,
    ) -> int:
        """Store or update a document. A paper's citation stays when it is read again from a page that has none."""
        url, title, text = storable(document.url), storable(document.title), storable(document.text)
        pieces = [] if origin == "zim" else chunk(replace(document, url=url, title=title, text=text))
        details = (now(), document.published, etag, last_modified, size or len(text.encode()))
        citation = document.citation and json.dumps(astuple(document.citation), ensure_ascii=False)
        with self.store.transaction():
            old = self.lookup(url)
            if old and origin == "web":
                # Meeting one of the user's documents in a search must not make it evictable.
                origin = old.origin
            changed = not old or (old.title, old.origin, self.document(old.id).text) != (title, origin, text)
            document_id: int = self.store.value(
                """INSERT INTO documents
                (url, title, origin, retrieved, published, etag, last_modified, size, page_labels, citation)
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT (url) DO UPDATE SET
                title = ?2, origin = ?3, retrieved = ?4, published = ?5, etag = ?6, last_modified = ?7, size = ?8,
                page_labels = ?9, citation = coalesce(?10, citation) RETURNING id""",
                *(url, title, origin, *details, "\n".join(document.page_labels), citation),
            )
            if changed or not passages.are_stored(self.store, document_id, pieces):
                self.store.change(
                    "INSERT OR REPLACE INTO contents VALUES (?, ?, ?, ?)",
                    *(document_id, document.links, document.notices, text),
                )
                # The title is part of what is embedded.
                same_title = bool(old and old.title == title)
                passages.replace(self.store, document_id, origin, pieces, keeps_vectors=same_title)
                if origin == "web":
                    self._evict(sparing=document_id)
            elif old and old.published != document.published:
                passages.index_again(self.store, document_id, origin)
        return document_id

    def move(self, paths: Mapping[int, Path]) -> None:
        """Give files their new names, which may be each other's. Their passages and vectors stay."""
        with self.store.transaction():
            moving = list(filter(None, map(self.stored, paths)))
            for old in moving:
                self.former_names.record(old.id, old.url)
                self.store.change("UPDATE documents SET url = 'moving ' || id WHERE id = ?", old.id)
            for old in moving:
                path = paths[old.id]
                if replaced := self.lookup(path.as_uri()):
                    self.delete(replaced.id)
                title = one_line(path.name) if old.title == one_line(file_path(old.url).name) else old.title
                self.store.change(
                    "UPDATE documents SET url = ?, title = ? WHERE id = ?", path.as_uri(), title, old.id
                )
                passages.index_again(self.store, old.id, old.origin)

    def delete(self, id: int | None) -> None:
        """Its vectors become due for erasure."""
        if id and (old := self.stored(id)):
            with self.store.transaction():
                if old.url.startswith("file:"):
                    self.former_names.record(old.id, old.url)
                self.store.change("DELETE FROM documents WHERE id = ?", id)
            self.archives.close(old.url)

    def stored(self, id: int) -> Stored | None:
        return self._first("WHERE id = ?", id)

    def lookup(self, url: str) -> Stored | None:
        return self._first("WHERE url = ?", url)

    def touch(self, url: str) -> None:
        """Record that the server has confirmed the stored text."""
        self.store.change("UPDATE documents SET retrieved = ? WHERE url = ?", now(), url)

    def document(self, id: int) -> Document:
        rows = self.store.rows(
            "SELECT url, title, text, published, links, notices, page_labels "
            "FROM documents JOIN contents ON document = id WHERE id = ?",
            id,
        )
        if not rows:
            raise _not_found(str(id))
        url, title, text, published, links, notices, labels = rows[0]
        with reading(self.store.file, f"document {id}"):
            links, notices = tuple(json.loads(links)), tuple(json.loads(notices))
        return Document(url, title, text, published, links, notices, page_labels=tuple(labels.splitlines()))

    def passages(self, document_ids: Sequence[int]) -> list[Passage]:
        return [
            passage
            for document in dict.fromkeys(document_ids)
            for passage in passages.select(self.store, "WHERE p.document = ? ORDER BY p.id", document)
        ]

    def lexical(
        self, query: str, limit: int, *, origins: Sequence[Origin] | None = None, within: Filter | None = None
    ) -> list[Passage]:
        """BM25, best first."""
        if origins is not None and not self.has(origins):
            return []
        where = None
        if within:
            documents = documents_in(self.store, within)
            where = word_search.Where("document IN (SELECT value FROM json_each(?))", [documents])
        size = max(_SHORTLIST, 2 * limit)
        ids = list(word_search.search(self.store, word_search.PASSAGES, query, size, where, origins or ()))
        found = passages.by_id(self.store, ids if within else ids[:limit])
        # A mailbox is as new as its last message, and its other messages are not.
        return [p for p in found if not within or within.admits(p.url, p.published)][:limit]

    def zim_passages(
        self, query: str, limit: int, within: Filter = EVERYWHERE, emit: Emit = ignore
    ) -> list[Passage]:
        """Passages of the best articles. A notice says why an archive is left out, such as an unplugged drive."""
        found: list[Passage] = []
        for archive in self._all("WHERE origin = 'zim'"):
            if not within.admits(archive.url, archive.published):
                continue
            try:
                found += [
                    replace(passage, origin="zim", retrieved=archive.retrieved, document=archive.id)
                    for article in self.archives.search(archive.url, query)
                    for passage in chunk(article)
                ]
            except AssistantError as error:
                emit(Notice(error.message))
        # An article's opening answers many questions that share no telling word with it.
        openings: dict[str, Passage] = {}
        for passage in found:
            if len(passage.text) > _OPENING_CHARACTERS and not passage.text.startswith("|"):
                openings.setdefault(passage.url, passage)
        reserved = list(openings.values())[: limit // 6]
        ranked = bm25.rank(query, found, limit)
        return list(dict.fromkeys([*ranked[: limit - len(reserved)], *reserved, *ranked]))[:limit]

    def has(self, origins: Sequence[Origin]) -> bool:
        return any(self.store.value("SELECT 1 FROM documents WHERE origin = ? LIMIT 1", o) for o in origins)

    def items(self) -> list[Stored]:
        """The user's own first, then cached pages; the newest first in each."""
        return self._all("ORDER BY origin = 'web', retrieved DESC, id DESC")

    def resolve(self, id_or_url_or_path: str) -> Stored:
        name = id_or_url_or_path.strip()
        found = self._first("WHERE id = ?", as_id(name)) or self.lookup(name)
        if not found and "://" in name:
            from assistant.web.urls import canonical

            wanted = canonical(name)
            found = next((item for item in self.items() if canonical(item.url) == wanted), None)
        elif not found:
            with suppress(OSError, ValueError, RuntimeError):
                path = Path(name).expanduser()
                found = self.lookup(path.resolve().as_uri()) or self.lookup(path.absolute().as_uri())
        if not found:
            raise _not_found(name)
        return found

    def _all(self, clauses: str, *parameters: Any) -> list[Stored]:
        return [Stored(*row) for row in self.store.rows(_SELECT + clauses, *parameters)]

    def _first(self, clauses: str, *parameters: Any) -> Stored | None:
        return next(iter(self._all(clauses, *parameters)), None)

    def _evict(self, sparing: int) -> None:
        allowed = self.settings.web_cache_mb * 1e6 / DISK_BYTES_PER_TEXT_BYTE
        excess = self.store.value("SELECT total(size) FROM documents WHERE origin = 'web'") - allowed
        while excess > 0:
            oldest = self._first("WHERE origin = 'web' AND id != ? ORDER BY retrieved, id LIMIT 1", sparing)
            if not oldest:
                return
            self.delete(oldest.id)
            excess -= oldest.size


def _not_found(name: str) -> AssistantError:
    return AssistantError(
        "not_found", f"The library has no item “{one_line(name, 80)}”.", Remedy("list", "library")
    )
