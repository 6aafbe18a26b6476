"""What is shown of a draft, once its claims are checked."""

from assistant.verify.claims import Numbers
from assistant.verify.disputes import with_disputes
from assistant.verify.grounds import Grounds
from assistant.verify.marking import Verdict, mark
from assistant.verify.verifier import Verifier

__all__ = ["Verdict", "settle"]


def settle(draft: str, grounds: Grounds, verifier: Verifier, numbers: Numbers | None = None) -> Verdict:
    """A supported sentence gets its citation, a contradicted one gives way to its quote, and any other is marked.

    `numbers` are those of earlier parts of the same answer. New ones are added to it.
    """
    numbers = {} if numbers is None else numbers
    return with_disputes(mark(draft, grounds, verifier, numbers, correct=True), grounds, verifier, numbers)
