import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.errors import AssistantError
from assistant.memory.corrections import clauses, corrects
from tests.store.support import Home


def taught(*texts):
    facts = Home(incognito=True).facts
    for text in texts:
        facts.add(text, source="test")
    return facts


def texts(facts):
    return [fact.text for fact in facts]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Leeds", "I live in York"),
        ("I live in Leeds", "I moved to York"),
        ("I live in Leeds.", "Actually, I’ve just moved to York"),
        ("my dog is Rex", "my dog is called Max"),
        ("My dog's name is Rex", "my dog is Max"),
        ("My name is Sam", "Call me Alex"),
        ("I'm 34", "I am 35 years old"),
        ("I work at Acme", "I now work for Initech"),
        ("My favorite color is red", "my favourite colour is green"),
        ("The gate code is 7431", "The gate code is now 9902"),
        ("My sister lives in Rome", "My sister moved to Oslo"),
        ("My sister is Anna", "Actually my sister is called Hanna"),
        ("My flight is on Monday", "My flight is on Tuesday"),
        ("I like tea", "I don't like tea any more"),
        ("I am vegetarian", "I am no longer vegetarian"),
        ("I love jazz", "I hate jazz"),
    ],
)
def test_a_correction_replaces_the_older_fact(old, new):
    facts = taught(old)
    assert texts(facts.add(new, source="test").replaced) == [old]
    assert texts(facts.items()) == [new]


@pytest.mark.parametrize(
    "pair",
    [
        ("I like tea", "I like jazz"),
        ("I like tea", "My wife likes tea"),
        ("He likes tea", "I like tea"),
        ("I live in Leeds", "My sister lives in York"),
        ("I live in Leeds", "I live in a flat"),
        ("I live in Leeds", "I used to live in York"),
        ("I live in Leeds", "I don't live in York"),
        ("I am from Leeds", "I am in Leeds"),
        ("my dog is Rex", "my cat is Max"),
        ("my dog is Rex", "my dog is brown"),
        ("my dog is Rex", "my dog is 3 years old"),
        ("my wife is Anna", "my wife is French"),
        ("my friend is Anna", "my friend is Tom"),
        ("I am allergic to nuts", "I am allergic to cats"),
        ("My son is allergic to E102", "My son is allergic to E110"),
        ("I work at Acme", "I work as a nurse"),
        ("I work at Acme", "I also work at Initech"),
        ("I was born in 1990", "I was born in Hull"),
        ("I was born in 1990", "I was born on 3 May"),
        ("I use C", "I use C++"),
    ],
)
def test_distinct_facts_stay(pair):
    assert texts(taught(*pair).items()) == list(pair)


def test_the_rest_of_a_corrected_fact_stays():
    facts = taught("I live in Leeds and have a dog", "I moved to York")
    assert texts(facts.items()) == ["I have a dog", "I moved to York"]


def test_a_repeated_fact_is_saved_once():
    assert texts(taught("I like tea", "i like tea.").items()) == ["I like tea"]


KNOWN = ("I moved to York", "my dog is Rex", "I work as a nurse", "I am vegetarian", "我住在北京")


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("where do I live?", 0),
        ("Which city am I in?", 0),
        ("What's my dog's name?", 1),
        ("Do I have pets?", 1),
        ("what is my job?", 2),
        ("Suggest a dinner", 3),
        ("我住在哪里", 4),
    ],
)
def test_a_question_finds_its_fact(question, answer):
    assert taught(*KNOWN).search(question)[0].text == KNOWN[answer]


def test_unrelated_messages_find_nothing_and_a_general_one_finds_all():
    facts = taught(*KNOWN)
    assert facts.search("boiling point of ethanol") == facts.search("what is it?") == []
    assert len(facts.search("What do you know about me?")) == len(KNOWN)


def test_resolving_needs_every_word():
    facts = taught(*KNOWN)
    assert texts(facts.resolve("2")) == texts(facts.resolve("my dog's name")) == ["my dog is Rex"]
    assert texts(facts.resolve("where I live")) == ["I moved to York"]
    assert facts.resolve("my dog's vet") == facts.resolve("my") == facts.resolve("") == []


def test_editing_erases_the_old_text():
    with Home() as home:
        fact = home.facts.add("My code is zebra91", source="test").fact
        assert home.facts.edit(fact.id, "My code is secret").text == "My code is secret"
        assert home.files_holding("zebra91") == []
        for id, text in ((fact.id, " "), (fact.id, "x" * 2000), (99, "text")):
            with pytest.raises(AssistantError):
                home.facts.edit(id, text)


PIECES = st.sampled_from(["I", "my", "is", "live in", "and", ",", "'s", "not", "now", "called", "7", "."])


@given(st.lists(PIECES | st.text(max_size=3), max_size=8).map(" ".join))
def test_odd_statements_leave_an_unrelated_fact_alone(text):
    assert not any(corrects(clause, "Zebras graze at dawn") for clause in clauses(text))
