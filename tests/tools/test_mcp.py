import asyncio
import json
import socket
import subprocess
import sys
from contextlib import aclosing
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from assistant.app.session import Session
from assistant.core.approval import Approval
from assistant.serve.isolation import isolated_services
from assistant.setup.doctor import diagnose
from assistant.tools.mcp import connection, nearest
from assistant.tools.mcp.arguments import arguments_model
from assistant.tools.mcp.config import read_servers
from assistant.tools.mcp.servers import Servers
from tests.fakes import grant, steps_of

PROGRAM = str(Path(__file__).with_name("server.py"))
SHED = {"command": sys.executable, "args": [PROGRAM], "env": {"KEEPER": "Quillon"}}
ASK, TIDE = "When is high tide at Skerrow?", "High tide at Skerrow is at 14:05."


def listed(home, encoding="utf-8", **servers):
    home.mkdir(exist_ok=True)
    (home / "mcp.json").write_text(json.dumps({"mcpServers": servers}, indent=1), encoding, newline="\r\n")


def calls(world, name, shape="fact", **arguments):
    world.model.route(name, shape=shape)
    world.model.say({"arguments": arguments})


async def failure(world, message):
    """A failed step ends the turn, or is a notice where the last answer's sources still stand."""
    finished = await world.turn(message)
    return finished.error.message if finished.error else " ".join(finished.answer.notices)


def running():
    return [child for child in psutil.Process().children() if PROGRAM in child.cmdline()]


@pytest.fixture
def shed(world, home, monkeypatch):
    monkeypatch.setattr(connection, "START_SECONDS", 60)
    listed(home, shed=SHED | {"timeout": 2})
    world.restart(session={"approve": grant})
    return world


async def test_results_are_cited_checked_and_kept_from_the_web(shed, encoders):
    calls(shed, "tide", harbour="Skerrow")
    shed.model.say(TIDE)
    answer = await shed.ask(ASK)
    assert answer.grounded and answer.answer == "High tide at Skerrow is at 14:05 [1]."
    assert answer.sources[0].url == "mcp:shed/tide" and not shed.site.requests

    calls(shed, "tide", harbour="Skerrow")
    shed.model.say("High tide at Skerrow is at 19:30.")
    wrong = await shed.ask(ASK)
    assert "19:30" in wrong.answer and not wrong.grounded
    shed.model.route({"web": "Who is Quillon?"})
    await shed.ask("Who is he?")
    assert "Quillon" not in str(shed.site.queries)

    calls(shed, "logbook")
    shed.model.say("The anchor was lost near Zennor.")
    assert (await shed.ask("Where was the anchor lost?")).grounded
    assert "day 200 " not in shed.model.last_prompt

    calls(shed, "shed_web", item="rope")
    assert (
        await shed.ask("Order rope")
    ).answer == "`shed_web` gave [1]:\n\n````text\nOrdered ```rope```.\n````"
    assert len(running()) == 1
    await shed.services.aclose()
    assert not running()


async def test_each_tool_needs_its_own_approval(shed, home):
    listed(home, shed=SHED | {"autoApprove": ["logbook"]})
    asked, replies = [], [Approval(True, always=True), Approval(False), Approval(False)]

    async def approve(request):
        asked.append(request.text)
        return replies.pop(0)

    shed.restart(session={"approve": approve})
    for name, arguments in [("tide", {"harbour": "Skerrow"})] * 2 + [("logbook", {})]:
        calls(shed, name, "list", **arguments)
        assert (await shed.ask(ASK)).sources
    calls(shed, "shed_web", item="rope")
    assert (await shed.ask("Order rope")).status == "declined"
    assert asked == ['tide({"harbour": "Skerrow"})', 'shed_web({"item": "rope"})']
    calls(shed, "tide", harbour="Quillon")
    shed.model.say({"arguments": {"harbour": "Quillon"}})
    assert "private" in await failure(shed, "And at his?")
    assert asked[-1].endswith("private text: Quillon")


async def test_an_error_gets_one_correction_and_a_slow_or_lost_server_is_named(shed):
    calls(shed, "tide", "list", harbour="skerow")
    shed.model.say({"arguments": {"harbour": "Skerrow"}})
    assert "14:05" in (await shed.ask(ASK)).answer and "The only harbour" in shed.model.last_prompt
    calls(shed, "slow_bell")
    assert "no result in 2 seconds" in await failure(shed, "Ring")
    calls(shed, "crash")
    shed.model.say({"arguments": {}})
    assert "shed stopped" in await failure(shed, "Crash")
    calls(shed, "tide", "list", harbour="Skerrow")
    assert "14:05" in (await shed.ask(ASK)).answer


async def test_only_the_nearest_are_offered_and_a_strategy_can_use_them(shed, monkeypatch):
    monkeypatch.setattr(nearest, "OFFERED", 2)
    shed.model.route("tide")
    for tool, arguments in (("tide", {"harbour": "Skerrow"}), ("final_answer", {"answer": TIDE})):
        shed.model.say({"thought": "", "action": {"tool": tool, "arguments": arguments}})
    answer = await shed.ask("Give the next high tide at a harbour", strategy="react")
    offered = {"tide", "logbook", "shed_web", "slow_bell", "crash", "badge"} & {
        *steps_of(shed.model.requests[0])
    }
    assert len(offered) == 2 and "14:05" in answer.trajectory.steps[0].observation


