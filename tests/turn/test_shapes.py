import pytest

from assistant.core.events import Routed
from tests.fakes import Say

KETTLE = "Unplug the Fell kettle. Fill the Fell kettle with vinegar. Rinse the Fell kettle twice."
STEPS = "1. Unplug the Fell kettle.\n2. Fill the Fell kettle with vinegar.\n3. Rinse the Fell kettle twice."


async def test_a_fact_ends_with_the_sentence_that_answers(world):
    world.model.say("The Tarn Bridge opened in 1932. The sources confirm this.")
    answer = await world.ask("When did the Tarn Bridge open?")
    assert (answer.answer, answer.grounded) == ("The Tarn Bridge opened in 1932 [1].", True)


async def test_steps_are_each_checked_and_their_page_is_listed_once(world):
    url = world.site.article("/kettle", "Descaling", KETTLE)
    world.model.route("search", shape="steps")
    world.model.say(STEPS)
    answer = await world.ask("How do I descale the Fell kettle?")
    assert answer.answer == STEPS.replace("e.", "e [1].").replace("r.", "r [1].")
    assert [source.url for source in answer.sources] == [url]
    assert world.seen(Routed)[0].shape == "steps"


@pytest.mark.parametrize("cut", ["\n4. Dry the", "\n```sh\ndescale --all\ndescale --ri"])
async def test_a_list_is_never_cut_in_an_item(world, cut):
    world.site.article("/kettle", "Descaling", KETTLE)
    world.model.route("search", shape="steps")
    world.model.say(Say(STEPS + cut, finish="length"))
    answer = await world.ask("How do I descale the Fell kettle?")
    assert answer.answer.endswith("twice [1].")
    assert answer.status == "limited"


async def test_a_step_that_stops_before_its_command_is_finished(world):
    world.site.article("/kettle", "Descaling", f"{KETTLE} Then run fellctl descale.")
    world.model.route("search", shape="steps")
    world.model.say(f"{STEPS}\n4. Then run:", "```\nfellctl descale\n```")
    answer = await world.ask("How do I descale the Fell kettle?")
    assert answer.answer.endswith("```\nfellctl descale\n```")
    assert answer.status == "complete"


async def test_a_fact_from_a_passage_on_another_event_is_not_grounded(world, encoders):
    said = "Senator Ida Roe was shot in Wexmoor in 1968, during her race for president."
    world.site.article("/roe", "Senators who were attacked", said)
    world.model.respond = lambda request: said
    answer = await world.ask("Which senator was nearly assassinated this week?")
    assert not answer.grounded
    assert "The sources say this, but may not answer the question." in answer.notices


async def test_a_how_to_of_invented_commands_is_withheld(world):
    world.site.article("/kettle", "Descaling", KETTLE)
    world.model.route("search", shape="steps")
    invented = "".join(f"\n{n}. Then run:\n```\nkettle --wipe {n}\n```" for n in (2, 3, 4))
    world.model.say(f"1. Unplug the Fell kettle.{invented}")
    answer = await world.ask("How do I descale the Fell kettle?")
    assert "--wipe" not in answer.answer
    assert KETTLE in answer.answer


async def test_a_reply_that_opens_as_the_router_would_loses_that_line(world):
    world.model.say('{"do":{"action":"search"}}\n\nThe Tarn Bridge opened in 1932.')
    assert (await world.ask("When did the Tarn Bridge open?")).answer == "The Tarn Bridge opened in 1932 [1]."


async def test_a_comparison_searches_each_side(world):
    world.site.article("/skerry", "Skerry Viaduct", "The Skerry Viaduct is 212 metres long.")
    world.model.route("search", shape="compare", queries=["Tarn Bridge", "Skerry Viaduct"])
    await world.ask("Which is longer, the bridge or the viaduct?")
    assert {"Skerry Viaduct", "Tarn Bridge"} < set(world.site.queries)
    assert all(fact in world.model.last_prompt for fact in ("503 metres", "212 metres", "Markdown table"))


async def test_a_long_message_is_searched_as_the_model_s_query(world):
    world.model.route("search", queries=["Tarn Bridge opening"])
    await world.ask(
        "We were talking over dinner last night, as one does. " * 5 + "When did that bridge open?"
    )
    assert world.site.queries == ["Tarn Bridge opening"]


async def test_a_rework_keeps_the_sources_and_searches_nothing(world):
    world.model.say("The Tarn Bridge opened in 1932.", "- Tarn Bridge: opened in 1932")
    await world.ask("When did the Tarn Bridge open?")
    before = len(world.site.requests)
    world.model.route("rework")
    answer = await world.ask("Make that a list")
    assert (answer.answer, answer.sources[0].url) == ("- Tarn Bridge: opened in 1932 [1]", world.bridge)
    assert (len(world.site.requests), answer.queries) == (before, [])


async def test_a_translation_keeps_the_sources_and_is_unchecked_not_wrong(world):
    world.model.say(
        "The Tarn Bridge opened in 1932.", german := "Die Brücke wurde 1932 eröffnet und ist nicht neu."
    )
    await world.ask("When did the Tarn Bridge open?")
    world.model.route("rework", language="de")
    answer = await world.ask("auf Deutsch")
    assert (answer.answer, answer.grounded, answer.sources[0].url) == (german, False, world.bridge)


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
