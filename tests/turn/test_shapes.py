import pytest

from assistant.core.events import Routed
from assistant.models.policy import Policy
from assistant.models.profile import Profile
from assistant.models.prompt import Part, fit
from assistant.prompts.answers import SHAPES, WANTS, from_sources
from assistant.prompts.opening import opening
from tests.fakes import Say

KETTLE = "Unplug the Fell kettle. Fill the Fell kettle with vinegar. Rinse the Fell kettle twice."
STEPS = "1. Unplug the Fell kettle.\n2. Fill the Fell kettle with vinegar.\n3. Rinse the Fell kettle twice."


async def test_steps_are_each_checked_and_their_page_is_listed_once(world):
    url = world.site.article("/kettle", "Descaling", KETTLE)
    world.model.route("search", shape="steps")
    world.model.say(STEPS)
    answer = await world.ask("How do I descale the Fell kettle?")
    assert answer.answer == STEPS.replace("e.", "e [1].").replace("r.", "r [1].")
    assert [source.url for source in answer.sources] == [url]
    assert world.seen(Routed)[0].shape == "steps"


@pytest.mark.parametrize(
    "cut", ["\n4. Dry the", "\n```sh\ndescale --all\ndescale --ri", "\n4. Then run:\n```sh\ndesc"]
)
async def test_a_list_is_never_cut_in_an_item(world, cut):
    world.site.article("/kettle", "Descaling", KETTLE)
    world.model.route("search", shape="steps")
    world.model.say(Say(STEPS + cut, finish="length"))
    answer = await world.ask("How do I descale the Fell kettle?")
    assert answer.answer.endswith("twice [1].")
    assert answer.status == "limited"


async def test_a_fact_from_a_passage_on_another_event_is_not_grounded(world, encoders):
    said = "Senator Ida Roe was shot in Wexmoor in 1968, during her race for president."
    world.site.article("/roe", "Senators who were attacked", said)
    world.model.respond = lambda request: said
    answer = await world.ask("Which senator was nearly assassinated this week?")
    assert not answer.grounded


async def test_a_how_to_about_an_attached_manual_is_answered_from_it_alone(world, tmp_path):
    (manual := tmp_path / "kettle.md").write_text(KETTLE)
    world.model.route("software", shape="steps")
    world.model.say(STEPS)
    answer = await world.ask("how do i descale it", files=[manual])
    assert ([source.url for source in answer.sources], world.site.queries) == ([manual.as_uri()], [])


async def test_the_router_cannot_turn_a_question_about_a_sheet_into_a_report(world, tmp_path):
    (sheet := tmp_path / "sales.csv").write_text("month,revenue\nMay,12\nJune,30\n")
    world.model.route("my_documents", shape="report")
    await world.ask("Add up the revenue", files=[sheet])
    assert world.seen(Routed)[0].shape == "list"


async def test_a_comparison_searches_each_side(world):
    world.site.article("/skerry", "Skerry Viaduct", "The Skerry Viaduct is 212 metres long.")
    world.model.route("search", shape="compare", sides=["Tarn Bridge", "Skerry Viaduct"])
    await world.ask("Which is longer, the bridge or the viaduct?")
    assert {"Skerry Viaduct", "Tarn Bridge"} < set(world.site.queries)
    assert all(fact in world.model.last_prompt for fact in ("503 metres", "212 metres", "Markdown table"))


async def test_a_long_message_is_searched_as_the_model_s_query(world):
    world.model.route("search", queries=["Tarn Bridge opening"])
    await world.ask(
        "We were talking over dinner last night, as one does. " * 5 + "When did that bridge open?"
    )
    assert world.site.queries == ["Tarn Bridge opening"]


async def test_a_rework_keeps_the_sources_and_searches_nothing(world, encoders):
    world.model.say("The Tarn Bridge opened in 1932.", "- Tarn Bridge: opened in 1932")
    await world.ask("When did the Tarn Bridge open?")
    before = len(world.site.requests)
    world.model.route("rework")
    answer = await world.ask("Make that a list")
    assert (answer.answer, answer.sources[0].url) == ("- Tarn Bridge: opened in 1932 [1]", world.bridge)
    assert (len(world.site.requests), answer.queries) == (before, [])


