import pytest

from assistant.core.answers import Source, quotes_from
from assistant.verify.grounds import Grounds
from tests.verify.conftest import annotated

PRICES = Source(
    1,
    "http://hall.test",
    "Orme Hall",
    "The hall costs £342.50 for an evening. Chairs are £1.80 each. Members get £27.25 off the hall.",
)
QUESTION = "What does the hall cost with 45 chairs?"


def check(text, verifier, *computed):
    sources = [Source(n, "tool:x", *pair, origin="computed") for n, pair in enumerate(computed, 2)]
    return annotated(text, Grounds([PRICES, *sources], QUESTION, QUESTION), verifier)


def test_a_calculated_figure_is_supported_with_its_working_and_the_prices(verifier):
    verdict = check("It comes to £423.50.", verifier, ("Total", "342.50 + 45 * 1.80 = 423.5"))
    quotes = [quote for source in verdict.sources for quote in quotes_from(source, verdict.claims)]
    assert verdict.grounded and verdict.claims[0].quote.startswith("342.50 + 45 * 1.80 = 423.5\n")
    assert quotes == [
        "342.50 + 45 * 1.80 = 423.5",
        "The hall costs £342.50 for an evening.",
        "Chairs are £1.80 each.",
    ]


def test_a_number_does_not_become_true_by_passing_through_the_calculator(verifier):
    for said in ("It comes to £455.", "Chairs are £2.50 each."):
        assert not check(said, verifier, ("Total", "342.50 + 45 * 2.50 = 455")).claims[0].supported


@pytest.mark.parametrize(
    ("said", "working"),
    [
        ("The chairs cost 45 × £1.80 = £81.", "45 × £1.80 = 81"),
        ("The cost is £423.50 (£342.50 + 45 chairs × £1.80).", "£342.50 + 45 × £1.80 = 423.5"),
        ("For members the hall falls from £342.50 to £315.25.", "342.5 - 27.25 = 315.25"),
        ("At £1.80 each, 45 chairs cost £81.", "1.8 * 45 = 81"),
    ],
)
def test_a_sum_in_the_sentence_is_worked_out_again(verifier, said, working):
    verdict = check(said, verifier)
    assert verdict.claims[0].supported and verdict.sources[0].text == working


@pytest.mark.parametrize(
    ("said", "working"),
    [
        ("The chairs cost 45 × £1.80 = £91.", "45 × £1.80 = 81"),
        ("The total is £432.50.", "342.50 + 45 * 1.80 = 423.5"),
    ],
)
def test_a_wrong_sum_stays_and_is_contradicted_by_the_right_one(verifier, said, working):
    verdict = check(said, verifier, ("Total", "342.50 + 45 * 1.80 = 423.5"))
    assert verdict.claims[0].verdict == "contradicted"
    assert verdict.text.endswith(f"{said[:-1]} [unverified].\n\n> Contradicted by: “{working}” [1]")


@pytest.mark.parametrize(
    "said",
    [
        "For members the hall falls from £342.50 to £305.25.",
        "At £1.80 each, Ferris Catering will lend 45 chairs for £81.",
        "It is 20% of 50 + 3 = 13.",
        "The load is 2 kg + 500 g = 2.5 kg.",
    ],
)
def test_what_code_cannot_follow_is_not_ticked_and_no_sum_contradicts_it(verifier, said):
    [claim] = check(said, verifier).claims
    assert not claim.supported and " = " not in claim.quote


@pytest.mark.parametrize(
    ("said", "supported"),
    [("Heating cost £1,204.33.", True), ("Lighting cost £1,204.33.", False), ("Heating cost £777.", False)],
)
def test_a_query_s_result_supports_the_figure_of_its_row(verifier, said, supported):
    result = "Asked: is any above 777?\nkind: Heating; sum: 1,204.3312\nkind: Lighting; sum: 310.20"
    assert check(said, verifier, ("bills.csv", result)).claims[0].supported == supported


@pytest.mark.parametrize(
    ("working", "right", "wrong"),
    [
        ('add_months("2025-05-06", 18) = 2026-11-06', "The permit ends on 6 November 2026.", "6 December"),
        ('"09:40" - 25 = 09:15', "The gate opens at 9.15am.", "9.25am"),
    ],
)
def test_a_worked_out_day_or_time_is_proved(verifier, working, right, wrong):
    text = "The permit was issued on 6 May 2025, for 18 months. The gate opens 25 minutes before the 9.40am start."
    computed = Source(2, "tool:x", "When the permit ends or the gate opens", working, origin="computed")
    grounds = Grounds([Source(1, "http://yard.test", "Yard", text), computed], "", "")
    assert annotated(right, grounds, verifier).claims[0].supported
    assert not annotated(f"The permit ends, and the gate opens, by {wrong}.", grounds, verifier).grounded


def test_a_page_that_happens_to_have_the_user_s_number_is_not_cited_for_a_sum(verifier):
    other = Source(2, "http://barn.test", "Holm Barn", "The barn seats 45 people.")
    total = Source(3, "tool:x", "Total", "342.50 + 45 * 1.80 = 423.5", origin="computed")
    verdict = annotated("It comes to £423.50.", Grounds([PRICES, other, total], QUESTION, QUESTION), verifier)
    assert verdict.grounded
    assert [source.title for source in verdict.sources if source.origin != "computed"] == ["Orme Hall"]


def test_a_small_price_is_quoted_but_a_like_count_is_not(verifier):
    page = Source(1, "http://hall.test", "Orme Hall", "The hall has 8 doors. Hired chairs are £8 each.")
    total = Source(2, "tool:x", "Total", "45 * 8 = 360", origin="computed")
    verdict = annotated("It comes to £360.", Grounds([page, total], QUESTION, QUESTION), verifier)
    assert verdict.claims[0].quote == "45 * 8 = 360\nHired chairs are £8 each."
