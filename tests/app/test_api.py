import asyncio
import runpy
from contextlib import aclosing
from pathlib import Path

import pytest
from pydantic import BaseModel

from assistant import Assistant, AssistantError, Delta, Finished, Tool
from tests.fakes import FakeModel, Say
from tests.web.site import Site

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def model(monkeypatch, encoders):
    with FakeModel() as model, Site() as site:
        site.article("/forth", "Forth Bridge", "The Forth Bridge opened in 1890.")
        for name, value in (model.environment | site.environment).items():
            monkeypatch.setenv(name, value)
        yield model


async def test_ask_stream_and_messages_share_one_conversation(model):
    model.say("It opened in 1890.", Say(["Good", "bye."]))
    async with Assistant() as assistant:
        answer = await assistant.ask("When did the Forth Bridge open?")
        model.route(shape="chat")
        events = [event async for event in assistant.stream("thanks")]
        assert (answer.grounded, answer.sources[0].title) == (True, "Forth Bridge")
        assert [event.text for event in events if isinstance(event, Delta)] == ["Good", "bye."]
        assert isinstance(events[-1], Finished)
        assert [m["content"] for m in assistant.messages()][1:] == [
            "It opened in 1890 [1].",
            "thanks",
            "Goodbye.",
        ]


async def test_ask_sync_works_inside_a_running_loop(model):
    async with Assistant() as assistant:
        assert assistant.ask_sync("hi").answer == "Hello."
        assert (await assistant.ask("hi")).answer == "Hello."


def test_one_assistant_outlives_its_event_loops(model):
    assistant = Assistant()
    assert [asyncio.run(assistant.ask("hi")).answer for _ in range(2)] == ["Hello."] * 2
    with pytest.raises(AssistantError, match="empty"):
        assistant.ask_sync(" ")
    asyncio.run(assistant.aclose())


async def test_a_tool_may_be_a_subclass(model):
    class Numbers(BaseModel):
        a: int

    class Double(Tool):
        name, description, arguments = "double", "Double a number.", Numbers

        async def run(self, a):
            return 2 * a

    model.route("double")
    model.say(Say(calls=[("double", {"a": "21"})]), "42.")
    async with Assistant(tools=[Double()]) as assistant:
        assert (await assistant.ask("Double it")).trajectory.steps[0].output == 42
    with pytest.raises(AssistantError, match="already a tool named double"):
        Assistant(tools=[Double(), Double()])


def test_the_custom_tool_example(model, capsys):
    model.route("stock")
    model.say(Say(calls=[("stock", {"part": "hinges"})]), "There are 14.")
    runpy.run_path(str(EXAMPLES / "custom_tool.py"))
    assert capsys.readouterr().out == "stock({'part': 'hinges'}) -> 14 in stock\nThere are 14 [1].\n"


def test_the_custom_evaluator_example(model, capsys):
    model.say(
        {"action": {"tool": "web_search", "arguments": {"query": "Forth Bridge"}}}, "It opened in 1890."
    )
    runpy.run_path(str(EXAMPLES / "custom_evaluator.py"))
    assert capsys.readouterr().out == "It opened in 1890 [1].\nscore 1.0, solution: True\n"


async def test_check_against_a_file_calls_no_model_and_no_check_adds_a_turn(model, tmp_path):
    (note := tmp_path / "note.md").write_text("The quince was planted in 2011.")
    async with Assistant() as assistant:
        assert (await assistant.check("The Forth Bridge opened in 1890.")).grounded
        model.requests.clear()
        checked = await assistant.check("The quince was planted in 2012.", files=[note])
        assert (checked.grounded, checked.claims[0].reason) == (False, "the source says otherwise")
        assert (assistant.messages(), model.requests) == ([], [])


async def test_a_check_during_an_answer_leaves_its_connection_open(model, tmp_path):
    (note := tmp_path / "note.md").write_text("The quince was planted in 2011.")
    model.say(Say(["And on. "], endless=True))
    async with Assistant() as assistant, aclosing(assistant.stream("Tell a story", mode="chat")) as events:
        while not isinstance(await anext(events), Delta):
            pass
        await assistant.check("The quince was planted in 2011.", files=[note])
        assert not await asyncio.to_thread(model.hung_up.wait, 0.5)
