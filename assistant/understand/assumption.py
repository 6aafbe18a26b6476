"""What a question takes for granted, as a statement that can be checked."""

from typing import Literal

from pydantic import BaseModel, Field

from assistant.models.model import Model
from assistant.models.preamble import examples
from assistant.models.prompt import Part
from assistant.text.words import terms
from assistant.understand.queries import without_invented_years

_REQUEST = "What must be true before this can be asked? "
_LEAST_TERMS = 3
_OWN_TERMS = 1  # "Won", for "winning".


class Event(BaseModel):
    """`who_question` asks for the same event without assuming it.

    Asked for a statement at once, a model answers the question. So `yes_or_no` comes first.
    """

    yes_or_no: str
    statement: str
    kind: Literal["event"]
    who_question: str = Field(min_length=10)


class Generality(BaseModel):
    yes_or_no: str
    statement: str
    kind: Literal["general"]


class Assumption(BaseModel):
    """Allowed to name none, a small model never names one."""

    assumes: Event | Generality


_WORKED: dict[str, Event | Generality] = {
    "Why did Lind win the 2019 Oslo race?": Event(
        yes_or_no="Did Lind win the 2019 Oslo race?",
        statement="Lind won the 2019 Oslo race.",
        kind="event",
        who_question="Who won the 2019 Oslo race?",
    ),
    "why do kettles fur up": Generality(
        yes_or_no="Do kettles fur up?", statement="Kettles fur up.", kind="general"
    ),
    "What did Acme change after buying Zeta?": Event(
        yes_or_no="Did Acme buy Zeta?",
        statement="Acme bought Zeta.",
        kind="event",
        who_question="Who bought Zeta?",
    ),
}


async def assumed_event(question: str, model: Model, opening: list[Part]) -> Event | None:
    """The model is shown no sources, so that it repeats the question's view and not theirs."""
    worked = [
        (_REQUEST + asked, Assumption(assumes=said).model_dump_json()) for asked, said in _WORKED.items()
    ]
    parts = [*opening, *examples(worked), Part("request", "user", _REQUEST + question)]
    reply = await model.structured("assumption", parts, Assumption, max_tokens=140)
    if not (reply and isinstance(event := reply.assumes, Event)):
        return None
    event.statement = without_invented_years(event.statement, question)
    # With words of its own, the statement is the model's guess at the answer.
    said = terms(event.statement)
    return event if len(said & terms(question)) >= max(_LEAST_TERMS, len(said) - _OWN_TERMS) else None
