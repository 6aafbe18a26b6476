import re
from datetime import date
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.compute.arithmetic import FUNCTIONS
from assistant.compute.calculator import bare_expression, calculate
from assistant.core.errors import AssistantError

SUMS = {
    "0.1 + 0.2": "0.3",
    "2^100": "1267650600228229401496703205376",
    "1e21 / 10": "100000000000000000000",
    "17% of 2,340": "397.8",
    "$1,250.50 × 4 =": "5002",
    "12 x 12 ÷ 8 − 1": "17",
    "300 divided by 42": "7.14285714286",
    "1/3*3": "1",
    "-2^2": "-4",
    "80 - 25%": "60",
    "20% off 80": "64",
    "50% + 20% + 10%": "0.8",
    "1000 * (1 + 5%)^2": "1102.5",
    "10 % 3 + 10%4 + 7 mod 4": "6",
    "2(3 + 4)": "14",
    "5² + √16 + 3!": "35",
    "1.5 million / 3": "500000",
    "007 + 1.05": "8.05",
    "max(100,200,300)": "300",
    "max(1,200, 900) + 1,000": "2200",
    "sqrt(1,024)": "32",
    "round(1,234.565, 2)": "1234.57",
    "round(2.5) + round(-0.5)": "2",
    "mean([1, 2, 6]) + median(1, 9, 2)": "5",
    "math.sqrt(2)^2": "2",
    "sqrt(10^60)": "1" + "0" * 30,
    "(-8)^(1/3)": "-2",
    "floor(log(1000, 10)) + log10(100)": "5",
    "sin(pi) + cos(radians(60))": "0.5",
    "exp(100)": "2.68811714182e+43",
    "round(1000 * (1 + 0.05/365)^(365*30), 2)": "4481.23",
    'add_months("2024-01-31", 13)': "2025-02-28",
    '"8:10" - 50': "07:20",
    '"23:30" + 45': "00:15",
    '"06:00" - "22:30"': "450",
    "comb(52, 5)": "2598960",
    'days_between("2024-01-01", "2024-03-01")': "60",
    "days_between(2024-03-01, 2024-01-01)": "60",
    "days_between('March 1, 2023', '1 Jan 2023')": "59",
    "date(2024, 03, 01) - date(2024, 1, 1)": "60",
    'years_between("1990-06-15", "2024-06-14")': "33",
    '"2024-02-28" + 2': "2024-03-01",
}
REFUSALS = {
    "9**9**9": "too large",
    "1e999999999": "too large",
    "factorial(10^9)": "too large",
    "perm(10^9, 10^8)": "too large",
    "10^3000 * 10^3000": "too large",
    "round(1, 10^9)": "too large",
    "1/0": "divides by zero",
    "sqrt(-1)": "not defined",
    "tan(pi/2)": "not defined",
    "factorial(2.5)": "whole number",
    "sqrt(1, 2)": "arguments",
    "days_between(1, 2)": "arguments",
    "days_between('2023-02-29', '2024-01-01')": "date must exist",
    "price * 2": "`price`",
    "open('notes.txt')": "`open`",
    "(1).real": "one expression",
    "1,5 + 2": "one expression",
    "1 + 1 = 3": "one expression",
    "": "one expression",
    "1+" * 600 + "1": "longer",
}


@pytest.mark.parametrize(("expression", "value"), SUMS.items())
def test_sums(expression, value):
    assert calculate(expression) == value


@pytest.mark.parametrize("expression", REFUSALS, ids=lambda text: text[:30])
def test_refusals_say_why(expression):
    with pytest.raises(AssistantError, match=re.escape(REFUSALS[expression])) as refusal:
        calculate(expression)
    assert refusal.value.code == "calculator"


@pytest.mark.parametrize(
    ("message", "value"),
    [
        ("17% of 2,340?", "397.8"),
        ("300 divided by 40", "7.5"),
        ("the square root of 144", "12"),
        ("15 percent of $80.", "12"),
        ("10-3=", "7"),
    ],
)
def test_a_message_that_is_only_a_sum(message, value):
    assert calculate(bare_expression(message)) == value


@pytest.mark.parametrize(
    "message",
    [
        *(
            "42",
            "-5",
            "17%",
            "hello",
            "what is pi",
            "what is 9/11?",
            "2024-03-01",
            "1939-1945",
            "555-123-4567",
        ),
        *("17% of voters", "what is 2 + 2 in binary", "what is 1 billion", "C++ 20", "1.2.3", "[1, 2]", ""),
    ],
)
def test_other_messages_are_left_to_the_router(message):
    assert bare_expression(message) is None


def test_a_sum_without_a_value_is_still_a_sum():
    assert bare_expression("9**9**9?") == "9**9**9"


amounts = st.decimals(-(10**12), 10**12, places=4)


@given(amounts, amounts, amounts)
def test_decimals_are_exact(a, b, c):
    expected = Fraction(a) * Fraction(b) - Fraction(c)
    assert Fraction(Decimal(calculate(f"{a:,f} × {b:f} - {c:,f} ="))) == expected


@given(st.integers(-(10**60), 10**60), st.integers(1, 10**60))
def test_whole_results_are_plain_digits(a, b):
    assert calculate(f"{a * b:,} / {b}") == str(a)


@given(st.dates(date(1000, 1, 1)), st.dates(date(1000, 1, 1)))
def test_date_differences(first, second):
    assert calculate(f'days_between("{first}", "{second}")') == str(abs((second - first).days))


expressions = st.recursive(
    st.sampled_from(["0", "-1", "2.5", "17%", "99999", "1e300", "10^3999", "pi", "'2024-01-01'", "[]", "1j"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from(["+", "-", "*", "/", "//", "%", "^"]), inner)
        | st.builds(
            "{}({})".format, st.sampled_from(sorted(FUNCTIONS)), st.lists(inner, max_size=3).map(", ".join)
        )
    ),
    max_leaves=6,
)


@settings(max_examples=500)
@given(expressions | st.text(max_size=40) | st.text("0123456789.,+-*/^%()e! '", max_size=20))
def test_anything_gives_a_value_or_a_one_line_refusal(text):
    found = bare_expression(text)
    assert found is None or found in " ".join(text.split())
    try:
        assert re.fullmatch(r"[-+.e\d]+", calculate(text))
    except AssistantError as refusal:
        assert "\n" not in refusal.message
