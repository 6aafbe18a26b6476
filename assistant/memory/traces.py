"""Recognising a fact, a conversation or a document in other text."""

import re
from collections.abc import Iterable

from assistant.text.sentences import sentences
from assistant.text.words import STOP_WORDS, stem, words

_RUN = 8
_QUOTABLE_WORDS = 5


class Wording:
    """Finds copies of some texts: a short one whole, or eight words in a row from a longer one."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._runs: set[int] = set()
        self._lengths: set[int] = set()
        for text in texts:
            if said := words(text):
                length = min(len(said), _RUN)
                self._lengths.add(length)
                self._runs.update(_runs(said, length))

    def is_in(self, text: str) -> bool:
        said = words(text)
        return any(not self._runs.isdisjoint(_runs(said, length)) for length in self._lengths)

    def makes_up_most_of(self, text: str) -> bool:
        said = [self.is_in(sentence) for sentence in distinctive_sentences(text)]
        return 2 * sum(said) > len(said)


class Gist:
    """Finds a fact in other words: "You live in York", or just "York" in an answer drawn from memory."""

    def __init__(self, fact: str) -> None:
        marked = [w for at, w in enumerate(fact.split()) if re.search(r"\d", w) or (at and w[0].isupper())]
        # What follows "is" carries the fact, however it is written: "my password is swordfish".
        marked = marked or re.findall(r" (?:is|are) (.+)", fact)
        self._names = _stems(" ".join(w for w in marked if not re.match(r"I\b", w)))
        self._others = _stems(fact) - self._names
        self._codes = {name for name in self._names if len(name) > 4 and re.search(r"\d", name)}

    def is_in(self, text: str, *, private: bool = False) -> bool:
        said = _stems(text)
        shared = len(self._others & said)
        if self._codes & said:
            return True
        if self._names:
            return self._names <= said and (private or 2 * shared >= len(self._others))
        return shared > 0 and 3 * shared >= 2 * len(self._others)


def distinctive_sentences(text: str) -> list[str]:
    return list(filter(_is_distinctive, sentences(text)))


def quotable(texts: Iterable[str]) -> list[str]:
    """The sentences by which these texts can be told. A heading such as "Annual sales report" may stand in any."""
    found: list[str] = []
    for distinctive in map(distinctive_sentences, texts):
        found += [
            sentence for sentence in distinctive if len(words(sentence)) >= _QUOTABLE_WORDS
        ] or distinctive
    return found


def _is_distinctive(sentence: str) -> bool:
    """“Thanks” or “tell me more” in two conversations does not make one a mention of the other."""
    telling = [word for word in words(sentence) if word not in STOP_WORDS]
    return len(telling) >= 3 or any(len(word) >= 12 for word in telling)


def _runs(said: list[str], length: int) -> Iterable[int]:
    return (hash(tuple(said[at : at + length])) for at in range(len(said) - length + 1))


def _stems(text: str) -> set[str]:
    return {stem(word) for word in set(words(text)) if word not in STOP_WORDS}
