"""A sheet's own rows of totals, which a query would count a second time.

Neither sign is enough alone: a fuel card has rows for "Total", and a gift of 100 may follow 20, 30 and 50.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from assistant.sheets.columns import Column

# What spreadsheets write on such a row, in their commonest languages.
_MEAN = re.compile(r"average|avg|mean|mittelwert|moyenne|promedio")
_WORDS = (
    r"(?:sub-?)?tot(?:al[eist]?|ales|aal|aux)|sum|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|(?:gesamt)?ergebnis"
    rf"|s[ou]mm?a|somme|razem|celkem|yhteensä|i alt|összesen|toplam|итого?|всего|overall|{_MEAN.pattern}"
)
_LABEL = re.compile(rf"\b(?:{_WORDS})\b|[合小总總][计計]|[합소총]계")
_BARE_LABEL = re.compile(rf"\W*(?:grand |sub |sous-)?(?:{_LABEL.pattern})(?: général| general)?\W*")
_GROUPS_TRIED = 60


class Totals:
    """Rows by their index. Of the `rows`, the `stale` do not add up. The `suspect` show one sign only, and are kept."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._size = len(columns[0].values)
        self._figures = [column.values for column in columns if column.kind in ("number", "interval")]
        self._details = [column.values for column in columns if column.kind not in ("number", "interval")]
        # The columns that a row of data fills. Subtotals may be half of the rows.
        self._usual = [column.values for column in columns if 3 * column.values.count("") < 2 * self._size]
        self._labels: dict[int, str] = {}
        for column in columns:
            texts = set(column.written if column.kind == "text" else column.unread)
            if _LABEL.search("\n".join(texts).lower()):
                labels = {text for text in texts if _LABEL.search(text.lower())}
                self._labels |= {at: text.lower() for at, text in enumerate(column.written) if text in labels}
        self.rows: list[int] = []
        self.stale: list[int] = []
        self.suspect: list[int] = []
        self._running_totals = [[0.0] * len(self._figures)]
        self._find()

    def _find(self) -> None:
        gaps = (at for values in self._details if "" in values for at, text in enumerate(values) if not text)
        candidates = sorted(filter(self._looks_like_one, {*self._labels, *gaps}))
        for at, following in zip(candidates, [*candidates[1:], self._size], strict=False):
            if self._is_total(at, any(self._adds_up(at, *span) for span in self._spans(at, following))):
                self.rows.append(at)
                pairs = zip(self._running_totals[-1], self._row(at), strict=True)
                self._running_totals.append([before + own for before, own in pairs])

    def _looks_like_one(self, at: int) -> bool:
        details = sum(bool(values[at]) for values in self._details)
        if at in self._labels:
            is_laid_out = details < 2 or self._has_gap(at) or self._is_bare(at)
        else:
            is_laid_out = details < 2 and self._has_gap(at)
        return is_laid_out and any(values[at] for values in self._figures)

    def _spans(self, at: int, following: int) -> Iterator[tuple[int, int]]:
        """A total follows its own rows, or a run of whole groups. A labelled one may also stand over its rows."""
        groups = _GROUPS_TRIED if at in self._labels else 1
        for total in (*reversed(self.rows[-groups:]), -1):
            yield total + 1, at
        if at in self._labels:
            yield at + 1, following
            yield at + 1, self._size

    def _is_total(self, at: int, adds_up: bool) -> bool:
        if at not in self._labels:
            # With no words at all, or with several figures that all add up, it is no coincidence.
            is_sure = not any(values[at] for values in self._details) or sum(map(bool, self._row(at))) > 1
            if adds_up and not is_sure:
                self.suspect.append(at)
            return adds_up and is_sure
        if adds_up or not self._is_bare(at):
            return adds_up
        if self._has_gap(at):
            self.stale.append(at)
        elif at == self._size - 1:
            self.suspect.append(at)
        return self._has_gap(at)

    def _adds_up(self, at: int, start: int, end: int) -> bool:
        first, last = (bisect_left(self.rows, row) for row in (start, end))
        rows, label = end - start - (last - first), self._labels.get(at, "")
        # One row equals the next too often, unless the next is laid out as a total.
        if rows < (1 if label and (self._has_gap(at) or len(self._details) < 2) else 2):
            return False
        # The rows may be rounded more than the total that was made of them.
        slack = 0.01 if self._is_bare(at) and rows > 1 else 1e-9
        agree = []
        for place, own in enumerate(self._row(at)):
            totals = self._running_totals[last][place] - self._running_totals[first][place]
            value = self._running[place][end] - self._running[place][start] - totals
            value /= rows if _MEAN.search(label) else 1
            if own:
                agree.append(math.isclose(own, value, rel_tol=slack, abs_tol=0.011))
        # A labelled row may also have a rate or a balance.
        return any(agree) if label and rows > 1 else bool(agree) and all(agree)

    def _is_bare(self, at: int) -> bool:
        return bool(_BARE_LABEL.fullmatch(self._labels.get(at, "")))

    def _has_gap(self, at: int) -> bool:
        return any(not values[at] for values in self._usual)

    def _row(self, at: int) -> list[float]:
        return [float(values[at] or 0) for values in self._figures]

    @cached_property
    def _running(self) -> list[list[float]]:
        return [list(accumulate((float(v or 0) for v in values), initial=0.0)) for values in self._figures]
