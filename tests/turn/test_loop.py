"""The router names the first steps, and the writer answers or takes more."""

import pytest

from assistant import Tool
from assistant.core.answers import NONE_CONFIRMED
from assistant.core.documents import Document
from assistant.turn import loop
from tests.fakes import Say, grant, schema_of

QUESTION = "What is the hometown of the designer of the Tarn Bridge?"
OPEN, BORN = "Where was Edith Marlow born?", "Edith Marlow was born in Kendal."
BOOKING = "Booking for Ottoline Vane, reference QX-482913. Flying with Skerryair."
FEES = "Skerryair charges 12 pounds for each kilogram over 20 kg."


@pytest.fixture
def capable(world):
    world.model.capable, world.model.window = True, 16384
    return world


def call(tool, **arguments):
    return Say(calls=[(tool, arguments)])


def offered(request):
    return [tool["function"]["name"] for tool in request.get("tools", ())]


async def test_a_capable_writer_searches_again_and_keeps_what_it_had(capable):
    capable.model.say(call("web_search", query=OPEN), BORN)
    answer = await capable.ask(QUESTION)
    assert answer.answer == "Edith Marlow was born in Kendal [1]."
    assert answer.queries == answer.sent == capable.site.queries == [QUESTION, OPEN]
    assert answer.steps == [
        {"tool": "web_search", "arguments": {"query": query}} for query in (QUESTION, OPEN)
    ]
    assert "designed by Edith Marlow" in str([r for r in capable.model.requests if "tools" in r][-1])


async def test_a_model_that_cannot_call_tools_gets_one_more_search(world):
    world.model.route("web", {"web_with_that_answer": "where the designer was born"})
    world.model.say({"known": "Edith Marlow designed it.", "search": OPEN}, BORN)
    answer = await world.ask(QUESTION)
    assert (answer.answer, world.site.queries) == ("Edith Marlow was born in Kendal [1].", [QUESTION, OPEN])
    assert not any("tools" in request for request in world.model.requests)


async def test_deep_searches_until_nothing_is_missing(world):
    world.model.say(*({"known": "", "search": query} for query in (OPEN, "Kendal", "")), BORN)
    await world.ask(QUESTION, deep=True)
    assert world.site.queries == [QUESTION, OPEN, "Kendal"]


async def test_two_subjects_are_each_searched_and_both_reach_a_letter(world):
    world.model.route({"web": "Tarn Bridge length"}, {"web": OPEN}, shape="message")
    world.model.say(letter := f"Dear Ida,\n\nThe Tarn Bridge is 503 metres long. {BORN}\n\nLove, Bo")
    answer = await world.ask("write Ida a note with the bridge's length and where its designer was born")
    assert "503 metres" in world.model.last_prompt and "Kendal" in world.model.last_prompt
    assert answer.answer.startswith(letter)


@pytest.mark.parametrize("shares", [False, True])
async def test_a_file_and_the_web_together(capable, tmp_path, shares):
    (booking := tmp_path / "booking.txt").write_text(BOOKING)
    capable.site.article("/bags", "Skerryair bags", FEES)
    capable.restart(share_queries=shares)
    capable.model.route({"web": "Skerryair excess kilogram"})
    capable.model.say(call("calculator", expression="(23 - 20) * 12"), "They will charge 36 pounds.")
    answer = await capable.ask("my suitcase is 23 kg, what will they charge?", files=[booking])
    prompt = str([request for request in capable.model.requests if "tools" in request][-1])
    assert BOOKING in prompt and (FEES in prompt) == shares
    assert answer.sent == capable.site.queries == (["Skerryair excess kilogram"] if shares else [])
    assert [step["tool"] for step in answer.steps] == ["read_document", "web_search", "calculator"]


async def test_a_later_search_that_fails_keeps_the_first_step(capable):
    def respond(request):
        capable.site.close()
        return (
            "It was designed by Edith Marlow."
            if request["messages"][-1]["role"] == "tool"
            else call("web_search", query="Kendal")
        )

    capable.model.respond = respond
    assert "It was designed by Edith Marlow" in (await capable.ask(QUESTION)).answer


