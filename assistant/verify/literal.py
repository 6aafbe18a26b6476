"""What code can tell of a sentence without reading its meaning."""

from collections.abc import Collection, Iterable, Sequence

from assistant.core.documents import day_of
from assistant.text.language import is_english
from assistant.verify.excerpts import Excerpt, plain
from assistant.verify.figures import Figure, figures
from assistant.verify.grounds import Grounds
from assistant.verify.markup import INLINE_CODE, Statement, without_references

# A number up to this is often the writer's own count.
MOST_COUNTED = 12


def prose_of(statement: Statement) -> str:
    return without_references(INLINE_CODE.sub(" ", statement.lead_in if statement.code else statement.text))


def not_among(said: Iterable[Figure], given: Collection[Figure]) -> list[Figure]:
    """A figure with two readings, such as 1.149, is there if either is."""
    said = list(said)
    found = {figure.written for figure in said if figure in given or any(map(figure.is_given_by, given))}
    return [figure for figure in said if not figure.optional and figure.written not in found]


def missing_figures(statement: str, evidence: str) -> list[str]:
    """The figures of the statement, as written, that the evidence does not give."""
    return [figure.written for figure in not_among(figures(statement), figures(evidence))]


def unsourced_figures(statement: Statement, grounds: Grounds) -> list[Figure]:
    """Those that no source gives, and that are not the user's own."""
    said = figures(prose_of(statement))
    missing = [figure for figure in not_among(said, grounds.given) if _is_comparable(figure, grounds)]
    if any(figure.measure == "day" and figure not in missing for figure in said):
        # A page leaves the year of a day unsaid if it is its own.
        years = {day.year for source in grounds.sources if (day := day_of(source.published))}
        missing = [figure for figure in missing if figure.measure or figure.number not in years]
    return missing and not_among(missing, grounds.given_elsewhere)


def _is_comparable(figure: Figure, grounds: Grounds) -> bool:
    """Of numbers in words, only English ones can be read."""
    if any(map(str.isdigit, figure.written)):
        return True
    if figure.measure == "month":  # A source may name it with no day or year.
        return figure.written[:3] not in grounds.known
    return figure.number > MOST_COUNTED and all(
        is_english(source.text) for source in grounds.near(figure.written)
    )


def verbatim(statement: Statement, excerpts: Sequence[Excerpt]) -> Excerpt | None:
    """The excerpt that is the very sentence or row."""
    said = _wording(plain(without_references(statement.text)))
    return next((excerpt for excerpt in excerpts if _wording(excerpt.text) == said), None)


def _wording(sentence: str) -> str:
    return sentence.casefold().strip('.。"“”')
