import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.errors import AssistantError
from assistant.core.events import ignore
from assistant.memory.statements import own_words
from tests.memory.support import Away, Synonyms, memory_of
from tests.store.support import Home

KNOWN = ("I moved to York", "my dog is Rex", "My physician is Rao", "My bus is the 6", "我住在北京")


def taught(*texts, embedder=None):
    memory = memory_of(Home(incognito=True), embedder)
    for text in texts:
        memory.facts.add(text, source="test")
    return memory


def texts(facts):
    return [fact.text for fact in facts]


async def agree(text, suspects):
    return list(suspects)


async def disagree(text, suspects):
    return []


async def fail(text, suspects):
    raise AssistantError("model", "No model.")


@pytest.mark.parametrize(
    ("old", "new", "judge", "replaced"),
    [
        ("I live in Leeds", "I moved to York", agree, True),
        ("my wife is Anna", "my wife is Catholic", agree, False),
        ("I like tea", "I like jazz", disagree, False),
        ("I live in Leeds", "I moved to York", fail, False),
    ],
)
async def test_a_fact_is_replaced_only_when_both_models_agree(encoders, old, new, judge, replaced):
    memory = taught(old)
    assert texts((await memory.keep(new, judge, ignore, source="test")).replaced) == [old] * replaced
    assert texts(memory.facts.items()) == [old, new][replaced:]
    assert texts(memory.facts.items(superseded=True)) == [old, new]


async def test_nothing_is_replaced_without_the_entailment_model():
    assert (
        await taught("I live in Leeds").keep("I live in York", agree, ignore, source="test")
    ).replaced == []


def test_undoing_brings_back_the_last_version_alone():
    facts = taught("I live in Leeds").facts
    for town in ("York", "Hull"):
        facts.add(f"I live in {town}", source="test", replacing=facts.items())
    assert texts(facts.earlier_versions(3)) == ["I live in York", "I live in Leeds"]
    assert texts(facts.undo(facts.undoable())) == texts(facts.items()) == ["I live in York"]
    assert facts.undoable() is None
    facts.restore(1)
    assert texts(facts.items()) == ["I live in Leeds", "I live in York"]


def test_a_repeated_fact_is_saved_once_with_the_day_on_which_it_was_last_said():
    facts = taught("I like tea", "i like tea.", "I use C", "I use C++", "I fly tomorrow").facts
    facts.store.change("UPDATE facts SET learnt = '2020-02-10T12:00:00'")
    assert facts.add("I fly tomorrow", source="test").fact.learnt > "2021"
    assert texts(facts.items()) == ["I like tea", "I use C", "I use C++", "I fly tomorrow"]
    assert facts.get(1).dated == "I like tea (said on Monday 10 February 2020)"


def test_restoring_an_edited_fact_leaves_one_wording():
    facts = taught("My cat is Pickle", "I like tea").facts
    facts.edit(1, "My cat is Muffin")
    for wording, other in (("Pickle", "Muffin"), ("Muffin", "Pickle")):
        assert facts.restore(facts.earlier_versions(1)[0].id).id == 1
        assert sorted(texts(facts.items())) == ["I like tea", f"My cat is {wording}"]
        assert texts(facts.earlier_versions(1)) == [f"My cat is {other}"]


async def test_an_answer_is_written_from_the_edited_memory_and_not_from_the_chats_before(world):
    world.model.route({"remember": "My cat is called Pickle"}, shape="chat")
    await world.ask("Remember that my cat is called Pickle")
    for message, reply in (("Guess my cat's name", "Pickle."), ("Is my cat too fat at 6 kg?", "A little.")):
        world.restart()
        world.model.route(shape="chat")
        world.model.say(reply)
        await world.ask(message)
    world.services.facts.edit(1, "My cat is called Muffin")
    world.restart()
    world.model.route("my_chats")
    await world.ask("What is my cat called?")
    prompt = world.model.last_prompt
    assert "Muffin" in prompt and "6 kg" in prompt and "Pickle" not in prompt


def test_facts_are_found_by_meaning_and_without_vectors_by_words():
    assert texts(taught(*KNOWN).fact_search.search("doctor", 1)) == ["My physician is Rao"]
    search = taught(*KNOWN, embedder=Away()).fact_search
    assert texts(search.search("What's my dog's name?")) == ["my dog is Rex"]
    assert texts(search.search("我住在哪里")) == ["我住在北京"]
    assert search.search("doctor") == search.search("what is it?") == []


def test_vectors_follow_an_edit_and_a_change_of_model():
    with Home() as home:
        home.facts.add("I like tea", source="test")
        memory_of(home).fact_search.search("tea")
        home.facts.edit(1, "My physician is Rao")
        for embedder in (Synonyms(), Synonyms("other", 256)):
            assert texts(memory_of(home, embedder).fact_search.search("doctor")) == ["My physician is Rao"]


def test_reindexing_reaches_the_vectors_of_a_model_that_was_replaced_under_its_name():
    with Home() as home:
        home.facts.add("My physician is Rao", source="test")
        memory_of(home).fact_search.search("doctor")
        home.vectors.rebuild(ignore)
        assert texts(memory_of(home, Synonyms(size=256)).fact_search.search("doctor")) == [
            "My physician is Rao"
        ]


def test_naming_needs_every_word_and_a_number_is_an_id():
    search = taught(*KNOWN).fact_search
    assert texts(search.named("2")) == texts(search.named("my dog")) == ["my dog is Rex"]
    assert [search.named(name) for name in ("my dog's vet", "my", "", "6", "9" * 40)] == [[]] * 5


def test_an_edit_keeps_the_old_wording_and_refuses_bad_text():
    facts = taught("My code is zebra91").facts
    assert facts.edit(1, "My code is secret").id == 1
    for id, text in ((1, " "), (1, "x" * 2000), (99, "text")):
        with pytest.raises(AssistantError):
            facts.edit(id, text)
    assert texts(facts.earlier_versions(1)) == ["My code is zebra91"]


@pytest.mark.parametrize(
    ("quote", "message", "kept"),
    [
        ("I have gout", "Hi! I have gout, is beer bad?", "I have gout"),
        ("I am a diabetic", "i am a diabetic so can I eat mango?", "i am a diabetic"),
        ("eat meat", "I don't eat meat any more.", "I don't eat meat any more"),
        ("我住在北京", "你好，我住在北京。", "我住在北京"),
        ("I am allergic to nuts", "Am I allergic to nuts?", ""),
        ("I allergic to nuts", "Am I allergic to nuts or to milk?", ""),
        ("I own a farm", "He wrote:\n> I own a farm", ""),
        ("The user is a vegan", "No meat for me", ""),
    ],
)
def test_a_quote_is_traced_to_the_message(quote, message, kept):
    assert own_words(quote, message) == kept


WORDS = st.lists(st.sampled_from(["I", "am", "not", "a", "vet", ",", "?", '"', "\n", "北", "İ"])).map(
    " ".join
)


@given(WORDS, WORDS)
def test_whatever_the_model_quotes_the_words_are_the_user_s(quote, message):
    assert own_words(quote, message) in " ".join(message.split())
