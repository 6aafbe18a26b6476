"""What is shown of a draft, once its claims are checked."""

from dataclasses import dataclass

from assistant.core.answers import Claim, Source
from assistant.verify.claims import Numbers, check_answer
from assistant.verify.grounds import Grounds
from assistant.verify.verifier import Verifier


@dataclass(frozen=True)
class Verdict:
    text: str
    claims: list[Claim]
    sources: list[Source]
    notices: list[str]
    # At least one claim or block of code is supported.
    answered: bool
    # All are supported, and the text answers the question, if there is one.
    grounded: bool


def settle(draft: str, grounds: Grounds, verifier: Verifier, numbers: Numbers | None = None) -> Verdict:
    """`numbers` are those of earlier parts of the same answer. New ones are added to it."""
    checked = check_answer(draft, grounds.sources, grounds.question, verifier, numbers=numbers)
    held = [*(claim.supported for claim in checked.claims), *checked.code]
    return Verdict(
        checked.text, checked.claims, checked.sources, checked.notices, any(held), any(held) and all(held)
    )
