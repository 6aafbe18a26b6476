"""Incognito reads facts and documents, reads no saved conversation, and changes nothing."""

import tempfile

import pytest

from assistant.core.answers import Answer
from assistant.core.errors import UsageError
from assistant.core.events import ignore
from assistant.library.importing import add_to_library
from tests.store.support import erase

FACT = "My dentist is Mrs Abernethy"


def everything_in(store):
    tables = store.rows("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name: store.rows(f"SELECT * FROM {name}") for (name,) in tables}


@pytest.fixture
async def saved(world, tmp_path):
    """A home with one of everything. The world is then incognito."""
    services = world.services
    (note := tmp_path / "kiln.md").write_text("The kiln is fired on Thursdays.")
    await add_to_library(services.library, services.vectors, services.fetcher, [str(note)], ignore)
    conversation = services.conversations.create("Holiday")
    turn = services.conversations.begin_turn(conversation, "We chose the ferry to Stromness.")
    services.conversations.finish_turn(turn, Answer("Noted."), private=True)
    services.memory.messages.search("ferry")
    services.facts.add(FACT, source="test")
    (outputs := services.settings.home / "outputs" / conversation).mkdir(parents=True)
    (outputs / "list.txt").write_text(FACT)
    world.restart(incognito=True)
    return services


async def test_only_its_own_messages_are_found(world, saved):
    messages = world.services.memory.messages
    assert (messages.search("ferry"), messages.conversations_holding("ferry")) == ([], set())
    await world.ask("The ferry is late", mode="chat")
    assert messages.search("ferry")[0].text == "The ferry is late"
    assert not any("Stromness" in found.text for found in messages.search("ferry"))


async def test_reading_changes_no_row(world, saved, tmp_path):
    before = everything_in(saved.store)
    (tmp_path / "kiln.md").write_text("The kiln is fired on Fridays.")
    assert [fact.text for fact in world.services.memory.fact_search.search("dentist")] == [FACT]
    assert await world.services.search("When is the kiln fired?", ignore, local=True)
    assert (await world.ask("When did the Tarn Bridge open?")).sources
    assert everything_in(saved.store) == before


async def test_every_way_of_changing_something_is_refused(world, saved, tmp_path):
    services, before = world.services, everything_in(saved.store)
    [fact], [conversation] = saved.facts.items(), saved.conversations.items()
    for change in (
        lambda: services.facts.add("I keep bees", source="test"),
        lambda: services.facts.undo(fact),
        lambda: services.eraser.plan_facts([fact.id]),
        lambda: erase(services.eraser, "facts", [fact.id]),
        lambda: erase(services.eraser, "conversation", conversation.id),
        lambda: erase(services.eraser, "removal", [str(tmp_path / "kiln.md")]),
        lambda: services.vectors.rebuild(ignore),
    ):
        with pytest.raises(UsageError, match="incognito"):
            change()
    with pytest.raises(UsageError, match="incognito"):
        await add_to_library(services.library, services.vectors, services.fetcher, [str(tmp_path)], ignore)
    assert everything_in(saved.store) == before
    assert saved.eraser.outputs.of(conversation.id)
    assert saved.vectors.nearest("kiln", 1)


@pytest.mark.parametrize("incognito", [True, False])
async def test_what_code_writes_is_closed_to_others(world, bubblewrap, tmp_path, monkeypatch, incognito):
    (shared := tmp_path / "shared").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(shared))
    world.restart(incognito=incognito, sandbox="bubblewrap", home=shared / "new" / "home")
    sandbox = world.services.new_sandbox("sums")
    try:
        [file] = (await sandbox.run("import os; os.mkdir('a'); open('a/b.txt', 'w').write('7')")).files
    finally:
        await sandbox.aclose()
    assert file.read_text() == "7"
    assert {folder.stat().st_mode & 0o777 for folder in file.parents if shared in folder.parents} == {0o700}
    assert (shared / "new").exists() != incognito
