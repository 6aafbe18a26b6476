"""Knowing a file by its content, so that erasing it reaches the copies that lie under other names."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.core.disk import derived_folder
from assistant.library.identity import digest, signature
from assistant.store.database import Store

if TYPE_CHECKING:
    from assistant.library.removal import Removal


def digest_of(file: Path) -> str:
    """Empty for a file that is missing or empty: all empty files are alike."""
    with suppress(OSError, ValueError):
        if file.is_file() and (status := file.stat()).st_size:
            return digest(str(file), signature(status))
    return ""


def record_files(store: Store, turn: int, files: Iterable[Path]) -> None:
    """Note the content of the files that a turn read. The library knows that of its own."""
    for file in files:
        url = file.resolve().as_uri()
        is_known = store.value(
            "SELECT 1 FROM documents WHERE url = ?1 UNION SELECT 1 FROM turn_files WHERE turn = ?2 AND url = ?1",
            *(url, turn),
        )
        if not is_known and (content := digest_of(file)):
            store.change("INSERT INTO turn_files SELECT id, ?, ? FROM turns WHERE id = ?", url, content, turn)


def digests_of(removal: "Removal", store: Store) -> set[str]:
    """Of every version of the removed files that has been read, and of those named as they are now."""
    versions = "SELECT digest FROM document_digests WHERE document IN (SELECT value FROM json_each(?))"
    digests = {*store.column(versions, list(removal.documents)), *map(digest_of, map(Path, removal.paths))}
    attached = store.rows("SELECT url, digest FROM turn_files")
    return (digests | {content for url, content in attached if removal.covers(url)}) - {""}


def was_read(file: Path, store: Store) -> bool:
    """Whether a turn read this file, or one with the same content, or something that was made from it is kept."""
    content = digest_of(file)
    if content and store.home and derived_folder(store.home, content).exists():
        return True
    return bool(store.value("SELECT 1 FROM turn_files WHERE url = ? OR digest = ?", file.as_uri(), content))


def same_in_library(removal: "Removal", store: Store) -> list[int]:
    """The other documents with the content of a file that was named. A folder names a place, and no content."""
    named = {digest_of(Path(path)) for path in removal.paths} - {""}
    alike = store.column(
        # A file that is due to be read again has no digest of its own for now.
        """SELECT DISTINCT document FROM files f JOIN document_digests d USING (document)
        WHERE f.digest IN (d.digest, '') AND d.digest IN (SELECT value FROM json_each(?))""",
        named,
    )
    return [document for document in alike if document not in removal.documents]


def unowned_derived(store: Store) -> list[Path]:
    """The folders of transcripts and the like whose file neither the library nor a saved turn knows any more."""
    if not store.home:
        return []
    owned = set(store.column("SELECT digest FROM files UNION SELECT digest FROM turn_files"))
    return [folder for folder in derived_folder(store.home, "").glob("*") if folder.name not in owned]
