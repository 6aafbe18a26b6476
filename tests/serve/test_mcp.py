import asyncio
import os
import subprocess
import sys
import threading

import pytest
from mcp import Client, StdioServerParameters

from assistant.app.services import Services
from assistant.config import load_settings
from assistant.core.documents import Document
from assistant.serve import jobs
from assistant.serve.mcp import PAGE_CHARACTERS, open_server
from tests.fakes import FakeModel
from tests.web.site import Site

FACT = "The Harbour Bridge opened in 1932."
QUESTION = "When did the Harbour Bridge open?"


@pytest.fixture
def model():
    with FakeModel() as model:
        model.respond = lambda request: FACT
        yield model


@pytest.fixture
def site():
    with Site() as site:
        site.article("/bridge", "Harbour Bridge", FACT)
        yield site


@pytest.fixture
async def settings(model, site):
    """A home that holds a memory and a document."""
    settings = load_settings(**model.settings, **site.settings, instructions="Call me Zorbulon.")
    services = Services(settings)
    services.facts.add("My dog is called Biscuit", source="test")
    services.library.keep(
        Document("file:///garden.md", "Garden", "The quince was planted in 2011."), "document"
    )
    await services.aclose()
    return settings


async def test_the_tools_over_standard_input_and_output(model, site, home):
    environment = os.environ | model.environment | site.environment
    command = StdioServerParameters(command=sys.executable, args=["-m", "assistant", "mcp"], env=environment)
    async with Client(command) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == [
            "search",
            "read",
            "ask",
            "report",
            "check",
            "result",
        ]
        found, page, answer = await asyncio.gather(
            client.call_tool("search", {"query": QUESTION}),
            client.call_tool("read", {"url": f"{site.url}/bridge"}),
            client.call_tool("ask", {"question": QUESTION}),
        )
    assert FACT in found.structured_content["passages"][0]["text"]
    assert FACT in page.structured_content["text"]
    assert answer.structured_content["grounded"]
    assert not home.exists()


@pytest.mark.parametrize("documents", [False, True])
async def test_documents_are_searched_only_by_the_flag(settings, documents):
    async with open_server(settings, documents=documents) as server, Client(server) as client:
        found = await client.call_tool("search", {"query": "When was the quince planted?"})
    assert ("2011" in str(found.content)) == documents


async def test_nothing_personal_is_read_or_changed(settings, model, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("The gate code is 7431.")
    async with open_server(settings) as server, Client(server) as client:
        for url in (str(secret), secret.as_uri()):
            assert (await client.call_tool("read", {"url": url})).is_error
        for question in (
            "What is my dog called?",
            f"Summarise {secret}",
            "Forget my dog",
            "Remember that I ski",
        ):
            await client.call_tool("ask", {"question": question})
    assert not any(word in str(model.requests) for word in ("Biscuit", "7431", "Zorbulon"))
    services = Services(settings)
    assert [fact.text for fact in services.facts.items()] == ["My dog is called Biscuit"]
    assert services.conversations.items() == []
    await services.aclose()


async def test_a_long_page_is_read_in_parts(settings, site):
    text = "Another line of a long page.\n" * 2000
    url = site.serve("/long.txt", text, content_type="text/plain")
    async with open_server(settings) as server, Client(server) as client:
        first = (await client.call_tool("read", {"url": url})).structured_content
        rest = (
            await client.call_tool("read", {"url": url, "offset": first["next_offset"]})
        ).structured_content
    assert len(first["text"]) == PAGE_CHARACTERS and rest["next_offset"] is None
    assert (first["text"] + rest["text"]).strip() == text.strip()


async def test_a_failure_names_its_fix_and_the_next_call_can_succeed(settings, model):
    model.models.remove("fake:latest")
    async with open_server(settings) as server, Client(server) as client:
        assert (await client.call_tool("search", {"query": " "})).is_error
        failed = await client.call_tool("ask", {"question": QUESTION})
        assert failed.is_error and "assistant setup" in failed.content[0].text
        model.models.append("fake:latest")
        assert not (await client.call_tool("ask", {"question": QUESTION})).is_error


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")
def test_a_signal_stops_the_server_while_its_input_is_still_open():
    command = [sys.executable, "-m", "assistant", "mcp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert b'"id":1' in server.stdout.readline()
        server.terminate()
        assert server.wait(30) == 130


async def test_check_reads_pages_but_no_local_file(settings, site, tmp_path):
    (note := tmp_path / "note.txt").write_text(FACT)
    async with open_server(settings) as server, Client(server) as client:
        searched = await client.call_tool("check", {"text": FACT})
        given = await client.call_tool(
            "check", {"text": "It opened in 1923.", "urls": [f"{site.url}/bridge"]}
        )
        local = await client.call_tool("check", {"text": FACT, "urls": [str(note)]})
    assert searched.structured_content["claims"][0]["quote"] == FACT
    assert not given.structured_content["grounded"]
    assert local.is_error


async def test_null_is_taken_for_every_optional_argument(settings, site):
    required = {"url": f"{site.url}/bridge", "query": QUESTION, "question": QUESTION, "text": FACT}
    async with open_server(settings) as server, Client(server) as client:
        for tool in (await client.list_tools()).tools:
            schema = tool.input_schema
            if tool.name not in ("report", "result"):
                given = dict.fromkeys(schema["properties"]) | {
                    name: required[name] for name in schema["required"]
                }
                assert "1932" in str((await client.call_tool(tool.name, given)).structured_content), tool.name


@pytest.fixture
def release(model):
    """The model answers only once this is set."""
    released = threading.Event()
    model.respond = lambda request: released.wait(60) and FACT
    yield released
    released.set()


async def test_a_long_call_reports_progress(settings, release, monkeypatch):
    monkeypatch.setattr(jobs, "PROGRESS_SECONDS", 0.01)
    beats = []

    async def progress(done, total, message):
        beats.append(done)
        if len(beats) == 3:
            release.set()

    async with open_server(settings) as server, Client(server) as client:
        answer = await client.call_tool("ask", {"question": QUESTION}, progress_callback=progress)
    assert answer.structured_content["grounded"] and beats[:3] == [1, 2, 3]


async def test_a_background_call_is_a_job_to_ask_after(settings, release, monkeypatch):
    monkeypatch.setattr(jobs, "WAIT_SECONDS", 0.05)
    monkeypatch.setattr(jobs, "MOST_JOBS", 1)
    asked = {"question": QUESTION, "background": True}
    async with open_server(settings) as server, Client(server) as client:
        started = (await client.call_tool("ask", asked)).structured_content
        job = {"job": started["job"]}
        assert (await client.call_tool("result", job)).structured_content == job | {"status": "running"}
        assert (await client.call_tool("ask", asked)).is_error
        assert (await client.call_tool("result", {"job": "none"})).is_error
        release.set()
        while (answer := (await client.call_tool("result", job)).structured_content)["status"] == "running":
            pass
        assert answer["grounded"] and "1932" in answer["answer"]
        assert not (await client.call_tool("ask", asked)).is_error
