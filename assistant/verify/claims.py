"""The claims of a text, and the pages that they cite."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.core.answers import Source
from assistant.verify.markup import statements, without_citations

__all__ = ["Numbers", "by_page", "statements_of", "without_citations"]

# The citation number of each address and page.
Numbers = dict[tuple[str, int | None], int]


def statements_of(draft: str) -> list[str]:
    """The claims of a draft, as they are checked. Code without a lead-in is none."""
    return [found.statement.text for found in statements(without_citations(draft)) if found.end > found.start]


def by_page(sources: Sequence[Source]) -> list[Source]:
    """One source a page, numbered from 1, whose text holds all of that page's passages."""
    pages: dict[tuple[str, int | None], list[Source]] = {}
    for source in sources:
        pages.setdefault((source.url, source.page), []).append(source)
    return [
        replace(
            passages[0],
            n=n,
            text="\n\n".join(dict.fromkeys(passage.text for passage in passages)),
            heading=passages[0].heading if len({passage.heading for passage in passages}) == 1 else "",
        )
        for n, passages in enumerate(pages.values(), 1)
    ]
