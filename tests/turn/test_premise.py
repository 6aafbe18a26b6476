"""With the real reranker and entailment model."""

import pytest

pytestmark = pytest.mark.usefixtures("encoders")

TRAINED = "Bo Lind trained on the hills all winter."
WINNER = "Anna Holm won the 2019 Skerry marathon."
QUESTION = "Where did Bo Lind train before winning the 2019 Skerry marathon?"


@pytest.fixture
def race(world):
    world.site.article("/lind", "Bo Lind before the Skerry marathon", TRAINED)
    world.model.assumption = {
        "statement": "Bo Lind won the 2019 Skerry marathon.",
        "yes_or_no": "Did Bo Lind win the 2019 Skerry marathon?",
        "kind": "event",
        "who_question": "Who won the 2019 Skerry marathon?",
    }
    world.model.respond = lambda request: (
        WINNER if "Question: Who won" in request["messages"][-1]["content"] else TRAINED
    )
    return world


@pytest.mark.parametrize("shape", ["fact", "explain"])
async def test_a_false_premise_is_corrected_in_place_of_an_answer(race, shape):
    race.site.article("/result", "Results", WINNER)
    race.site.article("/lind", "Bo Lind loses the 2019 Skerry marathon", f"{TRAINED} He lost the marathon.")
    race.model.route("search", shape=shape)
    answer = await race.ask(QUESTION)
    assert answer.answer.startswith("The sources do not confirm")
    assert answer.answer.endswith("Anna Holm won the 2019 Skerry marathon [1].")
    assert (answer.grounded, answer.sources[0].title) == (True, "Results")


async def test_an_answer_on_an_unconfirmed_premise_is_not_grounded(race):
    race.site.article("/route", "The 2019 Skerry marathon", "The 2019 Skerry marathon followed the coast.")
    race.model.route("search", shape="explain")
    answer = await race.ask(QUESTION)
    assert (answer.grounded, "hills" in answer.answer) == (False, True)
    assert "Bo Lind won the 2019 Skerry marathon" in answer.notices[-1]


async def test_a_year_that_the_model_adds_is_no_part_of_the_premise(race):
    race.site.article("/result", "Results", "Bo Lind won the Skerry marathon.")
    race.model.route("search", shape="explain")
    assert (await race.ask(QUESTION.replace("2019 ", ""))).grounded


async def test_a_true_premise_leaves_the_answer_alone(race):
    race.site.article("/result", "Results", "Bo Lind won the 2019 Skerry marathon.")
    race.model.route("search", shape="explain")
    answer = await race.ask(QUESTION)
    assert (answer.answer, answer.grounded) == ("Bo Lind trained on the hills all winter [1].", True)


async def test_a_wrong_place_is_met_with_the_source_s_own_sentence(world):
    told = "The ferry Petrel ran aground off Visby on Monday, after its engine failed."
    world.site.article("/ferry", "Ferry aground", told)
    world.model.assumption = {
        "yes_or_no": "Did the ferry Petrel run aground off Bergen?",
        "statement": "The ferry Petrel ran aground off Bergen.",
        "kind": "event",
        "who_question": "Who ran the ferry Petrel aground?",
    }
    world.model.respond = lambda request: "The sources do not say."
    world.model.route("search", shape="explain")
    answer = await world.ask("Why did the ferry Petrel run aground off Bergen?")
    assert answer.answer.startswith("The sources do not confirm what the question assumes (“The ferry Petrel")
    assert ("aground off Visby" in answer.answer, answer.grounded) == (True, False)


async def test_an_answer_that_echoes_the_question_s_figure_gives_way_to_the_source(world):
    world.site.article("/fair", "The book fair", "This year's Skerry book fair was hosted by Kendal.")
    world.model.respond = lambda request: "Kendal hosted the 51st Skerry book fair."
    answer = await world.ask("Which town hosted the 51st Skerry book fair?")
    assert answer.answer.startswith("I could not confirm an answer.")
    assert answer.answer.endswith("> This year's Skerry book fair was hosted by Kendal. [1]")
    assert (answer.grounded, answer.sources[0].title) == (False, "The book fair")
