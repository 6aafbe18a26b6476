"""A streamed reply: its text, its tool calls, and how one without an end is stopped."""

import pytest

from assistant.core.events import Notice, ignore
from assistant.models.loops import is_looping
from assistant.models.model import ToolCall
from assistant.models.prompt import Part
from assistant.models.trial import TOOLS
from tests.fakes import Say
from tests.models.habits import Habits

ASK = [Part("message", "user", "Go.")]
VERSE = "The tide comes in, the tide goes out, and all the boats are turned about.\n"


@pytest.fixture
async def habits():
    async with Habits().serving() as server:
        yield server


def call(index, call_id, name, arguments):
    return {
        "tool_calls": [{"index": index, "id": call_id, "function": {"name": name, "arguments": arguments}}]
    }


@pytest.mark.parametrize(
    "pieces",
    [
        [call(0, "a", "read", '{"n"'), call(1, "b", "sum", ""), call(0, None, None, ":1}")],
        [call(0, "a", "read", '{"n":1}'), call(0, "b", "sum", "{}")],
        [call(None, "", "read", '{"n"'), call(None, "", None, ":1}"), call(None, "", "sum", "{}")],
        [call(0, "a", "read", '{"n"'), call(0, "a", "read", ":1}"), call(1, "b", "sum", {})],
    ],
    ids=["interleaved", "one index for all", "no index", "the name again"],
)
async def test_text_is_shown_and_calls_are_returned(habits, pieces):
    habits.pieces, shown = [{"content": "Let me "}, {"content": "look."}, *pieces], []

    async def show(text):
        shown.append(text)

    reply = await habits.model().write("answer", ASK, max_tokens=99, final=True, show=show, tools=TOOLS)
    assert (shown[:2], reply.text) == (["Let me ", "Let me look."], "Let me look.")
    assert reply.calls == (ToolCall("read", {"n": 1}), ToolCall("sum", {}))


async def test_a_loop_is_stopped_with_a_notice_and_its_text_is_kept(habits):
    lines = [f"{n}. {VERSE}" for n in range(1, 200)]
    habits.pieces = [{"content": line} for line in lines]
    reply = await habits.model().write("answer", ASK, max_tokens=1000, final=True)
    assert reply.finish == "loop"
    assert reply.text == "".join(lines[:41]).strip()
    assert ["repeating" in event.text for event in habits.events if isinstance(event, Notice)] == [True]


@pytest.mark.parametrize(
    "text",
    [
        VERSE * 3,
        "".join(f"Verse {n} is new.\n{VERSE * 4}" for n in range(6)),
        "".join(f"| {n} | yes | no |\n" for n in range(200)),
        "-" * 200,
        "I will shut the gate.\n" * 100,
    ],
    ids=["equal lines", "a chorus", "a table", "a rule", "lines as asked"],
)
def test_repetition_is_no_loop(text):
    assert not any(is_looping(text[:end]) for end in range(len(text) + 1))


async def test_a_server_that_ignores_the_token_limit_is_left(world):
    world.model.say(Say([f"Wave {n} came in. " for n in range(2000)], endless=True))
    reply = await (await world.services.model(ignore)).write("answer", ASK, max_tokens=50, final=True)
    assert reply.finish == "length"
    assert reply.text.startswith("Wave 0 came in.")
    assert len(reply.text) < 600
