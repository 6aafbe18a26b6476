import asyncio
import json
import os
import socket
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx
import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from assistant.core.answers import NONE_CONFIRMED, Answer, Source
from assistant.core.documents import Document
from assistant.core.errors import AssistantError, UsageError
from assistant.serve import completions, turn_queue
from assistant.serve.access import listen, require_key
from assistant.serve.content import Content, answer_in
from assistant.serve.http import serving
from assistant.serve.replies import Refusal
from assistant.serve.requests import read_request
from tests.fakes import Say, schema_of
from tests.reports.test_report import outline

QUESTION, FACT = "When did the Tarn Bridge open?", "The Tarn Bridge opened in 1932."
CITED = "The Tarn Bridge opened in 1932 [1]."


def body(*texts, model="assistant", **more):
    roles = ("user", "assistant")
    messages = [{"role": roles[place % 2], "content": text} for place, text in enumerate(texts)]
    return {"model": model, "messages": messages, **more}


@asynccontextmanager
async def served(world, **options):
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        async with (
            serving(world.services.settings, listener, **options),
            openai.AsyncOpenAI(base_url=url, api_key=options.get("key", "none"), max_retries=0) as client,
            httpx.AsyncClient(base_url=url) as client.raw,
        ):
            yield client


@pytest.fixture
async def client(world):
    world.model.respond = lambda request: FACT
    async with served(world) as client:
        yield client


async def reply(client, *texts, **options):
    return (await client.chat.completions.create(**body(*texts, **options))).choices[0].message


async def deltas(client, *texts, **options):
    stream = await client.chat.completions.create(**body(*texts, stream=True, **options))
    return [chunk.choices[0].delta async for chunk in stream]


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.01)


async def test_a_whole_reply_has_citations_a_trail_and_usage_and_saves_nothing(client, world, home):
    models = [model.id async for model in client.models.list()]
    assert models == ["assistant", "assistant-deep", "assistant-report"]
    assert (await client.models.retrieve("assistant")).id == "assistant"
    completion = await client.chat.completions.create(**body(QUESTION))
    message = completion.choices[0].message
    assert message.content.startswith(CITED) and f"[Tarn Bridge]({world.bridge})" in message.content
    mark = message.annotations[0].url_citation
    assert (message.content[mark.start_index : mark.end_index], mark.url) == ("[1]", world.bridge)
    assert "Read Tarn Bridge" in message.reasoning_content
    assert (
        completion.usage.prompt_tokens > 0 and completion.usage.total_tokens > completion.usage.prompt_tokens
    )
    assert not home.exists()


async def test_a_stream_marks_a_wrong_claim(client, world):
    world.model.say(Say(["The Tarn Bridge ", "opened in 1887."]))
    options = {"stream": True, "stream_options": {"include_usage": True}}
    chunks = [chunk async for chunk in await client.chat.completions.create(**body(QUESTION, **options))]
    said = "".join(chunk.choices[0].delta.content or "" for chunk in chunks[:-1])
    assert said.startswith(f"{NONE_CONFIRMED}\n\nThe Tarn Bridge opened in 1887.")
    assert chunks[-2].choices[0].finish_reason == "stop"
    assert not chunks[-1].choices and chunks[-1].usage.total_tokens


async def test_a_stream_and_a_whole_reply_say_the_same(client):
    streamed = await deltas(client, QUESTION)
    assert "".join(delta.content or "" for delta in streamed) == (await reply(client, QUESTION)).content


async def test_a_streamed_report_ends_with_its_summary(client, world, monkeypatch):
    monkeypatch.setattr("assistant.reports.report._SUMMARISED_FROM", 10)
    born = "Edith Marlow was born in Kendal."
    world.model.say(outline(), FACT, born, f"{FACT} {born}")
    parts = [
        delta.content
        for delta in await deltas(client, "The Tarn Bridge", model="assistant-report")
        if delta.content
    ]
    assert parts[0] == f"# Tarn Bridge\n\n## Opening\n\n{CITED}"
    assert parts[-1].startswith(f"\n\n---\n\n{CITED} Edith")


