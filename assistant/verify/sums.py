"""Figures that follow from others. Code works each one out again, and the working becomes its quote."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import combinations, permutations
from math import isclose

from assistant.compute.calculator import calculate
from assistant.core.answers import Source
from assistant.core.errors import AssistantError
from assistant.core.wording import day_in_words
from assistant.verify.excerpts import Excerpt, excerpts_in, keys_of
from assistant.verify.figures import Figure, figures
from assistant.verify.grounds import Grounds, is_sum
from assistant.verify.literal import MOST_COUNTED, not_among, prose_of
from assistant.verify.markup import Statement

# Numbers that a sum needs no source for: the hours of a day, the weeks of a year, and their like.
_CONSTANTS = {*range(MOST_COUNTED + 1), 24, 30, 31, 52, 60, 100, 365, 1000, 1024, 3600}
_NUMBER = r"[$€£]?\d+(?:,\d{3})*(?:\.\d+)?%?"
_OPERAND = rf"\(*{_NUMBER}(?: ?(?!x\b)[a-z]+){{0,2}}\)*"
_WRITTEN = re.compile(
    rf"(?<![\w.,:])(?P<sum>{_OPERAND}(?:(?: ?[+×*÷−] ?| [-–x/] ){_OPERAND})+)"
    rf"(?: ?[=≈] ?(?P<result>{_NUMBER})(?![.,]?\w| ?[-+×*÷−/]| x ))?"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_TERMS = 7


@dataclass(frozen=True)
class Sum:
    expression: str
    result: str
    label: str = ""

    @classmethod
    def of(cls, expression: str, label: str = "") -> "Sum | None":
        """None if it is no sum that the calculator can do."""
        try:
            return cls(expression.strip(), calculate(expression), label)
        except AssistantError:
            return None

    def __str__(self) -> str:
        return f"{self.expression} = {self.result}"

    @property
    def operands(self) -> list[Figure]:
        spaced = re.sub(r"(?<!\d{4})(?<!\d{4}-\d\d)-|(?<=\d{4})-(?!\d\d-\d\d)", " - ", self.expression)
        return [figure for figure in figures(spaced) if not figure.optional]

    @property
    def day_in_words(self) -> str:
        """The result with its weekday and month named, or nothing if it is no date."""
        return day_in_words(date.fromisoformat(self.result)) if _DATE.fullmatch(self.result) else ""

    def gives(self, figure: Figure) -> bool:
        if _DATE.fullmatch(self.result) or ":" in self.result:
            return any(map(figure.is_given_by, figures(self.result)))
        return _rounds_to(float(self.result), figure)


@dataclass(frozen=True)
class Proof:
    """`excerpts` give the numbers that went in, or are the results of a query."""

    sums: Sequence[Sum]
    excerpts: Sequence[Excerpt]


def proof(statement: Statement, missing: Sequence[Figure], grounds: Grounds) -> Proof | None:
    """If some of the statement's figures were computed, and no other is `missing` from the sources."""
    prose = prose_of(statement)
    said, about = [f for f in figures(prose) if not f.optional], keys_of(f"{statement.lead_in} {prose}")
    if not said:
        return None
    written = (Sum.of(_bare(found["sum"])) for found in _WRITTEN.finditer(prose))
    known = sound([*calculated(grounds), *filter(None, written)], grounds.given)
    computed = excerpts_in([s for s in grounds.passages if s.origin == "computed"], grounds.whole)
    sums = [one for one in known if any(one.gives(f) for f in said if f in missing or _is_about(one, about))]
    results = [row for figure in said if (row := _result_with(figure, about, computed))]
    given = [operand for one in sums for operand in one.operands]
    for figure in not_among(missing, given):
        if not any(one.gives(figure) for one in sums) and not _result_with(figure, about, results):
            others = [f for f in said if f not in missing or any(one.gives(f) for one in sums)]
            if not (found := _derived(figure, others, grounds.near(prose))):
                return None
            sums.append(found)
    if not (sums or results):
        return None
    sums = [one for one in known if one not in sums and _feeds(one, sums)] + sums
    excerpts = excerpts_in(grounds.passages, grounds.whole)
    return Proof(sums, [*results, *_holders(sums, said, excerpts, about, grounds)])


