"""Plans a report from the request and the headlines of a first search."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Literal, Self

from pydantic import Field, create_model

from assistant.core.answers import Source
from assistant.models.preamble import examples
from assistant.models.prompt import Part
from assistant.text.language import LANGUAGES, is_english
from assistant.text.plain import one_line
from assistant.text.words import terms
from assistant.turn.state import Turn
from assistant.understand.queries import for_engine, without_invented_years
from assistant.write.length import words_asked_for

MOST_SECTIONS = 12
# Free to stop sooner, a model leaves out the last things that were asked.
_FEWEST_PLANNED, _MOST_PLANNED = 4, 6
_ENOUGH_NAMED = 2  # After the things that were asked for, a model makes sections of the headlines.
_HEADLINES = 6
_A_SUBJECT = 3  # words
_REQUEST = (
    "Plan a report: one section for each thing that is asked, with a search query. Leave nothing out. "
    "If it compares things, name them."
)
_EXAMPLE = {
    "language": "en",
    "title": "The Skerry Flood",
    "compares": [],
    "asks_for": ["what happened", "damage and cost", "the rescue", "who was blamed and praised"],
    "sections": [
        {"heading": "What happened", "query": "when and how did the Skerry flood happen"},
        {"heading": "Damage and cost", "query": "Skerry flood homes damaged and cost"},
        {"heading": "The rescue", "query": "how people were rescued from the Skerry flood"},
        {"heading": "Who was blamed and praised", "query": "who was blamed or praised for the Skerry flood"},
    ],
}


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
    language: str = "en"
    words: int | None = None

    def __str__(self) -> str:
        return "\n".join([f"# {self.title}", *map(str, self.sections)])

    def own_words(self, section: Section) -> str:
        """A heading without what every one says, which is the report's subject."""
        shared = set.intersection(*(set(other.heading.split()) for other in self.sections))
        return " ".join(word for word in section.heading.split() if word not in shared) or section.heading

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


async def plan(turn: Turn, found: Sequence[Source]) -> Outline:
    asked = turn.question
    one_of: Any = Literal
    section: Any = create_model("Section", heading=(str, ...), query=(str, ...))
    shape = create_model(
        "Outline",
        language=(one_of[tuple(LANGUAGES)], ...),
        title=(str, ...),
        compares=(list[str], Field(max_length=3)),
        asks_for=(list[str], Field(max_length=_MOST_PLANNED)),
        sections=(
            list[section],
            Field(max_length=_MOST_PLANNED, json_schema_extra={"minItems": _FEWEST_PLANNED}),
        ),
    )
    example = _request(
        ["Skerry counts the cost"],
        "Report on the 2019 Skerry flood: what happened, its damage and cost, the rescue, and who was blamed and praised",
    )
    parts = [
        *examples([(example, json.dumps(_EXAMPLE, separators=(",", ":")))]),
        Part("headlines and request", "user", _request([source.title for source in found], asked)),
    ]
    reply = await turn.model.structured(
        "outline", turn.prompt(*parts, conversation=False), shape, max_tokens=500
    )
    if reply is None or not reply.model_dump()["sections"]:
        return Outline(one_line(asked, 120), [Section("Findings", for_engine(asked))], turn.intent.language)
    planned = reply.model_dump()
    named = len(planned["asks_for"])
    said = " ".join([asked, *(f"{source.title} {source.text}" for source in found)])
    title = one_line(planned["title"] or asked, 120)
    headings = _without_their_subject([s["heading"] for s in planned["sections"]])
    sections = [
        _section(heading, without_invented_years(s["query"].rstrip("{},"), said), title)
        for place, (heading, s) in enumerate(zip(headings, planned["sections"], strict=True))
        if place < named or named < _ENOUGH_NAMED or terms(heading) <= terms(asked)
    ]
    sections = list({section.heading: section for section in sections if section.query}.values())
    if len(sides := tuple(dict.fromkeys(one_line(side, 60) for side in planned["compares"]))) > 1:
        sections.insert(0, Section("Side by side", " or ".join(sides), sides))
    return Outline(title, sections, planned["language"], await words_asked_for(turn))


def _without_their_subject(headings: Sequence[str]) -> list[str]:
    """A model may end every heading with the report's title, and the word that joins them."""
    words = [heading.split() for heading in headings]
    ending = len(list(takewhile(lambda same: len(set(same)) == 1, zip(*map(reversed, words), strict=False))))
    if ending < _A_SUBJECT or any(len(own) == ending for own in words):
        return list(headings)
    kept = [own[:-ending] for own in words]
    return [" ".join(own if terms(own[-1]) or len(own) == 1 else own[:-1]) for own in kept]


def _section(heading: str, query: str, title: str) -> Section:
    """A query that only repeats the title would find nothing about this part of it."""
    if query and terms(query) <= terms(title):
        query = f"{query} {heading}"
    return Section(one_line(heading, 120), for_engine(query))


def _request(titles: Sequence[str], asked: str) -> str:
    headlines = "\n".join(one_line(title, 110) for title in list(dict.fromkeys(titles))[:_HEADLINES])
    # Told this needlessly, a model ends its queries with "in English".
    language = "" if is_english(asked) else " Translate the queries into English."
    return f"Headlines:\n{headlines}\n\nRequest: {one_line(asked, 1500)}\n{_REQUEST}{language}"
