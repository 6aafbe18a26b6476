"""Particulars that their spelling gives away. Names and street addresses need a model."""

import re

_IDENTIFIER = re.compile(
    r"""
      (?<![\w.+-]) [\w.+-]+ (?= @ [\w.-]+ \. [a-z] )                     # the name in a mail address
    | (?<= :// ) [^\s/@:]+ : [^\s/@]+ (?= @ )                           # a login in an address
    | (?<![\w-]) (?= [\w-]* \d [\w-]* \d ) [\w-]*? [^\W_]{20} [\w-]*    # a key or an IBAN
    | (?<![\w.,/-]) (?! (?:19|20)\d\d [ -] ) \d (?: [ ()-]{0,2} \d ){7,} (?! \w )   # a phone, card or account number
    """,
    re.VERBOSE | re.ASCII,
)
_LONGEST_WORD = 300


def identifiers(text: str) -> list[str]:
    # The lookaheads are slow in a word of thousands of characters, which is no part of a question anyway.
    words = text.split()
    huge = [word for word in words if len(word) > _LONGEST_WORD and word.isascii()]
    return [*huge, *_IDENTIFIER.findall(" ".join(word for word in words if len(word) <= _LONGEST_WORD))]
