"""Checks one cell of a table against the passages of its document."""

from collections.abc import Sequence

from assistant.core.answers import Source
from assistant.core.tables import Cell
from assistant.text.sentences import sentences
from assistant.text.words import words
from assistant.verify.verifier import Verifier


def check_value(question: str, value: str, sources: Sequence[Source], verifier: Verifier) -> Cell:
    claim = verifier.check(value, sources, question)
    place = next(((s.page, s.page_label) for s in sources if s.n in claim.sources), (None, None))
    return Cell(value, claim.verdict, claim.quote, *place)


def check_statement(
    statement: str, answer: str, copied: str, sources: Sequence[Source], verifier: Verifier
) -> Cell:
    """A yes or no stands if the words that the model `copied` are the document's, and bear it out."""
    quote, source = _holding(copied, sources)
    if not source:
        return Cell(answer)
    relation = verifier.relation(quote, statement)
    agrees = relation and max(relation) == (relation.entail if answer == "yes" else relation.contradict)
    return Cell(answer, "supported" if agrees else "unsupported", quote, source.page, source.page_label)


def _holding(copied: str, sources: Sequence[Source]) -> tuple[str, Source | None]:
    """The whole sentences around these words, which may say the opposite of a piece of them."""
    wanted = f" {' '.join(words(copied))} "
    for size in (1, 2, 3):
        for source in sources if wanted.strip() else ():
            said = sentences(source.text)
            for start in range(len(said)):
                if wanted in f" {' '.join(words(quote := ' '.join(said[start : start + size])))} ":
                    return " ".join(quote.split()), source
    return "", None
