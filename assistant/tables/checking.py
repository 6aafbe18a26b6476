"""Checks one cell of a table against the passages of its document."""

from collections.abc import Sequence

from assistant.core.answers import Source
from assistant.core.tables import Cell
from assistant.text.sentences import sentences
from assistant.verify.verifier import Verifier


def check_value(what: str, value: str, sources: Sequence[Source], verifier: Verifier) -> Cell:
    claim = verifier.check(f"{what[:1].upper()}{what[1:]} is {value.rstrip('.')}.", sources)
    place = next(((s.page, s.page_label) for s in sources if s.n in claim.sources), (None, None))
    return Cell(value, claim.verdict, claim.quote, *place)


def check_state(
    kind: str, state: str, options: Sequence[str], sources: Sequence[Source], verifier: Verifier
) -> Cell:
    """A state such as "is unpaid" stands if a sentence implies it, and none implies the other option more surely.

    Where no sentence implies either, the model has only guessed, and the cell stays empty.
    """
    implied = []
    for source in sources:
        for line in sentences(source.text):
            said = line.strip("| ").replace(" | ", ": ")
            for option in options:
                # A stamp such as "Paid by card" names no subject, so it is given one.
                relation = verifier.relation(f"{kind.capitalize()}. {said}", f"The {kind} {option}.")
                if relation and relation.entail == max(relation):
                    implied.append((relation.entail, option, " ".join(line.split()), source))
    if not implied:
        return Cell()
    _, surest, quote, source = max(implied, key=lambda found: found[0])
    return Cell(
        state, "supported" if surest == state else "contradicted", quote, source.page, source.page_label
    )
