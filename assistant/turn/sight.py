"""The pictures that a model that can see is shown: those attached or found, and a PDF's pages that hold a figure."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field, replace

from assistant.core.answers import Source
from assistant.core.documents import PAGE_BREAK
from assistant.core.errors import AssistantError
from assistant.formats import limits
from assistant.formats.kinds import PICTURES
from assistant.library.zim import file_path
from assistant.models.policy import Policy
from assistant.models.prompt import PICTURE_TOKENS, Part
from assistant.retrieve.gatherer import Gatherer

_MOST_PICTURES = 4
_BEST_SOURCES = 4  # Of each round. A picture costs as much as many passages, so only these are looked at.
_PIXELS = 1024


@dataclass
class Sight:
    """Pictures take a quarter of the `window` at most, but there is always room for one."""

    gatherer: Gatherer
    policy: Policy
    window: int
    _looked_at: set[tuple[str, int | None]] = field(default_factory=set)
    _sources = 0
    _shown = 0

    async def added_to(self, part: Part) -> Part:
        """With the pictures that the model has yet to be shown, and their names."""
        if not (found := await asyncio.to_thread(self._new) if self.policy.sees else {}):
            return part
        names = f"The pictures are sources too. In order: {'; '.join(found)}"
        return replace(part, text=f"{names}\n\n{part.text}".strip(), pictures=tuple(found.values()))

    def _new(self) -> dict[str, bytes]:
        sources, found = self.gatherer.evidence.sources, {}
        attached = [Source(0, d.url, d.title, "") for d in self.gatherer.documents if _is_picture(d.url)]
        best, self._sources = sources[self._sources :][:_BEST_SOURCES], len(sources)
        room = min(max(self.window // 4 // PICTURE_TOKENS, 1), _MOST_PICTURES)
        for source in (*reversed(attached), *best):
            if self._shown < room and (source.url, source.page) not in self._looked_at:
                self._looked_at.add((source.url, source.page))
                if picture := _picture_of(source):
                    self._shown += 1
                    found[f"({self._shown}) {source.title} {source.place}".strip()] = picture
                    self._tell_the_gate(source)
        return found

    def _tell_the_gate(self, source: Source) -> None:
        """The model now reads the whole page, and could put any of it into a query."""
        pages = self.gatherer.whole_texts([source.url]).get(source.url, "").split(PAGE_BREAK)
        self.gatherer.gate.withhold("".join(pages[(source.page or 1) - 1 :][:1]))


def _is_picture(url: str) -> bool:
    return url.lower().endswith(PICTURES)


def _picture_of(source: Source) -> bytes | None:
    """None also for a file that has gone or changed: its text is still there to answer from."""
    is_pdf = source.url.lower().endswith(".pdf")
    if not (source.url.startswith("file:") and (_is_picture(source.url) or (is_pdf and source.page))):
        return None
    from assistant.formats import pdf, picture

    with suppress(AssistantError, OSError):
        limits.check_size((file := file_path(source.url)).stat().st_size, limits.FILE_BYTES, "data")
        if not is_pdf:
            return picture.as_jpeg(picture.page(file.read_bytes(), source.page), _PIXELS)
        if page := pdf.with_figure(file, source.page or 1):
            return picture.as_jpeg(page, _PIXELS)
    return None
