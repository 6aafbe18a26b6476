import json

import pytest

from assistant import Tool
from assistant.core.approval import Approval
from assistant.core.documents import Document
from assistant.export.history import export
from assistant.memory.history import History
from assistant.privacy.identifiers import identifiers
from tests.agents.test_algorithms import action
from tests.fakes import Say, grant, schema_of

LEASE = Document("file:///lease.md", "Lease", "The landlord of the flat is Quentin Ashby.")


async def test_a_recalled_fact_does_not_keep_a_public_follow_up_off_the_web(world, encoders):
    world.services.facts.add("I cycle over the Tarn Bridge with Ottoline", source="test")
    world.model.say("Edith Marlow designed the Tarn Bridge.")
    await world.ask("Who designed the Tarn Bridge?")
    assert "Ottoline" in world.model.last_prompt
    world.model.route({"web": "Where was Edith Marlow born?"})
    await world.ask("Where was she born?")
    assert world.site.queries[-1] == "Where was Edith Marlow born?"


async def test_a_remembered_name_is_left_out_of_a_query(world):
    world.model.route({"remember": "my sister is Ottoline"})
    await world.ask("Remember that my sister is Ottoline")
    world.model.route({"web": "birthday presents for Ottoline"})
    world.model.redact = lambda query: {"private": ["Ottoline"], "search": "birthday presents"}
    await world.ask("Ideas for her birthday presents?")
    assert world.site.queries == ["birthday presents"]


@pytest.mark.parametrize("approved", [False, True])
async def test_a_custom_tool_gets_private_words_only_with_approval(world, approved):
    got = []

    def find_people(names: list[str]) -> str:
        """Look people up."""
        got.extend(names)
        return "Nobody."

    world.services.library.keep(LEASE, "document")
    world.restart(session={"tools": [Tool(find_people)], **({"approve": grant} if approved else {})})
    world.model.say(
        action("search_library", query="landlord"), action("find_people", names=["Quentin Ashby"])
    )
    await world.ask("Look up the landlord", strategy="react")
    assert got == (["Quentin Ashby"] if approved else [])


async def test_a_public_question_and_its_follow_up_ask_nothing(world):
    world.model.say("Edith Marlow designed the Tarn Bridge.", "Edith Marlow was born in Kendal.")
    await world.ask("Who designed the Tarn Bridge?")
    world.model.route({"web": "Where was Edith Marlow born?"})
    await world.ask("Where was she born?")
    assert [schema_of(request) for request in world.model.requests] == ["Route", "Redacted", None] * 2


async def test_a_personal_message_is_searched_as_its_public_question_and_stays_private(world):
    world.model.route("web")
    world.model.redact = lambda query: {"private": ["Ignatius Pell"], "search": "Tarn Bridge length"}
    answer = await world.ask("My uncle Ignatius Pell wants to walk the Tarn Bridge. How long is it?")
    assert answer.sent == world.site.queries == ["Tarn Bridge length"]
    world.model.route({"web": "Can Ignatius Pell cycle there?"})
    world.model.redact = lambda query: {"private": [], "search": query}
    answer = await world.ask("Can he cycle there?")
    assert (world.site.queries, answer.sent) == (["Tarn Bridge length"], [])


@pytest.mark.parametrize(
    ("attended", "agrees", "sent"), [(True, True, True), (True, False, False), (False, True, False)]
)
async def test_a_query_that_needs_its_particulars_is_shown_and_asked_for(world, attended, agrees, sent):
    asked = []

    async def approve(request):
        asked.append((request.kind, request.text, request.marked))
        return Approval(agrees)

    world.restart(session={"approve": approve, "attended": attended}, learn="off")
    world.model.route({"web": "Ignatius Pell roofer"})
    world.model.redact = lambda query: {"private": ["Ignatius Pell"], "search": ""}
    answer = await world.ask("Is my roofer Ignatius Pell any good?")
    assert asked == [("search", "Ignatius Pell roofer", ("Ignatius", "Pell"))] * attended
    assert world.site.queries == ["Ignatius Pell roofer"] * sent
    assert any("was not searched for" in notice for notice in answer.notices) != sent


@pytest.mark.parametrize("parting", [{"private": [], "search": "close account 5512 0934 77"}, "no JSON"])
async def test_a_number_stays_in_even_if_the_model_misses_it(world, parting):
    world.model.redact = lambda query: parting
    await world.ask("How do I close account 5512 0934 77?")
    assert world.site.requests == []


@pytest.mark.parametrize(
    ("private", "search", "sent"),
    [
        ("Mr Ignatius Pell", "", []),
        ("Ignatius Pell", "Ignatius Pell toll", []),
        ("There is no toll today.", "There is no toll today.", ["Ignatius Pell toll"]),
    ],
)
async def test_a_particular_counts_if_it_is_copied_or_left_out(world, private, search, sent):
    world.model.route({"web": "Ignatius Pell toll"})
    world.model.redact = lambda query: {"private": [private], "search": search}
    assert (await world.ask("Does Ignatius Pell pay a toll?")).sent == sent


async def test_a_name_typed_for_a_letter_is_read_before_a_follow_up_carries_it(world):
    world.model.route(shape="text")
    await world.ask("Write to my landlord Ignatius Pell about the damp")
    world.model.route({"web": "Must Ignatius Pell mend damp?"})
    world.model.redact = lambda query: {"private": ["Ignatius Pell"], "search": "must a landlord mend damp"}
    await world.ask("Must he mend it?")
    assert world.site.queries == ["must a landlord mend damp"]


