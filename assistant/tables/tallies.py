"""Decides which rows count, and computes the totals and the order, from confirmed cells alone."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from assistant.core.tables import Row, name_of
from assistant.tables.values import Field, Reading, meets, readings
from assistant.text.words import words

Columns = list[list[Reading | None]]
_UNDECIDED = "cannot tell whether it matches"


@dataclass(frozen=True)
class Paper:
    """A document's row, and what tells it from the other documents.

    `digest` is of its words, whatever its format. `number` and `day` are its own, as it prints them. `currency` is
    the only one that it names. `credit` is the wording of a credit note, and is empty for any other document.
    """

    row: Row
    digest: str = ""
    number: str = ""
    day: str = ""
    currency: str = ""
    credit: str = ""


@dataclass
class Total:
    """`sums` has one for each unit. The rows that are `open` might belong in it, and are not."""

    column: str
    sums: dict[str, Decimal] = field(default_factory=dict)
    counted: list[Row] = field(default_factory=list)
    open: list[Row] = field(default_factory=list)


@dataclass(frozen=True)
class Tally:
    """`rows` are in the order in which they are shown. `copies` pairs each copy's address with its original's."""

    rows: list[Row]
    totals: list[Total]
    copies: dict[str, str]
    credits: list[str]


def tally(fields: Sequence[Field], papers: Sequence[Paper]) -> Tally:
    columns = [_column(of, at, papers) for at, of in enumerate(fields)]
    rows = [_judged(paper.row, fields, [column[at] for column in columns]) for at, paper in enumerate(papers)]
    amounts = [column for of, column in zip(fields, columns, strict=True) if of.then == "total"]
    copies = _count_once(rows, papers, amounts)
    _apply_credits(rows, papers, copies)
    totals = [_total(of, rows, c) for of, c in zip(fields, columns, strict=True) if of.then == "total"]
    credits = [row.url for row, paper in zip(rows, papers, strict=True) if paper.credit and row.matches]
    return Tally([rows[at] for at in _order(fields, columns, rows)], totals, copies, credits)


def _column(of: Field, at: int, papers: Sequence[Paper]) -> list[Reading | None]:
    """In a total, a credit note's amount is negative however it is printed, and a bare one takes its document's currency."""
    column = readings(of.kind, [paper.row.cells[at].confirmed for paper in papers])
    if of.then == "total":
        units = {reading.unit for reading in column if reading}
        for place, (paper, reading) in enumerate(zip(papers, column, strict=True)):
            if reading and not reading.unit and paper.currency in units:
                reading = replace(reading, unit=paper.currency, measure=paper.currency)
            if reading and paper.credit:
                reading = replace(reading, number=-abs(reading.number), value=-abs(float(reading.value)))
            column[place] = reading
    return column


def _judged(row: Row, fields: Sequence[Field], cells: Sequence[Reading | None]) -> Row:
    met = [meets(of, reading) for of, reading in zip(fields, cells, strict=True) if of.keep]
    if False in met:
        return replace(row, matches=False, note="does not match")
    return replace(row, matches=None, note=_UNDECIDED) if None in met else row


def _count_once(rows: list[Row], papers: Sequence[Paper], amounts: Columns) -> dict[str, str]:
    """Marks the copies among the rows, and returns them.

    Documents are one if they have the same words, or the same number, date and amounts. With the same number and
    amounts alone, one may be a reminder of the other or a second bill, so it is left open.
    """
    days = readings("date", [paper.day for paper in papers])
    sums = [tuple(column[at] for column in amounts) for at in range(len(rows))]
    bills = [
        (tuple(words(paper.number)), own) if paper.number and all(own) else None
        for paper, own in zip(papers, sums, strict=True)
    ]
    dated = [
        (bill, day or paper.day) if bill and paper.day else None
        for bill, day, paper in zip(bills, days, papers, strict=True)
    ]
    copies: dict[str, str] = {}

    def groups(keys: Sequence[Hashable]) -> Iterator[list[int]]:
        """Rows that share a key, the one that says most first."""
        sharing: dict[Hashable, list[int]] = defaultdict(list)
        for at, key in enumerate(keys):
            if key and rows[at].url not in copies:
                sharing[key].append(at)
        for group in sharing.values():
            yield sorted(
                group, key=lambda at: (rows[at].matches is None, not all(sums[at]), len(rows[at].url))
            )

    for keys in ([paper.digest for paper in papers], dated):
        for first, *others in groups(keys):
            if {True, False} <= {rows[at].matches for at in (first, *others)}:
                rows[first] = replace(rows[first], matches=None, note="its copies disagree")
            for at in others:
                copies[rows[at].url] = rows[first].url
                rows[at] = replace(rows[at], matches=False, note=f"a copy of {name_of(rows[first].url)}")
    for first, *others in groups(bills if amounts else []):
        for at in others:
            if rows[at].matches is not False or rows[first].matches is not False:
                note = f"has the number and amount of {name_of(rows[first].url)}"
                rows[at] = replace(rows[at], matches=None, note=note)
    return copies


def _apply_credits(rows: list[Row], papers: Sequence[Paper], copies: dict[str, str]) -> None:
    """A credit note seldom says "unpaid". It then matches if the one document whose number it names does."""
    bills = [at for at, p in enumerate(papers) if p.number and not p.credit and p.row.url not in copies]
    for at, paper in enumerate(papers):
        if not paper.credit or paper.row.url in copies:
            continue
        named = [rows[b] for b in bills if f" {' '.join(words(papers[b].number))} " in f" {paper.credit} "]
        if len(named) == 1 and rows[at].note == _UNDECIDED:
            rows[at] = replace(rows[at], matches=named[0].matches, note=named[0].note)
        credit = f"a credit against {name_of(named[0].url)}" if len(named) == 1 else "a credit"
        rows[at] = replace(rows[at], note=f"{credit}; {rows[at].note or 'subtracted'}")


def _total(of: Field, rows: Sequence[Row], column: Sequence[Reading | None]) -> Total:
    total = Total(of.name)
    for row, reading in zip(rows, column, strict=True):
        if row.matches and reading:
            total.sums[reading.unit] = total.sums.get(reading.unit, Decimal(0)) + reading.number
            total.counted.append(row)
        elif row.matches is not False:
            total.open.append(row)
    return total


def _order(fields: Sequence[Field], columns: Columns, rows: Sequence[Row]) -> list[int]:
    """Those that match, those that may, and the rest. Within each, unknown values come last."""
    order = list(range(len(rows)))
    for of, column in reversed(list(zip(fields, columns, strict=True))):
        if of.then in ("ascending", "descending"):
            known = {at: (reading.measure, reading.value) for at in order if (reading := column[at])}
            unknown = [at for at in order if at not in known]
            order = sorted(known, key=known.__getitem__, reverse=of.then == "descending") + unknown
    return sorted(order, key=lambda at: (True, None, False).index(rows[at].matches))
