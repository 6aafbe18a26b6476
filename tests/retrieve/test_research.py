from dataclasses import replace

import pytest

from assistant.core.documents import Document
from assistant.core.events import ignore
from assistant.core.intent import Message
from assistant.privacy.gate import PrivacyGate
from assistant.retrieve import gathering
from assistant.retrieve.packing import pack
from assistant.understand.queries import as_typed
from tests.world import BRIDGE


async def find(world, intent):
    return await world.services.research.find(intent, PrivacyGate(Message("")), ignore)


@pytest.mark.parametrize("reranked", [True, False])
async def test_a_note_stands_beside_web_pages_only_if_it_answers(world, request, reranked):
    if reranked:
        request.getfixturevalue("encoders")
    notes = {"Diary": "I was late when the shop did not open.", "Trip": "The Tarn Bridge opened in May 1932."}
    for title, text in notes.items():
        world.services.library.keep(Document(f"file:///{title}.md", title, text), "document")
    [ranking] = (await find(world, as_typed("When did the Tarn Bridge open?"))).rankings
    assert {item.passage.title for item in ranking if item.passage.origin == "document"} == {"Trip"}


async def test_each_side_has_its_own_ranking(world):
    sides = ("Where Marlow studied engineering", "How long the Tarn Bridge is")
    found = await find(world, replace(as_typed("Tarn Bridge Edith Marlow"), sides=sides))
    assert [ranking[0].passage.title for ranking in found.rankings[1:]] == ["Edith Marlow", "Tarn Bridge"]


async def test_a_comparison_is_ranked_by_its_question_and_keeps_the_best_of_each_side(world, encoders):
    compared = "A ferry costs less than a bridge to build, but more to run."
    about = [
        f"The ferry {name} is a ferry that has sailed since {1950 + n}." for n, name in enumerate("ABCDEF")
    ]
    for n, text in enumerate([*about, compared]):
        world.services.library.keep(Document(f"file:///{n}.md", f"Note {n}", text), "document")
    intent = replace(as_typed("Which costs more to run?", "library"), sides=("ferry A", "ferry F"))
    found = await gathering.find(world.services.research, intent, PrivacyGate(Message("")), ignore)
    assert [item.passage.text for item in pack(found, 170)] == [compared, about[0], about[5]]


async def test_the_whole_text_is_given_only_of_what_may_be_seen(world):
    research = world.services.research
    world.services.library.keep(Document("file:///a.md", "a", "A note."), "document")
    page, _ = await research.open(world.bridge, ignore)
    assert BRIDGE in research.whole_text(page.url)
    assert [research.whole_text(url) for url in ("file:///a.md", "file:///b.md")] == ["A note.", ""]
    assert replace(research, origins=()).whole_text("file:///a.md") == ""