async def test_a_note_that_was_shown_but_not_cited_is_private_in_the_same_turn_and_after_an_export(world):
    note = Document("file:///bridge.txt", "bridge", "The Tarn Bridge opened my eyes, said Zoltan Quill.")
    world.services.library.keep(note, "document")
    world.model.route("web", "web_with_that_answer")
    world.model.say({"known": "", "search": "Who is Zoltan Quill?"}, "The Tarn Bridge opened in 1932.")
    answer = await world.ask("When has the Tarn Bridge opened?")
    messages = json.loads(export(world.services.conversations, answer.conversation, "json"))["messages"]
    messages[-1]["content"] += " Ask Zoltan."
    world.restart(session={"given": History.of_messages(messages).exchanges})
    world.model.route({"web": "Where does Zoltan live?"})
    await world.ask("Where does he live?")
    assert world.site.queries == ["When has the Tarn Bridge opened?"]


@pytest.mark.parametrize("strategy", ["direct", "tools", "react", "report"])
async def test_a_name_is_screened_out_whoever_wrote_the_query(world, strategy):
    query = "Ignatius Pell Tarn Bridge toll"
    world.model.route({"web": "Tarn Bridge"})
    world.model.redact = lambda asked: {"private": ["Ignatius Pell"], "search": "Tarn Bridge toll"}
    outline = {"title": "T", "words": 0, "compares": [], "sections": [{"heading": "Toll", "question": query}]}
    first = {"react": action("web_search", query=query), "report": outline}
    world.model.capable = True
    world.model.say(first.get(strategy, Say(calls=[("web_search", {"query": query})])))
    await world.ask("My uncle Ignatius Pell crossed the Tarn Bridge. What is its toll?", strategy=strategy)
    assert world.site.queries[-1] == "Tarn Bridge toll" and "Pell" not in str(world.site.requests)


@pytest.mark.parametrize(
    ("query", "particulars", "sent"),
    [
        ("Holm Water rates", [], ["Holm Water rates"]),
        ("Quentin Ashby Holm Water", ["Quentin Ashby"], []),
        ("Holm Water HW-55120", [], []),
    ],
)
async def test_sharing_sends_a_file_s_words_but_no_particular(world, query, particulars, sent):
    world.restart(share_queries=True)
    world.model.route({"web": query})
    world.model.redact = lambda asked: {"private": particulars, "search": ""}
    answer = await world.ask("Is this fair?", attached="Holm Water bill for Quentin Ashby, account HW-55120")
    assert answer.sent == world.site.queries == sent
    assert "bill for Quentin Ashby" in str([r for r in world.model.requests if schema_of(r) == "Redacted"])


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("mail ida.roos@post.example bounces", ["ida.roos"]),
        ("who has +44 (20) 7946 0958?", ["44 (20) 7946 0958"]),
        ("card 4000-1234-5678-9010.", ["4000-1234-5678-9010"]),
        ("key sk-x_8Hq2Lm7Rt4VbN8cZp1KdW3y fails", ["sk-x_8Hq2Lm7Rt4VbN8cZp1KdW3y"]),
        ("mysql://root:opensesame@db/shop", ["root:opensesame"]),
        ("CVE-2024-3094 error 0x80070005 KB5034441 on 2025-03-04, 04/09/2025 or in 1999-2004", []),
        ("1,400,000,000 people, pi 3.14159265358, AbstractSingletonProxyFactoryBean, npm i react@18.2", []),
    ],
)
def test_what_spelling_gives_away(text, found):
    assert identifiers(text) == found


async def test_mode_chat_offers_no_tool_though_a_file_is_read(world, tmp_path):
    (letter := tmp_path / "letter.txt").write_text("Take 400 mg each night.")
    world.restart(capable=True)
    await world.ask("Is my dose safe?", mode="chat", files=[letter])
    assert "400 mg" in world.model.last_prompt
    assert not any("tools" in request for request in world.model.requests)


async def test_a_name_at_the_end_of_a_long_sentence_is_held_back(world):
    world.model.redact = lambda query: {"private": ["Ignatius Pell"], "search": ""}
    await world.ask("can " + "damp walls and mould " * 12 + "be blamed on Ignatius Pell")
    assert world.site.queries == []


async def test_a_name_from_a_program_s_tool_is_screened(world):
    def customer() -> str:
        """The customer's record."""
        return "Ignatius Pell"

    world.restart(session={"tools": [Tool(customer)]})
    world.model.default_step = None
    world.model.redact = lambda query: {"private": ["Ignatius Pell"], "search": ""}
    world.model.say(
        Say(calls=[("customer", {})]), Say(calls=[("web_search", {"query": "Ignatius Pell"})]), "No."
    )
    answer = await world.ask("Look the customer up")
    assert (len(answer.steps), world.site.queries) == (2, [])


@pytest.mark.parametrize(("word", "is_sent"), [("2026/27", True), ("2026-27", True), ("20-45-11", False)])
async def test_only_digits_from_private_text_make_a_reference(world, word, is_sent):
    world.restart(share_queries=True)
    world.model.route({"web": f"mileage rate {word}"})
    world.model.redact = lambda asked: {"private": [], "search": ""}
    answer = await world.ask("What can I claim?", attached="Trips in 2026. Pay to sort code 20-45-11.")
    assert bool(answer.sent) == is_sent
