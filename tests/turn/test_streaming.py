import random

import pytest

from assistant.core.events import Checked, Delta, unsent
from assistant.turn.checking import settled
from tests.fakes import Say

TRUE = "The Tarn Bridge opened in 1932. It was designed by Edith Marlow. The Tarn Bridge is 503 metres long."


def word_by_word(text):
    return [f"{word} " for word in text.split(" ")]


async def test_a_long_answer_appears_sentence_by_sentence_with_its_citations(world):
    world.model.route("search", shape="explain")
    world.model.say(Say(word_by_word(TRUE)))
    answer = await world.ask("Tell me about the Tarn Bridge")
    pieces = [delta.text for delta in world.seen(Delta)]
    assert pieces == ["The Tarn Bridge opened in 1932 [1].", " It was designed by Edith Marlow [1]."]
    assert "".join(pieces) + unsent("".join(pieces), answer.answer) == answer.answer


async def test_a_guess_is_never_streamed(world):
    world.model.route("search", shape="explain")
    world.model.say(
        Say(word_by_word("It cost 9 million pounds. Tolls ended in 1971. Nobody liked the tolls."))
    )
    await world.ask("Tell me about the Tarn Bridge")
    assert not world.seen(Delta)


async def test_what_was_checked_is_kept_after_a_stop(world):
    world.model.route("search", shape="explain")
    world.model.say(Say(["The Tarn Bridge opened in 1932. It was designed by", " and"], endless=True))
    finished = await world.turn("Tell me about the Tarn Bridge", cancel_on=Checked)
    assert (finished.status, finished.answer.answer) == ("cancelled", "The Tarn Bridge opened in 1932 [1].")


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ("It opened. It", ""),
        ("It was Dr. Marlow who built the", ""),
        ("1. Run it.\n2. Sto", "1. Run it."),
        ("Run:\n```\nls\n", "Run:"),
        ("Run:\n```\nls\n```\nThen", "Run:\n```\nls\n```"),
        ("| A | B |\n|--", ""),
        ("| A | B |\n|---|---|\n| 1 | 2 |\n| 3. Next one, at some length", "| A | B |\n|---|---|\n| 1 | 2 |"),
    ],
)
def test_only_what_more_words_cannot_change_is_settled(draft, expected):
    assert settled(draft) == expected


def test_what_is_settled_is_an_opening_of_the_draft():
    pick = random.Random(1)
    for _ in range(500):
        draft = "".join(pick.choices(["It is so. ", "\n", "```", "|", "- ", "`", "Dr. ", "x"], k=12))
        assert draft.startswith(settled(draft))


def test_text_put_before_what_was_sent_follows_it():
    assert unsent("# T\n\nBody.", "# T\n\nSummary.\n\nBody.\n\nEnd.") == "\n\nSummary.\n\nEnd."
