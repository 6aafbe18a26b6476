"""A true sentence can still go along with a false question, so what the question assumes is checked too."""

import asyncio
from dataclasses import dataclass, replace

from assistant.core.answers import Draft, Source
from assistant.core.budget import BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.events import Thought
from assistant.core.timing import timed
from assistant.text.plain import one_line
from assistant.text.words import terms
from assistant.turn import stages
from assistant.turn.state import Turn
from assistant.understand.assumption import Event, assumed_event
from assistant.verify.literal import unmentioned
from assistant.verify.nearest import closest_to
from assistant.verify.verdict import Verdict
from assistant.write.sourced import from_sources

_RESTATED = 0.6  # An answer with this share of the question's words was checked together with its assumption.
# The entailment model also calls unrelated sentences a contradiction, so the two must share words.
_SAME_EVENT = 0.4
_PASSAGES_READ = 4
_GOOD_FIT = 4.0  # In the cross-encoder's logits.


@dataclass(frozen=True)
class Premise:
    """A `correction` takes the answer's place. With a `doubt`, the answer stands, but is not grounded."""

    correction: Verdict | None = None
    doubt: str = ""

    def applied_to(self, verdict: Verdict) -> Verdict:
        if self.correction:
            return self.correction
        if not (self.doubt and verdict.answered):
            return verdict
        return replace(verdict, grounded=False, notices=[*verdict.notices, self.doubt])


async def of_a_fact(turn: Turn, verdict: Verdict) -> Premise:
    if verdict.grounded:
        return await examine(turn, verdict.draft.text)
    # Passages that fit so well, and yet do not answer, may tell of the event that the question has wrong.
    fit = turn.evidence.relevance(turn.evidence.sources[:1]) or 0
    return await examine(turn) if not verdict.answered and fit >= _GOOD_FIT else Premise()


async def examine(turn: Turn, answer: str = "") -> Premise:
    """`answer` is one that the sources confirmed."""
    intent, asked = turn.intent, terms(turn.intent.question)
    if intent.is_local or intent.scope.urls or intent.shape == "compare" or intent.language != "en":
        return Premise()
    if len(asked & terms(answer)) >= _RESTATED * len(asked):
        return Premise()
    if await asyncio.to_thread(turn.verifier.limitation, intent.question):
        return Premise()
    # Asking the model doubles the time of a fact, and a how-to or a list seldom assumes an event.
    if (answer or intent.shape in ("steps", "list")) and not await asyncio.to_thread(_is_suspect, turn):
        return Premise()
    try:
        with timed("assumption", turn.emit):
            event = await assumed_event(intent.question, turn.model, turn.prompt(conversation=False))
        if not event or await _is_confirmed(turn, event) or await _denies(turn, answer, event):
            return Premise()
        return await _look_up(turn, event)
    except (AssistantError, BudgetSpent):
        return Premise(doubt="What the question assumes could not be checked.")


def _is_suspect(turn: Turn) -> bool:
    """The passages fit the question badly, or seem to contradict it."""
    sources, question = turn.evidence.sources[:_PASSAGES_READ], turn.intent.question
    if (turn.evidence.relevance(sources) or 0) < _GOOD_FIT:
        return True
    relations = (turn.verifier.relation(source.text, question) for source in sources)
    return any(relation and relation.denies for relation in relations)


async def _look_up(turn: Turn, event: Event) -> Premise:
    turn.emit(Thought(f"The question assumes: {event.statement} I am looking up: {event.who_question}"))
    asked, read = turn.intent, [*turn.evidence.sources]
    plain = replace(asked, question=event.who_question, queries=(event.who_question,), shape="fact")
    sources = await stages.gather_more(turn, plain, ())
    if await _is_confirmed(turn, event):
        return Premise()
    unconfirmed = f"The sources do not confirm what the question assumes (“{event.statement.rstrip('.')}”)."
    turn.intent = plain
    try:
        found = await stages.verify(turn, await from_sources(turn, sources))
        if found.grounded and await _denies(turn, found.draft.text, event):
            return Premise(replace(found, text=f"{unconfirmed} {found.text}"))
    finally:
        turn.intent = asked
    # What is false may be a place or a thing, which "who?" does not bring out.
    near = await asyncio.to_thread(closest_to, event.statement, read, turn.research.selector)
    if near and (await _lacks_a_name(turn, event, [near.source]) or await _denies(turn, near.text, event)):
        quoted = await stages.verify(turn, Draft(f"“{one_line(near.quote, 600)}”", cites=True, chosen=True))
        if quoted.answered:
            text = f"{unconfirmed} They come closest here: {quoted.text}"
            return Premise(replace(quoted, text=text, grounded=False))
    return Premise(doubt=unconfirmed)


async def _is_confirmed(turn: Turn, event: Event) -> bool:
    claim = await asyncio.to_thread(turn.verifier.check, event.statement, turn.evidence.sources)
    deciding = [source for source in turn.evidence.sources if source.n in claim.sources]
    return claim.supported and not await _lacks_a_name(turn, event, deciding)


async def _lacks_a_name(turn: Turn, event: Event, sources: list[Source]) -> bool:
    """A name is the usual false part, though for the check it is one word in ten."""
    pages = [await asyncio.to_thread(stages.whole_page, turn, source) for source in sources]
    return all(pages) and bool(unmentioned(event.statement, " ".join(pages)))


async def _denies(turn: Turn, text: str, event: Event) -> bool:
    said = terms(event.statement)
    if len(said & terms(text)) < _SAME_EVENT * len(said):
        return False
    relation = await asyncio.to_thread(turn.verifier.relation, text, event.statement)
    return bool(relation and relation.denies)