async def test_the_deep_model_follows_more_open_questions(world):
    world.restart(capable=True)
    world.model.say(Say(calls=[("web_search", {"query": "Edith Marlow"})]), FACT)
    async with served(world) as client:
        message = await reply(client, QUESTION, model="assistant-deep")
    assert message.content.startswith(CITED) and "Look up: Edith Marlow" in message.reasoning_content


async def test_the_messages_are_the_history_and_a_rework_is_checked_again(client, world):
    first = (await reply(client, QUESTION)).content
    world.model.route()
    world.model.say(f"{FACT} It cost 77 million pounds.")
    second = (await reply(client, QUESTION, first, "Say more")).content
    assert CITED in second and "77 million pounds [unverified]" in second
    await reply(client, "Where is it?", first, "And who designed it?")
    routed = [r["messages"][-1]["content"] for r in world.model.requests if schema_of(r) == "Route"][-1]
    assert "Where is it?" in routed and FACT in routed and "**Sources**" not in routed


async def test_a_window_s_own_task_searches_nothing(client, world):
    world.model.say(title := '{"title": "Tarn Bridge"}')
    task = f"### Task:\nGenerate a title.\n<chat_history>{QUESTION}</chat_history>"
    assert (await reply(client, task, model="assistant-deep")).content == title
    assert not world.site.requests


@pytest.mark.parametrize("documents", [False, True])
async def test_memory_is_never_shown_and_documents_only_by_the_flag(world, documents):
    world.services.facts.add("My quince is called Biscuit", source="test")
    world.services.library.keep(
        Document("file:///g.md", "Garden", "The quince was planted in 2011."), "document"
    )
    world.restart(instructions="Call me Zorbulon.")
    async with served(world, documents=documents) as client:
        for action in ("my_files", "my_chats"):
            world.model.route(action)
            await reply(client, "When was my quince planted?")
    sent = str(world.model.requests)
    assert ("2011" in sent, "Biscuit" in sent, "Zorbulon" in sent) == (documents, False, False)
    assert world.services.conversations.items() == []


async def test_words_from_a_document_stay_off_the_web_after_a_restart(client, world):
    earlier = "It is planted at Zennor [1].\n\n**Sources**\n\n- \\[1\\] [Garden](file:///g.md)"
    world.model.route({"web": "What is the weather at Zennor?"})
    await reply(client, "Where is my quince?", earlier, "What is the weather there?")
    assert world.site.queries == []


@pytest.mark.parametrize("stream", [False, True])
async def test_hanging_up_cancels_the_turn_and_a_full_queue_gets_429(client, world, monkeypatch, stream):
    monkeypatch.setattr(turn_queue, "MOST_REQUESTS", 1)
    world.model.say(Say(["On and on", ""], endless=True))
    first = asyncio.create_task(client.raw.post("/chat/completions", json=body("hi", stream=stream)))
    await until(lambda: world.model.requests[-1]["messages"][-1]["content"] == "hi")
    with pytest.raises(openai.RateLimitError):
        await reply(client, QUESTION)
    first.cancel()
    await until(world.model.hung_up.is_set)
    assert (await reply(client, QUESTION)).content.startswith(CITED)


async def test_clients_at_once_each_get_their_own_reply(client, world):
    world.model.default_step = None
    world.model.respond = lambda request: f"You said {request['messages'][-1]['content']}."
    replies = await asyncio.gather(*(reply(client, f"word{n}") for n in range(6)))
    assert [message.content for message in replies] == [f"You said word{n}." for n in range(6)]


async def test_a_failed_turn_is_an_error_streamed_or_not(client, world):
    world.model.respond = lambda request: Say("no such luck", status=400)
    for ask in (reply, deltas):
        with pytest.raises(openai.APIError, match="no such luck"):
            await ask(client, "hi")


