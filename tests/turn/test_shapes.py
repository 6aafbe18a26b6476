import pytest

from assistant.core.answers import NONE_CONFIRMED
from assistant.core.events import Routed
from assistant.turn.shapes import SHAPES
from tests.fakes import Say

KETTLE = "Unplug the Fell kettle. Fill the Fell kettle with vinegar. Rinse the Fell kettle twice."
STEPS = "1. Unplug the Fell kettle.\n2. Fill the Fell kettle with vinegar.\n3. Rinse the Fell kettle twice."


async def test_steps_are_each_checked_and_their_page_is_listed_once(world):
    url = world.site.article("/kettle", "Descaling", KETTLE)
    world.model.route("web", shape="steps")
    world.model.say(STEPS)
    answer = await world.ask("How do I descale the Fell kettle?")
    assert answer.answer == STEPS.replace("e.", "e [1].").replace("r.", "r [1].")
    assert [source.url for source in answer.sources] == [url]
    assert world.seen(Routed)[0].shape == "steps"


async def test_a_fact_from_a_passage_on_another_event_is_not_grounded(world, encoders):
    said = "Senator Ida Roe was shot in Wexmoor in 1968, during her race for president."
    world.site.article("/roe", "Senators who were attacked", said)
    world.model.respond = lambda request: said
    answer = await world.ask("Which senator was nearly assassinated this week?")
    assert not answer.grounded


async def test_a_how_to_about_an_attached_manual_is_answered_from_it_alone(world, tmp_path):
    (manual := tmp_path / "kettle.md").write_text(KETTLE)
    world.model.route(shape="steps")
    world.model.say(STEPS)
    answer = await world.ask("how do i descale it", files=[manual])
    assert ([source.url for source in answer.sources], world.site.queries) == ([manual.as_uri()], [])


async def test_a_comparison_searches_each_side(world):
    world.site.article("/skerry", "Skerry Viaduct", "The Skerry Viaduct is 212 metres long.")
    world.model.route({"web": "Tarn Bridge"}, {"web": "Skerry Viaduct"}, shape="compare")
    await world.ask("Which is longer, the bridge or the viaduct?")
    assert {"Skerry Viaduct", "Tarn Bridge"} == set(world.site.queries)
    assert all(fact in world.model.last_prompt for fact in ("503 metres", "212 metres", "Markdown table"))


async def test_a_rework_keeps_the_sources_and_searches_nothing(world, encoders):
    world.model.say("The Tarn Bridge opened in 1932.", "- Tarn Bridge: opened in 1932")
    await world.ask("When did the Tarn Bridge open?")
    before = len(world.site.requests)
    world.model.route()
    answer = await world.ask("Make that a list")
    assert (answer.answer, answer.sources[0].url) == ("- Tarn Bridge: opened in 1932 [1]", world.bridge)
    assert (len(world.site.requests), answer.queries) == (before, [])


async def test_a_chat_answer_says_that_its_sources_were_not_read(world):
    code = "```python\nrow = rows [1]\n```"
    world.model.say(f"Tides are strong [1].\n\n{code}\n\nSources:\n[1] Firth Review, 2021.\n[2] Tides Today")
    answer = await world.ask("Tell me about tides", mode="chat")
    assert (code in answer.answer, "Firth Review" in answer.answer, answer.sources) == (True, True, [])
    assert "from the model's memory" in answer.notices[0]


async def test_citations_in_the_user_s_own_text_are_left(world):
    world.model.say("Tides are strong [1].")
    assert (await world.ask("Fix: tides is strong [1]", mode="chat")).answer == "Tides are strong [1]."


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
    world.model.route({"summarise": "trial.md"}, shape="summary")
    world.model.say(verdict)
    answer = await world.ask("Summarise this", files=[file])
    assert (verdict in world.model.last_prompt, answer.usage.model_calls, answer.grounded) == (True, 2, True)
    assert "% of the text" in answer.notices[0]


async def test_an_answer_that_no_installed_model_can_read_says_so_and_lists_its_pages(world):
    world.model.say("Edith Marlow designed the Tarn Bridge.")
    answer = await world.ask("Who designed the Tarn Bridge?")
    assert (answer.answer, answer.grounded) == (
        f"{NONE_CONFIRMED}\n\nEdith Marlow designed the Tarn Bridge.",
        False,
    )
    assert answer.sources[0].url == world.bridge


async def test_a_bare_item_never_gives_way_to_a_quote(world, encoders):
    world.site.article(
        "/roe", "Ida Roe", "Ida Roe is a Welsh singer, songwriter and producer. Bo Lind is a drummer."
    )
    world.model.route("web", shape="list")
    world.model.say("- singer\n- songwriter\n- drummer")
    assert "contradicted" not in [
        claim.verdict for claim in (await world.ask("What jobs has Ida Roe?")).claims
    ]


async def test_an_answer_that_was_cut_stays_as_far_as_it_came(world):
    world.site.article("/kettle", "Descaling", KETTLE)
    world.model.say(Say(f"{STEPS}\n4. Dry the", finish="length"))
    answer = await world.ask("How do I descale the Fell kettle?")
    assert ("4. Dry the" in answer.answer, answer.status, answer.grounded) == (True, "limited", False)


@pytest.mark.parametrize("capable", [False, True])
@pytest.mark.parametrize("window", [2048, 8192])
async def test_a_fast_model_s_evidence_leaves_room_for_the_rest(world, monkeypatch, window, capable):
    monkeypatch.setattr("assistant.models.profile.measured_speed", lambda *_: 900.0)
    world.model.window, world.model.capable = window, capable
    lines = (
        f"The council approved {n} new homes in Nether Quay on 4 May, the mayor said." for n in range(400)
    )
    world.site.article("/homes", "Homes", "\n".join(lines))
    world.model.route("web", shape=max(SHAPES, key=lambda name: SHAPES[name].seconds))
    assert not any("window" in notice for notice in (await world.ask("Nether Quay homes")).notices)
