"""Words as the full-text index sees them, and BM25 over a few passages held in memory."""

import math
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from datetime import date
from functools import lru_cache
from urllib.parse import unquote

from assistant.core.documents import Passage
from assistant.text.words import STOP_WORDS, UNSPACED, indexed, search_keys

MAX_TERMS = 48
_CONTEXT_WEIGHT = 0.5
_FIRST_UNSPACED = UNSPACED[0]


def columns(passage: Passage) -> tuple[str, str]:
    return indexed(passage.text), _context(passage.title, passage.heading, passage.url, passage.published)


@lru_cache(maxsize=256)
def _context(title: str, heading: str, url: str, published: str | None) -> str:
    return indexed(f"{title} {heading} {_label(url, published)}")


def _label(url: str, published: str | None) -> str:
    """A file's name, folders and date often say what its text does not."""
    if not url.startswith("file:") or "#" in url:
        return ""
    label = unquote(" ".join(url.split("/")[-3:]))
    with suppress(ValueError):
        label += date.fromisoformat((published or "")[:10]).strftime(" %Y-%m-%d %B")
    return label


def terms(query: str) -> list[str]:
    """One quoted FTS5 term for each telling word, so that nothing in a query is ever syntax."""
    telling = list(dict.fromkeys(search_keys(query, without=STOP_WORDS) or search_keys(query)))
    # Unspaced scripts are indexed in pairs, so a lone character is the start of one.
    return [
        f'"{word}"*' if len(word) == 1 and word >= _FIRST_UNSPACED else f'"{word}"'
        for word in telling[:MAX_TERMS]
    ]


def rarity(matches: float, total: float) -> float:
    """Inverse document frequency, in the form that stays positive in a small library."""
    return math.log(1 + (max(total - matches, 0) + 0.5) / (matches + 0.5))


def rank(
    query: str, passages: Sequence[Passage], limit: int, rarities: Mapping[str, float] | None = None
) -> list[Passage]:
    """The matching passages, best first. Without `rarities`, they are counted among these passages."""
    scores: dict[int, float] = {}
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5 (body, context, tokenize = 'ascii', content = '')")
        db.executemany(
            "INSERT INTO t (rowid, body, context) VALUES (?, ?, ?)",
            ((index, *columns(passage)) for index, passage in enumerate(passages)),
        )
        for term in terms(query):
            rows = db.execute(
                "SELECT rowid, -bm25(t, 1, ?) FROM t WHERE t MATCH ?", (_CONTEXT_WEIGHT, term)
            ).fetchall()
            wanted = rarities[term] if rarities else rarity(len(rows), len(passages))
            # FTS5 has multiplied in its own rarity, which vanishes for a word in half the rows.
            built_in = math.log((len(passages) - len(rows) + 0.5) / (len(rows) + 0.5))
            weight = wanted / (built_in if built_in > 0 else 1e-6)
            for index, score in rows:
                scores[index] = scores.get(index, 0) + score * weight
    return [passages[index] for index in sorted(scores, key=lambda i: (-scores[i], i))[:limit]]