def wrong_sum(statement: Statement, missing: Sequence[Figure], grounds: Grounds) -> Sum | None:
    """The right working, where the statement writes a sum out or names a calculated one, with another result."""
    prose = prose_of(statement)
    for found in _WRITTEN.finditer(prose):
        # With words in it or numbers before it, it may be in other units, or only the end of a sum.
        is_whole = not re.search(r"[\d+×*÷−%]", re.split(r"[:;,] |\(", prose[: found.start()])[-1])
        if found["result"] and is_whole and not re.search(r"[a-wyz]", found["sum"]):
            right = Sum.of(_bare(found["sum"]))
            stated = figures(prose[found.start("result") :])[:1] + figures(found["result"])
            if right and not any(map(right.gives, stated)):
                return right
    named = [one for one in calculated(grounds) if (label := keys_of(one.label)) and label <= keys_of(prose)]
    return (
        named[-1]
        if named and missing and not any(o.gives(f) for o in named for f in figures(prose))
        else None
    )


def calculated(grounds: Grounds) -> list[Sum]:
    """What the calculator worked out in this turn."""
    lines = [(source.text.rpartition(" = "), source.title) for source in grounds.sources if is_sum(source)]
    return [one for (expression, _, _), label in lines if (one := Sum.of(expression, label))]


def sound(sums: Iterable[Sum], given: Collection[Figure]) -> list[Sum]:
    """Those whose numbers are all given, or are results of earlier ones."""
    kept: list[Sum] = []
    given = [*given, *figures(date.today().isoformat())]
    for one in sums:
        unknown = [f for f in one.operands if f.number not in _CONSTANTS and not _is_among(f, given)]
        if one.operands[1:] and all(any(earlier.gives(f) for earlier in kept) for f in unknown):
            kept.append(one)
    return kept


def working_of(line: str) -> Source | None:
    """A line of a quote that is a sum, as a source that can be cited."""
    expression, _, result = line.rpartition(" = ")
    one = Sum.of(expression) if expression else None
    return (
        Source(0, "tool:calculator", "Calculation", line, origin="computed")
        if one and one.result == result
        else None
    )


def _bare(written: str) -> str:
    """A sum in a sentence, without its words, and without the brackets that stand around it."""
    bare = re.sub(r" ?\b(?!x\b)[a-z]+|(?<=\d)[a-wyz]+", "", written)
    bare = re.sub(r"^\(([^()]*)\)$", r"\1", bare)
    spare = bare.count("(") - bare.count(")")
    return bare.replace("(", "", spare) if spare >= 0 else bare[::-1].replace(")", "", -spare)[::-1]


def _rounds_to(value: float, figure: Figure) -> bool:
    """The sign is often put in words, a share may be a fraction, and a sum may leave out the pence or the millions."""
    if figure.measure in ("day", "month") or figure.number < 0 < value:
        return False
    scales = [1, 100] if figure.measure == "share" else [1, 1 / figure.size]
    scales += [scale for scale in (1e3, 1e6, 1e9) if figure.step * 1000 > scale and figure.step > 1]
    reach = max(figure.margin, min(figure.step / 2, abs(figure.number) / 20)) * (1 + 1e-9)
    return any(abs(abs(value) * scale - abs(figure.number + figure.lean)) <= reach for scale in scales)


def _is_among(operand: Figure, given: Iterable[Figure]) -> bool:
    """20% may be written 0.2, 1.2 or 0.8, 35p as 0.35, and 2.3 million as 2.3."""

    def forms(figure: Figure) -> list[float]:
        number = abs(figure.number)
        if figure.measure == "share":
            return [number, number / 100, 1 + number / 100, 1 - number / 100]
        return [
            number,
            number * figure.size,
            *(number / scale for scale in (1e3, 1e6, 1e9) if figure.step > 1),
        ]

    return any(isclose(abs(operand.number), form) for figure in given for form in forms(figure))


def _is_about(one: Sum, about: frozenset[str]) -> bool:
    return bool(keys_of(f"{one.label} {one.expression}") & about)


