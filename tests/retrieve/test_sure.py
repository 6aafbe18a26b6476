import pytest

from assistant.core.answers import Source
from assistant.retrieve.sure import surest

QUESTION = "Which pier will close?"
ANSWER = "The northern pier will close on Monday."
REASON = "Divers found rot in twelve oak piles."
FILLER = "Readers can follow our harbour desk for updates."


def news(text, title="Harbour", **fields):
    return Source(1, f"http://{title}.test", title, text, **{"published": "2024-01-01", **fields})


def shown(sources, top=8.0, characters=750):
    scores = {ANSWER: top, REASON: top - 2, "The northern pier will close.": top - 1}
    cut = surest(sources, QUESTION, characters, lambda _, texts: [scores.get(text, -9) for text in texts])
    return [source.text for source in cut]


def test_the_best_sentences_keep_their_order_and_a_repeat_leaves_only_its_headline():
    headline = "Wexmoor board shuts landing stage"
    sources = [news(f"{REASON} {FILLER} {ANSWER}"), news("The northern pier will close.", headline)]
    assert shown(sources) == [f"{REASON}\n{ANSWER}", headline]


def test_the_best_sentence_stays_whatever_the_budget():
    assert shown([news(f"{REASON} {ANSWER}")], characters=10) == [ANSWER]


def test_nothing_is_cut_unless_a_sentence_is_sure():
    sources = [news(f"{FILLER} {ANSWER}")]
    assert shown(sources, top=4.0) == [sources[0].text]
    assert surest(sources, QUESTION, 750, lambda *_: None) == sources


@pytest.mark.parametrize(
    "sources",
    [
        [],
        [news(f"{FILLER} {ANSWER}", published=None)],
        [news(ANSWER), news(FILLER, origin="document")],
        [news(f"{ANSWER}\n```\nclose pier\n```")],
        [news(f"| Pier | Day |\n{ANSWER}")],
    ],
)
def test_only_dated_web_prose_is_cut(sources):
    assert shown(sources) == [source.text for source in sources]
