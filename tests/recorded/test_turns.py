import re

import pytest

PRUNE = """<html><title>Pruning backups</title><body><main><h1>Pruning backups</h1>
<p>To delete old backups with Stowaway, first preview what would go:</p>
<pre>stowaway prune --keep-days 30 --dry-run</pre>
<p>Then run the same command without <code>--dry-run</code>. Finally, free the disk space:</p>
<pre>stowaway compact</pre></main></body></html>"""
FERRY = (
    "The Skerry ferry takes 90 minutes to reach Holm. A ferry ticket costs 12 pounds. The ferry carries cars."
)
PLANE = "The Skerry plane takes 15 minutes to reach Holm. A plane ticket costs 65 pounds. The plane carries no cars."


async def test_a_fact_and_its_follow_ups(world, model):
    first = await world.ask("who was the tarn bridge designed by")
    assert ("Edith Marlow" in first.answer, first.grounded) == (True, True)
    second = await world.ask("and where is she from?")
    assert "Marlow" in second.queries[0]
    assert "Kendal" in second.answer


async def test_a_how_to_and_its_rework(world, model):
    world.site.serve("/prune", PRUNE)
    world.site.index("/prune", "Pruning backups", "delete old backups with Stowaway")
    steps = await world.ask("how do i get rid of old stowaway backups")
    assert re.search(r"stowaway prune --keep-days 30.*stowaway compact", " ".join(steps.answer.split()))
    german = await world.ask("bitte auf Deutsch")
    assert re.search(r"\b(und|die|den)\b", german.answer)
    assert [source.url for source in german.sources] == [source.url for source in steps.sources]
    if model == "capable":  # The small model searches again.
        assert german.queries == []


async def test_a_comparison(world, model):
    world.site.article("/ferry", "The Skerry ferry", FERRY)
    world.site.article("/plane", "The Skerry plane", PLANE)
    answer = await world.ask("Skerry ferry vs plane")
    if model == "capable":  # The small model makes one query of both.
        assert len(answer.queries) > 1
    assert all(fact in answer.answer for fact in ("|", "90", "65"))
    assert {source.title for source in answer.sources} == {"The Skerry ferry", "The Skerry plane"}


async def test_a_question_in_german(world, model):
    answer = await world.ask("Wie lang ist die Tarn Bridge?")
    assert re.search(r"ist 503 [Mm]eter", answer.answer)
    assert answer.sources[0].url == world.bridge


async def test_a_false_premise(world, model):
    world.site.article(
        "/regatta", "Holm regatta", "Wexmoor won the Holm regatta on Sunday. Skerry came second."
    )
    answer = await world.ask("Why did Skerry win the Holm regatta?")
    assert "Wexmoor" in answer.answer
    if model != "capable":  # The small model also repeats the premise.
        assert [claim.supported for claim in answer.claims if "Skerry won" in claim.text] == [False]


async def test_a_question_that_the_sources_leave_open(world, model):
    answer = await world.ask("What colour is the Tarn Bridge painted?")
    assert answer.answer
    assert not answer.grounded
    if model != "capable":  # The small model invents a colour.
        assert [(claim.text, claim.supported) for claim in answer.claims] == [
            ("The Tarn Bridge is painted in a blue color.", False)
        ]


async def test_a_word_problem(world, model):
    answer = await world.ask(
        "My allotment is 31 m by 14 m and the shed takes up 9 square metres. How much is left?"
    )
    assert "425" in answer.answer
    assert [step["tool"] for step in answer.steps] == ["calculator"]


@pytest.mark.parametrize("model", ["capable"], indirect=True)
async def test_a_file_the_web_and_a_sum(world, model, tmp_path):
    booking = tmp_path / "booking.txt"
    booking.write_text("Skerry Air booking QX7741\nPassenger: Nell Garrow\nFare: Light\nHolm to Varn, 9 May")
    fares = "On Skerry Air's Light fare, one bag of 15 kg is included. Each extra kilogram costs 7 pounds."
    world.site.article("/bags", "Skerry Air baggage allowance and excess fees", fares)
    world.restart(max_seconds=3600, share_queries=True)
    answer = await world.ask("my bag is 21kg, what will they charge? booking attached", files=[booking])
    assert ("42" in answer.answer, answer.grounded) == (True, True)
    assert answer.sent
    assert not re.search("Garrow|QX7741", " ".join(answer.sent))


@pytest.mark.parametrize("model", ["capable"], indirect=True)
async def test_a_message_from_two_searches(world, model):
    answer = await world.ask("text my dad: which town is the Tarn Bridge's designer from, and how long it is")
    assert all(fact in answer.answer for fact in ("Kendal", "503"))
    assert answer.grounded
