"""Which facts a new one puts out of date.

The entailment model misses few contradictions, but also finds one between "I like tea" and "I like jazz".
So it names the suspects, and the chat model must find that both give the one answer to the same question.
"""

from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import BaseModel

from assistant.core.errors import AssistantError
from assistant.memory.fact_search import FactSearch
from assistant.memory.facts import Fact
from assistant.memory.prompts import change_request
from assistant.models.entailment import Relation
from assistant.models.model import Model
from assistant.models.policy import Policy
from assistant.text.words import terms

Relate = Callable[[str, str], Relation | None]

_COMPARED, _ASKED_ABOUT = 6, 3


class Change(BaseModel):
    """What each fact tells."""

    a: str
    b: str
    answers: Literal["one", "several"]


def suspects(text: str, search: FactSearch, relation: Relate) -> list[Fact]:
    """Current facts on the same subject that the text seems to contradict. This blocks."""
    if search.facts.known(text):
        return []
    facts = search.facts.items()
    related = search.search(text, _COMPARED, least=0 if len(facts) <= _ASKED_ABOUT else 2)

    read = ((fact, relation(_sentence(text), _sentence(fact.text))) for fact in related)
    return [fact for fact, found in read if found and found.denies][:_ASKED_ABOUT]


async def outdated(text: str, suspected: Sequence[Fact], model: Model) -> list[Fact]:
    if Policy.of(model.profile).small:
        raise AssistantError("model", "The model is too small to compare facts.")
    found = []
    for fact in suspected:
        parts = change_request(fact.text, text)
        reply = await model.structured("compare facts", parts, Change, max_tokens=60)
        if reply and reply.answers == "one" and terms(reply.a) == terms(reply.b):
            found.append(fact)
    return found


def _sentence(text: str) -> str:
    return f"{text.rstrip('.')}."
