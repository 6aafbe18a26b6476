"""A question of two steps describes someone. The first page names them, and the answer is on a page about them."""

import re
from collections.abc import Sequence

from assistant.core.answers import Source
from assistant.retrieve.ranking import Ranked
from assistant.retrieve.sure import Relevance
from assistant.text.sentences import sentences
from assistant.text.words import terms, words

_MOST_PAGES, _MOST_NAMES = 2, 5
_UNRELATED = -8.0  # In the cross-encoder's logits.
_AFTER_THE_SUBJECT = re.compile(r" [-–—|] | \(|, ")
_WORD = re.compile(r"\w+(?:['’&.,-]\w+)*")


def linked(found: Sequence[Ranked], question: str) -> list[Ranked]:
    """The best passage of each other page whose subject the question or the best passage names."""
    best = found[0].passage
    pages: dict[str, Ranked] = {}
    for item in found:
        passage = item.passage
        # A file's title is seldom its subject.
        if passage.url == best.url or passage.origin == "document" or (item.relevance or 0) < _UNRELATED:
            continue
        if is_named(passage.title, question) or is_named(passage.title, best.text):
            pages.setdefault(passage.url, item)
    return list(pages.values())[:_MOST_PAGES]


def is_named(title: str, text: str) -> bool:
    """Whether the text names the subject of the page with this title."""
    return bool(terms(subject := _subject(title))) and _phrase(subject) in _phrase(text)


def onward_query(question: str, read: Sequence[Source], draft: str, relevance: Relevance) -> str:
    """The names that were learnt, and the words of the question that the best passage lacks. This blocks.

    Asked for this query, a small model asks for what it has just read. But its `draft` often has the right
    name, even where it guesses the fact. Empty without a new name, or if the passage lacks nothing.
    """
    best, asked, guessed = read[0], terms(question), terms(draft)
    known = terms(f"{best.title} {best.text}")
    rest = [word for word in _WORD.findall(question) if terms(word) - known]
    if not rest:
        return ""
    said = [sentence for source in read if source.url == best.url for sentence in sentences(source.text)]
    scores = relevance(question, said) or [len(terms(sentence) & asked) for sentence in said]
    closest = [sentence for _, sentence in sorted(zip(scores, said, strict=True), reverse=True)]
    own = asked | terms(_subject(best.title))
    names = [name for sentence in closest for name in _names(sentence) if terms(name) - own]
    if not names:
        return ""
    names = [name for name in names if terms(name) <= guessed] or names
    return " ".join([*list(dict.fromkeys(names))[:_MOST_NAMES], *rest])


def _subject(title: str) -> str:
    return _AFTER_THE_SUBJECT.split(title)[0]


def _phrase(text: str) -> str:
    return f" {' '.join(words(text))} "


def _names(sentence: str) -> list[str]:
    """Runs of words with a capital. The first word has one anyway, so it is no name by itself."""
    runs: list[list[int]] = []
    for word in _WORD.finditer(sentence):
        if not word[0][0].isupper():
            continue
        if runs and sentence[runs[-1][1] : word.start()] == " ":
            runs[-1][1] = word.end()
        else:
            runs.append([word.start(), word.end()])
    return [sentence[start:end] for start, end in runs if start or " " in sentence[start:end]]