def _feeds(one: Sum, later: Sequence[Sum]) -> bool:
    return any(one.gives(f) for other in later for f in other.operands if f.number not in _CONSTANTS)


def _result_with(figure: Figure, about: frozenset[str], excerpts: Sequence[Excerpt]) -> Excerpt | None:
    """The line of a query's or a table's result that gives the figure, unless the statement names another line more."""
    lines = [e for e in excerpts if not re.match("Asked|Query", e.text)]
    holders = [e for e in lines if any(_rounds_to(f.number, figure) for f in figures(e.text))]

    def shared(excerpt: Excerpt) -> set[str]:
        return {key for key in excerpt.keys & about if key[0] != "#"}

    for holder in holders:
        column = holder.text.partition(":")[0]
        siblings = [e for e in lines if e.source == holder.source and e.text.partition(":")[0] == column]
        if not any(shared(sibling) > shared(holder) for sibling in siblings):
            return holder
    return None


def _derived(figure: Figure, others: Sequence[Figure], near: Sequence[Source]) -> Sum | None:
    """A step that the sentence implies: between its own figures, or from one of them by an amount beside it."""
    if not figure.measure or figure.measure in ("day", "month", "am", "pm"):
        return None
    others = [f for f in others if f.measure not in ("day", "month", "am", "pm")][:_MOST_TERMS]
    alike = [f for f in others if (f.measure, f.size) == (figure.measure, figure.size)]

    def steps() -> Iterator[tuple[float, str]]:
        for size in range(2, len(alike) + 1):
            for terms in combinations(alike, size):
                yield sum(f.number for f in terms), " + ".join(f"{f.number:.15g}" for f in terms)
        for first, second in permutations(others, 2):
            a, b = first.number, second.number
            if first in alike and second in alike:
                yield a - b, f"{a:.15g} - {b:.15g}"
            elif first in alike and second.measure == "share":
                yield a * b / 100, f"{a:.15g} * {b:.15g}%"
            elif first in alike and b:
                yield a * b, f"{a:.15g} * {b:.15g}"
                yield a / b, f"{a:.15g} / {b:.15g}"
            elif figure.measure == "share" and first.measure == second.measure and b:
                yield a / b * 100, f"{a:.15g} / {b:.15g} * 100"
        # Among all the amounts of a page, two give any round figure by chance.
        for first in alike if len(f"{figure.number:.15g}".replace(".", "").strip("0")) > 2 else ():
            pages = {s.url for s in near if any(map(first.is_given_by, figures(s.text)))}
            for second in (f for s in near if s.url in pages for f in figures(s.text)):
                if (second.measure, second.size) == (figure.measure, figure.size):
                    a, b = first.number, second.number
                    yield a - b, f"{a:.15g} - {b:.15g}"
                    yield a + b, f"{a:.15g} + {b:.15g}"

    return next((Sum.of(step) for value, step in steps() if value > 0 and _rounds_to(value, figure)), None)


def _holders(
    sums: Sequence[Sum],
    said: Sequence[Figure],
    excerpts: Sequence[Excerpt],
    about: frozenset[str],
    grounds: Grounds,
) -> Iterator[Excerpt]:
    """For each number that came from a source, the excerpt that gives it and is nearest to the statement.

    A page that happens to have the user's own number, or an earlier result, is no source of it. Nor is one with a
    number that needs no source, unless it has the statement's unit, as a price of £8 has.
    """
    own, about = figures(grounds.typed), about | keys_of(grounds.question)
    units = {figure.measure for figure in said if figure.measure}

    def gives(excerpt: Excerpt, operand: Figure) -> bool:
        is_common = operand.number in _CONSTANTS
        return _is_among(operand, (f for f in figures(excerpt.text) if f.measure in units or not is_common))

    for at, one in enumerate(sums):
        for operand in one.operands:
            if _is_among(operand, own) or any(earlier.gives(operand) for earlier in sums[:at]):
                continue
            if holders := [excerpt for excerpt in excerpts if gives(excerpt, operand)]:
                yield max(holders, key=lambda excerpt: len(excerpt.keys & about))
