"""Words as the full-text indexes see them, and BM25 over texts held in memory."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from urllib.parse import unquote

from assistant.core.documents import Passage, day_of
from assistant.text.words import STOP_WORDS, UNSPACED, indexed, search_keys

MAX_TERMS = 48
_CONTEXT_WEIGHT = 0.5
_K1, _B = 1.2, 0.75  # The usual constants, which FTS5 has too.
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
    return f"{label} {day:%Y-%m-%d %B}" if (day := day_of(published)) else label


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


def saturated(count: float, length: float) -> float:
    """BM25's worth of so many matches, from 0 to 1, in a text of `length` times the usual one."""
    return count / (count + _K1 * (1 - _B + _B * length))


def rank(query: str, passages: Sequence[Passage], limit: int) -> list[Passage]:
    """The matching passages, best first."""
    return [passages[at] for at in scores(terms(query), dict(enumerate(map(columns, passages))))][:limit]


def places(query: str, texts: Sequence[str]) -> list[int]:
    """Where the matching texts stand in the list, best first."""
    return list(scores(terms(query), {at: (indexed(text), "") for at, text in enumerate(texts)}))


def scores(
    wanted: Sequence[str], rows: Mapping[int, Sequence[str]], rarities: Mapping[str, float] | None = None
) -> dict[int, float]:
    """The matching rows, best first. A row is a text and its context, both as they are indexed.

    Without `rarities`, they are counted among these rows. FTS5's own vanish for a word in half of them.
    """
    lengths = {row: sum(len(column.split()) for column in both) for row, both in rows.items()}
    usual = sum(lengths.values()) / max(len(rows), 1)
    # With a space of its own on each side of a word, counting words is counting substrings.
    spaced = {row: [f" {column.replace(' ', '  ')} " for column in both] for row, both in rows.items()}
    found: dict[int, float] = {}
    for term in wanted:
        word = " " + term.strip('"*') + ("" if term.endswith("*") else " ")
        counts = {
            row: count
            for row, (text, context) in spaced.items()
            if (count := text.count(word) + _CONTEXT_WEIGHT * context.count(word))
        }
        weight = rarities[term] if rarities else rarity(len(counts), len(rows))
        for row, count in counts.items():
            found[row] = found.get(row, 0) + weight * saturated(count, lengths[row] / usual)
    return {row: found[row] for row in sorted(rows, key=lambda row: -found.get(row, 0)) if row in found}
