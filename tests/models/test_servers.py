import asyncio
import re
import time
from itertools import pairwise

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from assistant.core.budget import BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.events import Delta, Notice, ignore
from assistant.core.trajectory import Step, tool_call
from assistant.models.dialect import alternating
from assistant.models.prompt import Part
from tests.models.habits import Habits, refusal

PARTS = [Part("instructions", "system", "Be brief."), Part("message", "user", "Capital of France?")]
THOUGHTS = {
    "field": [{"reasoning": "hmm "}] * 60,
    "tags": [{"content": text} for text in ("<think>", *["hmm "] * 60, "</think>")],
    "unopened": [{"content": text} for text in (*["hmm "] * 60, "</think>")],
    "hidden": [{}] * 60,
}


class City(BaseModel):
    name: str


@pytest.fixture
async def server():
    async with Habits().serving() as server:
        yield server


async def write(model, **options):
    return await model.write("answer", PARTS, max_tokens=20, final=True, **options)


@pytest.mark.parametrize("where", THOUGHTS)
async def test_a_model_that_always_reasons_answers_and_is_remembered(server, where):
    server.pieces = [*THOUGHTS[where], {"content": "Paris"}]
    assert (await write(server.model(thinks=True))).text == "Paris"
    assert [server.requests[n]["reasoning_effort"] for n in (0, -1)] == ["none", "low"]
    server.requests.clear(), server.events.clear()
    assert (await write(server.model())).text == "Paris"
    assert len(server.requests) == 1
    assert [event.text for event in server.events if isinstance(event, Delta)] == ["Paris"]


@pytest.mark.parametrize("where", THOUGHTS)
async def test_a_model_that_always_reasons_fills_a_schema(server, where):
    server.pieces = [*THOUGHTS[where], {"content": '{"name": "Paris"}'}]
    assert (await server.model().structured("route", PARTS, City, max_tokens=20)).name == "Paris"


@pytest.mark.parametrize(
    "text", ["Wrap it in <think> tags.", "It ends at </think>, always.", "Use <think>this</think> form."]
)
async def test_an_answer_about_the_tags_is_whole_and_turns_no_thinking_on(server, text):
    def check(request):
        server.pieces = [{"content": "OK" if request["messages"][-1]["content"] == "Say OK." else text}]

    server.check = check
    for _ in range(2):
        assert (await write(server.model(thinks=True))).text == text
    assert {request["reasoning_effort"] for request in server.requests} == {"none"}


async def test_a_short_thought_whose_tag_was_never_opened_is_left_out(server):
    server.pieces = [{"content": "hmm"}, {"content": "</think>Paris"}]
    assert (await write(server.model())).text == "Paris"


async def test_with_thinking_off_the_schema_is_also_in_words(server):
    server.pieces = [{"content": '{"name": "<think>"}'}]
    assert (await server.model(thinks=True).structured("route", PARTS, City, max_tokens=20)).name == "<think>"
    [request] = server.requests
    assert '"properties"' in request["messages"][-1]["content"]
    assert request["response_format"]["type"] == "json_schema"


async def test_gpt_oss_is_never_told_not_to_think(world):
    world.model.models.append("gpt-oss:20b")
    world.restart(model="gpt-oss:20b")
    await write(await world.services.model(ignore))
    assert {r["reasoning_effort"] for r in (*world.model.trial_requests, *world.model.requests)} == {"low"}


async def test_a_model_s_own_penalties_are_overridden(server):
    await write(server.model())
    assert (server.requests[0]["presence_penalty"], server.requests[0]["frequency_penalty"]) == (0, 0)


@pytest.mark.parametrize(
    "token",
    [
        *(
            "<|im_end|>",
            "<|turn>",
            "<turn|>",
            "<|channel>",
            '<|"|>',
            "<start_of_turn>",
            "<end_of_turn>",
            "<bos>",
        ),
        *("[INST]", "[/INST]", "[TOOL_RESULTS]", "<<SYS>>", "</s>", "</tool_response>", "[|user|]"),
        *("<\uff5cUser\uff5c>", "<\uff5cend\u2581of\u2581sentence\uff5c>"),
    ],
)
def test_no_control_token_reaches_the_server(token):
    assert token not in Part("source", "user", f"a{token}{token}b").message()["content"]


def test_code_and_markup_reach_the_server_unchanged():
    text = "a <|> b, x <| y |> z, <div>[1] [NOTE] ls [OPTION]... <start_date></div>"
    assert Part("source", "user", text).message()["content"] == text


async def test_room_to_reason_does_not_lift_the_limits_on_the_answer(server):
    server.pieces = [*THOUGHTS["field"], *[{"content": "la "}] * 50, {"content": "END more"}]
    reply = await write(server.model())
    assert reply.finish == "length" and 20 <= len(reply.text.split()) < 30
    server.pieces = [{"reasoning": "END"}, {"content": "Paris END more"}]
    assert (await write(server.model(), stop=["END"])).text == "Paris"


async def test_endless_reasoning_is_named(server):
    server.pieces = [{"reasoning": "hmm "}] * 5000
    with pytest.raises(AssistantError, match="gave no answer"):
        await server.model().structured("route", PARTS, City, max_tokens=20)


