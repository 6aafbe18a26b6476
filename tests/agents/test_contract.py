"""What every strategy must do, whatever its algorithm."""

import json

import pytest

from assistant.core.approval import refuse
from assistant.core.events import Prompted, ToolReturned
from assistant.tools.tool import Tool
from tests.fakes import Say, grant, schema_of

QUESTION = "Who designed the Tarn Bridge?"
ANSWER = "Edith Marlow designed the Tarn Bridge [9]."
TREES = ("greedy", "astar", "mcts")
SMALL, LARGE = 1_700_000_000, 8_000_000_000


def start(world, strategy, tools=(), approve=grant, **settings):
    session = {"strategy": strategy, "tools": tools, "approve": approve}
    world.restart(sandbox="bubblewrap", session=session, **settings)


def player(tool="web_search", arguments=None, *, calls=1, vary=False):
    """A model that speaks every strategy's language: it makes a call `calls` times, then answers."""
    made = 0

    def respond(request):
        nonlocal made
        schema, prompt = schema_of(request), json.dumps(request["messages"])
        if schema == "Judgement":
            return {"reason": "", "answered": "yes" if made >= calls else "partly"}
        if schema == "Plan":
            return {"steps": [{"task": f"{QUESTION} {n}", "tool": tool} for n in range(min(calls, 6))]}
        if not (schema or "tools" in request or "writing Python" in prompt):
            return ANSWER
        given = arguments if arguments is not None else {"query": f"Tarn Bridge {made if vary else ''}"}
        name, given = (tool, given) if made < calls else ("final_answer", {"answer": ANSWER})
        made += 1
        if schema == "NextStep":
            return {"thought": "Next.", "action": {"tool": name, "arguments": given}}
        if "writing Python" in prompt:
            return f"```python\nprint({name}(*{list(given.values())}))\n```"
        return ANSWER if name == "final_answer" else Say(calls=[(name, given)])

    return respond


@pytest.mark.parametrize("native_tools", [True, False])
async def test_citations_are_valid(world, strategy, native_tools):
    world.model.tools, world.model.respond = native_tools, player()
    start(world, strategy)
    answer = await world.ask(QUESTION)
    assert (answer.answer, answer.status) == ("Edith Marlow designed the Tarn Bridge [1].", "complete")
    assert (answer.grounded, [source.url for source in answer.sources]) == (True, [world.bridge])
    assert (answer.score, answer.is_solution) == ((1, True) if strategy in TREES else (None, None))


async def test_cancelling_ends_and_saves_the_turn(world, strategy):
    world.model.respond = lambda request: Say("la ", endless=True)
    start(world, strategy)
    finished = await world.turn(QUESTION, mode="search", cancel_on=Prompted)
    assert finished.status == "cancelled"
    assert world.services.conversations.turns(world.session.conversation)[0].answer.status == "cancelled"


async def test_a_spent_budget_still_gives_the_best_answer_so_far(world, strategy):
    world.model.parameters, world.model.respond = LARGE, player(calls=99, vary=True)
    start(world, strategy, max_model_calls=4)
    answer = await world.ask(QUESTION)
    assert answer.usage.model_calls <= 4
    assert "Edith Marlow" in answer.answer
    assert answer.status == "limited"


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_a_model_that_repeats_itself_is_stopped_early(world, strategy, size):
    world.model.parameters, world.model.respond = size, player(calls=99)
    start(world, strategy)
    answer = await world.ask(QUESTION)
    assert answer.usage.model_calls <= 10
    assert "Edith Marlow" in answer.answer
    assert len(world.site.queries) <= 2


async def test_a_failing_tool_is_reported_and_no_source_is_made_up(world, strategy):
    world.site.serve("/search", "", status=429)
    world.model.respond = player()
    start(world, strategy)
    finished = await world.turn(QUESTION)
    assert not finished.answer.grounded
    if strategy in ("direct", "tools"):
        assert finished.error.code == "blocked"
    else:
        assert finished.error is None
        assert any("web search failed" in e.observation for e in world.seen(ToolReturned) if not e.ok)
        assert ("Marlow" in finished.answer.answer, finished.answer.sources) == (True, [])


async def test_malformed_replies_end_early_with_no_false_citation(world, strategy):
    world.model.respond = lambda request: "Well, let me see [3]"
    start(world, strategy)
    answer = await world.ask(QUESTION)
    assert not answer.grounded
    assert answer.usage.model_calls <= 12
    assert "let me see" in answer.answer
    assert "[3]" not in answer.answer or "from the model's memory" in " ".join(answer.notices)


async def test_what_is_refused_is_not_run(world, strategy):
    sent = []

    def send() -> str:
        """Send the letter."""
        sent.append(True)
        return "sent"

    world.model.respond = player("send", {})
    start(world, strategy, [Tool(send, effect="write")], refuse)
    answer = await world.ask(QUESTION)
    assert sent == []
    assert (answer.status == "declined") == (strategy not in ("direct", *TREES))


async def test_a_server_that_refuses_tools_only_when_asked_is_worked_around(world, strategy):
    world.model.tools, world.model.respond = False, player()
    start(world, strategy, base_url=f"{world.model.url}/v1")
    assert (await world.ask(QUESTION)).grounded
