"""Summarises what the user handed over, reading as much of it as the model can in a short wait."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from assistant.core.answers import Draft, Source
from assistant.core.events import Notice, Progress
from assistant.core.intent import Intent
from assistant.prompts.answers import NOTES, SHAPES
from assistant.retrieve import gathering
from assistant.retrieve.overview import CONCLUSION, overview
from assistant.retrieve.ranking import Ranked
from assistant.turn.checking import Checker
from assistant.write.writer import Writer

_READING_SECONDS = 90


async def summarise(intent: Intent, writer: Writer, checker: Checker) -> Draft:
    gatherer, policy, budget, shape = (
        checker.gatherer,
        writer.policy,
        writer.model.budget,
        SHAPES[intent.shape],
    )
    chosen = passages = await gathering.given_passages(
        gatherer.research, intent, gatherer.documents, writer.emit
    )
    readable = policy.read_in(_READING_SECONDS)
    # Notes on parts cost more than they add for a few pages. Parts are seldom full, so calls are kept in hand.
    readable = min(readable, policy.room * max(1, min(readable // policy.room, budget.calls // 2)))
    if (length := sum(len(passage.text) for passage in passages)) > readable:
        found = await gatherer.research.choose(Intent("search", CONCLUSION), passages, writer.emit)
        concluding = [item.passage for ranking in found.rankings for item in ranking]
        chosen = await asyncio.to_thread(overview, passages, concluding, readable)
        share = max(1, 100 * sum(len(passage.text) for passage in chosen) // length)
        writer.emit(
            Notice(
                f"This is from {share}% of the text: its opening, its conclusions and parts from throughout."
            )
        )
    parts = _split(gatherer.keep([Ranked(passage, 0) for passage in chosen]), policy.room)
    if not (texts := [gatherer.evidence.render(part) for part in parts]):
        return Draft("", cites=True)
    for at, text in enumerate(texts if len(texts) > 1 else ()):
        writer.emit(Progress("Reading the document", at, len(texts)))
        asked = await writer.prompt(intent, text, replace(shape, instruction=NOTES, fuller=""))
        tokens = min(shape.tokens, policy.room // 5 // len(texts))
        texts[at] = (await writer.model.write("notes", asked, max_tokens=tokens)).whole_sentences
    return await writer.from_sources(intent, "\n".join(texts), shape, checker.stream())


def _split(sources: Sequence[Source], room: int) -> list[list[Source]]:
    parts: list[list[Source]] = []
    used = room
    for source in sources:
        if (used := used + len(source.text)) > room:
            parts.append([])
            used = len(source.text)
        parts[-1].append(source)
    return parts
