"""Finds where another source contradicts a supported claim."""

from dataclasses import replace

from assistant.core.answers import Claim, Source
from assistant.verify.answering import answers
from assistant.verify.excerpts import keys_of
from assistant.verify.features import names_in
from assistant.verify.grounds import Grounds
from assistant.verify.literal import missing_figures
from assistant.verify.verifier import Verifier


def rival_of(claim: Claim, grounds: Grounds, verifier: Verifier) -> tuple[Source, str] | None:
    """A passage of another page that says otherwise of the same thing, and its words."""
    cited = [source for source in grounds.sources if source.n in claim.sources]
    if not cited or any(source.origin == "computed" for source in cited):
        return None
    said, asked = keys_of(claim.text), keys_of(grounds.question or claim.text)
    # A page about something else differs too. What the question does not name may be the disputed value itself.
    subject = names_in(claim.text) & asked
    others = [
        source
        for source in grounds.passages
        if all(source.url != ours.url for ours in cited)
        and subject <= keys_of(f"{source.title} {source.text}")
    ]
    if not (other := verifier.denial(claim.text, Grounds(others, grounds.question))):
        return None
    rival = next(source for source in others if source.n in other.sources)
    # The words that a claim takes from its quote say which thing is meant: a medium van, and not a large one.
    which = {key for key in said & keys_of(claim.quote) if key[0] != "#"}
    which = which if missing_figures(claim.text, other.quote) else which & keys_of(grounds.question)
    if not which <= keys_of(f"{rival.title} {rival.heading} {other.quote}"):
        return None
    is_about_it = answers(grounds.question or claim.text, [replace(other, text=other.quote)], [rival])
    return (rival, other.quote) if is_about_it else None
