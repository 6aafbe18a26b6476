"""What a text is checked against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from assistant.core.answers import Source


@dataclass(frozen=True)
class Grounds:
    # The passages that the writer saw.
    sources: Sequence[Source]
    # It stands alone. Empty where the text answers no question, as a summary does not.
    question: str = ""
    # The user's own words and remembered facts. Values in them are not claims.
    typed: str = ""
    # The whole text of a source, by its address, where that is known.
    whole: Mapping[str, str] = field(default_factory=dict)
