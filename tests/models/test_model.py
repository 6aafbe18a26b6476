import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.events import Delta
from assistant.models.prompt import Part, count_tokens, fit, total_tokens
from tests.fakes import Say
from tests.web.site import Site


@pytest.mark.parametrize(
    "reply",
    [
        Say(["<th", "ink>secret</think>Paris"]),
        Say(["\n<think>secret</th", "ink>\nParis"]),
        Say("Paris", reasoning="secret"),
    ],
)
async def test_reasoning_is_never_kept(world, reply):
    world.model.say(reply)
    answer = await world.ask("hi")
    assert answer.answer == "Paris"
    assert "secret" not in str(world.services.conversations.messages(answer.conversation))


async def test_cancelling_closes_the_request_and_saves_the_partial_answer(world):
    world.model.say(Say(["la "], endless=True))
    finished = await world.turn("hi", cancel_on=Delta)
    assert finished.status == "cancelled"
    assert await asyncio.to_thread(world.model.hung_up.wait, 20)
    [saved] = world.services.conversations.turns(finished.answer.conversation)
    assert saved.answer.answer.startswith("la")
    assert (await world.ask("hi")).answer == "Hello."


async def test_a_stream_that_breaks_off_is_marked_incomplete(world):
    world.model.say(Say("Half of a", finish=None))
    answer = await world.ask("hi")
    assert (answer.status, answer.answer) == ("limited", "Half of a")
    assert "incomplete" in answer.notices[0]


async def test_a_slow_first_token_has_no_time_limit(world):
    client = await world.services._chat.client()
    assert (client.timeout.read, client.max_retries) == (None, 0)


async def test_a_long_message_is_fitted_and_the_cut_is_announced(world):
    answer = await world.ask(
        "The gate code is 7431. " + "Nothing else matters here. " * 1800 + "What is the code?"
    )
    request = world.model.requests[-1]
    assert "7431" in request["messages"][-1]["content"]
    assert "here. What is the code?\n\n" in request["messages"][-1]["content"]
    assert sum(count_tokens(m["content"]) for m in request["messages"]) + request["max_tokens"] <= 4096
    assert answer.notices[0].startswith("Left out about")
    assert world.site.requests == []


async def test_a_larger_window_is_set_on_the_server(world):
    world.restart(context=16384)
    answer = await world.ask("Nothing else matters here. " * 1800, mode="chat")
    assert (answer.notices, world.model.created[world.model.requests[-1]["model"]]) == ([], 16384)


@pytest.mark.parametrize(
    ("settings", "code", "fix"),
    [
        ({"model": "absent"}, "model", "assistant setup"),
        ({"ollama_host": "closed"}, "model_server", "may not be running"),
    ],
)
async def test_a_missing_model_or_server_names_the_fix(world, settings, code, fix):
    with Site() as gone:
        settings = {name: gone.url if value == "closed" else value for name, value in settings.items()}
    world.restart(**settings)
    error = (await world.turn("hi")).error
    assert error.code == code
    assert fix in str(error)


async def test_a_server_failure_in_the_router_is_reported_not_retried(world):
    world.model.route(Say("out of memory", status=500))
    assert "out of memory" in (await world.turn("Who built it?")).error.message
    assert len(world.model.requests) == 1


@pytest.mark.parametrize("other_server", [False, True])
async def test_model_requests_bypass_the_proxy(world, monkeypatch, other_server):
    monkeypatch.setenv("HTTP_PROXY", world.site.url)
    world.restart(base_url=f"{world.model.url}/v1" if other_server else None)
    assert (await world.ask("hi")).answer == "Hello."
    assert world.site.requests == []


@given(
    st.lists(st.text(max_size=300), max_size=8),
    st.text(max_size=200),
    st.integers(1, 40),
    st.integers(80, 900),
)
def test_a_fitted_prompt_fits(history, message, repeats, room):
    turns = [Part(f"turn {n}", "user", text, optional=True) for n, text in enumerate(history)]
    parts = [Part("instructions", "system", "Be brief."), *turns, Part("message", "user", message * repeats)]
    kept, left_out = fit(parts, room)
    assert total_tokens(kept) <= room
    assert (kept[0], kept[-1].name) == (parts[0], "message")
    assert bool(left_out) == (kept != parts)


async def test_a_password_in_the_server_s_address_is_not_shown(world):
    with Site() as gone:
        world.restart(base_url=gone.url.replace("//", "//me:swordfish@"))
    message = (await world.turn("hi")).error.message
    assert gone.url.removeprefix("http://") in message
    assert "swordfish" not in message
