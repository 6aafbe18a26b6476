"""What is read, and the pieces of it that can be cited."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Literal, Self

# web: a cached page, which may be evicted. document: something the user added. zim: an article read in place.
# computed: what code worked out in a turn, such as a sum with its working or the rows of a query.
Origin = Literal["web", "document", "zim", "computed"]

PAGE_BREAK = "\f"
_MOST_AUTHORS = 100
_DOI = re.compile(r"10\.\d{4,9}/[!-~]{1,200}")
_DAY = re.compile(r"\W?((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")


def day_of(published: str | None) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat((published or "")[:10])
    return None


def day_in(name: str) -> str | None:
    """The day with which a daily note's name or an entry's heading starts. One still to come is only its subject."""
    if match := _DAY.match(name):
        with suppress(ValueError):
            day = date(int(match[1]), int(match[3]), int(match[4]))
            return day.isoformat() if day <= date.today() else None
    return None


def own_day(url: str, heading: str) -> str | None:
    """The day of the message or journal entry in a file that a passage stands under."""
    days = map(day_in, reversed(heading.split(" > "))) if url.startswith("file:") else ()
    return next(filter(None, days), None)


@dataclass(frozen=True)
class Citation:
    """What identifies a paper, besides its title."""

    authors: tuple[str, ...] = ()
    year: int | None = None
    doi: str | None = None

    @classmethod
    def of(cls, authors: Iterable[str], year: object, doi: str) -> Self:
        """The year may be part of a date, and the DOI of an address."""
        names = [name for author in authors if (name := " ".join(author.split())[:200])]
        digits, identifier = re.search(r"\b[12][0-9]{3}\b", str(year)), _DOI.search(doi)
        return cls(
            tuple(names[:_MOST_AUTHORS]),
            int(digits[0]) if digits else None,
            identifier[0] if identifier else None,
        )


@dataclass(frozen=True)
class Document:
    """Main text as Markdown. In a PDF, PAGE_BREAK separates the pages, which may have `page_labels`."""

    url: str
    title: str
    text: str
    published: str | None = None
    links: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    citation: Citation | None = None
    page_labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Hit:
    """One result from a search engine. Its snippet is cited only if the page is closed to programs.

    A paper's abstract is read in place of its page.
    """

    url: str
    title: str
    published: str | None = None
    snippet: str = ""
    abstract: str = ""
    citation: Citation | None = None


@dataclass(frozen=True)
class Passage:
    """A few sentences or table rows. `position` counts passages within their document, from 0."""

    url: str
    title: str
    text: str
    heading: str = ""
    page: int | None = None
    published: str | None = None
    retrieved: str = ""
    origin: Origin = "web"
    position: int = 0
    id: int | None = None
    document: int | None = None
    citation: Citation | None = None
    page_label: str | None = None
