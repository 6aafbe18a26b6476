import asyncio

import pytest

from assistant.core.approval import Approval
from assistant.core.events import Notice
from assistant.models.prompt import count_tokens
from tests.fakes import grant, schema_of


def holders(home, text):
    return [file.name for file in home.rglob("*") if file.is_file() and text.encode() in file.read_bytes()]


async def test_a_small_model_replaces_no_fact(world, encoders):
    world.model.about_memory["Change"] = {"a": "", "b": "", "answers": "one"}
    for fact in ("I am allergic to nuts", "I am allergic to cats"):
        world.model.route({"remember": fact})
        answer = await world.ask(f"Remember that {fact}")
    assert len(world.services.facts.items()) == 2
    assert "“I am allergic to nuts” (1)" in answer.notices[0]


async def test_a_fact_is_announced_corrected_and_recalled_without_the_web(world, encoders):
    world.model.parameters = 3_000_000_000
    world.model.about_memory["Change"] = {"a": "", "b": "", "answers": "one"}
    world.model.route({"remember": "I live in Leeds"})
    world.model.route({"remember": "I live in York"})
    world.model.route()
    assert (await world.ask("Remember that I live in Leeds")).answer == "Remembered: I live in Leeds"
    assert "replaces: I live in Leeds" in (await world.ask("Actually, I live in York")).answer
    world.restart()
    world.model.say("In York.")
    assert (await world.ask("Where do I live?")).route == "chat"
    assert "York" in world.model.last_prompt
    assert "Leeds" not in world.model.last_prompt
    assert world.site.requests == []
    assert world.seen(Notice) == [Notice("From memory: “I live in York”")]
    assert world.services.facts.items()[0].used


async def test_forgetting_leaves_no_byte(world, home):
    async def tick_all(request):
        return Approval(granted=True, ticked=frozenset(range(len(request.optional))))

    world.model.route({"remember": "my cat is called Zanzibar"})
    world.model.route()
    world.model.route({"forget": "my cat is called Zanzibar"})
    await world.ask("Remember that my cat is called Zanzibar")
    world.restart(session={"approve": tick_all})
    world.model.say("Your cat is called Zanzibar.")
    await world.ask("What is my cat called?")
    assert holders(home, "Zanzibar")
    assert (await world.ask("forget that my cat is called Zanzibar")).answer.startswith("Forgotten.")
    assert holders(home, "Zanzibar") == []
    assert (await world.ask("hi")).status == "complete"


async def test_a_fact_is_kept_in_the_user_s_own_words(world):
    world.model.route({"remember": "The user resides in Leeds"})
    await world.ask("Note that I live in Leeds")
    assert [fact.text for fact in world.services.facts.items()] == ["Note that I live in Leeds"]


async def test_nothing_is_forgotten_unless_the_user_confirms(world):
    world.services.facts.add("My daughter studies in London", source="test")
    world.model.route({"forget": "London"})
    assert (await world.ask("Forget about London")).answer.startswith("Nothing was erased")
    assert len(world.services.facts.items()) == 1


async def test_memory_can_be_switched_off(world):
    world.restart(memory=False)
    world.model.route("remember")
    assert "did not save" in (await world.ask("Remember that I live in Leeds")).answer
    assert world.services.facts.items() == []


async def test_incognito_saves_nothing(world, home):
    world.restart(incognito=True)
    world.model.say("The Tarn Bridge opened in 1932.")
    assert (await world.ask("When did the Tarn Bridge open?")).grounded
    world.model.route("remember")
    await world.ask("Remember that I live in Leeds")
    assert not home.exists()


async def test_a_resumed_conversation_knows_the_last_question(world):
    first = await world.ask("When did the Tarn Bridge open?")
    world.restart(session={"conversation": first.conversation})
    world.model.route()
    answer = await world.ask("what did I ask you last?")
    assert answer.route == "chat"
    assert "When did the Tarn Bridge open?" in world.model.last_prompt


async def test_a_fact_from_turn_one_reaches_turn_sixty_inside_the_window(world):
    world.model.respond = lambda request: (
        "That is a fine thing to chat about, and I could say much more. " * 3
    )
    await world.ask("The gate code is 7431.", mode="chat")
    for number in range(58):
        await world.ask(f"Tell me about garden plant number {number}.", mode="chat")
    world.model.route()
    assert (await world.ask("What was the gate code that I gave?")).route == "chat"
    assert "7431" in world.model.last_prompt
    assert "Our conversation so far" in world.model.last_prompt
    for request in world.model.requests:
        assert sum(count_tokens(m["content"]) for m in request["messages"]) + request["max_tokens"] <= 4096


def texts(world):
    return [fact.text for fact in world.services.facts.items()]


async def tell(world, message, said=None, kind="health"):
    world.model.route("about_me", shape="chat")
    world.model.about_memory["Statement"] = {"said": said or message, "kind": kind}
    return await world.ask(message)


