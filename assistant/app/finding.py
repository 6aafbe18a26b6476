"""Searching the library for documents, as its screens do. A question searches it for passages instead."""

import re
from dataclasses import dataclass

from assistant.app.services import Services
from assistant.core.events import ignore
from assistant.core.filter import EVERYWHERE
from assistant.library import passages, word_search
from assistant.library.library import Stored
from assistant.library.sites import entries, list_sites
from assistant.text.plain import one_line
from assistant.text.words import STOP_WORDS, UNSPACED, search_keys

_EXCERPT_CHARACTERS, _LEAD_CHARACTERS = 240, 60
_WORD = re.compile(rf"(?=([{UNSPACED}]{{1,2}}))[{UNSPACED}]|([^\W_{UNSPACED}]+)")


@dataclass(frozen=True)
class Match:
    """A document or a site. `text` is its passage that best matches the `words`."""

    item: Stored
    text: str = ""
    words: str = ""

    @property
    def excerpt(self) -> list[tuple[str, bool]]:
        """The passage around its first matching word, in parts, each with whether it matches."""
        text = one_line(self.text, 2000)
        wanted = set(search_keys(self.words, without=STOP_WORDS) or search_keys(self.words))
        spans = (found.span(found.lastindex or 0) for found in _WORD.finditer(text))
        matching = [(start, end) for start, end in spans if wanted.intersection(search_keys(text[start:end]))]
        at = 0
        if matching and len(text) > _EXCERPT_CHARACTERS and matching[0][0] > _LEAD_CHARACTERS:
            lead = matching[0][0] - _LEAD_CHARACTERS
            at = text.find(" ", lead, matching[0][0]) + 1 or lead
        parts, last = [("…" if at else "", False)], at + _EXCERPT_CHARACTERS
        for start, end in matching:
            if at <= start < last:
                parts += [(text[at:start], False), (text[start:end], True)]
                at = end
        parts += [(text[at:last], False), ("…" if len(text) > max(at, last) else "", False)]
        return [part for part in parts if part[0]]


def find_in_library(services: Services, words: str) -> list[Match]:
    """Every document that has one of the words, as it now is on the disk. This blocks.

    Those with the words in their name come first, then the best matches. No words give the whole listing, in which
    a site stands for its pages.
    """
    library, words = services.current_library, words.strip()
    if not words:
        library.refresh()
        return [Match(item) for item in entries(library)]
    library.bring_into_step(EVERYWHERE, ignore)
    best = word_search.best_of_each_document(library.store, words)
    texts = {passage.document: passage.text for passage in passages.by_id(library.store, list(best.values()))}
    places = {document: place for place, document in enumerate(best)}
    wanted = words.casefold()
    found = [
        item
        for item in (*list_sites(library), *library.items())
        if item.id in best or wanted in f"{item.title} {item.url}".casefold()
    ]
    found.sort(key=lambda item: (wanted not in item.title.casefold(), places.get(item.id, len(places))))
    return [Match(item, texts.get(item.id, ""), words) for item in found]
