import pytest

from assistant.core.documents import Passage
from assistant.retrieve.ranking import Ranked
from assistant.retrieve.sure import sure_sentences

QUESTION = "Which pier will close?"
ANSWER = "The northern pier will close on Monday."
REASON = "Divers found rot in twelve oak piles."
FILLER = "Readers can follow our harbour desk for updates."


def news(text, title="Harbour", **fields):
    return Ranked(Passage(f"http://{title}.test", title, text, **{"published": "2024-01-01", **fields}), 7, 7)


def chosen(found, top=8.0, characters=750):
    scores = {ANSWER: top, REASON: top - 2, "The northern pier will close.": top - 1}
    items = sure_sentences(found, QUESTION, characters, lambda _, texts: [scores.get(t, -9) for t in texts])
    return [item.passage.text for item in items]


def test_a_sure_sentence_keeps_its_neighbours_order_and_drops_filler_and_repeats():
    headline = "Wexmoor board shuts landing stage"
    found = [news(f"{REASON} {FILLER} {ANSWER}"), news("The northern pier will close.", headline)]
    assert chosen(found) == [f"{REASON}\n{ANSWER}", headline]


def test_the_best_sentence_stays_whatever_the_budget():
    assert chosen([news(f"{REASON} {ANSWER}")], characters=10) == [ANSWER]


def test_nothing_is_cut_unless_a_sentence_is_sure():
    assert chosen([news(f"{FILLER} {ANSWER}")], top=5.0) == []
    assert sure_sentences([news(ANSWER)], QUESTION, 750, lambda *_: None) == []


@pytest.mark.parametrize(
    "found",
    [
        [],
        [news(ANSWER, published=None)],
        [news(ANSWER), news(REASON, origin="document")],
        [news(f"{ANSWER}\n```\nclose pier\n```")],
        [news(f"| Pier | Day |\n{ANSWER}")],
    ],
)
def test_only_dated_web_prose_is_cut(found):
    assert chosen(found) == []
