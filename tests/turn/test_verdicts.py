"""With the real reranker and entailment model."""

import pytest

from assistant.core.documents import Document
from assistant.core.events import ignore
from assistant.core.filter import EVERYWHERE

pytestmark = pytest.mark.usefixtures("encoders")

ROSE, FELL = "Ferry fares rose sharply last winter.", "Ferry fares fell sharply last winter."
QUESTION = "What happened to ferry fares last winter?"


@pytest.mark.parametrize("shape", ["fact", "explain"])
async def test_a_contradicted_sentence_stays_with_its_quote(world, shape):
    world.site.article("/fares", "Ferry fares", ROSE)
    world.model.route("web", shape=shape)
    world.model.respond = lambda request: FELL
    answer = await world.ask(QUESTION)
    assert ("fell" in answer.answer, "rose" in answer.answer, answer.grounded) == (True, True, False)
    assert (answer.claims[-1].verdict, answer.claims[-1].quote) == ("contradicted", ROSE)


async def test_sources_that_disagree_are_both_given_with_their_dates(world):
    world.site.article(
        "/a", "Harbour News", "The Skerry lighthouse is 41 metres tall.", published="2023-01-05"
    )
    world.site.article(
        "/b", "Coast Guide", "The Skerry lighthouse is 36 metres tall.", published="2024-02-06"
    )
    world.model.say("The Skerry lighthouse is 41 metres tall.")
    answer = await world.ask("How tall is the Skerry lighthouse?")
    assert "Harbour News (2023-01-05): “The Skerry lighthouse is 41 metres tall.” [1]" in answer.answer
    assert "Coast Guide (2024-02-06): “The Skerry lighthouse is 36 metres tall.” [2]" in answer.answer


async def test_between_two_versions_of_a_note_the_newer_leads(world):
    for year, rent in ((2023, 85), (2025, 110)):
        text = f"The rent for the allotment is {rent} pounds a year."
        world.services.library.keep(
            Document(f"file:///{year}.md", "Allotment", text, f"{year}-03-01"), "document"
        )
    world.model.say("The rent for the allotment is 85 pounds a year.")
    answer = await world.ask("How much is the rent for the allotment?", mode="library")
    assert answer.answer.index("110 pounds") < answer.answer.rindex("85 pounds")


async def test_a_question_of_foreign_names_is_reranked(world):
    world.site.article(
        "/la", "Los Angeles", "Los Angeles is a city in the west. It has 3.8 million inhabitants."
    )
    found = await world.services.research.web("Los Angeles population", EVERYWHERE, ignore)
    assert found.best is not None


async def test_the_writer_of_a_fact_is_not_shown_a_day_to_mistake_for_the_event_s(world):
    world.model.say("The Tarn Bridge opened in 1932.")
    await world.ask("When did the Tarn Bridge open?")
    assert "# Tarn Bridge\n" in world.model.last_prompt
