"""ZIM archives, searched where they lie. libzim is GPL, so it is optional and imported on use."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import combinations, islice
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.library.identity import signature
from assistant.text.plain import one_line
from assistant.text.words import STOP_WORDS

ARTICLES = 4
_MAX_WORDS = 8
_MAX_SEARCHES = 40
_MAX_ARTICLE_BYTES = 5_000_000


def file_path(url: str) -> Path:
    from urllib.request import url2pathname

    return Path(url2pathname(urlsplit(url).path))


class Archives:
    """Open archives by file URI. An article's address is that URI, `#`, and its path in the archive."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[str, Any]] = {}
        self._lock = threading.Lock()

    def describe(self, url: str) -> Document:
        with self._archive(url) as archive:
            index = "full text" if archive.has_fulltext_index else "title"
            about = _metadata(archive, "Description")
            text = f"{about}\n\n{archive.article_count} articles, searched by {index}."
            title = _metadata(archive, "Title") or file_path(url).stem
            return Document(url, title, text.strip(), _metadata(archive, "Date") or None)

    def search(self, url: str, query: str) -> list[Document]:
        with self._archive(url) as archive:
            entries = {}
            for path in _best_paths(archive, query):
                # An item knows its own path, at the end of any redirects.
                entry = archive.get_entry_by_path(path).get_item()
                entries[entry.path] = entry
                if len(entries) == ARTICLES:
                    break
            articles = []
            for entry in entries.values():
                with suppress(AssistantError):
                    articles.append(_read(url, entry))
            return articles

    def close(self, url: str) -> None:
        with self._lock:
            self._open.pop(url, None)

    @contextmanager
    def _archive(self, url: str) -> Iterator[Any]:
        path = file_path(url)
        try:
            from libzim.reader import Archive
        except ImportError:
            raise AssistantError(
                "zim",
                f"Reading {path.name} needs libzim. Install the `zim` extra, or start with scripts/run.",
            ) from None
        if not path.is_file():
            raise AssistantError("zim", f"{path} is missing. Put it back, or remove it from the library.")
        with self._lock:
            try:
                # An open archive would go on reading a file that has been replaced.
                if self._open.get(url, ("", None))[0] != (now := signature(path.stat())):
                    self._open[url] = now, Archive(path)
                yield self._open[url][1]
            except (RuntimeError, KeyError) as error:
                raise AssistantError(
                    "zim",
                    f"{path} is not a readable ZIM file ({one_line(str(error), 80)}). Download it again.",
                ) from None


def _metadata(archive: Any, name: str) -> str:
    if name not in archive.metadata_keys:
        return ""
    return one_line(archive.get_metadata(name).decode(errors="replace"))


def _best_paths(archive: Any, query: str) -> list[str]:
    """libzim requires every word, and a question has some that its answer lacks: so try parts of it too."""
    from libzim.search import Query, Searcher
    from libzim.suggestion import SuggestionSearcher

    typed = "".join(c if c.isalnum() else " " for c in query).split()
    telling = list(dict.fromkeys(word for word in typed if word.lower() not in STOP_WORDS))[:_MAX_WORDS]
    scores: Counter[str] = Counter()
    if archive.has_fulltext_index:
        searcher = Searcher(archive)
        for size in range(len(telling), 0, -1):
            for part in islice(combinations(telling, size), _MAX_SEARCHES):
                search = searcher.search(Query().set_query(" ".join(part).lower()))
                for place, path in enumerate(search.getResults(0, ARTICLES)):
                    scores[path] += 6 * size // (place + 1)
            if len(scores) >= ARTICLES:
                break
    titles = SuggestionSearcher(archive)
    for size in (3, 2, 1):
        for start in range(len(telling) - size + 1):
            phrase = " ".join(telling[start : start + size])
            for title in {phrase, phrase.capitalize(), phrase.title()}:
                if archive.has_entry_by_title(title):
                    scores[archive.get_entry_by_title(title).path] += 6 * size
            if not archive.has_fulltext_index:
                for path in titles.suggest(phrase).getResults(0, ARTICLES):
                    scores[path] += 2 * size
    return [path for path, _ in scores.most_common()]


def _read(url: str, item: Any) -> Document:
    from assistant.formats.read import parse

    if item.size > _MAX_ARTICLE_BYTES:
        raise AssistantError(
            "zim", f"“{one_line(item.title)}” is too large to read. Open it in a ZIM reader."
        )
    address = f"{url}#{quote(item.path)}"
    page = parse(bytes(item.content), address, item.mimetype)
    return Document(address, one_line(item.title) or page.title, page.text, page.published)
