"""Reads a text for a summary: as much of it as the model can in a short wait."""

import asyncio
from collections.abc import Sequence
from itertools import chain, pairwise, zip_longest

from assistant.core.answers import Source
from assistant.core.documents import Passage
from assistant.core.events import Notice, Progress
from assistant.models.model import Model
from assistant.models.policy import Policy
from assistant.models.prompt import Part
from assistant.retrieve.gatherer import Gatherer

_READING_SECONDS = 90
_NOTES_TOKENS = 400
# What a summary leads with. The reranker finds it wherever it stands.
_CONCLUSION = "conclusion: the main findings, verdict or recommendation"
_NOTES = (
    "{text}\n\nThis is one part of a longer text, about which I asked: {purpose}\n"
    "Note the facts in it that matter for that, and any conclusion, in a few sentences."
)


async def summarise(
    passages: Sequence[Passage], purpose: str, gatherer: Gatherer, model: Model, policy: Policy
) -> Sequence[Source | str]:
    """The passages to write from or, where they overflow the window, the model's notes on them, part by part."""
    emit, chosen, readable = gatherer.emit, passages, policy.read_in(_READING_SECONDS)
    # Notes on parts cost more than they add for a few pages. Parts are seldom full, so calls are kept in hand.
    readable = min(readable, policy.room * max(1, min(readable // policy.room, model.budget.calls // 2)))
    if (length := sum(len(passage.text) for passage in passages)) > readable:
        found = [await gatherer.research.choose(need, passages, emit) for need in (purpose, _CONCLUSION)]
        rankings = [[item.passage for item in each.ranking] for each in found]
        chosen = await asyncio.to_thread(overview, passages, *rankings, characters=readable)
        share = max(1, 100 * sum(len(passage.text) for passage in chosen) // length)
        parts_read = "what bears on the request, its conclusions and parts from throughout"
        emit(Notice(f"This is from {share}% of the text: {parts_read}."))
    sources = gatherer.keep(chosen)
    if len(parts := _split(sources, policy.room)) < 2:
        return sources
    notes, tokens = [], min(_NOTES_TOKENS, policy.room // 5 // len(parts))
    for at, part in enumerate(parts):
        emit(Progress("Reading the document", at, len(parts)))
        request = Part("part", "user", _NOTES.format(text=gatherer.evidence.render(part), purpose=purpose))
        notes.append((await model.write("notes", [request], max_tokens=tokens)).text)
    return notes


def overview(passages: Sequence[Passage], *rankings: Sequence[Passage], characters: int) -> list[Passage]:
    """In turn: the best of each ranking, and the starts of sections from all over. In the text's own order."""
    place = {passage: at for at, passage in enumerate(passages)}
    starts = [p for before, p in pairwise(passages) if _section(before) != _section(p)]
    chosen: set[Passage] = set()
    for passage in chain(*zip_longest(*rankings, passages[:1], _spread(starts), _spread(passages))):
        if passage in place and passage not in chosen and len(passage.text) <= characters:
            chosen.add(passage)
            characters -= len(passage.text)
    return sorted(chosen, key=place.__getitem__)


def _section(passage: Passage) -> tuple[str, str]:
    return passage.url, passage.heading


def _spread(passages: Sequence[Passage]) -> list[Passage]:
    """Ordered so that any first few are far apart: by their places' binary digits, read backwards."""
    width = len(passages).bit_length()
    return [passages[at] for at in sorted(range(len(passages)), key=lambda at: f"{at:0{width}b}"[::-1])]


def _split(sources: Sequence[Source], room: int) -> list[list[Source]]:
    parts: list[list[Source]] = []
    used = room
    for source in sources:
        if (used := used + len(source.text)) > room:
            parts.append([])
            used = len(source.text)
        parts[-1].append(source)
    return parts
