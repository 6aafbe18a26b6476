"""Asks what is worth remembering, and what a new fact puts out of date."""

from typing import Literal, get_args

from assistant.models.prompt import Part, as_json, examples

# Asked whether a fact is "lasting", a small model says no to most. It does know what a fact is about.
Lasting = Literal[
    "health", "diet", "family", "pet", "home", "work", "identity", "possession", "hobby", "taste"
]
# A broader name than "proofreading", such as "text to edit", is given to half of all facts.
Passing = Literal["mood", "request", "imagined", "proofreading", "just now"]
_STATEMENT_TASK = (
    "Copy what I say about myself or my household. Then name its kind: "
    f"{', '.join(get_args(Lasting) + get_args(Passing))}.\n"
)
_STATEMENTS = [
    ("i have gout, is beer bad", "i have gout", "health"),
    ("I'm cold. Any tips?", "I'm cold", "mood"),
    ("Proofread: I own a farm", "I own a farm", "proofreading"),
    ("My son plays polo", "My son plays polo", "family"),
    ("I'd like a list of rivers", "I'd like a list", "request"),
    ("I just got off the phone", "I just got off the phone", "just now"),
    ("Say I had a boat. Where could I go?", "Say I had a boat", "imagined"),
    ("Be a king. I am your cook.", "I am your cook", "imagined"),
]
# Asked outright whether one fact replaces another, a small model gives the same verdict for every pair.
_CHANGE_TASK = (
    "Say what A tells and what B tells. Then say whether A's has one answer at a time, or can have several.\n"
)
_CHANGES = [
    ("My home is in Lyon", "We have moved to Bern", "where I live", "where I live", "one"),
    ("I am allergic to bees", "I am allergic to latex", "my allergies", "my allergies", "several"),
    ("I coach at Eton", "I also coach at Rugby", "my jobs", "my jobs", "several"),
    ("My aunt is Jo", "My aunt is Greek", "aunt's name", "aunt's nationality", "one"),
    ("I drink beer", "I gave up beer", "if I drink beer", "if I drink beer", "one"),
    ("My horse is Duke", "I got one more horse, Bess", "my horses", "my horses", "several"),
    ("I have gout", "I have eczema", "my illnesses", "my illnesses", "several"),
    ("I am on statins", "I am on insulin", "my medicines", "my medicines", "several"),
    ("I shop at Aldi on Mondays", "I shop at Lidl on Fridays", "Monday's shop", "Friday's shop", "one"),
    ("My doctor is Dr Lo", "My doctor is Dr Amin", "my doctor", "my doctor", "one"),
]


def statement_request(message: str) -> list[Part]:
    worked = [(f"Message: {sent}", as_json({"said": said, "kind": kind})) for sent, said, kind in _STATEMENTS]
    return [*_taught(_STATEMENT_TASK, worked), Part("message", "user", f"Message: {message}")]


def change_request(old: str, new: str) -> list[Part]:
    worked = [
        (f"A: {a}\nB: {b}", as_json({"a": first, "b": second, "answers": answers}))
        for a, b, first, second, answers in _CHANGES
    ]
    return [*_taught(_CHANGE_TASK, worked), Part("facts", "user", f"A: {old}\nB: {new}")]


def _taught(task: str, worked: list[tuple[str, str]]) -> list[Part]:
    """The examples, of which the first opens with the task."""
    (asked, reply), *others = worked
    return examples([(task + asked, reply), *others])
