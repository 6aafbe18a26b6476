"""With the real reranker and entailment model."""

import pytest

from assistant.models.preamble import NOT_FOUND
from assistant.turn.fact import answering_clause

QUESTION = "Which company will close the northern pier?"
ANSWER = "Wexmoor Ferries will close the northern pier"
FILLER = "Readers can follow our harbour desk for updates."


@pytest.fixture
def pier(world, encoders):
    text = f"The company {ANSWER} on Monday. {FILLER}"
    world.site.article("/pier", "Northern pier to close", text, published="2024-05-01")
    return world


async def test_the_model_reads_a_sure_sentence_and_the_source_keeps_its_passage(pier):
    pier.model.say(f"{ANSWER}.")
    answer = await pier.ask(QUESTION)
    assert (answer.grounded, FILLER in answer.sources[0].text) == (True, True)
    assert (ANSWER in pier.model.last_prompt, FILLER in pier.model.last_prompt) == (True, False)


async def test_the_whole_passage_is_read_before_another_search(pier):
    pier.model.say(NOT_FOUND, f"{ANSWER}.")
    assert (await pier.ask(QUESTION)).grounded
    assert (FILLER in pier.model.last_prompt, pier.site.queries) == (True, [QUESTION])


async def test_an_invented_last_clause_is_left_out_at_no_further_call(pier):
    pier.model.say(f"{ANSWER}, after losing 40 million in a lawsuit.")
    answer = await pier.ask(QUESTION)
    assert (answer.answer, answer.grounded, len(pier.model.requests)) == (f"{ANSWER} [1].", True, 2)
    assert "left out" in answer.notices[-1]


async def test_a_false_first_clause_is_not_rescued(pier):
    pier.model.respond = lambda _: "Skerry Lines will close the northern pier, after losing a lawsuit."
    answer = await pier.ask(QUESTION)
    assert (answer.grounded, "Skerry" in answer.answer) == (False, False)


@pytest.mark.parametrize(
    ("sentence", "clause"),
    [
        (f"On Monday, at noon, {ANSWER}, it said, sadly.", f"On Monday, at noon, {ANSWER}."),
        ("The company that will close the northern pier, it seems, is Wexmoor Ferries.", ""),
        ("The ferry company that will close the northern pier, it seems, is Wexmoor.", ""),
        ("The northern pier will be closed by Wexmoor, Skerry and Tarn.", ""),
        (f"{ANSWER}.", ""),
    ],
)
def test_a_sentence_is_cut_only_after_its_answer(sentence, clause):
    assert answering_clause(sentence, QUESTION) == clause
