"""What a release stored opens whole in every later one. The archives here are never rewritten."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from assistant.config import load_settings
from assistant.library.syncing import sync_stored


@pytest.mark.parametrize("format", [1, 4, 11])
async def test_a_stored_home_opens_whole(world, home, format):
    shutil.unpack_archive(Path(__file__).with_name(f"home-{format}.zip"), home)
    assert load_settings().instructions == "Use metric units."
    services = world.services
    assert [(item.title, item.origin) for item in services.library.items()] == [
        ("Lease", "document"),
        ("Tarn Bridge", "web"),
    ]
    assert [fact.text for fact in services.facts.items()] == ["I live in York"]
    [conversation] = services.conversations.items()
    first, second = services.conversations.turns(conversation.id)
    assert (first.message, first.answer.answer) == (
        "When did the Tarn Bridge open?",
        "It opened in 1932 [1].",
    )
    assert first.answer.sources[0].text.startswith("The Tarn Bridge opened in 1932.")
    assert [claim.verdict for claim in first.answer.claims] == ["supported"]
    assert (first.private, second.private) == (False, True)
    assert services.conversations.summary(conversation.id) == ("We spoke about a bridge.", first.id)
    assert first.attached.piped == "A piped note." * (format >= 2)
    [fact] = services.facts.items()
    assert [old.text for old in services.facts.earlier_versions(fact.id)] == ["I live in Leeds"] * (
        format >= 4
    )
    # Opening makes no vectors. The first search does.
    assert bool(services.store.value("SELECT 1 FROM piece_vectors")) == (format >= 4)
    assert services.memory.messages.search("1932")[0].text == first.answer.answer
    assert services.store.value("SELECT count(*) FROM piece_vectors") == 4
    assert services.memory.fact_search.search("York") == [fact]

    world.restart(session={"conversation": conversation.id})
    world.model.say("The rent is 940 pounds.")
    assert (await world.ask("How much is the rent?", mode="library")).sources[0].title == "Lease"
    assert world.services.vectors.nearest("rent 940 pounds", 1)[0].title == "Lease"


@pytest.mark.parametrize(("original", "kept"), [("The rent is 990.", "990"), (None, "940")])
async def test_a_file_that_the_first_release_added_is_followed_if_it_is_there(
    world, home, tmp_path, original, kept
):
    shutil.unpack_archive(Path(__file__).with_name("home-1.zip"), home)
    lease = tmp_path / "my léase.md"
    if original:
        lease.write_text(original)
    with closing(sqlite3.connect(home / "assistant.db")) as db, db:
        db.execute("UPDATE documents SET url = ? WHERE origin = 'document'", (lease.as_uri(),))
    library = world.services.library
    sync_stored(library)
    assert kept in library.document(library.lookup(lease.as_uri()).id).text
