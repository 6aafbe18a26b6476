"""What one search of a plan found, as a checked sentence and as a name for the next step."""

import asyncio
from collections.abc import Sequence

from pydantic import BaseModel

from assistant.core.answers import Source
from assistant.models.preamble import ONE_SENTENCE, answer_request, is_not_found
from assistant.models.prompt import Part
from assistant.text.plain import one_line
from assistant.text.words import words
from assistant.turn.state import Turn
from assistant.verify.claims import statements_of
from assistant.verify.nearest import nearest_sentence

# A bare name says nothing once it stands apart from its question.
_FEWEST_WORDS = 4


class Name(BaseModel):
    answer: str


async def finding(turn: Turn, question: str, sources: Sequence[Source]) -> str:
    """A sentence that the sources confirm, or their own. Empty if they do not answer."""
    limit = turn.policy.reply_tokens["fact"]
    reply = await turn.model.write("finding", _prompt(turn, question, sources), max_tokens=limit)
    if is_not_found(reply.text) or not (said := statements_of(reply.text)):
        return ""
    claim = await asyncio.to_thread(turn.verifier.check, said[0], sources, question)
    if claim.supported:
        return said[0] if len(words(said[0])) >= _FEWEST_WORDS else f"“{one_line(claim.quote, 600)}”"
    near = await asyncio.to_thread(nearest_sentence, said[0], sources, question, turn.research.selector)
    return f"“{one_line(near.quote, 600)}”" if near else ""


async def name_in(turn: Turn, found: str, question: str, sources: Sequence[Source]) -> str:
    """The prompt goes on from that of `finding`, which the server still has in its cache."""
    request = Part("request", "user", f"{question} Reply with just the name.")
    parts = [*_prompt(turn, question, sources), Part("answer", "assistant", found), request]
    reply = await turn.model.structured("name", parts, Name, max_tokens=40)
    return one_line(reply.answer, 80).rstrip(".") if reply else ""


def _prompt(turn: Turn, question: str, sources: Sequence[Source]) -> list[Part]:
    request = answer_request(turn.evidence.render(sources), question, ONE_SENTENCE)
    return turn.prompt(Part("sources and question", "user", request), conversation=False)
