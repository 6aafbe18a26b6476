"""Checks one cell of a table against the lines of its document."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from assistant.core.answers import Source
from assistant.core.tables import Cell, Verdict
from assistant.tables.values import Field, amount_of
from assistant.text.sentences import sentences
from assistant.text.words import terms, words
from assistant.verify.verifier import Verifier

CURRENCY = re.compile("[£$€¥₹]")
_CAPITALS = re.compile(r"\b[A-Z]{4,}\b")
_NUMBER = re.compile(r"\d(?:[\d.,'’]|[ \u00a0\u202f](?=\d{3}\b))*(?<=\d)")
_MONEY = re.compile(r"(?<=[£$€])\d(?:[\d.,]*\d)?|\d[\d.,]*[.,]\d\d\b")


@dataclass(frozen=True)
class CellChecker:
    """`kind` is what the document is called, such as "invoice". Every method blocks."""

    kind: str
    sources: Sequence[Source]
    verifier: Verifier
    is_credit: bool = False

    def statement(self, field: Field, value: str) -> str:
        """What the cell claims. Anything after a comma in the column's question is an instruction to the model."""
        if field.options:
            return f"The {self.kind} {value}."
        subject = re.split(r"[,(;]", self._asked(field))[0].strip() or field.name
        return f"{subject[:1].upper()}{subject[1:]} is {value.lstrip('-−').rstrip('.')}."

    def check(self, field: Field, value: str) -> Cell:
        return self._state(field, value) if field.options else self._value(field, value)

    def quoting(self, field: Field, value: str, quote: str) -> Cell | None:
        """The cell as confirmed by these words, if the document has them and they hold the value."""
        if words(quote) and (field.options or holds(quote, value)):
            for source in self.sources:
                if has_words(source.text, quote):
                    return _cell(value, "supported", quote, source)
        return None

    def _asked(self, field: Field) -> str:
        """A credit note that does not speak of what is summed, such as "the total", gives its amount as the credit."""
        shared = (terms(field.ask) & terms(source.text) for source in self.sources)
        return "the credit" if self.is_credit and field.then == "total" and not any(shared) else field.ask

    def _state(self, field: Field, state: str) -> Cell:
        """A state such as "is unpaid" stands if a line implies it, and none implies the other option more surely."""
        first, second = field.options
        # The entailment model understands "not paid" far better than "unpaid".
        wordings = {first.replace("is ", "is not ", 1): second, first: first, second: second}
        implied = [
            (entailment, option, line, source)
            for line, source in self._lines()
            for wording, option in wordings.items()
            if (entailment := self._entailment(line, self.statement(field, wording)))
        ]
        if not implied:
            return Cell(state)
        _, surest, line, source = max(implied, key=lambda found: found[0])
        return _cell(state, "supported" if surest == state else "contradicted", line, source)

    def _value(self, field: Field, value: str) -> Cell:
        """An amount is judged by its own line alone: a form has many, and the next line's label is not its own."""
        statement, amount = self.statement(field, value), amount_of(value)
        holding = [(line, source) for line, source in self._lines() if holds(line, value)]
        if holding and self._has_better_line(field, value, [line for line, _ in holding]):
            return _cell(value, "unsupported", *holding[0])
        is_figure = bool(amount) and (field.kind == "amount" or not words(value)[-1].isalpha())
        # The entailment model takes a sum of money for nearly anything, even a status.
        is_misplaced = is_figure and field.kind != "amount" and amount and amount.unit
        for line, source in holding:
            alone = [replace(source, text=_as_prose(line))]
            is_implied = not is_misplaced and self._entailment(line, statement)
            if is_implied or (is_figure and self.verifier.check(statement, alone).supported):
                return _cell(value, "supported", line, source)
        if is_figure and holding:
            return _cell(value, "unsupported", *holding[0])
        claim = self.verifier.check(statement, self.sources)
        cited = [source for source in self.sources if source.n in claim.sources]
        return _cell(value, claim.verdict, claim.quote, cited[0]) if cited else Cell(value)

    def _has_better_line(self, field: Field, value: str, own: Sequence[str]) -> bool:
        """Whether another line is labelled with the column's very words, or the amount is only a part of a printed sum.

        The entailment model cannot tell a net amount from a total, nor one date from another. Labels and sums can.
        """
        asked = terms(self._asked(field))
        others = [line for line, _ in self._lines() if line not in own and _NUMBER.search(line)]
        is_labelled = any(asked <= terms(line) for line in own)
        if field.kind != "text" and not is_labelled and asked in map(_label, others):
            return True
        if field.kind != "amount" or not (amount := amount_of(value)):
            return False

        def fit(line: str) -> float:
            return len(asked & _label(line)) / max(1, len(asked | _label(line)))

        printed = {line: number for line in others if (number := _last_amount(line))}
        sums = {abs(amount.number) + number for number in printed.values()}
        return any(number in sums and fit(line) >= max(map(fit, own)) for line, number in printed.items())

    def _entailment(self, line: str, statement: str) -> float:
        """Zero unless entailment is the likeliest relation. A stamp such as "Paid" names no subject, so it gets one."""
        relation = self.verifier.relation(f"{self.kind.capitalize()}. {_as_prose(line)}", statement)
        return relation.entail if relation and relation.entail == max(relation) else 0

    def _lines(self) -> Iterator[tuple[str, Source]]:
        """Sentences and lines. A value that stands alone goes with the line above it, which is its label."""
        for source in self.sources:
            above = ""
            for line in sentences(source.text):
                is_bare = not any(len(word) > 3 and word.isalpha() for word in words(line))
                yield f"{above}\n{line}".strip() if is_bare and not _NUMBER.search(above) else line, source
                above = line


def holds(text: str, value: str) -> bool:
    """Whether the text has the value's words, or its amount in another spelling."""
    if not (amount := amount_of(value)):
        return has_words(text, value)
    if (signs := set(CURRENCY.findall(text))) and not signs.issuperset(CURRENCY.findall(value)):
        return False
    # Words alone would find 140.00 in 1,140.00.
    numbers = _NUMBER.findall(text)
    if (own := _NUMBER.search(value)) and own[0] in numbers:
        return True
    return any(other.number == abs(amount.number) for other in filter(None, map(amount_of, numbers)))


def has_words(text: str, wanted: str) -> bool:
    return f" {' '.join(words(wanted))} " in f" {' '.join(words(text))} "


def _label(line: str) -> set[str]:
    """The words before a line's first figure."""
    return set(terms(_NUMBER.split(line)[0]))


def _last_amount(line: str) -> Decimal | None:
    """A line's last figure that has a currency or pence. A quantity or a year has neither."""
    amount = amount_of(found[-1]) if (found := _MONEY.findall(line)) else None
    return amount.number if amount else None


def _as_prose(line: str) -> str:
    """The entailment model knows neither a table's bars nor words in capitals."""
    cells = filter(None, (cell.strip(" *:") for cell in re.split(r"[|\n]", line)))
    return _CAPITALS.sub(lambda word: word[0].lower(), ": ".join(cells))


def _cell(value: str, verdict: Verdict, quote: str, source: Source) -> Cell:
    return Cell(value, verdict, " ".join(quote.split()), source.page, source.page_label)
