"""Telling when a site shows one page, such as an apology, in place of several stored ones."""

from collections.abc import Mapping

from assistant.text.words import words

_NEIGHBOURS = 5


def replaces(new: str, former: str) -> bool:
    """Whether the new text is no edit of the former one: one of them has few of the other's words."""
    return _shared(_vocabulary(new), _vocabulary(former)) <= 1 / 2


def among(texts: Mapping[str, str]) -> set[str]:
    """The keys of the texts that are near copies of another. Each copy may have a reference or a time of its own."""
    vocabularies = {key: _vocabulary(text) for key, text in texts.items()}
    # Near copies are about as long as each other, so only neighbours in length are compared.
    order = sorted(vocabularies, key=lambda key: (len(vocabularies[key]), texts[key]))
    found: set[str] = set()
    for at, key in enumerate(order):
        for other in order[at + 1 : at + 1 + _NEIGHBOURS]:
            if _shared(vocabularies[key], vocabularies[other]) >= 3 / 4:
                found |= {key, other}
    return found


def _vocabulary(text: str) -> set[str]:
    """The different words, without those that hold a digit."""
    every = set(words(text))
    return {word for word in every if not any(map(str.isdigit, word))} or every


def _shared(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(len(one), len(other), 1)
