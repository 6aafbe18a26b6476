"""A fact is tried the cheap ways first, since each further call to the model costs as much as the first."""

import asyncio
import re
from dataclasses import replace

from assistant.core.answers import Source
from assistant.retrieve.sure import surest
from assistant.text.words import terms
from assistant.turn import stages
from assistant.turn.state import Turn
from assistant.verify.verdict import Verdict
from assistant.write.sourced import from_sources

_CLAUSE_END = re.compile(r"(?<=\w)[\"”']?(?=, [a-z])")
_RESTATED = 0.7  # The share of the question's words that a clause needs, to stand as its answer.
_SHORTENED = "The end of the model's sentence was left out: no source confirms it."


async def from_sure_sentences(turn: Turn, sources: list[Source]) -> Verdict | None:
    """The model reads little, and the check still has the whole sources. None if that does not settle it."""
    intent, relevance = turn.intent, turn.research.selector.relevance
    if intent.language != "en" or intent.scope.urls:
        return None
    budget = turn.policy.evidence_characters["fact"]
    if (few := await asyncio.to_thread(surest, sources, intent.question, budget, relevance)) == sources:
        return None
    verdict = await written(turn, few)
    return verdict if verdict.answered and not verdict.doubted else None


async def confirmed_guess(turn: Turn, withheld: Verdict) -> Verdict | None:
    """A further search may confirm what the model had guessed. Then it need not write again."""
    if withheld.answered or not withheld.claims or turn.intent.shape != "fact":
        return None
    verdict = await stages.verify(turn, withheld.draft)
    return verdict if verdict.grounded else None


async def written(turn: Turn, sources: list[Source]) -> Verdict:
    """A model often answers, and then adds a clause of its own. Without that, the answer may hold."""
    verdict = await stages.verify(turn, draft := await from_sources(turn, sources))
    if verdict.answered or len(verdict.claims) != 1:
        return verdict
    if clause := answering_clause(draft.text, turn.intent.question):
        shorter = await stages.verify(turn, replace(draft, text=clause))
        if shorter.grounded:
            return replace(shorter, notices=[*shorter.notices, _SHORTENED])
    return verdict


def answering_clause(sentence: str, question: str) -> str:
    """The sentence up to the comma by which it has restated the question, if that adds a name or a figure."""
    asked = terms(question)
    for end in _CLAUSE_END.finditer(sentence):
        if len(terms(clause := sentence[: end.end()]) & asked) >= _RESTATED * len(asked):
            marked = " ".join(word for word in clause.split() if not word.islower())
            return f"{clause}." if terms(marked) - asked else ""
    return ""
