from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.tables import Cell, Row
from assistant.tables.tallies import Paper, tally
from assistant.tables.values import Field, ranks


def rows(*texts):
    return [Paper(Row(text, text, [Cell(text, "supported")])) for text in texts]


def sums(*texts):
    [total] = tally([Field("A", "amount", "", then="total")], rows(*texts)).totals
    return {unit: str(number.normalize() + 0) for unit, number in total.sums.items()}, [
        r.url for r in total.open
    ]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["£0.10", "GBP 0.20"], ({"£": "0.3"}, [])),
        (["1.234,50 €", "€1,000.25", "$5"], ({"€": "2234.75", "$": "5"}, [])),
        (["1.234,50 €", "2.000 €"], ({"€": "3234.5"}, [])),
        (["1.234,50 €", "€9.75", "2.000 €"], ({"€": "1244.25"}, ["2.000 €"])),
        (["£100", "(£40)", "on request"], ({"£": "60"}, ["on request"])),
        (["£1.2 million", "£300 including VAT"], ({"£": "1200300"}, [])),
        (["12 hours", "1 hour", "£5 or £6"], ({"hours": "13"}, ["£5 or £6"])),
    ],
)
def test_amounts_add_up_by_unit_however_each_is_written(texts, expected):
    assert sums(*texts) == expected


@given(st.lists(st.tuples(st.integers(1, 10**9), st.booleans()), min_size=1, max_size=8))
def test_a_total_is_exact_to_the_cent(amounts):
    def spelt(cents, german):
        text = f"{cents // 100:,}.{cents % 100:02}"
        return text.translate(str.maketrans(",.", ".,")) + " €" if german else f"€{text}"

    found, missing = sums(*(spelt(*amount) for amount in amounts))
    assert (Decimal(found["€"]) * 100, missing) == (sum(cents for cents, _ in amounts), [])


@pytest.mark.parametrize(
    ("kind", "keep", "texts", "matches"),
    [
        ("amount", "> £500", ["£501", "£500", "$900", ""], [True, False, None, None]),
        ("amount", ">= 30 days", ["three months", "2 weeks"], [True, False]),
        ("date", "< 2026-01-01", ["3 May 2025", "2026-02-01", "03/04/2025"], [True, False, None]),
        ("text", "Delaware", ["State of Delaware", "Ohio"], [True, False]),
        ("text", "paid", ["Paid", "unpaid"], [True, False]),
        ("text", "!= Ohio", ["Delaware", "Ohio"], [True, False]),
    ],
)
def test_a_condition_is_met_or_not_or_cannot_be_told(kind, keep, texts, matches):
    found = {row.url: row.matches for row in tally([Field("A", kind, "", keep)], rows(*texts)).rows}
    assert [found[text] for text in texts] == matches


def test_order_is_by_value_with_the_unknown_last():
    ordered = tally([Field("A", "amount", "", then="descending")], rows("£950", "none", "£1,200")).rows
    assert [row.url for row in ordered] == ["£1,200", "£950", "none"]
    assert ranks(["1 Feb 2025", "2024-12-30", "March 3, 2025"]) == [2, 1, 3]
    assert ranks(["Alder", "Birch"]) == [None, None]


def bill(name, amount, state="unpaid", **about):
    return Paper(Row(name, name, [Cell(state, "supported"), Cell(amount, "supported")]), **about)


A = {"number": "A-7", "day": "3 May 2025"}


@pytest.mark.parametrize(
    ("other", "total", "still_open"),
    [
        (bill("bb", "£100", digest="same words"), 100, []),
        (bill("bb", "GBP 100.00", number="a 7", day="2025-05-03"), 100, []),
        (bill("bb", "£100", "", **A), 100, []),
        (bill("bb", "£100", "paid", **A), 0, ["a"]),
        (bill("bb", "£100", number="A-7", day="3 June 2025"), 100, ["bb"]),
        (bill("bb", "£100", number="A-8", day="3 May 2025"), 200, []),
        (bill("bb", "£100", day="3 May 2025"), 200, []),
        (bill("bb", "£30", **A), 130, []),
        (bill("bb", "30.00", currency="£"), 130, []),
        (bill("bb", "£30", credit="credit note"), 70, []),
        (bill("bb", "(£30)", credit="credit note"), 70, []),
        (bill("bb", "£100", "", credit="credit for a 7", **A), 0, []),
        (bill("bb", "£30", "", credit="credit for a 70"), 100, ["bb"]),
    ],
)
def test_a_copy_counts_once_and_a_credit_subtracts(other, total, still_open):
    fields = [Field("S", "either", "", "unpaid"), Field("A", "amount", "", then="total")]
    [found] = tally(fields, [bill("a", "£100", digest="same words", **A), other]).totals
    assert (found.sums.get("£", 0), [row.url for row in found.open]) == (total, still_open)
