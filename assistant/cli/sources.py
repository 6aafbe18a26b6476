"""How sources are listed under an answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from assistant.core.answers import Answer, Source
from assistant.core.text import one_line

_UNITS = (("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60))


@dataclass(frozen=True)
class Entry:
    numbers: str
    title: str
    url: str
    details: str
    quote: str


def worth_listing(answer: Answer) -> list[Source]:
    """The sources that the answer cites. When it cites none, everything that was found."""
    cited = {
        int(n)
        for group in re.findall(r"\[([\d, ]{1,40})\]", answer.answer)
        for n in re.findall(r"\d+", group)
    }
    return [source for source in answer.sources if source.n in cited] or answer.sources


def entries(sources: Sequence[Source], quote: bool) -> list[Entry]:
    """One entry a page, or one a passage when the passages are quoted."""
    pages: dict[object, list[Source]] = {}
    for source in sources:
        pages.setdefault(source.n if quote else (source.url, source.page), []).append(source)
    return [
        Entry(
            numbers="".join(f"[{source.n}]" for source in (first, *others)),
            title=one_line(first.title or first.url, 120),
            url=one_line(first.url, 4000) + (f"#page={first.page}" if first.page else ""),
            details=_details(first),
            quote=first.text if quote else "",
        )
        for first, *others in pages.values()
    ]


def plain_sources(sources: Sequence[Source], quote: bool) -> str:
    blocks = []
    for entry in entries(sources, quote):
        lines = [f"{entry.numbers} {entry.title}{entry.details}", entry.url, *entry.quote.splitlines()]
        blocks.append("\n    ".join(lines))
    return ("\n\n" if quote else "\n").join(blocks)


def age(timestamp: str) -> str:
    try:
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        return timestamp
    seconds = (datetime.now(UTC) - moment.replace(tzinfo=moment.tzinfo or UTC)).total_seconds()
    for unit, length in _UNITS:
        if (count := int(seconds // length)) > 0:
            return f"{count} {unit}{'s' * (count > 1)} ago"
    return "just now"


def _details(source: Source) -> str:
    details = [
        source.page and f"page {source.page}",
        source.published and f"published {source.published[:10]}",
        source.retrieved and f"read {age(source.retrieved)}",
    ]
    text = one_line(", ".join(detail for detail in details if detail))
    return text and f" ({text})"