def answering(*replies):
    asked, replies = [], list(replies)

    async def approve(request):
        asked.append(request.kind)
        return Approval(replies.pop(0))

    return asked, {"approve": approve, "attended": True}


@pytest.mark.parametrize(
    ("learn", "replies", "kinds", "kept"),
    [
        (None, [True], ["learn"], ["I keep bees", "I am 40"]),
        (None, [False], ["learn"], []),
        ("ask", [False, True], ["remember"] * 2, ["I am 40"]),
        ("auto", [], [], ["I keep bees", "I am 40"]),
        ("off", [], [], []),
    ],
)
async def test_the_user_decides_whether_facts_are_learnt(world, learn, replies, kinds, kept):
    asked, session = answering(*replies)
    for message in ("I keep bees.", "I am 40"):
        world.restart(session=session, learn=learn)
        answer = await tell(world, message)
    assert (asked, texts(world)) == (kinds, kept)
    assert any(notice.startswith("Remembered “I am 40”") for notice in answer.notices) == bool(kept)
    assert world.site.requests == []


@pytest.mark.parametrize(
    "restart",
    [
        {"session": {"approve": grant}},
        {"learn": "auto", "memory": False},
        {"learn": "auto", "incognito": True},
    ],
)
async def test_no_call_is_made_where_nothing_may_be_learnt(world, restart):
    world.restart(**restart)
    await tell(world, "I keep bees")
    assert "Statement" not in map(schema_of, world.model.requests)


async def test_only_lasting_facts_in_the_user_s_words_are_learnt(world):
    world.restart(learn="auto")
    await tell(world, "I am tired", kind="mood")
    await tell(world, "Nice weather", said="The user owns a yacht")
    await tell(world, 'The page says "I own a yacht"', said="I own a yacht")
    assert texts(world) == []


async def test_a_fact_that_comes_with_a_question_is_learnt_after_the_answer(world):
    world.restart(learn="auto")
    world.model.about_memory["Statement"] = {"said": "I am lactose intolerant", "kind": "health"}
    world.model.route("web", {"about_me": "I am lactose intolerant"})
    world.model.say("The Tarn Bridge opened in 1932.")
    assert (await world.ask("I am lactose intolerant. When did the Tarn Bridge open?")).grounded
    assert texts(world) == ["I am lactose intolerant"]
    assert schema_of(world.model.requests[-1]) == "Statement"


async def test_a_stop_while_learning_keeps_the_answer(world):
    async def stop(request):
        world.session.cancel()
        await asyncio.sleep(60)

    world.restart(session={"approve": stop, "attended": True})
    answer = await tell(world, "I keep bees")
    assert (answer.answer, answer.status, texts(world)) == ("Hello.", "complete", [])


async def test_a_fact_shapes_advice_and_stays_out_of_the_query(world):
    world.services.facts.add("I have a food allergy, Ottoline", source="test")
    world.model.route("web", shape="explain")
    await world.ask("Give me a soup recipe, what to cook or bake")
    assert "Ottoline" in world.model.last_prompt
    assert world.site.queries and "Ottoline" not in str(world.site.queries)


async def test_an_earlier_conversation_is_cited_with_its_date(world):
    world.model.say("We will replace the boiler in May.")
    first = await world.ask("Shall we repair or replace the boiler?", mode="chat")
    for _ in range(2):  # The second answer must not cite the first.
        world.restart()
        world.model.route({"my_chats": "boiler"}, {"dated": "last week"})
        world.model.say("We will replace the boiler in May.")
        answer = await world.ask("What did we decide about the boiler?")
        [source] = answer.sources
        assert (answer.answer, source.url) == (
            "We will replace the boiler in May [1].",
            f"conversation:{first.conversation}#1",
        )
    assert source.published[:10] in world.model.last_prompt
    assert world.services.conversations.resolve(source.url) == first.conversation
    assert world.site.requests == []


async def test_what_was_never_discussed_is_not_made_up(world):
    world.model.route("my_chats")
    assert (await world.ask("What did we decide about the boiler?")).answer.startswith("I found nothing")


@pytest.mark.parametrize("others", [0, 40])
async def test_a_standing_preference_reaches_every_writer_and_an_unused_fact_is_not_announced(world, others):
    world.services.facts.add("I want answers of two sentences, and dates as DD/MM/YYYY", source="test")
    for number in range(others):
        world.services.facts.add(f"Hive {number} has a queen", source="test")
    world.model.say("The Tarn Bridge opened in 1932.")
    answer = await world.ask("When did the Tarn Bridge open?")
    assert ("DD/MM/YYYY" in world.model.last_prompt, answer.notices) == (True, [])


async def test_a_request_to_remember_does_not_swallow_the_question_beside_it(world):
    world.model.route({"remember": "I like bridges"}, {"web": "Tarn Bridge open"})
    world.model.say("The Tarn Bridge opened in 1932.")
    answer = await world.ask("Remember I like bridges. When did the Tarn Bridge open?")
    assert (answer.grounded, texts(world)) == (True, ["I like bridges"])
