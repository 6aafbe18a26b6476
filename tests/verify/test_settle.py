import pytest

from assistant.core.answers import Source
from assistant.core.approval import Approval
from assistant.core.errors import AssistantError
from assistant.models.encoders import MULTILINGUAL_ENTAILMENT
from assistant.verify.grounds import Grounds
from assistant.verify.missing import fetch_missing
from assistant.verify.settle import settle
from assistant.verify.verifier import Verifier

RENTS = Source(
    1, "http://a.test", "Wexmoor", "Rents in Wexmoor rose last year. The quince was planted in 2011."
)


def test_each_verdict_has_its_place_in_the_text(verifier):
    draft = "The quince dates from 2011. Rents in Wexmoor fell last year. Otters eat fish."
    verdict = settle(draft, Grounds([RENTS]), verifier)
    assert verdict.text == (
        "The quince dates from 2011 [1]. “Rents in Wexmoor rose last year.” [1] Otters eat fish [unverified]."
    )
    assert [claim.verdict for claim in verdict.claims] == [
        "supported",
        "supported",
        "unsupported",
        "contradicted",
    ]
    assert (verdict.answered, verdict.grounded) == (True, False)


def test_a_contradicted_cell_is_marked_and_gets_no_quote_that_would_stand_for_its_column(verifier):
    draft = "| Point | Wexmoor |\n|---|---|\n| Rents | Rents in Wexmoor fell last year |"
    verdict = settle(draft, Grounds([RENTS]), verifier)
    assert verdict.text.endswith("fell last year [unverified] |")
    assert [claim.verdict for claim in verdict.claims] == ["contradicted"]


def test_with_nothing_supported_nothing_is_answered(verifier):
    verdict = settle("Otters eat fish.", Grounds([RENTS]), verifier)
    assert (verdict.text, verdict.answered, verdict.sources) == ("Otters eat fish [unverified].", False, [])


@pytest.mark.parametrize(
    ("question", "answers"), [("When was the quince planted?", True), ("Who is the harbour master?", False)]
)
def test_a_true_sentence_is_grounded_only_if_it_answers(verifier, question, answers):
    verdict = settle("The quince in Wexmoor was planted in 2011.", Grounds([RENTS], question), verifier)
    assert (verdict.answered, verdict.grounded, not verdict.notices) == (True, answers, answers)


def test_numbers_carry_over_to_the_next_part():
    numbers = {("http://z.test", None): 1}
    verdict = settle("The quince was planted in 2011.", Grounds([RENTS]), Verifier(), numbers)
    assert (verdict.text, numbers["http://a.test", None]) == ("The quince was planted in 2011 [2].", 2)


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
    text = settle(sources[0].text, Grounds(sources, "How tall is the Skerry lighthouse?"), verifier).text
    assert "- Harbour News (2023-01-05): The Skerry lighthouse is 41 metres tall [1]." in text
    assert "- Coast Guide (2024-02-06): “The Skerry lighthouse is 36 metres tall.” [2]" in text
    assert first in text.splitlines()[2]


def test_a_page_about_another_thing_does_not_disagree(verifier):
    sources = [
        Source(1, "http://1.test", "Skerry", "The Skerry lighthouse is 41 metres tall."),
        Source(2, "http://2.test", "Holm", "The Holm lighthouse is 36 metres tall."),
    ]
    text = settle(sources[0].text, Grounds(sources, "How tall is the Skerry lighthouse?"), verifier).text
    assert text == "The Skerry lighthouse is 41 metres tall [1]."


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
