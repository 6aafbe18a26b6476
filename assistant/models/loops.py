"""Tells a reply that goes round and round from one that only repeats a line or a chorus."""

import re

_ITEM_NUMBER = re.compile(r"^ *\d+[.)] ", re.MULTILINE)
# A loop only costs time, but a cut loses the answer: a hundred equal lines may be what was asked for.
_ROUNDS, _LEAST_CHARACTERS = 4, 3000


def is_looping(text: str) -> bool:
    """Whether the text ends in a long run of one passage, again and again. A list may go on counting."""
    text = _ITEM_NUMBER.sub("", text)
    ending = text[-_LEAST_CHARACTERS // _ROUNDS :]
    before = text.rfind(ending, 0, len(text) - 1)
    if before < 0:
        return False
    period = len(text) - len(ending) - before
    length = max(_ROUNDS * period, _LEAST_CHARACTERS)
    run = text[-length:]
    return len(run) == length and run[period:] == run[:-period]
