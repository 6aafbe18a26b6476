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
_CHANGE_TASK = "I told you A, and later B. Can a person have both at once, or does B replace A?\n"
_CHANGES = [
    ("I play golf", "I play the flute", "both"),
    ("I live in Lyon", "I have moved to Bern", "replaces"),
    ("My aunt is Jo", "My aunt is Greek", "both"),
    ("My PIN is 12", "My PIN is 85", "replaces"),
    ("I am on statins", "I am on insulin", "both"),
    ("My cat is Tib", "My cat is named Ash", "replaces"),
    ("My horse is Duke", "I got one more horse, and the new one is Bess", "both"),
    ("I teach and own a van", "I sold my van", "both"),
]


def statement_request(message: str) -> list[Part]:
    worked = (
        (_STATEMENT_TASK * (at == 0) + f"Message: {sent}", as_json({"said": said, "kind": kind}))
        for at, (sent, said, kind) in enumerate(_STATEMENTS)
    )
    return [*examples(worked), Part("message", "user", f"Message: {message}")]


def change_request(old: str, new: str) -> list[Part]:
    worked = (
        (_CHANGE_TASK * (at == 0) + f"A: {a}\nB: {b}", as_json({"verdict": verdict}))
        for at, (a, b, verdict) in enumerate(_CHANGES)
    )
    return [*examples(worked), Part("facts", "user", f"A: {old}\nB: {new}")]
