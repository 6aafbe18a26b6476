"""A table as an answer: its totals, its rows with their citations, and what it covers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from urllib.parse import unquote

from assistant.core.answers import UNVERIFIED, Answer, Claim, Source
from assistant.core.tables import Cell, LeftOut, Row, Table
from assistant.core.wording import count
from assistant.tables.tallies import Field, Total, tally
from assistant.text.plain import literal, one_line

_NAMED = 12  # Documents in one sentence. The saved table and the JSON name them all.


class TableAnswer:
    """Rows are added as they finish, so each keeps the citation numbers that it was shown with."""

    def __init__(self, fields: Sequence[Field], in_scope: int, left_out: Sequence[LeftOut]) -> None:
        self.left_out = list(left_out)
        self._fields, self._waiting = fields, in_scope
        self._rows: list[Row] = []
        self._lines: dict[str, str] = {}
        self._claims: list[Claim] = []
        self._sources: list[Source] = []
        names = ["Document", *(literal(field.name) for field in fields)]
        self.header = f"| {' | '.join(names)} |\n|{' --- |' * len(names)}"

    def add(self, row: Row) -> str:
        """Its line of Markdown."""
        self._waiting -= 1
        self._rows.append(row)
        pages: dict[int | None, list[Cell]] = defaultdict(list)
        for cell in row.cells:
            if cell.quote:
                pages[cell.page].append(cell)
        numbers = {}
        # A row with no quote is a source too, so that erasing its document finds it.
        for page, cells in pages.items() or [(None, [Cell()])]:
            numbers[page] = n = len(self._sources) + 1
            text = "\n\n".join(dict.fromkeys(cell.quote for cell in cells))
            self._sources.append(
                Source(
                    n, row.url, row.title, text, page=page, origin="document", page_label=cells[0].page_label
                )
            )
        shown = [literal(name_of(row.url))]
        for field, cell in zip(self._fields, row.cells, strict=True):
            cited = [numbers[cell.page]] if cell.quote else []
            mark = f"[{cited[0]}]" if cell.confirmed else UNVERIFIED
            shown.append(f"{literal(cell.text)} {mark}" if cell.text else "")
            if cell.text:
                said = f"{name_of(row.url)}, {field.name}: {cell.text}"
                self._claims.append(
                    Claim(said, cited, bool(cell.confirmed), cell.quote, verdict=cell.verdict)
                )
        self._lines[row.url] = line = f"| {' | '.join(shown)} |"
        return line

    def leave_out(self, url: str, reason: str) -> None:
        self._waiting -= 1
        self.left_out.append(LeftOut(url, reason))

    def answer(self) -> Answer:
        rows, totals = tally(self._fields, sorted(self._rows, key=lambda row: row.url))
        _, trusting = tally(self._fields, [_taken_on_trust(row) for row in rows])
        names, questions = [f.name for f in self._fields], [f.ask for f in self._fields]
        sums = map(partial(_total, "so far" if self._waiting else "in all"), totals, trusting)
        return Answer(
            "\n\n".join(filter(None, [*sums, *self._body(rows), self._coverage()])),
            grounded=bool(self._claims) and not self._waiting and all(c.supported for c in self._claims),
            sources=[*self._sources],
            claims=[*self._claims],
            table=Table(names, rows, [*self.left_out], questions),
        )

    def _body(self, rows: Sequence[Row]) -> Iterator[str]:
        def table(matches: bool | None) -> str:
            lines = [self._lines[row.url] for row in rows if row.matches is matches]
            return "\n".join([self.header, *lines]) if lines else ""

        condition = "; ".join(f"{literal(f.name)}: {literal(f.keep)}" for f in self._fields if f.keep)
        if condition:
            matching = sum(row.matches is True for row in rows)
            yield f"{matching:,} of {len(rows):,} match{'es' * (matching == 1)} ({condition})."
        yield table(True)
        if unsure := table(None):
            yield f"These do not say, or could not be confirmed:\n\n{unsure}"
        if others := [row.url for row in rows if row.matches is False]:
            yield f"Not matching: {_listed(others)}."
        if any(not cell.text for row in rows if row.matches is not False for cell in row.cells):
            yield "An empty cell means that nothing was found in that document."

    def _coverage(self) -> str:
        reasons: dict[str, list[str]] = defaultdict(list)
        for item in self.left_out:
            reasons[item.reason].append(item.url)
        everything = len(self._rows) + len(self.left_out) + self._waiting
        lines = [f"- {_listed(urls)}: {one_line(reason).rstrip('.')}." for reason, urls in reasons.items()]
        if self._waiting:
            lines.append(f"- {self._waiting:,} not read yet. Ask again to go on from here.")
        covered = f"This covers {len(self._rows):,} of {count(everything, 'document')}."
        return f"{covered} Left out:\n\n" + "\n".join(lines) if lines else covered


def name_of(url: str) -> str:
    return one_line(unquote(url.rpartition("/")[2]) if url.startswith("file:") else url, 80)


def _listed(urls: Sequence[str]) -> str:
    more = f" and {len(urls) - _NAMED:,} more" * (len(urls) > _NAMED)
    return ", ".join(literal(name_of(url)) for url in urls[:_NAMED]) + more


def _taken_on_trust(row: Row) -> Row:
    return replace(
        row, cells=[replace(c, verdict="supported") if c.verdict == "unsupported" else c for c in row.cells]
    )


def _total(extent: str, total: Total, trusting: Total) -> str:
    """`trusting` counts the unverified cells too."""
    said = (
        f"**{_sums(total)}**, from {count(total.rows, 'document')}" if total.sums else "no confirmed figure"
    )
    lines = [f"{literal(total.column)} {extent}: {said}."]
    if total.missing:
        lines.append(f"Not confirmed, so not counted: {_listed([row.url for row in total.missing])}.")
    if trusting.sums != total.sums:
        lines.append(f"If the unverified cells are right, it is {_sums(trusting)}.")
    return " ".join(lines)


def _sums(total: Total) -> str:
    return " and ".join(_amount(number, unit) for unit, number in total.sums.items())


def _amount(number: Decimal, unit: str) -> str:
    places = 0 if number == int(number) else max(2, -int(number.normalize().as_tuple().exponent))
    figure, sign = f"{abs(number):,.{places}f}", "-" * (number < 0)
    leads = bool(unit) and not unit[-1].isalpha() and unit != "%"
    return f"{sign}{literal(unit)}{figure}" if leads else f"{sign}{figure} {literal(unit)}".strip()
