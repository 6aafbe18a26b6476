import os

import pytest

from assistant.core.documents import Document
from assistant.core.events import ignore
from assistant.library.chunking import chunk
from assistant.models import reranker
from assistant.models.encoders import MULTILINGUAL_RERANKER
from tests.store.support import Home

# Found now, before any test is given a cache of its own.
INSTALLED = MULTILINGUAL_RERANKER.folder() if MULTILINGUAL_RERANKER.installed() else None
NOTES = {
    "boiler": "Die Heizung im Keller wird jedes Jahr im Oktober von einem Handwerker geprüft.",
    "key": "Запасной ключ от квартиры лежит у соседки на третьем этаже.",
    "dog": "The dog is taken to the doctor every spring for his injections.",
    "school": "孩子的学校每天早上八点开始上课。",
}


@pytest.fixture
def multilingual(encoders):
    if not INSTALLED:
        give_up = pytest.fail if os.environ.get("TEST_ENCODERS_REQUIRE") else pytest.skip
        give_up("the multilingual reranker is not installed; `assistant setup` gets it")
    MULTILINGUAL_RERANKER.folder().symlink_to(INSTALLED)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("Mueller", "Frau Müller kommt morgen."),
        ("Müller", "Ask Mr Mueller."),
        ("красная площадь", "Мы гуляли по Красной площади."),
        ("किताब", "मेज़ पर किताबें हैं।"),
        ("Wann kommt die Rechnung?", "Alle Rechnungen liegen in der obersten Schublade."),
        ("internal", "An internal memo."),
    ],
)
def test_word_search_finds_other_forms_and_spellings(query, text):
    with Home(incognito=True) as home:
        home.keep("wanted", text)
        home.keep("other", "International trade. कातिब")
        assert [passage.title for passage in home.library.lexical(query, 5)] == ["wanted"]


@pytest.mark.parametrize(
    ("question", "title"),
    [
        ("Where is the spare key to the apartment?", "key"),
        ("¿A qué hora empieza la escuela de los niños?", "school"),
        ("Wann muss der Hund zum Arzt?", "dog"),
        ("In which month is the heating checked?", "boiler"),
    ],
)
async def test_a_question_finds_a_note_in_another_language(world, multilingual, question, title):
    notes = [Document(f"file:///{n}.md", str(n), text) for n, text in enumerate(NOTES.values())]
    # More than can be reranked, so that the note has to be searched for.
    notes += [Document(f"file:///x{n}.md", "x", f"Invoice {n} was paid by cheque.") for n in range(100)]
    for note in notes:
        world.services.library.keep(note, "document")
    assert (await world.services.search(question, ignore, local=True))[0].text == NOTES[title]

    in_hand = [passage for note in reversed(notes) for passage in chunk(note)]
    found = await world.services.research.choose(question, in_hand, ignore)
    assert found.ranking[0].passage.text == NOTES[title]


async def test_relevance_is_judged_in_any_language(world, multilingual):
    key, boiler = world.services.research.selector.relevance(
        "Где лежит запасной ключ?", [NOTES["key"], NOTES["boiler"]]
    )
    assert key > 0 > boiler


def test_english_keeps_the_quicker_reranker_and_each_loads_once(multilingual):
    assert reranker.reading("When is the dog taken to the doctor?", [NOTES["dog"]]) is reranker.shared()
    assert reranker.reading("Where is the key?", [NOTES["dog"], NOTES["key"]]) is reranker.multilingual()


def test_without_the_multilingual_reranker_other_languages_are_not_judged(encoders):
    assert reranker.reading("Where is the key?", [NOTES["key"]]) is None
