"""The passages that a turn has gathered, and how the model is shown them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from assistant.core.answers import Source
from assistant.core.documents import Passage, own_day
from assistant.core.events import Emit, Retrieved
from assistant.library.chunking import without_term
from assistant.text.plain import is_web, one_line


class Evidence:
    """Append-only, so a number means the same passage for the whole turn."""

    def __init__(self, emit: Emit) -> None:
        self.sources: list[Source] = []
        self._known: dict[tuple[str, str], Source] = {}
        self._positions: dict[int, int] = {}
        self._emit = emit

    def add(self, passages: Sequence[Passage]) -> list[Source]:
        added = self.keep(Source.of(0, passage) for passage in passages)
        self._positions |= {source.n: p.position for source, p in zip(added, passages, strict=True)}
        return added

    def keep(self, sources: Iterable[Source]) -> list[Source]:
        before, added = len(self.sources), []
        for source in sources:
            key = (source.url, source.text)
            if key not in self._known:
                self._known[key] = replace(source, n=len(self.sources) + 1)
                self.sources.append(self._known[key])
            added.append(self._known[key])
        if len(self.sources) > before:
            self._emit(Retrieved(tuple(self.sources[before:])))
        return added

    def render(self, sources: Sequence[Source], *, detailed: bool = False) -> str:
        """Page by page, each in its own order. There are no numbers: code attaches the citations.

        `detailed` adds each page's day and address. A small model takes that day for the day of the event.
        """
        pages: dict[str, list[Source]] = {}
        for source in dict.fromkeys(sources):
            pages.setdefault(source.url, []).append(source)
        blocks = []
        for page in pages.values():
            first = page[0]
            lines, heading = (
                [f"# {one_line(first.title, 140)}{_details(page) if detailed else ''}"],
                first.title,
            )
            for source in sorted(page, key=lambda source: self._positions.get(source.n, 0)):
                section = without_term(source.heading, source.text)
                if section and section != heading:
                    lines.append(f"## {(heading := section)}")
                if source.text != source.title:
                    lines.append(source.text if "```" in source.text else source.text.replace("\n\n", "\n"))
            blocks.append("\n".join(lines))
        return "\n\n".join(blocks)


def _details(page: Sequence[Source]) -> str:
    first, details = page[0], []
    # The entries of a mailbox or a journal have their days in their headings.
    if first.published and not any(own_day(source.url, source.heading) for source in page):
        details.append(first.published[:10])
    if is_web(first.url):
        details.append(first.url)
    return f" ({', '.join(details)})" if details else ""
