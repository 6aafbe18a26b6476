"""When a run ends, and with what."""

import asyncio
import itertools

import pytest

from assistant import Tool
from tests.agents.test_algorithms import action
from tests.fakes import grant, schema_of

QUESTION = "Where was the designer of the Tarn Bridge born?"
BORN = "Edith Marlow was born in Kendal."


@pytest.mark.parametrize("parameters", [1_700_000_000, 8_000_000_000])
async def test_a_model_of_any_size_chooses_its_queries_and_when_to_stop(world, parameters):
    queries = ["Tarn Bridge designer", "Marlow born", "Kendal"]
    world.model.parameters = parameters
    world.model.say(*(action("web_search", query=q) for q in queries), action("final_answer", answer=BORN))
    answer = await world.ask(QUESTION, strategy="react")
    assert (world.site.queries, answer.status, answer.grounded) == (queries, "complete", True)


async def test_code_that_pastes_a_lookup_into_its_answer_is_answered_in_words(world, bubblewrap):
    world.restart(sandbox="bubblewrap", session={"approve": grant})
    code = 'web_search("Tarn Bridge")\nfound = web_search("Marlow born")\nfinal_answer(f"She was born in {found}")'
    world.model.say(code, BORN)
    assert (await world.ask(QUESTION, strategy="code")).answer == "Edith Marlow was born in Kendal [1]."


async def test_a_tree_search_that_stops_gaining_ends_with_its_best(world):
    queries = itertools.chain(["Tarn Bridge", "Edith Marlow"], (f"Tarn {n}" for n in itertools.count()))
    replies = {"Judgement": lambda: {"reason": "", "answered": "partly"}, None: lambda: BORN}
    world.model.respond = lambda request: replies.get(
        schema_of(request), lambda: action("web_search", query=next(queries))
    )()
    answer = await world.ask(QUESTION, strategy="mcts")
    assert (answer.status, answer.is_solution, answer.grounded) == ("complete", False, True)
    assert answer.usage.model_calls <= 10


async def test_a_tree_search_is_scored_by_its_judge(world):
    world.restart(tree_breadth=1)
    for query, verdict in (("Tarn Bridge designer", "partly"), ("Marlow born", "yes")):
        world.model.say(action("web_search", query=query), {"reason": "", "answered": verdict})
    world.model.say(BORN)
    answer = await world.ask(QUESTION, strategy="greedy")
    assert (answer.score, answer.is_solution, answer.grounded) == (1.0, True, True)


@pytest.mark.parametrize("strategy", ["react", "greedy", "astar", "mcts"])
async def test_a_slow_tool_is_abandoned_while_there_is_time_to_answer(world, strategy):
    async def wait(query: str) -> str:
        await asyncio.Event().wait()

    world.restart(max_seconds=6, session={"tools": [Tool(wait, timeout=1000)]})
    world.model.say(action("wait", query="Marlow"))
    answer = await world.ask(QUESTION, strategy=strategy)
    assert (answer.status, "the limit of 6 seconds" in answer.notices[0]) == ("limited", True)
