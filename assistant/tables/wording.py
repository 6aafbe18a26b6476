"""A table as an answer: its totals, a row for every document, and a source from which a writer can go on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from assistant.core.answers import UNVERIFIED, Answer, Claim, Source
from assistant.core.tables import Cell, LeftOut, Row, Table, name_of
from assistant.core.wording import count
from assistant.tables.scope import TOO_EARLY
from assistant.tables.tallies import Paper, Tally, Total, tally
from assistant.tables.values import Field
from assistant.text.plain import literal, one_line

_NAMED = 12  # Documents in one sentence. The rows name them all.
_ROWS_FOR_A_WRITER = 40


class TableAnswer:
    """Rows are added as they finish, so each keeps the citation numbers that it was shown with."""

    def __init__(
        self, question: str, fields: Sequence[Field], in_scope: int, left_out: Sequence[LeftOut]
    ) -> None:
        self._question, self._fields, self._waiting = question, fields, in_scope
        self._left_out = list(left_out)
        self._papers: list[Paper] = []
        self._shown: dict[str, list[str]] = {}
        self._claims: list[Claim] = []
        self._sources: list[Source] = []
        self._names = ["Document", *(literal(field.name) for field in fields)]
        self.header = _markdown([self._names, ["---"] * len(self._names)])

    def add(self, paper: Paper) -> str:
        """Returns the row's line of Markdown."""
        self._waiting -= 1
        self._papers.append(paper)
        row, name = paper.row, name_of(paper.row.url)
        numbers, shown = self._cite(row), [literal(name)]
        for field, cell in zip(self._fields, row.cells, strict=True):
            cited = [numbers[cell.page]] if cell.quote else []
            mark = f"[{cited[0]}]" if cell.confirmed else UNVERIFIED
            shown.append(f"{literal(cell.text)} {mark}" if cell.text else "")
            if cell.text:
                said = f"{name}, {field.name}: {cell.text}"
                self._claims.append(
                    Claim(said, cited, bool(cell.confirmed), cell.quote, verdict=cell.verdict)
                )
        self._shown[row.url] = shown
        return _markdown([shown])

    def leave_out(self, url: str, reason: str) -> None:
        self._waiting -= 1
        self._left_out.append(LeftOut(url, reason))

    def answer(self) -> Answer:
        papers = sorted(self._papers, key=lambda paper: paper.row.url)
        found, trusting = (tally(self._fields, some) for some in (papers, list(map(_on_trust, papers))))
        lead = [*map(self._total, found.totals, trusting.totals), *self._counting(found)]
        coverage = self._coverage(found.rows)
        is_settled = not any(t.open for t in found.totals) and all(r.matches is not None for r in found.rows)
        is_confirmed = bool(self._claims) and all(claim.supported for claim in self._claims)
        names, questions = [f.name for f in self._fields], [f.ask for f in self._fields]
        return Answer(
            "\n\n".join([*lead, self._table(found.rows), coverage]),
            grounded=is_confirmed and is_settled and not self._waiting,
            sources=[*self._sources, self._result([*lead, coverage], found.rows)],
            claims=[*self._claims],
            table=Table(names, found.rows, [*self._left_out], questions),
        )

    def _cite(self, row: Row) -> dict[int | None, int]:
        """Adds a source for each page that the row quotes, and returns their numbers by page."""
        pages: dict[int | None, list[Cell]] = defaultdict(list)
        for cell in row.cells:
            if cell.quote:
                pages[cell.page].append(cell)
        numbers = {}
        # A row with no quote is a source too, so that erasing its document finds it.
        for page, cells in pages.items() or [(None, [Cell()])]:
            numbers[page] = n = len(self._sources) + 1
            text, label = "\n\n".join(dict.fromkeys(cell.quote for cell in cells)), cells[0].page_label
            self._sources.append(
                Source(n, row.url, row.title, text, page=page, origin="document", page_label=label)
            )
        return numbers

    def _total(self, total: Total, trusting: Total) -> str:
        """Only a total that leaves nothing out is in bold. `trusting` counts the unverified cells too."""
        column, basis = literal(total.column), f"from {count(len(total.counted), 'document')}"
        unread = [item.url for item in self._left_out if not item.reason.startswith(TOO_EARLY)]
        if not (total.open or unread or self._waiting):
            return (
                f"{column} in all: **{_sums(total)}**, {basis}."
                if total.sums
                else f"{column}: nothing to add up."
            )
        lines = [
            f"{column} known so far: {_sums(total)}, {basis}." if total.sums else f"{column}: none confirmed."
        ]
        if total.open:
            lines.append(f"Open, and not counted: {_listed([row.url for row in total.open])}.")
        if trusting.sums and trusting.sums != total.sums:
            lines.append(f"If the unverified cells are right, it is {_sums(trusting)}.")
        if unread:
            lines.append(f"Left out: {_listed(unread)}.")
        if self._waiting:
            lines.append(f"{count(self._waiting, 'document')} not read yet.")
        return " ".join(lines)

    def _counting(self, found: Tally) -> Iterator[str]:
        """How many match, and what was counted once or subtracted."""
        lines = []
        if condition := "; ".join(f"{literal(f.name)}: {literal(f.keep)}" for f in self._fields if f.keep):
            rows = [row for row in found.rows if row.url not in {*found.copies, *found.credits}]
            matching, unsure = (sum(row.matches is state for row in rows) for state in (True, None))
            line = f"{matching:,} of {len(rows):,} {'matches' if matching == 1 else 'match'} ({condition})"
            lines.append(f"{line}, and {unsure:,} more may." if unsure else f"{line}.")
        for copy, original in list(found.copies.items())[:_NAMED]:
            lines.append(f"{_listed([copy])} is a copy of {_listed([original])}, and is counted once.")
        if len(found.copies) > _NAMED:
            lines.append(f"So are {len(found.copies) - _NAMED:,} more.")
        counted = {row.url for total in found.totals for row in total.counted}
        if credits := [url for url in found.credits if url in counted]:
            lines.append(f"Subtracted as a credit: {_listed(credits)}.")
        if lines:
            yield " ".join(lines)

    def _table(self, rows: Sequence[Row]) -> str:
        lines = [[*self._shown[row.url], literal(row.note)] for row in rows]
        for item in self._left_out:
            note = literal(f"left out: {one_line(item.reason).rstrip('.')}")
            lines.append([literal(name_of(item.url)), *[""] * len(self._fields), note])
        width = len(self._names) + any(line[-1] for line in lines)
        return _markdown(line[:width] for line in [[*self._names, "Note"], ["---"] * width, *lines])

    def _coverage(self, rows: Sequence[Row]) -> str:
        everything = len(rows) + len(self._left_out) + self._waiting
        lines = [f"This covers {len(rows):,} of {count(everything, 'document')}."]
        if self._waiting:
            lines.append(f"{self._waiting:,} not read yet. Ask again to go on from here.")
        if any(not cell.text for row in rows for cell in row.cells):
            lines.append("An empty cell means that nothing was found in that document.")
        return " ".join(lines)

    def _result(self, summary: Sequence[str], rows: Sequence[Row]) -> Source:
        """The table as one source. Each row is a line that names its columns, so that it can be quoted alone."""
        lines = [f"Asked: {one_line(self._question, 500)}", *summary]
        for row in rows[:_ROWS_FOR_A_WRITER]:
            cells = (
                f"{field.name}: {cell.confirmed or (f'{cell.text} (unverified)' if cell.text else 'not stated')}"
                for field, cell in zip(self._fields, row.cells, strict=True)
            )
            lines.append("; ".join(filter(None, [name_of(row.url), *cells, row.note])))
        if len(rows) > _ROWS_FOR_A_WRITER:
            lines.append(f"{len(rows) - _ROWS_FOR_A_WRITER:,} more rows are not listed here.")
        title = f"Table of {count(len(rows), 'document')}"
        return Source(len(self._sources) + 1, "tool:table", title, "\n".join(lines), origin="computed")


def _markdown(rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _listed(urls: Sequence[str]) -> str:
    names = ", ".join(literal(name_of(url)) for url in urls[:_NAMED])
    return f"{names} and {len(urls) - _NAMED:,} more" if len(urls) > _NAMED else names


def _on_trust(paper: Paper) -> Paper:
    cells = [replace(c, verdict="supported") if c.verdict == "unsupported" else c for c in paper.row.cells]
    return replace(paper, row=replace(paper.row, cells=cells))


def _sums(total: Total) -> str:
    return " and ".join(_amount(number, unit) for unit, number in total.sums.items())


def _amount(number: Decimal, unit: str) -> str:
    places = 0 if number == int(number) else max(2, -int(number.normalize().as_tuple().exponent))
    figure, sign = f"{abs(number):,.{places}f}", "-" if number < 0 else ""
    leads = bool(unit) and not unit[-1].isalpha() and unit != "%"
    return f"{sign}{literal(unit)}{figure}" if leads else f"{sign}{figure} {literal(unit)}".strip()
