"""The default turn searches again with what it learnt."""

import pytest

from assistant.core.documents import Document
from assistant.core.events import Thought
from assistant.models.preamble import NOT_FOUND
from tests.fakes import schema_of

QUESTION = "What is the hometown of the designer of the Tarn Bridge?"
NAMELESS = "Why did Edith Marlow design the Tarn Bridge?"


async def test_a_gap_is_looked_up_with_the_name_that_was_read(world):
    world.model.say(NOT_FOUND, "Edith Marlow was born in Kendal.")
    answer = await world.ask(QUESTION)
    assert (answer.answer, answer.grounded) == ("Edith Marlow was born in Kendal [1].", True)
    assert answer.queries == [QUESTION, "Edith Marlow hometown"]
    assert answer.queries[1] in world.seen(Thought)[0].text
    assert [schema_of(request) for request in world.model.requests] == ["Reading", None, None]
    assert "designed by Edith Marlow" in world.model.last_prompt


async def test_a_guess_that_the_further_search_confirms_is_not_written_again(world):
    world.model.say("Edith Marlow was born in Kendal.")
    answer = await world.ask(QUESTION)
    assert (answer.answer, answer.grounded) == ("Edith Marlow was born in Kendal [1].", True)
    assert (len(answer.queries), len(world.model.requests)) == (2, 2)


async def test_without_a_new_name_the_model_is_asked_after_the_prompt_that_the_server_has_cached(world):
    world.model.say(NOT_FOUND)
    await world.ask(NAMELESS)
    _, written, asked = (request["messages"] for request in world.model.requests)
    assert asked[: len(written)] == written


async def test_a_one_step_question_pays_nothing(world):
    world.model.say("The Tarn Bridge opened in 1932.")
    await world.ask("When did the Tarn Bridge open?")
    assert [schema_of(request) for request in world.model.requests] == ["Reading", None]


@pytest.mark.parametrize(
    ("work", "second"), [("Tarn Bridge", "Edith Marlow hometown"), ("Holm Pier", "hometown")]
)
async def test_a_name_read_in_a_document_is_not_sent_out(world, work, second):
    question = QUESTION.replace("Tarn Bridge", work)
    note = Document("file:///notes/bridge.txt", "bridge", f"The {work} designer is our client Zoltan Quill.")
    world.services.library.keep(note, "document")
    world.model.second_query = "Zoltan Quill hometown"
    world.model.say(NOT_FOUND, NOT_FOUND)
    await world.ask(question)
    assert world.site.queries == [question, second]


async def test_a_query_about_nothing_that_was_read_is_not_sent(world):
    world.model.second_query = "Where was the ferry built?"
    world.model.say(NOT_FOUND)
    await world.ask(NAMELESS)
    assert world.site.queries == [NAMELESS]