async def test_bad_requests_get_errors_in_openai_s_form(client, monkeypatch):
    monkeypatch.setattr(completions, "BODY_BYTES", 1000)
    picture = [{"type": "image_url", "image_url": {"url": "data:,"}}]
    for status, sent in [
        (400, "{"),
        (400, body()),
        (400, body(" ")),
        (400, body(picture)),
        (400, body(QUESTION, FACT)),
        (400, body(QUESTION, n=2)),
        (404, body(QUESTION, model="gpt-4")),
        (413, body("long " * 300)),
    ]:
        response = await client.raw.post(
            "/chat/completions", content=sent if sent == "{" else json.dumps(sent)
        )
        assert (response.status_code, set(response.json()["error"])) == (
            status,
            {"message", "type", "param", "code"},
        )
    assert "/v1/models" in (await client.raw.get("/embeddings")).json()["error"]["message"]


async def test_web_pages_are_refused(client):
    for headers in (
        {"Origin": "https://page.example"},
        {"Origin": "null"},
        {"Host": "page.example"},
        {"Host": "["},
    ):
        assert (
            await client.raw.post("/chat/completions", json=body("hi"), headers=headers)
        ).status_code == 403
    assert (await client.raw.get("/models", headers={"Host": "localhost:1"})).status_code == 200


async def test_with_a_key_only_its_holders_get_in_under_any_name(world):
    async with served(world, key="sesame") as client:
        for status, headers in [
            (401, {}),
            (401, {"Authorization": "Bearer other"}),
            (200, {"Authorization": "Bearer sesame", "Host": "desktop.example"}),
            (403, {"Authorization": "Bearer sesame", "Origin": "https://page.example"}),
        ]:
            assert (await client.raw.get("/models", headers=headers)).status_code == status


def test_an_open_address_needs_a_key_and_a_taken_port_is_named():
    for host, key in (("0.0.0.0", None), ("", None), ("0.0.0.0", " ")):
        with pytest.raises(UsageError, match="--key"):
            require_key(host, key)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(AssistantError, match="--port"):
        listen("127.0.0.1", taken.getsockname()[1])


def test_checked_parts_are_sent_once_and_nothing_in_them_loads():
    text = "1. Open ![it](http://page.example/a.png) [1].\n2. Type `<b>` <img src=x> [1]."
    source = Source(1, "http://page.example/a_(b)", "A ](http://other.example) <b>title", "")
    content = Content()
    sent = content.extend(text.partition("\n")[0]) + content.finish(Answer(text, sources=[source]))
    html = MarkdownIt().render(sent)
    assert sent == content.text and html.count("Open") == 1 and 'href="http://other' not in html
    assert "<img" not in html and "<code>&lt;b&gt;</code>" in html
    assert "[1]" not in answer_in(sent) and "title" not in answer_in(sent)


JSON = st.recursive(
    st.none() | st.booleans() | st.text(max_size=5) | st.sampled_from(["user", "assistant", "text"]),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["role", "content", "type", "text"]), inner)
    ),
    max_leaves=8,
)


@given(JSON)
def test_any_messages_are_read_or_refused(messages):
    try:
        assert read_request(json.dumps({"model": "assistant", "messages": messages}).encode()).text
    except Refusal as refusal:
        assert refusal.status == 400


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")
async def test_the_command_prints_its_address_and_a_signal_stops_it_in_mid_turn(world):
    command = [sys.executable, "-m", "assistant", "serve", "--port", "0", "--json"]
    environment = os.environ | world.model.environment | world.site.environment
    world.model.say(Say(["On and on", ""], endless=True))
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            with httpx.stream("POST", f"{url}/chat/completions", json=body("hi", stream=True)):
                await until(lambda: world.model.requests[-1]["messages"][-1]["content"] == "hi")
                server.terminate()
                assert server.wait(30) == 130
        finally:
            server.kill()
