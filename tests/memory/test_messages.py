from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.answers import Answer
from assistant.memory.message_index import pieces
from tests.memory.support import Away, Synonyms, memory_of
from tests.store.support import Home


@pytest.fixture
def own():
    with Home() as home:
        home.say("a", "Wie hoch ist die Zugspitze?", "Die Höhe ist 2962 m.")
        home.say("b", "富士山有多高")
        home.say("c", "Call the physician")
        yield home


def found(messages, query, **options):
    return [item.text for item in messages.search(query, **options)]


def test_messages_are_found_by_any_word_or_by_meaning(own):
    messages = memory_of(own).messages
    assert found(messages, "HOHE absent") == ["Die Höhe ist 2962 m."]
    assert found(messages, "富士山") == ["富士山有多高"]
    assert found(messages, "doctor") == ["Call the physician"]
    assert found(messages, '%"* (') == found(messages, "ostrich") == []
    assert messages.conversations_holding("zugsp") == {"a"}


def test_words_serve_while_the_embedding_model_is_away(own):
    events = []
    assert found(memory_of(own, Away()).messages, "physician", emit=events.append) == ["Call the physician"]
    assert "words alone" in events[-1].text


def test_the_index_follows_a_new_answer_and_a_new_model(own):
    turn = own.conversations.begin_turn("d", "And then?")
    assert found(memory_of(own).messages, "ferry") == []
    own.conversations.finish_turn(turn, Answer("Take the ferry."), private=False)
    messages = memory_of(own, Synonyms("other", 256)).messages
    assert (found(messages, "ferry")[0], found(messages, "doctor")[0]) == (
        "Take the ferry.",
        "Call the physician",
    )


def test_a_period_leaves_out_older_messages(own):
    own.store.change("UPDATE turns SET created = '2020-01-01T00:00:00Z'")
    own.say("d", "The physician came")
    assert found(memory_of(own).messages, "physician", since=date(2021, 1, 1)) == ["The physician came"]


@pytest.mark.parametrize("query", ["physician", "doctor"])
def test_a_search_keeps_to_the_conversations_given(own, query):
    for _ in range(450):
        own.say("d", "The physician")
    messages = memory_of(own).messages
    messages.index.add_vectors()
    assert found(messages, query, conversations={"a", "c"}) == ["Call the physician"]
    assert found(messages, query, conversations=["c"], since=date(2021, 1, 1)) == ["Call the physician"]
    assert found(messages, query, conversations=[]) == []


def test_an_old_message_is_found_among_many_that_share_its_words(own, monkeypatch):
    monkeypatch.setattr("assistant.library.word_search.MATCHES_PER_TERM", 5)
    for text in ["red boiler", *["a red door", "a new boiler"] * 10]:
        own.say("d", text)
    assert found(memory_of(own, Away()).messages, "red boiler")[0] == "red boiler"


@given(st.lists(st.sampled_from(["One. ", "x" * 700, "\n", "a word " * 50, "。"])).map("".join))
def test_pieces_are_short_and_lose_nothing(text):
    assert all(0 < len(piece) <= 600 for piece in pieces(text))
    assert "".join("".join(pieces(text)).split()) == "".join(text.split())
