import json

import pytest

from assistant.app.watching import Watcher
from assistant.core.errors import UsageError
from assistant.core.events import ignore
from assistant.export.history import export_facts
from assistant.memory.facts import Facts
from assistant.memory.importing import import_facts
from tests.store.support import erase
from tests.tables.invoices import write

SECRET = "Zanzibar"


@pytest.fixture
async def spaces(world, tmp_path):
    house = write(tmp_path / "house", {"offer.txt": f"The deadline for the {SECRET} Road offer is 3 May."})
    thesis = write(tmp_path / "thesis", {"plan.txt": "The deadline for the thesis is 9 June."})
    await world.services.save_space("house", [str(house)], None, None, ignore)
    await world.services.save_space("thesis", [str(thesis)], None, "Write formally.", ignore)
    await world.services.save_space("news", None, None, None, ignore)
    world.restart(session={"space": "house"})
    world.model.route({"remember": f"my deadline is at {SECRET} Road"})
    await world.ask(f"Remember that my deadline is at {SECRET} Road")
    world.model.requests.clear()
    return house


@pytest.mark.parametrize("space", ["thesis", "news"])
@pytest.mark.parametrize("action", [["web"], ["my_files"], ["my_chats"], []])
async def test_nothing_of_another_space_reaches_the_model(world, spaces, space, action):
    world.restart(session={"space": space})
    world.model.route(*action)
    await world.ask("When is my deadline?")
    assert world.model.requests and SECRET not in str(world.model.requests)


@pytest.mark.parametrize("tool", ["search_library", "recall_memory"])
async def test_nor_through_a_strategy_s_tools(world, spaces, tool):
    from tests.fakes import Say

    for n in range(60):  # Too many to be shown unasked.
        world.services.facts.add(f"my deadline {n} makes me nervous", source="added by you")
    world.restart(session={"space": "thesis"})
    world.model.say(Say(calls=[(tool, {"query": "deadline"})]), "The deadline for the thesis is 9 June.")
    answer = await world.ask("When is my deadline?", strategy="tools")
    assert "deadline" in answer.trajectory.steps[0].observation and SECRET not in str(world.model.requests)


@pytest.mark.parametrize("space", ["house", None])
@pytest.mark.parametrize("action", [["my_files"], ["my_chats"], []])
async def test_its_own_space_and_no_space_see_it(world, spaces, space, action):
    world.restart(session={"space": space})
    world.model.route(*action)
    await world.ask("When is my deadline?")
    assert SECRET in world.model.last_prompt


async def test_a_conversation_stays_in_its_space_with_its_instructions(world, spaces):
    world.restart(session={"space": "Thesis"})
    conversation = (await world.ask("When is the deadline?")).conversation
    world.restart(session={"conversation": conversation})
    await world.ask("And the deadline again?")
    assert "Write formally." in world.model.last_prompt and SECRET not in str(world.model.requests)
    assert world.site.queries == []
    world.restart(session={"conversation": conversation, "space": "house"})
    assert "not in the space “house”" in (await world.turn("And now?")).error.message


async def test_a_question_cannot_widen_the_space(world, spaces):
    world.restart(session={"space": "thesis"})
    for within in (
        world.services.filter((), [str(spaces)], None),
        world.services.filter(["a.example"], (), None),
    ):
        assert "is not in the space" in (await world.turn("When?", within=within)).error.message


async def test_removing_a_space_erases_no_document_or_conversation(world, spaces):
    services = world.services
    services.spaces.remove("house")
    assert [(item.turns, item.space) for item in services.conversations.items()] == [(1, None)]
    assert len(services.library.items()) == 2 and [s.name for s in services.spaces.items()] == [
        "news",
        "thesis",
    ]


@pytest.mark.parametrize("going", ["conversation", "space"])
async def test_a_fact_stays_out_of_other_spaces_when_its_origin_goes(world, spaces, going):
    services = world.services
    if going == "space":
        services.spaces.remove("house")
    else:
        erase(services.eraser, "conversation", services.conversations.items()[0].id)
    for space in ("thesis", None):
        world.restart(session={"space": space})
        world.model.route()
        await world.ask("When is my deadline?")
        assert (SECRET in str(world.model.requests)) == (space is None)


async def test_a_fact_keeps_its_space_through_an_export(world, spaces, tmp_path):
    facts = world.services.facts
    (file := tmp_path / "facts.json").write_text(json.dumps(export_facts(facts)))
    erase(world.services.eraser, "facts", [fact.id for fact in facts.items()])
    assert import_facts(facts, file).added == 1
    assert [len(Facts(facts.store, space).items()) for space in ("house", "thesis")] == [1, 0]


async def test_a_space_is_not_removed_from_under_its_watch(world, spaces):
    await Watcher(world.services).add("When is the deadline?", space="house")
    with pytest.raises(UsageError, match="When is the deadline"):
        world.services.spaces.remove("house")
    assert world.services.spaces.find("house")
