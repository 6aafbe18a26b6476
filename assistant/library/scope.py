"""Turning what the user typed into a Filter, and a Filter into documents."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import unquote, urlsplit

from assistant.core.errors import AssistantError, UsageError
from assistant.core.filter import Filter
from assistant.library.zim import file_path
from assistant.store.database import Store
from assistant.text.plain import one_line
from assistant.web.urls import section_of

_SUGGESTIONS = 8
_DAYS = {"d": 1, "w": 7, "m": 31, "y": 366}
_NAME_LIKE = re.compile(r"\w\.[A-Za-z]|\w[/\\]")


def make_filter(
    store: Store, sites: Sequence[str] = (), paths: Sequence[str | Path] = (), since: str | date | None = None
) -> Filter:
    found = [path for name in paths for path in _resolve(store, str(name))]
    return Filter(tuple(map(_site, sites)), tuple(dict.fromkeys(found)), _day(since) if since else None)


def documents_in(store: Store, wanted: Filter) -> list[int]:
    rows = store.rows("SELECT id, url, published FROM documents")
    return [document for document, url, published in rows if wanted.admits(url, published)]


def named_in(store: Store, message: str) -> tuple[str, ...]:
    """The files whose names stand in a message, and the folders, which are written with a slash."""
    if not _NAME_LIKE.search(message):
        return ()
    text = message.casefold().replace("\\", "/")
    mentions: dict[int, list[tuple[int, str]]] = {}
    for path, is_folder in known_paths(store).items():
        if not (name := path.name.casefold()) or name not in text:
            continue
        parts = path.as_posix().casefold().split("/")
        for start in range(len(parts)):
            tail = "/".join(parts[start:])
            if tail not in text:
                continue
            end = (r"/?" if "/" in tail else "/") if is_folder else ""
            for found in re.finditer(rf"(?<![\w./-]){re.escape(tail)}{end}(?![\w/-]|\.\w)", text):
                mentions.setdefault(found.end(), []).append((len(tail), str(path)))
    # "old plan.md" names that file, and not "plan.md" too.
    return tuple(
        dict.fromkeys(p for found in mentions.values() for size, p in found if size == max(found)[0])
    )


def known_paths(store: Store) -> dict[Path, bool]:
    """The library's files and the folders above them, each with whether it is a folder."""
    files = list(map(file_path, store.column("SELECT url FROM documents WHERE url GLOB 'file:*'")))
    folders = {above for parent in {file.parent for file in files} for above in (parent, *parent.parents)}
    return dict.fromkeys(sorted(folders), True) | dict.fromkeys(files, False)


def suggestions(store: Store, command: str, typed: str) -> list[str]:
    """What could follow /in, /site or /since, by what has been typed of it."""
    if command == "in":
        known = [path for path in known_paths(store) if path.name]
        names = [
            str(path)
            for path in known
            if (str(path) if os.sep in typed else path.name).casefold().startswith(typed.casefold())
        ]
    elif command == "site":
        urls = store.column("SELECT url FROM documents WHERE url GLOB 'http*'")
        hosts = Counter((urlsplit(url).hostname or "").removeprefix("www.") for url in urls)
        names = [host for host, _ in hosts.most_common() if host.startswith(typed.lower())]
    else:
        names = [span for span in ("1d", "7d", "1m", "1y") if span.startswith(typed)]
    return names[:_SUGGESTIONS]


def _resolve(store: Store, name: str) -> list[str]:
    """A path as the shell means it, or else the end of one."""
    known = known_paths(store)
    with suppress(OSError, ValueError, RuntimeError):
        path = (file_path(name) if name.startswith("file://") else Path(name).expanduser()).resolve()
        if name.strip() and (path in known or path.exists()):
            return [str(path)]
    tail = "/" + Path(name).as_posix().casefold().lstrip("/")
    if found := [str(path) for path in known if path.as_posix().casefold().endswith(tail) and path.name]:
        return found
    raise AssistantError(
        "not_found", f"“{one_line(name, 80)}” is not in the library, nor on the disk. Check the path."
    )


def _site(typed: str) -> str:
    """A domain, or the section that an address stands for. That of a page is the folder that it lies in."""
    with suppress(ValueError):
        parts = urlsplit(typed.strip() if "//" in typed else f"//{typed.strip()}")
        host = (parts.hostname or "").strip("*.").removeprefix("www.").encode("idna").decode()
        if re.fullmatch(r"[\w.:-]+", host):
            return host + unquote(section_of(parts.path.rstrip("*")))
    raise UsageError(f"“{one_line(typed, 80)}” is not a site. Give a domain, such as python.org.")


def _day(since: str | date) -> date:
    text = str(since).strip().lower()
    with suppress(ValueError, OverflowError):
        if span := re.fullmatch(r"(\d+) ?([dwmy])(?:ays?|eeks?|onths?|ears?)?", text):
            return date.today() - timedelta(int(span[1]) * _DAYS[span[2]])
        if day := re.fullmatch(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)(?:[t ].*)?)?)?", text):
            return date(*(int(part or 1) for part in day.groups()))
    raise UsageError(
        f"“{one_line(text, 40)}” is not a date. Write the year first, as in 2025-03-01, or a span: 7d, 2w, 6m, 1y."
    )
