import pytest

from assistant.core.answers import NONE_CONFIRMED, Source
from assistant.core.approval import Approval
from assistant.core.errors import AssistantError
from assistant.core.wording import doubts
from assistant.models.encoders import MULTILINGUAL_ENTAILMENT
from assistant.text.citations import without_marks
from assistant.verify.grounds import Grounds
from assistant.verify.missing import fetch_missing
from assistant.verify.verifier import Verifier
from tests.verify.conftest import annotated

RENTS = Source(
    1, "http://a.test", "Wexmoor", "Rents in Wexmoor rose last year. The quince was planted in 2011."
)


def test_each_verdict_has_its_mark_and_no_word_is_lost(verifier):
    draft = "The quince dates from 2011. Rents in Wexmoor fell last year.\n\nOtters eat fish."
    verdict = annotated(draft, Grounds([RENTS]), verifier)
    assert verdict.text == (
        "The quince dates from 2011 [1]. Rents in Wexmoor fell last year [unverified].\n\n"
        "> Contradicted by: “Rents in Wexmoor rose last year.” [1]\n\nOtters eat fish [unverified]."
    )
    assert [claim.verdict for claim in verdict.claims] == ["supported", "contradicted", "unsupported"]
    assert not verdict.grounded


def test_the_quote_against_a_cell_follows_its_table(verifier):
    draft = "| Point | Wexmoor |\n|---|---|\n| Rents | Rents in Wexmoor fell last year |\n| Quince | 2011 |"
    *_, wrong, right, gap, note = annotated(draft, Grounds([RENTS]), verifier).text.splitlines()
    assert wrong.endswith("[unverified] |") and right.startswith("| Quince") and not gap and "rose" in note


def test_with_nothing_confirmed_one_line_says_so(verifier):
    draft = "Otters eat fish. Herons nest in trees."
    verdict = annotated(draft, Grounds([RENTS]), verifier)
    assert (verdict.text, verdict.sources, verdict.grounded) == (f"{NONE_CONFIRMED}\n\n{draft}", [], False)
    assert without_marks(verdict.text) == draft and not list(doubts(verdict.claims, verdict.text))


def test_a_text_to_send_stays_clean_and_its_checks_are_listed(verifier):
    draft = "Hi Odile,\n\nThe quince was planted in 2011. It bore 90 fruits. My plot is B-17.\n\nTam Reeve"
    verdict = annotated(
        draft, Grounds([RENTS], typed="note to Odile, plot B-17, from Tam Reeve"), verifier, to_send=True
    )
    assert verdict.text == draft and "1 statement" in verdict.notices[0].text
    assert list(doubts(verdict.claims, draft)) == [
        "! Unverified: It bore 90 fruits. (the source does not give 90)"
    ]


@pytest.mark.parametrize(
    ("question", "answers"), [("When was the quince planted?", True), ("Who is the harbour master?", False)]
)
def test_a_true_sentence_is_grounded_only_if_it_answers(verifier, question, answers):
    verdict = annotated("The quince in Wexmoor was planted in 2011.", Grounds([RENTS], question), verifier)
    assert (verdict.grounded, not verdict.notices) == (answers, answers)


def test_numbers_carry_over_to_the_next_part():
    numbers = {"http://z.test": 1}
    verdict = annotated("The quince was planted in 2011.", Grounds([RENTS]), Verifier(), numbers)
    assert (verdict.text, numbers["http://a.test"]) == ("The quince was planted in 2011 [2].", 2)


@pytest.mark.parametrize(("origin", "first"), [("web", "41"), ("document", "36")])
def test_sources_that_disagree_are_both_shown_and_the_newer_note_leads(verifier, origin, first):
    sources = [
        Source(
            n, f"http://{n}.test", title, f"The Skerry lighthouse is {tall} metres tall.", day, origin=origin
        )
        for n, title, tall, day in (
            (1, "Harbour News", 41, "2023-01-05"),
            (2, "Coast Guide", 36, "2024-02-06"),
        )
    ]
    text = annotated(sources[0].text, Grounds(sources, "How tall is the Skerry lighthouse?"), verifier).text
    assert "- Harbour News (2023-01-05): “The Skerry lighthouse is 41 metres tall.” [1]" in text
    assert "- Coast Guide (2024-02-06): “The Skerry lighthouse is 36 metres tall.” [2]" in text
    assert text.startswith("The Skerry lighthouse is 41 metres tall [1].") and first in text.splitlines()[4]


def test_a_page_about_another_thing_does_not_disagree(verifier):
    sources = [
        Source(1, "http://1.test", "Skerry", "The Skerry lighthouse is 41 metres tall."),
        Source(2, "http://2.test", "Holm", "The Holm lighthouse is 36 metres tall."),
    ]
    text = annotated(sources[0].text, Grounds(sources, "How tall is the Skerry lighthouse?"), verifier).text
    assert text == "The Skerry lighthouse is 41 metres tall [1]."


@pytest.mark.parametrize("question", ["What does a small locker cost?", "What does a locker cost?"])
def test_two_sizes_of_a_thing_do_not_disagree(verifier, question):
    sources = [
        Source(1, "http://1.test", "Lockers", "A small locker costs £4 a day."),
        Source(2, "http://2.test", "Lockers", "A tall locker costs £9 a day."),
    ]
    assert (
        annotated(sources[0].text, Grounds(sources, question), verifier).text
        == "A small locker costs £4 a day [1]."
    )


@pytest.mark.parametrize("granted", [True, False])
async def test_the_multilingual_model_is_offered_once_and_only_when_needed(monkeypatch, granted):
    asked, tried, events = [], [], []

    async def approve(request):
        asked.append(request.kind)
        return Approval(granted)

    def install(emit):
        tried.append(True)
        raise AssistantError("download", "No network.")

    monkeypatch.setattr(MULTILINGUAL_ENTAILMENT, "install", install)
    verifier = Verifier()
    await fetch_missing([RENTS.text], verifier, approve, events.append)
    assert not asked
    for _ in range(2):
        await fetch_missing(["Die Miete ist gestiegen.", RENTS.text], verifier, approve, events.append)
    assert (asked, len(tried)) == (["download"], granted)
    assert any("Going on without" in event.text for event in events) == granted
