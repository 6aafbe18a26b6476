"""Picking a lasting fact about the user out of their message."""

import re
from difflib import SequenceMatcher
from typing import Literal, get_args

from pydantic import BaseModel

from assistant.memory.prompts import Lasting, Passing, statement_request
from assistant.models.model import Model
from assistant.text.words import UNSPACED

# A longer message is mostly pasted text, in which "I" is someone else.
LONGEST = 600
_OWN_SHARE = 0.6
_CLAUSE_END = re.compile(r"(?<=[.!?,;:])\s+|(?<=[。！？，；])|\n")
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_QUOTED = re.compile(r'(?s)"[^"]*"|“[^”]*”|```.*?(?:```|\Z)|(?m:^>[^\n]*)')


class Statement(BaseModel):
    """The quote comes first: asked for the kind first, a model judges the question that came with it."""

    said: str
    kind: Literal[Lasting, Passing]


async def lasting_fact(message: str, model: Model) -> str:
    """In the message's own words. Empty if it has none."""
    parts = statement_request(message)
    reply = await model.structured("learn", parts, Statement, max_tokens=120)
    return own_words(reply.said, message) if reply and reply.kind in get_args(Lasting) else ""


def own_words(quote: str, message: str) -> str:
    """The stretch of the message that the model quoted, however loosely. Never a question or a quotation.

    It is widened to whole clauses, so that no "if" or "not" is cut off.
    """
    said, quoted = list(_WORD.finditer(message)), _WORD.findall(quote.casefold())
    matcher = SequenceMatcher(None, [word[0].casefold() for word in said], quoted, autojunk=False)
    runs = [run for run in matcher.get_matching_blocks() if run.size]
    if not runs or sum(run.size for run in runs) < _OWN_SHARE * len(quoted):
        return ""
    first, last = said[runs[0].a].start(), said[runs[-1].a + runs[-1].size - 1].end()
    if any(marks.start() <= first and last <= marks.end() for marks in _QUOTED.finditer(message)):
        return ""
    breaks = [0, *(gap.end() for gap in _CLAUSE_END.finditer(message)), len(message)]
    start, end = max(at for at in breaks if at <= first), min(at for at in breaks if at >= last)
    if message[:end].rstrip().endswith(("?", "？")):
        # A statement may open a question, but one that starts later is part of it: "Am I allergic to…?"
        if first > start or not _WORD.search(message, last, end):
            return ""
        end = last
    return " ".join(message[start:end].split()).rstrip(".,;:!。，；！")
