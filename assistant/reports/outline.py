"""Plans a report from the request and the headlines of a first search."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from pydantic import BaseModel, Field

from assistant.models.model import Model
from assistant.reports.prompts import outline_request
from assistant.retrieve.screen import for_engine
from assistant.text.plain import one_line

MOST_SECTIONS = 12
_HEADLINES = 6
_FEWEST_WORDS, _MOST_WORDS = 100, 3000


class PlannedSection(BaseModel):
    heading: str
    question: str


class PlannedReport(BaseModel):
    title: str
    words: int
    compares: list[str] = Field(max_length=4)
    sections: list[PlannedSection] = Field(min_length=1, max_length=6)


@dataclass(frozen=True)
class Section:
    """A section with `sides` is a table that compares them."""

    heading: str
    query: str
    sides: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.heading}: {self.query}"


@dataclass(frozen=True)
class Outline:
    """`words` is the length that was asked for, if any was."""

    title: str
    sections: Sequence[Section]
    words: int | None = None

    def __str__(self) -> str:
        return "\n".join([f"# {self.title}", *map(str, self.sections)])

    def edited(self, text: str) -> Self:
        """Reads what `str` gives, as the user changed it. A heading needs no query."""
        sections: list[Section] = []
        title, known = self.title, {str(section): section for section in self.sections}
        for line in filter(None, map(str.strip, text.splitlines())):
            if line.startswith("# ") and not sections:
                title = one_line(line[2:], 120)
                continue
            heading, _, query = re.sub(r"^(?:\d+[.)]|[-*]|#+)\s+", "", line).partition(": ")
            own = Section(one_line(heading, 120), for_engine(query or f"{title} {heading}"))
            sections.append(known.get(line, own))
        return replace(self, title=title, sections=sections)


async def plan(asked: str, titles: Sequence[str], model: Model) -> Outline:
    headlines = [one_line(title, 110) for title in dict.fromkeys(titles)][:_HEADLINES]
    parts = outline_request(headlines, one_line(asked, 1500))
    if (reply := await model.structured("outline", parts, PlannedReport, max_tokens=500)) is None:
        return Outline(one_line(asked, 120), [Section("Findings", for_engine(asked))])
    sections = [
        Section(one_line(s.heading, 120), for_engine(s.question or s.heading)) for s in reply.sections
    ]
    if len(sides := tuple(dict.fromkeys(one_line(side, 60) for side in reply.compares))) > 1:
        sections.insert(0, Section("Side by side", " or ".join(sides), sides))
    words = min(max(reply.words, _FEWEST_WORDS), _MOST_WORDS) if reply.words > 0 else None
    return Outline(one_line(reply.title or asked, 120), list(dict.fromkeys(sections)), words)
