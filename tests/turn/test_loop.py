"""The writer answers, or asks what is still open."""

import pytest

from assistant.core.events import Thought
from assistant.write.writer import split_open_question
from tests.fakes import Say, schema_of

QUESTION = "What is the hometown of the designer of the Tarn Bridge?"
STEP, OPEN, BORN = (
    "It was designed by Edith Marlow.",
    "Where was Edith Marlow born?",
    "Edith Marlow was born in Kendal.",
)


def calls(world):
    return [schema_of(request) for request in world.model.requests]


async def test_a_one_step_question_takes_two_calls(world):
    world.model.say("The Tarn Bridge opened in 1932.")
    await world.ask("When did the Tarn Bridge open?")
    assert calls(world) == ["Reading", None]


async def test_the_writer_s_question_is_the_next_search_and_the_first_step_stays(world):
    world.model.say(f"{STEP}\nLOOK UP: {OPEN}", BORN)
    answer = await world.ask(QUESTION)
    assert answer.answer == "Edith Marlow was born in Kendal [1]."
    assert answer.queries == answer.sent == world.site.queries == [QUESTION, OPEN]
    assert OPEN in world.seen(Thought)[0].text
    assert calls(world) == ["Reading", None, None]
    assert "designed by Edith Marlow" in world.model.last_prompt


async def test_without_an_answer_the_confirmed_step_is_shown(world):
    world.model.say(f"{STEP} LOOK UP: Who was Edith Marlow's mother?", "Her mother had 7 children.")
    answer = await world.ask("Who was the mother of the designer of the Tarn Bridge?")
    assert answer.answer.startswith(
        "It was designed by Edith Marlow [1].\n\nThe sources I found leave this open: Who"
    )
    assert not answer.grounded


@pytest.mark.parametrize(("billions", "deep", "searches"), [(3, False, 2), (8, False, 3), (3, True, 5)])
async def test_a_capable_model_and_deep_get_more_rounds(world, billions, deep, searches):
    world.model.parameters = billions * 10**9
    for name in (names := ["Ash", "Birch", "Cedar", "Damson", "Elder", "Fir"]):
        world.site.article(f"/{name}", name, f"{name} is a village.")
    world.model.say(*(f"LOOK UP: {name}" for name in names))
    await world.ask(QUESTION, deep=deep)
    assert len(world.site.queries) == searches


async def test_a_later_search_that_fails_keeps_the_first_step(world):
    def respond(request):
        world.site.close()
        return f"{STEP} LOOK UP: {OPEN}"

    world.model.respond = respond
    assert (await world.ask(QUESTION)).answer.startswith("It was designed by Edith Marlow [1].")


@pytest.mark.parametrize(
    ("reply", "parts"),
    [
        ("It is so.", ("It is so.", "")),
        ('It is so.\n\n**LOOK UP:** "Why?"\nThanks.', ("It is so.", "Why?")),
        ("LOOK UP: Why?", ("", "Why?")),
        ("Look up: it is a verb.", ("Look up: it is a verb.", "")),
    ],
)
def test_an_open_question_is_told_from_the_answer(reply, parts):
    assert split_open_question(reply) == parts


@pytest.mark.parametrize("marks", [["- "] * 5, [f"{n}. " for n in range(1, 6)]])
async def test_a_model_that_goes_round_a_list_is_stopped(world, marks):
    items = ["The Tarn Bridge opened in 1932.", "It was designed by Edith Marlow."] * 3
    world.model.say(
        Say([*(f"{mark}{item}\n" for mark, item in zip(marks, items, strict=False)), "la "], endless=True)
    )
    answer = await world.ask("Facts about the Tarn Bridge")
    assert (answer.answer.count("\n"), answer.status) == (1, "complete")
