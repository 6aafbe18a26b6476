"""Short descriptions of sources, dates and counts."""

from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

from assistant.core.answers import Answer, Source
from assistant.core.text import one_line, printable

_UNITS = (("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def site(url: str) -> str:
    """The host of a page, or the name of a file."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return one_line(url, 60)
    name = (parts.hostname or "").removeprefix("www.") if is_web(url) else parts.path.rpartition("/")[2]
    return one_line(unquote(name) or url, 60)


def age(timestamp: str) -> str:
    """Such as "3 days ago". Empty for a date that cannot be read or lies ahead."""
    try:
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        return ""
    seconds = (datetime.now(UTC) - moment.replace(tzinfo=moment.tzinfo or UTC)).total_seconds()
    if seconds < -60:
        return ""
    if len(timestamp) == len("2000-01-01") and seconds < 86400:
        return "today"
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"


def dated(timestamp: str) -> str:
    day, ago = one_line(timestamp[:10]), age(timestamp)
    return f"{day} ({ago})" if ago else day


def place(source: Source) -> str:
    return site(source.url) + (f", page {source.page}" if source.page else "")


def with_sources(answer: Answer) -> str:
    """The answer as it is copied: its citations still lead somewhere."""
    references = "\n".join(
        f"[{source.n}] {one_line(source.title)}: {source.url}" for source in answer.sources
    )
    return printable(f"{answer.answer}\n\n{references}").strip()
