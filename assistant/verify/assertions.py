"""What a statement asserts, in words that the entailment model can read."""

import re
from dataclasses import dataclass

from assistant.text.language import language_of
from assistant.text.words import words
from assistant.verify.markup import INLINE_CODE, Statement, read_row, without_references

_LONGEST_BARE = 6  # words
# It replies to the question, and the entailment model would read it as part of the claim.
_YES_OR_NO = re.compile(r"^(?:Yes|No)[:,] (?=\w)")


@dataclass(frozen=True)
class Assertion:
    """`frame` is the lead-in or question that it completes. A `bare` one says nothing without its frame.

    Of a table's cell, `column` is its header, and `rival` gives the same value to the next column.
    """

    text: str
    language: str
    frame: str = ""
    bare: bool = False
    column: str = ""
    rival: str = ""

    @property
    def framed(self) -> str:
        return f"{self.frame} {self.text}".strip()


def assertion_of(statement: Statement, question: str) -> Assertion:
    asked = f"{question.rstrip('?. ')}?" if question else ""
    if len(statement.cells) > 1:
        (kind, subject), *cells = statement.cells
        subject = subject if any(map(str.isalpha, subject)) else f"{kind} {subject}"
        language = language_of(f"{read_row(statement.cells)} {question}")
        (name, value), (other, theirs) = cells[statement.column - 1], cells[statement.column % len(cells)]
        rival = _cell(subject, other, value) if theirs != value else ""
        return Assertion(_cell(subject, name, value), language, column=name, rival=rival)
    text = _YES_OR_NO.sub("", without_references(statement.text))
    bare = len(words(text)) <= _LONGEST_BARE or bool(statement.lead_in and "`" in text)
    frame = statement.lead_in or (asked if bare else "")
    prose = INLINE_CODE.sub("", f"{text} {frame}" if bare else text)
    return Assertion(text, language_of(prose), frame, bare and bool(frame))


def _cell(subject: str, column: str, value: str) -> str:
    return f"{subject}, {column}: {value}." if column else f"{subject}: {value}."