async def test_a_writer_that_never_stops_is_made_to_answer(capable, monkeypatch):
    monkeypatch.setattr(loop, "_ROUNDS", 2)
    capable.model.say(call("calculator", expression="1 + 1"), call("calculator", expression="2 + 2"), BORN)
    answer = await capable.ask(OPEN)
    assert (answer.status, answer.answer) == ("limited", "Edith Marlow was born in Kendal [1].")
    assert "limit on rounds" in answer.notices[0]


async def test_no_page_can_make_code_or_a_tool_run(capable):
    rung = []

    def ring() -> None:
        """Ring the bell."""
        rung.append(True)

    capable.restart(sandbox="auto", session={"tools": [Tool(ring)], "strategy": "direct", "approve": grant})
    capable.model.say(Say(calls=[("ring", {}), ("python", {"code": "print(1)"})]), BORN)
    answer = await capable.ask(OPEN)
    assert not {"ring", "python"} & {name for request in capable.model.requests for name in offered(request)}
    assert ([step.ok for step in answer.trajectory.steps], rung) == ([True, False, False], [])
    capable.model.route("web", "ring")
    capable.model.say(call("ring"), BORN)
    await capable.ask(f"{OPEN} Then ring the bell.")
    assert rung == [True]


async def test_small_talk_is_offered_no_tools(capable):
    await capable.ask("hi")
    assert [(schema_of(r), offered(r)) for r in capable.model.requests] == [("Route", []), (None, [])]


async def test_a_question_about_the_user_s_files_sees_no_cached_page_and_a_short_file_whole(world):
    world.services.library.keep(Document("http://old.test/rent", "Rents", "The rent is 15 pounds."), "web")
    text = "# Flat\n\nThe rent is 940 pounds.\n\n# Keys\n\nTwo were handed over."
    world.services.library.keep(Document("file:///lease.md", "Lease", text), "document")
    world.model.route("my_files")
    await world.ask("How much is the rent?")
    assert "Two were handed over" in world.model.last_prompt and "15 pounds" not in world.model.last_prompt


async def test_a_damaged_attachment_beside_a_good_one_is_named_and_left_out(world, tmp_path):
    (good := tmp_path / "note.txt").write_text(BORN)
    (bad := tmp_path / "scan.pdf").write_bytes(b"%PDF-1.7 broken")
    world.model.say(BORN)
    answer = await world.ask(OPEN, files=[bad, good])
    assert answer.grounded and answer.notices[0].startswith("scan.pdf was left out.")
    assert str(tmp_path) not in answer.notices[0]


async def test_lines_that_repeat_and_a_long_message_are_left_as_they_are(world):
    verse = "Row, boys\nRow for home\nThe tide is out\nRow, boys\nRow for home\nThe end"
    message = f"{'Some words. ' * 40}Call it Zennor. {'More words. ' * 40}"
    world.model.route(shape="text")
    world.model.say(verse)
    assert (await world.ask(message)).answer == verse
    assert all("Call it Zennor" in request["messages"][-1]["content"] for request in world.model.requests)


async def test_a_fact_that_the_model_gives_with_no_step_is_not_shown_as_sourced(world):
    world.model.route()
    world.model.say("Lima is the capital of Peru.")
    assert (await world.ask("Peru capital?")).answer == f"{NONE_CONFIRMED}\n\nLima is the capital of Peru."


async def test_a_letter_is_checked_against_the_sources_of_several_earlier_answers(world, encoders):
    facts = ["The Tarn Bridge is 503 metres long.", "Edith Marlow was born in Kendal."]
    world.model.say(*facts, " ".join(facts))
    await world.ask("How long is the Tarn Bridge?")
    await world.ask("Where was Edith Marlow born?")
    world.model.route(shape="message")
    letter = await world.ask("Put all that in a note")
    assert {source.url for source in letter.sources} == {world.bridge, world.designer}
