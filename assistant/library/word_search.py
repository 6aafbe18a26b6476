"""Finding passages and messages by their words, at a cost that hardly depends on their number.

FTS5's own ranking visits every row that holds any word of the query. Here each word contributes a bounded
number, and common words count only alongside other words.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from assistant.library import bm25
from assistant.library.bm25 import rarity, terms
from assistant.store.database import Store

MATCHES_PER_TERM = 400
_COMBINED_TERMS = 6


class WordIndex(NamedTuple):
    """The FTS5 table `words` has the text of each row of `rows` as `body`, and a column `context`."""

    rows: str
    words: str
    context: str


class Where(NamedTuple):
    """A condition on the table of rows."""

    sql: str
    parameters: Sequence[object] = ()


PASSAGES = WordIndex("passages", "passage_words", "context")
PIECES = WordIndex("pieces", "piece_words", "month")


def origin_mark(origin: str) -> str:
    """A token that no text can produce, since `words` drops the section sign."""
    return f"§{origin}"


def search(
    store: Store, index: WordIndex, query: str, size: int, where: Where | None, origins: Sequence[str] = ()
) -> dict[int, float]:
    """The ids of at most `size` rows with their BM25 scores, best first."""
    scope = " OR ".join(f'"{origin_mark(origin)}"' for origin in origins)
    passing = f"AND (SELECT {where.sql} FROM {index.rows} WHERE id = {index.words}.rowid)" if where else ""

    def newest(expression: str, limit: int) -> list[int]:
        return store.column(
            f"SELECT rowid FROM {index.words} WHERE {index.words} MATCH ? {passing} ORDER BY rowid DESC LIMIT ?",
            f"({expression}) AND ({scope})" if scope else expression,
            *(where.parameters if where else ()),
            limit,
        )

    first, last = (store.value(f"SELECT {end}(id) FROM {index.rows}") or 0 for end in ("min", "max"))
    ids, rarities = _shortlist(query, size, newest, first, last)
    # The index has the words as stems already. Telling each text's language again would take ten times as long.
    rows = store.rows(
        f"SELECT w.rowid, body, {index.context} FROM json_each(?) j "
        f"CROSS JOIN {index.words} w ON w.rowid = j.value ORDER BY j.key",
        ids,
    )
    return bm25.scores(list(rarities), {row: columns for row, *columns in rows}, rarities)


def best_of_each_document(store: Store, query: str) -> dict[int, int]:
    """Every matching document, best first, with the id of its best passage. Unlike `search`, it visits every match.

    The score is BM25 over documents, with passages in place of words, so that length alone does not win.
    """
    lengths = dict(store.rows("SELECT document, count(*) FROM passages GROUP BY document"))
    usual = sum(lengths.values()) / max(len(lengths), 1)
    scores: defaultdict[int, float] = defaultdict(float)
    in_passages: defaultdict[int, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
    for term in terms(query):
        rows = store.rows(
            "SELECT document, id FROM passage_words CROSS JOIN passages ON id = passage_words.rowid "
            "WHERE passage_words MATCH ?",
            term,
        )
        counts = Counter(document for document, _ in rows)
        weight = rarity(len(counts), len(lengths))
        for document, count in counts.items():
            scores[document] += weight * bm25.saturated(count, lengths.get(document, count) / (usual or 1))
        for document, passage in rows:
            in_passages[document][passage] += weight
    ranked = sorted(scores, key=lambda document: -scores[document])
    return {
        document: max(in_passages[document], key=in_passages[document].__getitem__) for document in ranked
    }


def _shortlist(
    query: str, size: int, newest: Callable[[str, int], list[int]], first: int, last: int
) -> tuple[list[int], dict[str, float]]:
    """The rows worth scoring, and the rarity of each term among all the rows."""
    matches = {term: newest(term, MATCHES_PER_TERM) for term in terms(query)}
    rarities = {
        # For a common word, the stretch of ids that its newest matches cover gives its frequency.
        term: rarity(len(ids), last - (first if len(ids) < MATCHES_PER_TERM else ids[-1]) + 1)
        for term, ids in matches.items()
    }
    by_rarity = sorted(filter(matches.__getitem__, matches), key=lambda term: -rarities[term])
    rare = [term for term in by_rarity if len(matches[term]) < MATCHES_PER_TERM]
    common = [term for term in by_rarity if term not in rare][:_COMBINED_TERMS]

    holders = {term: set(ids) for term, ids in matches.items()}
    for count, term in enumerate(common, 1):
        if rare:
            holders[term].update(newest(f"{term} AND ({' OR '.join(rare)})", MATCHES_PER_TERM))
        if count > 1:
            together = newest(" AND ".join(common[:count]), size)
            for member in common[:count]:
                holders[member].update(together)

    scores: defaultdict[int, float] = defaultdict(float)
    for term, ids in holders.items():
        for row in ids:
            scores[row] += rarities[term]
    return sorted(scores, key=lambda row: (-scores[row], -row))[:size], rarities
