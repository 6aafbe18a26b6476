"""The passages that a turn has gathered, and how the model is shown them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from assistant.core.answers import Source
from assistant.core.documents import own_day
from assistant.core.events import Emit, Retrieved
from assistant.retrieve.ranking import Ranked
from assistant.text.plain import one_line


class Evidence:
    """Append-only, so a number means the same passage for the whole turn."""

    def __init__(self, emit: Emit) -> None:
        self.sources: list[Source] = []
        self._known: dict[tuple[str, str], Source] = {}
        self._ranked: dict[int, Ranked] = {}
        self._emit = emit

    def add(self, found: Iterable[Ranked]) -> list[Source]:
        items = list(found)
        added = self.keep(Source.of(0, item.passage) for item in items)
        self._ranked |= {source.n: item for source, item in zip(added, items, strict=True)}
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

    def _position(self, source: Source) -> int:
        return self._ranked[source.n].passage.position if source.n in self._ranked else 0

    def render(self, sources: Sequence[Source], *, dated: bool = False) -> str:
        """Page by page, each in its own order. There are no numbers: code attaches the citations."""
        pages: dict[str, list[Source]] = {}
        for source in sources:
            pages.setdefault(source.url, []).append(source)
        blocks = []
        for page in pages.values():
            first = page[0]
            # The entries of a mailbox or a journal have their days in their headings.
            has_one_day = dated and not any(own_day(source.url, source.heading) for source in page)
            day = f" ({first.published[:10]})" if has_one_day and first.published else ""
            lines, heading = [f"# {one_line(first.title, 140)}{day}"], first.title
            for source in sorted(page, key=lambda source: self._position(source)):
                if source.heading and source.heading != heading:
                    lines.append(f"## {(heading := source.heading)}")
                if source.text != source.title:
                    lines.append(source.text if "```" in source.text else source.text.replace("\n\n", "\n"))
            blocks.append("\n".join(lines))
        return "\n".join(blocks)
