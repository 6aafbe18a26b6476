"""Passages in SQLite, with their entries in the full-text index."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from assistant.core.documents import Citation, Origin, Passage, own_day
from assistant.formats.kinds import SHEETS
from assistant.library.bm25 import columns
from assistant.library.stored_vectors import NEEDS_NONE, StoredVectors
from assistant.library.word_search import origin_mark
from assistant.store.database import Store
from assistant.store.failures import reading
from assistant.text.language import language_of

_VECTORS_OF_A_SHEET = 16
_SAMPLE = 3000  # Passages: a megabyte, which has the everyday words of a language and of the library.
# A public site is kept as documents are, but its text is no secret, so its passages are those of web pages.
_SELECT = """
SELECT d.url, d.title, p.text, p.heading, p.page, d.published, d.retrieved,
    coalesce((SELECT 'web' FROM site_pages JOIN sites s ON s.id = site WHERE document = d.id AND public), d.origin),
    p.position, p.id, d.id, d.citation, d.page_labels
FROM passages p JOIN documents d ON d.id = p.document
"""


def select(store: Store, clauses: str, *parameters: Any) -> list[Passage]:
    """`clauses` is SQL over passages `p` and documents `d`."""
    rows = store.rows(_SELECT + clauses, *parameters)
    cited: dict[Any, Any] = {saved: citation_in(store, saved) for saved in {row[-2] for row in rows}}
    labels = {saved: dict(enumerate(saved.splitlines(), 1)) for saved in {row[-1] for row in rows}}
    found = []
    for url, title, text, heading, page, day, *rest, paper, pages in rows:
        rest += [cited[paper], labels[pages].get(page)]
        found.append(Passage(url, title, text, heading, page, own_day(url, heading) or day, *rest))
    return found


def citation_in(store: Store, saved: str | None) -> Citation | None:
    if not saved:
        return None
    with reading(store.file, "a paper's citation"):
        authors, year, doi = json.loads(saved)
        return Citation(tuple(authors), year, doi)


def are_stored(store: Store, document: int, passages: Sequence[Passage]) -> bool:
    stored = store.rows("SELECT heading, text FROM passages WHERE document = ? ORDER BY id", document)
    return stored == [(p.heading, p.text) for p in passages]


def by_id(store: Store, ids: Sequence[int]) -> list[Passage]:
    """In the order given. Those that have been deleted are left out."""
    found = {p.id: p for p in select(store, "WHERE p.id IN (SELECT value FROM json_each(?))", ids)}
    return [found[passage] for passage in ids if passage in found]


def in_other_languages(
    store: Store, language: str, documents: Sequence[int] | None, origins: Sequence[Origin]
) -> list[str]:
    """For each language but this one, a sample of the newest text in it. `documents` of None means all."""
    among = """+origin IN (SELECT value FROM json_each(?1))
        AND (?2 IS NULL OR +d.id IN (SELECT value FROM json_each(?2)))"""
    languages = f"SELECT DISTINCT language FROM documents d WHERE {among} AND language != ?3"
    sample = f"""SELECT text FROM documents d CROSS JOIN passages p ON p.document = d.id
        WHERE {among} AND language = ?3 ORDER BY d.id DESC LIMIT {_SAMPLE}"""
    others = store.column(languages, origins, documents, language)
    return [" ".join(store.column(sample, origins, documents, other)) for other in others]


def replace(
    store: Store, document: int, origin: Origin, passages: Sequence[Passage], *, keeps_vectors: bool
) -> None:
    """With `keeps_vectors`, a passage that the document had before is not embedded again."""
    with store.transaction() as db:
        before = db.execute(
            "SELECT heading, text, vector FROM passages JOIN passage_vectors ON passage = id "
            "WHERE document = ? AND ?",
            (document, keeps_vectors),
        )
        vectors = {(heading, text): vector for heading, text, vector in before}
        db.execute("DELETE FROM passages WHERE document = ?", (document,))
        language = language_of(" ".join(passage.text for passage in passages))
        db.execute("UPDATE documents SET language = ? WHERE id = ?", (language, document))
        db.executemany(
            "INSERT INTO passages (document, position, page, heading, text, embedded) VALUES (?, ?, ?, ?, ?, ?)",
            [
                (document, p.position, p.page, p.heading, p.text, 0 if wanted else NEEDS_NONE)
                for p, wanted in zip(passages, _want_vectors(passages), strict=True)
            ],
        )
        ids = store.column("SELECT id FROM passages WHERE document = ? ORDER BY id", document)
        _index(store, ids, origin, passages)
        kept = ((id, vectors.get((p.heading, p.text))) for id, p in zip(ids, passages, strict=True))
        StoredVectors(store).save_packed({id: vector for id, vector in kept if vector})


def _want_vectors(passages: Sequence[Passage]) -> Iterator[bool]:
    """A sheet is queried, so its first rows are enough to find it by meaning. Every row is found by its words."""
    is_sheet = bool(passages) and passages[0].url.lower().endswith(SHEETS)
    under_heading: Counter[str] = Counter()
    for passage in passages:
        under_heading[passage.heading] += 1
        yield not is_sheet or under_heading[passage.heading] <= _VECTORS_OF_A_SHEET


def index_again(store: Store, document: int, origin: Origin) -> None:
    """For when a document's name or date has changed, and its text has not."""
    passages = select(store, "WHERE p.document = ?", document)
    with store.transaction() as db:
        db.executemany("DELETE FROM passage_words WHERE rowid = ?", [(p.id,) for p in passages])
        _index(store, [p.id or 0 for p in passages], origin, passages)


def _index(store: Store, ids: Sequence[int], origin: Origin, passages: Sequence[Passage]) -> None:
    with store.transaction() as db:
        db.executemany(
            "INSERT INTO passage_words (rowid, body, context, origin) VALUES (?, ?, ?, ?)",
            ((id, *columns(p), origin_mark(origin)) for id, p in zip(ids, passages, strict=True)),
        )