async def test_an_answer_that_changes_with_time_says_as_of_when(world):
    world.model.route("news")
    world.model.say("The Tarn Bridge is 503 metres long.")
    assert (await world.ask("How long is the Tarn Bridge now?")).answer.endswith("As of 2024-05-01.")


async def test_a_chat_answer_shows_no_source_that_was_not_read(world):
    code = "```python\nrow = rows [1]\n```"
    world.model.say(f"Tides are strong [1].\n\n{code}\n\nSources:\n[1] Firth Review, 2021.\n[2] Tides Today")
    answer = await world.ask("Tell me about tides", mode="chat")
    assert answer.answer == f"Tides are strong.\n\n{code}"
    assert "citations were removed" in answer.notices[0]


async def test_citations_in_the_user_s_own_text_are_left(world):
    world.model.say("Tides are strong [1].")
    assert (await world.ask("Fix: tides is strong [1]", mode="chat")).answer == "Tides are strong [1]."


@pytest.mark.parametrize(("billions", "fuller"), [(3, False), (8, True)])
async def test_a_large_model_is_asked_for_more_and_a_fact_is_never_cut(world, billions, fuller):
    world.model.parameters = billions * 10**9
    world.model.say("The Tarn Bridge opened in 1932. It was designed by Edith Marlow.")
    answer = await world.ask("When did the Tarn Bridge open?")
    assert answer.answer == "The Tarn Bridge opened in 1932 [1]. It was designed by Edith Marlow [1]."
    assert (SHAPES["fact"].fuller in world.model.last_prompt) == fuller


@pytest.mark.parametrize("shape", WANTS.values())
@pytest.mark.parametrize("window", [2048, 4096, 8192])
def test_a_fast_model_s_evidence_leaves_room_for_the_opening_and_the_reply(shape, window):
    policy = Policy.of(Profile("fast", window, reading_speed=900))
    text = "The council approved 340 new homes in Nether Quay on 4 May, the mayor said. " * 400
    request = from_sources(
        text[: policy.characters(SHAPES[shape].characters)], f"Why?\n{SHAPES[shape].instruction}"
    )
    reply = min(policy.tokens(SHAPES[shape].tokens), window // 3)
    assert fit([*opening(), Part("request", "user", request)], window - reply)[1] == []


async def test_a_long_text_is_summarised_in_one_call_that_sees_its_conclusion(
    world, tmp_path, encoders, monkeypatch
):
    monkeypatch.setattr("assistant.models.profile.measured_speed", lambda *_: None)
    parts = [
        f"## Plot {n}\n\nPlot {n} was sown with barley and measured weekly. " + "Rain fell. " * 30
        for n in range(90)
    ]
    verdict = "We conclude that early sowing is best, and recommend it."
    parts.insert(71, f"## Conclusion\n\n{verdict}")
    (file := tmp_path / "trial.md").write_text("\n\n".join(parts))
    world.model.route("summarise")
    world.model.say(verdict)
    answer = await world.ask("Summarise this", files=[file])
    assert (verdict in world.model.last_prompt, answer.usage.model_calls, answer.grounded) == (True, 2, True)
    assert "% of the text" in answer.notices[0]


async def test_an_answer_that_no_installed_model_can_read_is_marked_and_not_withheld(world):
    world.model.say("Edith Marlow designed the Tarn Bridge.")
    answer = await world.ask("Who designed the Tarn Bridge?")
    assert (answer.answer, answer.grounded) == ("Edith Marlow designed the Tarn Bridge [unverified].", False)
    assert answer.sources[0].url == world.bridge


async def test_a_bare_item_never_gives_way_to_a_quote(world, encoders):
    world.site.article(
        "/roe", "Ida Roe", "Ida Roe is a Welsh singer, songwriter and producer. Bo Lind is a drummer."
    )
    world.model.route("search", shape="list")
    world.model.say("- singer\n- songwriter\n- drummer")
    assert "contradicted" not in [
        claim.verdict for claim in (await world.ask("What jobs has Ida Roe?")).claims
    ]
