"""The pages that claims cite, and their numbers."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.core.answers import Source

# The citation number of each page, by its `Source.link`.
Numbers = dict[str, int]


def by_page(sources: Sequence[Source]) -> list[Source]:
    """One source a page, numbered from 1, whose text holds all of that page's passages."""
    pages: dict[str, list[Source]] = {}
    for source in sources:
        pages.setdefault(source.link, []).append(source)
    return [
        replace(
            passages[0],
            n=n,
            text="\n\n".join(dict.fromkeys(passage.text for passage in passages)),
            heading=passages[0].heading if len({passage.heading for passage in passages}) == 1 else "",
        )
        for n, passages in enumerate(pages.values(), 1)
    ]
