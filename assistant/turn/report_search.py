"""Finds the passages for each section of an outline."""

import asyncio
from dataclasses import replace
from functools import partial

from assistant.core.answers import Source
from assistant.core.intent import Intent
from assistant.retrieve.ranking import Ranked
from assistant.retrieve.sharing import for_heading, on_the_subject, share_out
from assistant.turn import stages
from assistant.turn.state import Turn
from assistant.write.outline import Outline, Section


async def shares(turn: Turn, outline: Outline) -> list[list[Ranked]]:
    """Every search comes before any writing, since a passage may suit a later section better."""
    candidates = [[] if s.sides else await _candidates(turn, outline, s) for s in outline.sections]
    return await asyncio.to_thread(share_out, candidates, turn.policy.evidence_characters["report"])


async def for_a_table(turn: Turn, section: Section) -> list[Source]:
    return await stages.gather_more(turn, _intent(turn, section), ())


async def _candidates(turn: Turn, outline: Outline, section: Section) -> list[Ranked]:
    turn.model.budget.check()
    found = await stages.find_more(turn, _intent(turn, section))
    selector = turn.research.selector
    closeness = partial(
        selector.closeness, outline.own_words(section) if _is_english(turn) else section.query
    )
    ranked = [item for ranking in found.rankings for item in ranking]
    if _is_english(turn):
        ranked = await asyncio.to_thread(on_the_subject, ranked, partial(selector.relevance, outline.title))
    return await asyncio.to_thread(for_heading, ranked, closeness, found.following)


def _intent(turn: Turn, section: Section) -> Intent:
    return replace(
        turn.intent,
        # The heading keeps the user's words, from which the model's query may have strayed.
        question=str(section) if _is_english(turn) else section.query,
        queries=section.sides or (section.query,),
        shape="compare" if section.sides else "report",
        language="en",
    )


def _is_english(turn: Turn) -> bool:
    """Whether the headings are. The queries always are."""
    return turn.intent.language == "en"
