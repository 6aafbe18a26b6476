"""Finding a claim again by its words."""

from collections.abc import Sequence

from assistant.core.answers import Claim
from assistant.text.words import terms


def likest(text: str, claims: Sequence[Claim]) -> Claim | None:
    """The first of those that share the most with the text."""
    said = terms(text)
    return max(
        claims, key=lambda c: len(said & (own := terms(c.text))) / len(said | own or {""}), default=None
    )
