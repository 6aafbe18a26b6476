import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.verify.figures import with_figures_of
from assistant.verify.literal import missing_figures


@pytest.mark.parametrize(
    ("said", "source"),
    [
        ("2.3 million people", "2,300,000 people"),
        ("2.3 million people", "2,314,000 people"),
        ("$5 billion", "$5bn"),
        ("1250000 pounds", "£1,250,000"),
        ("twenty-five years", "a 25-year term"),
        ("4,000 mg", "4 grams"),
        ("two hours", "120 minutes"),
        ("62 miles", "100 km"),
        ("12%", "12 per cent"),
        ("March 4, 1932", "4th March 1932"),
        ("in March 1932", "1932-03-04"),
        ("on 12 March", "12-14 March"),
        ("3,5 Millionen", "3.5 million"),
        ("1.149 Meter", "1,149 metres"),
        ("in Q3, as mp3", "in the third quarter"),
        ("about £900", "£880"),
        ("more than 40,000", "43,100"),
        ("nearly 500", "488"),
        ("6.45pm", "18:45"),
        ("11:30 a.m.", "from 11.30am"),
        ("7.15pm", "until 19.15"),
        ("4.30pm", "half past four"),
        ("12:45", "a quarter to one"),
        ("12pm", "at noon"),
        ("9am", "09:00"),
        ("35p", "£0.35"),
        ("one of the first", "an early example"),
    ],
)
def test_the_same_value_passes_however_it_is_written(said, source):
    assert missing_figures(said, source) == []


@pytest.mark.parametrize(
    ("said", "source"),
    [
        ("4 kilograms", "4 grams"),
        ("12 billion", "12 million"),
        ("$5", "€5"),
        ("5%", "5 years"),
        ("in 2020", "in 2019"),
        ("-5 °C", "5 °C"),
        ("March 5", "March 4, and 5 April"),
        ("May 1932", "March 1932"),
        ("version 3.11.2", "version 3.11.4"),
        ("2 million", "2.4 million"),
        ("£2,400", "£2,380"),
        ("50,000 visitors", "48,900 visitors"),
        ("more than 50,000", "48,900"),
        ("nearly 500", "512"),
        ("6.45pm", "6.45am"),
        ("6:45", "6:15, for 45 minutes"),
        ("nine towers", "8 towers"),
    ],
)
def test_another_value_is_missing(said, source):
    assert missing_figures(said, source)


def test_equal_amounts_are_respelt_and_others_are_not():
    said = with_figures_of("2,300,000 people paid $5bn for 4 grams", "2.3 million paid $5 billion for 4 kg")
    assert said == "2,300,000 paid $5bn for 4 kg"


@given(
    st.lists(st.sampled_from([*"0159.,- $%m", "May ", " million", "ſix", "İ", "٣", "1932-13-"])).map("".join)
)
def test_a_text_gives_its_own_figures(text):
    assert missing_figures(text, text) == []
    assert with_figures_of("", text) == text


@pytest.mark.parametrize(
    ("said", "missing"), [("£12", []), ("12 lb", []), ("12 kg", ["12 kg"]), ("$12", ["$12"])]
)
def test_a_pound_is_money_or_weight(said, missing):
    assert missing_figures(said, "It is 12 pounds.") == missing
