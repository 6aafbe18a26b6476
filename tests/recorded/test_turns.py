import re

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
    assert re.search(r"1\..*stowaway prune --keep-days 30.*stowaway compact", " ".join(steps.answer.split()))
    german = await world.ask("bitte auf Deutsch")
    assert (german.queries, [s.url for s in german.sources]) == ([], [s.url for s in steps.sources])


async def test_a_comparison(world, model):
    world.site.article("/ferry", "The Skerry ferry", FERRY)
    world.site.article("/plane", "The Skerry plane", PLANE)
    answer = await world.ask("Skerry ferry vs plane")
    assert len(answer.queries) > 1
    assert all(fact in answer.answer for fact in ("|", "90", "65"))
    # The 3B model's verdict calls the slower one faster.
    assert not any("ferry is faster" in claim.text and claim.supported for claim in answer.claims)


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
    assert not any("Skerry won" in claim.text and claim.supported for claim in answer.claims)


async def test_a_question_that_the_sources_leave_open(world, model):
    answer = await world.ask("What colour is the Tarn Bridge painted?")
    assert answer.answer.startswith("The sources I found do not answer this.")


async def test_a_word_problem(world, model):
    answer = await world.ask(
        "My allotment is 31 m by 14 m and the shed takes up 9 square metres. How much is left?"
    )
    assert answer.answer.endswith("= **425**")
