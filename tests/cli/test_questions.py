import json

import pytest

from assistant.agents.registry import STRATEGIES
from assistant.cli.commands.questions import STRATEGY_NAMES
from tests.fakes import Say

QUESTION = "When did the Harbour Bridge open?"
ANSWER = "The Harbour Bridge opened in 1932."
AWKWARD = "[/INST] [/] [b + a[0] [PDF]"


def test_a_pipe_gets_only_the_checked_answer_and_its_sources(cli, model, site, encoders):
    model.say("The Harbour Bridge opened in 1932 [7].")
    done = cli("ask", QUESTION)
    assert (done.status, done.err) == (0, "")
    assert done.out.splitlines() == [
        "The Harbour Bridge opened in 1932 [1].",
        "",
        "[1] Harbour Bridge (published 2020-03-19, read just now)",
        f"    {site.url}/bridge",
    ]


def test_the_json_answer_and_continuing_it(cli, model):
    model.say(ANSWER)
    first = cli("ask", QUESTION, "--json").json
    assert first["grounded"] and first["route"] == "search" and first["claims"][0]["sources"] == [1]
    assert cli("ask", "thanks", "--continue", "--json").json["conversation"] == first["conversation"]
    assert cli("ask", "bye", "--conversation", first["conversation"][:5]).status == 0
    assert len(cli("history", "show", first["conversation"], "--json").json["messages"]) == 6


def test_verbose_times_stages_on_standard_error(cli, model):
    model.say(ANSWER)
    done = cli("ask", QUESTION, "--verbose", "--json")
    assert done.json["answer"]
    assert all(part in done.err for part in (" s  route", " s  total", "Read Harbour Bridge", "Prompt ("))


def test_incognito_leaves_no_home(cli, home):
    assert cli("ask", QUESTION, "--incognito").status == 0
    assert cli("memory", "add", "I like tea", "--incognito").status == 2
    assert not home.exists()


def test_a_first_run_notice_is_part_of_the_answer(cli, monkeypatch):
    monkeypatch.setenv("ASSISTANT_EMBED_MODEL", "absent")
    done = cli("ask", "hi", "--json")
    assert done.status == 0 and "absent is not installed" in done.json["notices"][0]


def test_a_failed_turn_is_an_error_object(cli, model):
    model.respond = lambda request: Say("out of memory", status=500)
    done = cli("ask", "hi", "--json")
    assert done.status == 1 and set(done.json["error"]) == {"code", "message"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_piped_input_is_attached_in_any_encoding(cli, model, encoding):
    cli("ask", "Translate this", "--mode", "chat", stdin="Le café est fermé.\r\n".encode(encoding))
    assert "Le café est fermé." in model.last_prompt


def test_piped_input_loses_its_colour_codes_and_old_line_ends(cli, model):
    cli("ask", "Why?", "--mode", "chat", stdin=b"\x1b[31m1 failed\x1b[0m\r2 passed\r")
    assert "1 failed\n2 passed" in model.last_prompt


def test_piped_input_alone_is_the_message(cli, model):
    model.route(shape="chat")
    assert cli("ask", stdin=b"good morning\n").out == "Hello.\n"
    assert "good morning" in model.last_prompt


@pytest.mark.parametrize(
    ("data", "message"),
    [(bytes(range(256)), "not text"), (b"%PDF-1.4 broken", "piped input"), (b"x" * 20_000_001, "over 20 MB")],
    ids=["binary", "pdf", "huge"],
)
def test_unusable_piped_input_is_named(cli, data, message):
    done = cli("ask", "Sum this up", stdin=data)
    assert done.status == 1 and message in done.err


def test_brackets_stay_and_control_characters_go(cli, model):
    hostile = f"{AWKWARD}\x1b[2J\x07"
    model.say(hostile)
    answered = cli("ask", hostile, "--mode", "chat")
    for text in (answered.out, cli("history", "list").out, cli("history", "show", hostile).err):
        assert AWKWARD in text and "\x1b" not in text and "\x07" not in text


def test_search_needs_no_chat_model(cli, model):
    [passage, *_] = cli("search", QUESTION, "--json", "--model", "absent").json["passages"]
    assert "1932" in passage["text"] and "n" not in passage
    assert not model.requests


def test_finding_nothing_is_not_a_failure(cli):
    done = cli("search", "zebra")
    assert (done.status, done.out) == (0, "") and "Nothing" in done.err


def test_route_reads_a_history_and_sends_nothing_to_the_web(cli, model, site, tmp_path):
    history = [
        {"role": "user", "content": "Who wrote Dune?"},
        {"role": "assistant", "content": "Frank Herbert."},
    ]
    (tmp_path / "history.json").write_text(json.dumps(history), encoding="utf-16")
    model.route({"web": "When did Frank Herbert die?"})
    routed = cli("route", "when did he die?", "--history", tmp_path / "history.json", "--json").json
    assert routed["route"] == "search" and "Herbert" in routed["queries"][0]
    assert not site.requests


@pytest.mark.parametrize("text", ["", "{}", "[1]", '[{"role": "user", "content": 3}]'])
def test_a_malformed_history_is_wrong_usage(cli, tmp_path, text):
    (tmp_path / "history.json").write_text(text)
    assert cli("route", "hi", "--history", tmp_path / "history.json").status == 2


def test_the_help_offers_every_strategy():
    assert set(STRATEGY_NAMES) == set(STRATEGIES)