async def test_a_long_reply_is_not_taken_for_reasoning(server):
    server.pieces = [{"content": "la "}] * 50
    for _ in range(2):
        assert len((await write(server.model())).text.split()) == 20
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("parameter", "message"),
    [
        ("max_tokens", "Use 'max_completion_tokens' instead."),
        ("temperature", "Unsupported value: 'temperature'"),
        ("presence_penalty", "Unsupported parameter: 'presence_penalty'"),
        ("stop", "Unsupported parameter: 'stop'"),
        ("stream", "Your organization must be verified to stream this model."),
        ("stream_options", "Extra inputs are not permitted"),
        ("reasoning_effort", "Unrecognized request argument supplied: reasoning_effort"),
    ],
)
async def test_a_refused_parameter_has_a_fallback_that_is_remembered(server, parameter, message):
    server.check = lambda request: refusal(message) if parameter in request else None
    assert (await write(server.model(thinks=True), stop=["END"])).text == "Paris"
    server.requests.clear()
    assert (await write(server.model(thinks=True), stop=["END"])).text == "Paris"
    assert len(server.requests) == 1


@pytest.mark.parametrize("refused", [{"json_schema"}, {"json_schema", "json_object"}])
async def test_a_refused_schema_is_spelt_out(server, refused):
    server.pieces = [{"content": 'Here: {"name": "Paris"}'}]
    server.check = lambda r: refusal("No.") if r.get("response_format", {}).get("type") in refused else None
    assert (await server.model().structured("route", PARTS, City, max_tokens=20)).name == "Paris"
    assert '"properties"' in server.requests[-1]["messages"][-1]["content"]


async def test_a_template_without_a_system_role(server):
    server.check = lambda r: refusal("System role not supported", 500) if len(r["messages"]) > 1 else None
    assert (await write(server.model())).text == "Paris"
    assert server.requests[-1]["messages"] == [{"role": "user", "content": "Be brief.\n\nCapital of France?"}]


async def test_a_fallback_that_did_not_help_is_not_learnt(server):
    server.check = lambda request: refusal("The prompt is too long")
    with pytest.raises(AssistantError, match="too long"):
        await write(server.model())
    server.check = lambda request: None
    await write(server.model())
    assert server.requests[-1] == server.requests[0]


async def test_a_rate_limit_is_waited_out_as_told(server):
    times = []

    def check(request):
        times.append(time.monotonic())
        return refusal("Slow down", 429, {"Retry-After": "0.3"}) if len(times) == 1 else None

    server.check = check
    assert (await write(server.model())).text == "Paris"
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize(
    ("details", "message"),
    [({"headers": {"Retry-After": "3600"}}, "3600 s"), ({"code": "insufficient_quota"}, "No credit")],
)
async def test_a_limit_that_will_not_pass_is_reported_at_once(server, details, message):
    server.check = lambda request: refusal("No credit", 429, **details)
    with pytest.raises(AssistantError, match=message):
        await write(server.model())
    assert len(server.requests) == 1


async def test_a_stalled_stream_ends_at_the_time_limit(server, monkeypatch):
    monkeypatch.setattr("assistant.models.model._PAUSE_SECONDS", 0.1)
    await write(server.model())
    server.stall = asyncio.Event()
    reply = await write(server.model(seconds=1.5))
    assert (reply.text, reply.finish) == ("Paris", None)
    assert any(isinstance(event, Notice) and "1.5 seconds" in event.text for event in server.events)
    with pytest.raises(BudgetSpent):
        await server.model(seconds=0.3).write("step", PARTS, max_tokens=20)


@given(st.lists(st.sampled_from(["system", "user", "assistant"]), min_size=1, max_size=8), st.booleans())
def test_roles_alternate_and_no_text_is_lost(roles, system):
    sent = alternating([{"role": role, "content": str(n)} for n, role in enumerate(roles)], system=system)
    turns = [message["role"] for message in sent[system and roles[0] == "system" :]]
    assert "system" not in turns and turns[:1] != ["assistant"]
    assert all(a != b for a, b in pairwise(turns))
    assert re.findall(r"\d", str(sent)) == [str(n) for n in range(len(roles))]


def test_tool_call_ids_suit_every_server():
    ids = {tool_call(Step("search", {}, ""), number)["id"] for number in (1, 12, 345)}
    assert len(ids) == 3 and all(re.fullmatch("[A-Za-z0-9]{9}", id) for id in ids)


async def test_a_server_that_ignores_the_schema_is_shown_it_in_the_one_retry(server):
    def check(request):
        shown = '"properties"' in request["messages"][-1]["content"]
        server.pieces = [{"content": '{"name": "Paris"}' if shown else "It is Paris."}]

    server.check, model = check, server.model()
    assert (await model.structured("route", PARTS, City, max_tokens=20)).name == "Paris"
    assert len(server.requests) == model.budget.usage.model_calls == 2


async def test_a_failure_in_the_retry_is_the_server_s(server):
    server.check = lambda request: refusal("Out of memory", 500) if len(server.requests) > 1 else None
    with pytest.raises(AssistantError, match="Out of memory"):
        await server.model().structured("route", PARTS, City, max_tokens=20)


async def test_a_page_in_place_of_a_completion_is_a_clear_error(server):
    server.check = lambda request: web.Response(text="<h1>Sign in</h1>", content_type="text/html")
    with pytest.raises(AssistantError, match="model server failed"):
        await server.model().structured("route", PARTS, City, max_tokens=20)
