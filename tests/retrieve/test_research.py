from dataclasses import replace

import pytest

from assistant.core.documents import Document
from assistant.core.events import ignore
from assistant.core.filter import EVERYWHERE
from tests.world import BRIDGE


@pytest.mark.parametrize("reranked", [True, False])
async def test_a_note_stands_beside_web_pages_only_if_it_answers(world, request, reranked):
    if reranked:
        request.getfixturevalue("encoders")
    notes = {"Diary": "I was late when the shop did not open.", "Trip": "The Tarn Bridge opened in May 1932."}
    for title, text in notes.items():
        world.services.library.keep(Document(f"file:///{title}.md", title, text), "document")
    ranking = (
        await world.services.research.web("When did the Tarn Bridge open?", EVERYWHERE, ignore)
    ).ranking
    assert {item.passage.title for item in ranking if item.passage.origin == "document"} == {"Trip"}


async def test_the_whole_text_is_given_only_of_what_may_be_seen(world):
    research = world.services.research
    world.services.library.keep(Document("file:///a.md", "a", "A note."), "document")
    page, _ = await research.open(world.bridge, ignore)
    assert BRIDGE in research.whole_text(page.url)
    assert [research.whole_text(url) for url in ("file:///a.md", "file:///b.md")] == ["A note.", ""]
    assert replace(research, origins=()).whole_text("file:///a.md") == ""
