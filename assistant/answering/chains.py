"""Whether sources reach the end of a two-step question, such as "Where was the designer of the Tarn Bridge born?".

Asked that over a page which only names the designer, a small model gives the name as the answer. Every word of
its sentence is then in the question or the source, so the claim check passes it.
"""

import re
from collections.abc import Sequence

from assistant.answering.support import names
from assistant.core.answers import Source
from assistant.core.language import ANSWER_FORMS, terms

# What is asked comes before and after the description ("the designer of") and its name.
_TWO_STEPS = re.compile(
    r"(?P<before>(?i:\w+ )?(?i:what|which|who|where|when|how)\b.*) the (?:[a-z-]+ ){1,2}(?:of|that|who|which) "
    r"(?P<anchor>.*[A-Z]\S*)(?P<after>[^A-Z]*)"
)
_LONGEST_QUESTION = 300


def reaches_the_end(question: str, cited: Sequence[Source], found: Sequence[Source]) -> bool:
    """A cited passage speaks of what is asked, and is about the named thing or shares a name with a page that is."""
    parts = _TWO_STEPS.fullmatch(question) if len(question) <= _LONGEST_QUESTION else None
    if not parts or not (asked := terms(parts["before"]) - ANSWER_FORMS):
        return True
    asked |= terms(parts["after"])
    anchor = _named(f"the {parts['anchor']}")
    first_steps = [text for text in map(_text, found) if anchor <= terms(text)]
    leads = {term for text in first_steps for term in _named(text)} - terms(question)
    return any(asked & terms(text) and (anchor | leads) & terms(text) for text in map(_text, cited))


def _text(source: Source) -> str:
    return f"{source.title}. {source.heading}. {source.text}"


def _named(text: str) -> set[str]:
    return terms(" ".join(word for name in names(text) for word in name))