async def test_a_long_list_is_shown_in_part(shed):
    calls(shed, "logbook", "list")
    assert "more characters are left out" in (await shed.ask("Show me all of it")).answer


async def test_a_dead_or_slow_server_is_one_notice(world, home, monkeypatch):
    monkeypatch.setattr(connection, "START_SECONDS", 3)
    listed(
        home,
        absent={"command": str(home / "nothing")},
        broken={"command": sys.executable, "args": ["-c", "exit('No token was given')"]},
        silent={"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"]},
        wrong={"args": []},
    )
    notices = " ".join((await world.ask("hi")).notices)
    assert all(part in notices for part in ("absent", "No token was given", "no reply in 3", "`wrong`"))
    assert not (await world.ask("hi")).notices


async def test_other_programs_and_offline_turns_start_no_server(shed):
    shed.restart(offline=True)
    await shed.ask("hi")
    async with aclosing(
        isolated_services(shed.services.settings.model_copy(update={"offline": False}), True)
    ) as guest:
        [event async for event in Session(guest).stream("hi")]
        assert not running() and "tide" not in str(shed.model.requests)


async def test_a_server_over_http_gets_its_headers_and_doctor_lists_it(shed, home):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    listed(home, far={"url": f"http://127.0.0.1:{port}/mcp", "headers": {"X-Badge": "seven"}}, odd={})
    with subprocess.Popen([sys.executable, PROGRAM, str(port)]) as server:
        try:
            while not (await shed.services.mcp.available(shed.services.settings, retry=True)).tools:
                assert server.poll() is None
                await asyncio.sleep(0.2)
            calls(shed, "badge", "list")
            assert "seven" in (await shed.ask("Show my badge")).answer
            *_, far, odd = await diagnose(shed.services.settings, search=False)
            assert far.ok and far.detail.startswith("far: tide, logbook") and not (odd.ok or odd.required)
        finally:
            server.kill()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_file_is_read_as_editors_save_it(home, encoding):
    listed(
        home,
        encoding,
        café={"command": "x", "env": {"PORT": 80}, "type": "stdio"},
        off={"command": "x", "disabled": True},
    )
    assert {name: server.env for name, server in read_servers(home).servers.items()} == {
        "café": {"PORT": "80"}
    }
    for wrong in ("{", "[]", '{"servers": {}}'):
        (home / "mcp.json").write_text(wrong, encoding)
        assert "mcp.json" in read_servers(home).problems[0]


def test_a_schema_keeps_its_structure_and_its_names():
    edit = {
        "type": "object",
        "properties": {"old-text": {"type": "string"}, "next": {"$ref": "#/$defs/Edit"}},
    }
    properties = {
        "edits": {"type": "array", "items": {"$ref": "#/$defs/Edit"}},
        "schema": {"enum": ["a", "b"]},
    }
    model = arguments_model({"properties": properties, "required": ["edits"], "$defs": {"Edit": edit}})
    sent = {"edits": [{"old-text": "x"}], "schema": "a"}
    assert model.model_validate(sent).model_dump(exclude_none=True) == sent
    for wrong in ({}, sent | {"schema": "c"}, {"edits": [{"old-text": 1}]}):
        with pytest.raises(ValidationError):
            model.model_validate(wrong)


KEYS = st.sampled_from(
    ["type", "properties", "items", "anyOf", "enum", "const", "$ref", "required", "_x", ""]
)
SCHEMAS = st.recursive(
    st.none()
    | st.booleans()
    | st.sampled_from(["object", "array", "null", "string", "#", "#/properties", 1.5]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@given(st.dictionaries(KEYS, SCHEMAS, max_size=3))
def test_any_schema_gives_a_model(properties):
    assert set(arguments_model({"properties": properties}).model_json_schema()["properties"]) == set(
        properties
    )


async def test_a_server_gets_variables_from_the_environment(home, settings, monkeypatch):
    monkeypatch.setenv("PROGRAM", PROGRAM)
    monkeypatch.setenv("WHO", "${Orla}")
    monkeypatch.setattr(connection, "START_SECONDS", 60)
    listed(home, shed=SHED | {"args": ["${env:PROGRAM}"], "env": {"KEEPER": "${TITLE:-Dr} ${WHO} $WHO"}})
    async with aclosing(Servers()) as servers:
        tide = (await servers.available(settings)).tools[0]
        assert (await tide.run(harbour="Skerrow", days=None)).endswith("says Dr ${Orla} $WHO.")


def test_an_unset_variable_is_named_and_costs_only_its_own_server(home, monkeypatch):
    monkeypatch.setenv("WIKI", "https://wiki.example")
    keyed = {"url": "${WIKI}/mcp", "headers": {"Authorization": "Bearer ${ABSENT_KEY}"}}
    listed(home, keyed=keyed, off=keyed | {"disabled": True}, open={"url": "${WIKI}/mcp"})
    found = read_servers(home)
    assert {name: server.url for name, server in found.servers.items()} == {
        "open": "https://wiki.example/mcp"
    }
    assert ["ABSENT_KEY is not set" in problem for problem in found.problems] == [True]
