import json

import pytest

from assistant.core.answers import Answer, Claim, Source
from assistant.core.errors import AssistantError
from assistant.export.history import export
from tests.store.support import Home

CITED = Answer(
    "It opened in 1932 [1].",
    sources=[Source(1, "https://example.test/a (b)", "![Bridge](x)", "It opened in 1932.", page=2)],
    claims=[Claim("It opened in 1932.", [1], True, "It opened in 1932.", verdict="supported")],
)


@pytest.fixture
def own():
    with Home() as home:
        yield home


def test_turns_are_saved_as_they_happen(own):
    talk = own.conversations.create("Bridges\x1b[31m\nand more")
    first = own.say(talk, "When?", CITED, private=True)
    own.conversations.begin_turn(talk, "And \udcff then?")
    own.conversations.set_summary(talk, "About a bridge.", first)
    with Home() as later:
        turns = later.conversations.turns(talk)
        assert [(turn.answer, turn.private) for turn in turns] == [(CITED, True), (None, False)]
        assert later.conversations.turns(talk, last=1) == turns[1:]
        assert [m["role"] for m in later.conversations.messages(talk)] == ["user", "assistant", "user"]
        assert later.conversations.summary(talk) == ("About a bridge.", first)
        assert [(c.title, c.turns) for c in later.conversations.items()] == [("Bridges and more", 2)]


def test_the_latest_conversation_is_the_one_last_used(own):
    assert own.conversations.latest() is None
    first, _ = own.conversations.create("a"), own.conversations.create("b")
    own.say(first, "again")
    assert own.conversations.latest() == first == own.conversations.resolve(first[:7].upper())


def test_a_prefix_must_name_one_conversation(own):
    own.say("abc1", "one"), own.say("abc2", "two")
    for prefix, code in {"abc": "ambiguous", "": "not_found", "%": "not_found", "abd": "not_found"}.items():
        with pytest.raises(AssistantError) as caught:
            own.conversations.resolve(prefix)
        assert caught.value.code == code


def test_exports_hold_the_sources_as_text(own):
    own.say("a", "When?", CITED)
    own.conversations.begin_turn("a", "Unfinished")
    markdown = export(own.conversations, "a", "markdown")
    assert r"[!\[Bridge\](x)](https://example.test/a%20%28b%29), page 2" in markdown
    assert "No answer was saved" in markdown
    assert Answer.from_json(json.loads(export(own.conversations, "a", "json"))["turns"][0]["answer"]) == CITED
