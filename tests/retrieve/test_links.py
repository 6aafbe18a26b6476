"""The way from the page that names someone to the page about them."""

import pytest

from assistant.core.answers import Source
from assistant.core.documents import Passage
from assistant.retrieve.links import is_named, linked, onward_query
from assistant.retrieve.packing import select
from assistant.retrieve.ranking import Ranked

QUESTION = "What is the hometown of the designer of the Tarn Bridge?"
BRIDGE = "The designer of the Tarn Bridge was Edith Marlow. Lord Ash paid for it."


def page(title, text, relevance, origin="web"):
    return Ranked(Passage(f"https://example.org/{title}", title, text, origin=origin), relevance, relevance)


def query(text=BRIDGE, draft="", relevance=lambda question, sentences: None):
    return onward_query(QUESTION, [Source(1, "https://example.org", "Tarn Bridge", text)], draft, relevance)


@pytest.mark.parametrize(
    ("title", "named"),
    [
        ("Edith Marlow", True),
        ("Edith Marlow (engineer)", True),
        ("EDITH MARLOW - An Encyclopedia", True),
        ("Edith Marlow | Lives", True),
        ("Edith Marl", False),
        ("Marlow Edith", False),
        ("The", False),
        ("", False),
    ],
)
def test_a_page_is_named_by_the_whole_subject_of_its_title(title, named):
    assert is_named(title, BRIDGE) is named


def test_a_named_page_is_read_though_it_ranks_far_behind():
    found = [
        page("Tarn Bridge", BRIDGE, 8),
        page("Holm Ferry", "The ferry's designer came from Ayr.", -3),
        page("Edith Marlow", "She was born in Kendal.", -6),
    ]
    read = [item.passage.text for item in select([found], QUESTION, "fact", 900, lambda passage: None)]
    assert read[:2] == [BRIDGE, "She was born in Kendal."]
    assert found[1].passage.text not in read


@pytest.mark.parametrize(("relevance", "origin"), [(-10, "web"), (0, "document")])
def test_neither_an_unrelated_passage_nor_a_file_s_name_is_a_link(relevance, origin):
    found = [page("Tarn Bridge", BRIDGE, 8), page("Edith Marlow", "Born in Kendal.", relevance, origin)]
    assert linked(found, QUESTION) == []


def test_the_query_is_the_new_names_and_what_is_still_open():
    assert query() == "Edith Marlow Lord Ash hometown"


def test_the_reranker_orders_the_names():
    assert query(relevance=lambda question, said: [float("paid" in s) for s in said]).startswith("Lord Ash")


def test_the_draft_chooses_among_the_names_and_adds_none():
    assert query(draft="Edith Marlow came from Paris.") == "Edith Marlow hometown"


@pytest.mark.parametrize(
    "text", ["The Tarn Bridge is long. Nobody knows its designer.", f"{BRIDGE} Her hometown was Kendal."]
)
def test_without_a_new_name_or_an_open_word_there_is_no_query(text):
    assert query(text) == ""
