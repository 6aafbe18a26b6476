import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.documents import Document
from assistant.core.events import Routed
from assistant.models.prompt import Part, fit, total_tokens
from assistant.understand.queries import for_engine, without_invented_years
from tests.fakes import actions_of, schema_of


@pytest.mark.parametrize(
    ("text", "mode"), [("10240 / 1024", "auto"), ("Who won?", "chat"), ("{url}", "auto")]
)
async def test_syntax_settles_a_message_without_the_router(world, text, mode):
    await world.ask(text.format(url=world.bridge), mode=mode)
    assert "Reading" not in map(schema_of, world.model.requests)


@pytest.mark.parametrize(
    ("text", "options", "actions"),
    [
        ("Tarn Bridge", {"mode": "search"}, {"search", "software", "news", "advice"}),
        ("A word. " * 200, {}, {"write", "math"}),
        ("What is this?", {"attached": "A note."}, {"my_documents", "summarise", "math", "write"}),
        ("What does {url} say?", {}, {"search", "summarise"}),
        (
            "shorter",
            {},
            {
                "search",
                "software",
                "news",
                "my_documents",
                "chat",
                "write",
                "math",
                "my_details",
                "save",
                "erase",
                "mention",
                "advice",
                "my_chats",
            },
        ),
    ],
)
async def test_the_model_chooses_among_what_is_possible(world, text, options, actions):
    await world.ask(text.format(url=world.bridge), **options)
    assert set(actions_of(world.model.requests[0])) == actions


@pytest.mark.parametrize(("name", "computes"), [("kiln.md", False), ("sales.CSV", True), ("log.txt", True)])
async def test_no_program_is_offered_for_an_attachment_of_prose(world, tmp_path, name, computes):
    (file := tmp_path / name).write_text("a,b\n1,2\n")
    await world.ask("What is the top figure?", files=[file])
    assert ("math" in actions_of(world.model.requests[0])) == computes


async def test_a_question_in_another_language_is_searched_in_both(world):
    world.model.route("search", language="de", english="Tarn Bridge length")
    await world.ask("Wie lang ist die Tarn-Brücke?")
    assert world.seen(Routed)[0].queries == ("Wie lang ist die Tarn-Brücke?", "Tarn Bridge length")
    assert "503 metres" in world.model.last_prompt


@given(st.text(max_size=900))
def test_a_query_is_one_short_line(text):
    query = for_engine(without_invented_years(text, text))
    assert len(query) <= 300
    assert "\n" not in query


@given(st.lists(st.integers(1, 900), min_size=1, max_size=8))
def test_however_many_results_overflow_they_are_trimmed_to_fit(sizes):
    kept, _ = fit([Part("observation", "tool", "word " * size) for size in sizes], 1000)
    assert len(kept) == len(sizes)
    assert total_tokens(kept) <= 1000


@pytest.mark.parametrize(("kind", "shape"), [("report", "report"), ("howto", "steps")])
async def test_writing_that_needs_facts_is_researched(world, kind, shape):
    world.model.route("write", kind=kind)
    await world.ask("Write about the Tarn Bridge")
    assert (world.seen(Routed)[0].route, world.seen(Routed)[0].shape) == ("search", shape)


@pytest.mark.parametrize(
    ("asked", "route"), [("When does my lease end?", "search"), ("What is my dog called?", "chat")]
)
async def test_a_question_about_the_user_goes_to_a_document_that_answers_it(world, encoders, asked, route):
    world.services.library.keep(
        Document("file:///lease.md", "Lease", "The lease ends on 31 May 2027."), "document"
    )
    world.model.route("my_details")
    assert ((await world.ask(asked)).route, world.site.requests) == (route, [])


async def test_a_round_up_of_the_news_is_a_briefing(world):
    world.model.route("news", want="report")
    await world.ask("whats going on with the Tarn Bridge")
    assert world.seen(Routed)[0].shape == "briefing"
