"""How sources and verdicts are listed under an answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from assistant.core.answers import Claim, Source, quotes_from
from assistant.core.wording import age, doubts
from assistant.text.plain import one_line


@dataclass(frozen=True)
class Entry:
    numbers: str
    title: str
    url: str
    details: str
    byline: str
    quote: str


def entries(sources: Sequence[Source], quote: bool, claims: Sequence[Claim] = ()) -> list[Entry]:
    """One entry a page, with what the claims quote of it. With `quote`, one a passage, with its whole text."""
    pages: dict[object, list[Source]] = {}
    for source in sources:
        pages.setdefault(source.n if quote else source.link, []).append(source)
    return [
        Entry(
            numbers="".join(f"[{source.n}]" for source in (first, *others)),
            title=one_line(first.title or first.url, 120),
            url=one_line(first.link, 4000),
            details=_details(first),
            byline=one_line(first.byline, 400),
            quote=first.text if quote else _quoted([first, *others], claims),
        )
        for first, *others in pages.values()
    ]


def plain_sources(sources: Sequence[Source], quote: bool, claims: Sequence[Claim] = ()) -> str:
    blocks = []
    for entry in entries(sources, quote, claims):
        lines = [f"{entry.numbers} {entry.title}{entry.details}", *entry.byline.splitlines()]
        lines += [entry.url, *entry.quote.splitlines()]
        blocks.append("\n    ".join(lines))
    return ("\n\n" if quote else "\n").join(blocks)


def verdict_lines(claims: Sequence[Claim], answer: str) -> list[str]:
    return [one_line(line, 1000) for line in doubts(claims, answer)]


def _quoted(passages: Sequence[Source], claims: Sequence[Claim]) -> str:
    upheld = [claim for claim in claims if claim.supported or claim.verdict == "documented"]
    quotes = (quote for source in passages for quote in quotes_from(source, upheld))
    return "\n".join(f"“{one_line(quote, 300)}”" for quote in dict.fromkeys(quotes))


def _details(source: Source) -> str:
    details = [
        source.place,
        source.published and not source.year and f"published {source.published[:10]}",
        (ago := age(source.retrieved)) and f"read {ago}",
    ]
    text = one_line(", ".join(detail for detail in details if detail))
    return text and f" ({text})"
