import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.text.words import indexed, search_keys, terms, words


@pytest.mark.parametrize(
    ("one", "other"),
    [("opening bridges", "bridge opened"), ("красивый город", "красивые города"), ("किताब", "किताबें")],
)
def test_forms_of_a_word_share_a_stem(one, other):
    assert terms(one) == terms(other)


@pytest.mark.parametrize(
    ("one", "other"), [("internal", "international"), ("electrician", "electricity"), ("दिन", "दान")]
)
def test_different_words_do_not(one, other):
    assert terms(one).isdisjoint(terms(other))


def test_a_vowel_sign_does_not_end_a_word():
    assert words("किताब मेरी।") == ["किताब", "मेरी"]


@given(st.text())
def test_keys_are_never_empty_and_never_syntax(text):
    keys = search_keys(text)
    assert indexed(text).split(" ") == (keys or [""])
    assert all(key and (letter.isalnum() or not letter.isascii()) for key in keys for letter in key)


@given(st.text(st.characters(max_codepoint=127)))
def test_the_quick_way_for_ascii_gives_the_same_words(text):
    assert [*words(text), "e"] == words(f"{text} é")
