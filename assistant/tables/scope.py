"""The documents that a table must cover, and those that it cannot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from assistant.core.documents import Document
from assistant.core.filter import Filter
from assistant.core.tables import LeftOut
from assistant.core.wording import count
from assistant.library.library import Library
from assistant.library.walk import Walk

TOO_EARLY = "not dated"


@dataclass(frozen=True)
class Entry:
    """Its text is read only when its turn comes. `id` is None for an attachment."""

    url: str
    id: int | None
    size: int
    read: Callable[[], Document]


def attached(documents: Sequence[Document]) -> list[Entry]:
    return [Entry(d.url, None, len(d.text), partial(lambda document: document, d)) for d in documents]


def in_library(library: Library, within: Filter) -> tuple[list[Entry], list[LeftOut]]:
    """The user's files, or the kept pages of the sites that are named. This blocks."""
    entries, left_out = [], []
    for item in sorted(library.items(), key=lambda item: item.url):
        is_wanted = item.origin == "document" and (within.sites or item.url.startswith("file:"))
        if is_wanted and within.admits(item.url, item.published):
            entries.append(Entry(item.url, item.id, item.size, partial(library.document, item.id)))
        elif is_wanted and within.admits_place(item.url):
            left_out.append(LeftOut(item.url, f"{TOO_EARLY} {within.since} or later"))
    for path in within.paths or (() if within.sites else library.places.of_kind("folder")):
        left_out += _unread(library, path)
    return entries, list(dict.fromkeys(left_out))


def _unread(library: Library, place: str) -> list[LeftOut]:
    walk = Walk({}, library.places.of_kind("excluded"))
    if is_folder := Path(place).is_dir():
        walk.folder(place)
    left_out = [
        LeftOut(Path(place).as_uri(), f"{count(number, 'file')} that cannot be read: {kind}")
        for kind, number in walk.left_out.items()
    ]
    for path in sorted([*walk.different, *walk.unreadable]) if is_folder else [place]:
        if not library.lookup(url := Path(path).as_uri()):
            file = library.places.file(path)
            reason = (file.failure or "it holds no text") if file else "not read into the library yet"
            left_out.append(LeftOut(url, reason))
    return left_out
