"""Words, and their stems for comparing and indexing texts."""

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache

from Stemmer import Stemmer

from assistant.text.language import language_of

# Scripts written without spaces between words: Thai, kana, Han; and Hangul, which glues its particles on.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
# `\w` would end a word at each vowel sign: those of Hebrew, of Arabic, and of the scripts of India.
_SIGNS = "\u05b0-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0971-\u0df3"
_WORD = re.compile(rf"([{UNSPACED}]+)|((?:[^\W_{UNSPACED}]++|[{_SIGNS}])+)")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_LANGUAGE_OF_SCRIPT = {
    "ARABIC": "ar",
    "ARMENIAN": "hy",
    "CYRILLIC": "ru",
    "DEVANAGARI": "hi",
    "GREEK": "el",
    "LATIN": "en",
    "TAMIL": "ta",
}
_WITH_UMLAUT = re.compile(r"\b\w*?[äöü]\w*")
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after also am an and any are as at be been being but by can could did do does for from had
        has have he her hers him his how i if in into is it its me my of on or our s she should so some than
        that the their them then there these they this those to us was we were what when where which while
        who whom whose why will with would you your""",
    )
)


def words(text: str) -> list[str]:
    """Lower-case words without accents. Unspaced scripts give overlapping pairs of characters."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    found: list[str] = []
    for unspaced, word in _WORD.findall(_lower(text)):
        if unspaced:
            found += [unspaced[i : i + 2] for i in range(max(1, len(unspaced) - 1))]
        elif bare := word if word.isascii() else _without_accents(word):
            found.append(bare)
    return found


@lru_cache(maxsize=100_000)
def stem(word: str, language: str = "") -> str:
    """The Snowball stem of one of `words`. Without a language code, the word's script decides."""
    script = unicodedata.name(word[:1] or " ", "").partition(" ")[0]
    try:
        # A stemmer keeps state, so threads cannot share one.
        return str(Stemmer(language or _LANGUAGE_OF_SCRIPT[script], 0).stemWord(word)) or word
    except KeyError:  # Snowball has no stemmer for it.
        return stem(word) if language else word


def terms(text: str) -> set[str]:
    """The stems of the words that carry meaning."""
    return {stem(word) for word in words(text) if word not in STOP_WORDS}


def search_keys(text: str, without: Container[str] = ()) -> list[str]:
    """What a text is found by, and what a query looks for.

    A query may be too short to tell its language by, so each word has its script's stem, besides its language's.
    A word with an umlaut is also spelt as it is typed without one: "Müller" as "Mueller".
    """
    typed = "" if text.isascii() else " ".join(_WITH_UMLAUT.findall(_lower(text))).translate(_SPELT_OUT)
    found = [word for word in words(text) + words(typed) if word not in without]
    keys = [stem(word) for word in found]
    if (language := language_of(text)) != "en":
        keys += [own for word in found if (own := stem(word, language)) != stem(word)]
    return keys


def indexed(text: str) -> str:
    """The text as a full-text index holds it, for FTS5's `ascii` tokenizer."""
    return " ".join(search_keys(text))


def _lower(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _without_accents(word: str) -> str:
    # "й" is a letter of its own, and many Russian endings have it.
    letters = unicodedata.normalize("NFD", word).replace("и\u0306", "й")
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
