from assistant.core.events import Delta, unsent
from tests.fakes import Say


def word_by_word(text):
    return [f"{word} " for word in text.split(" ")]


async def test_a_draft_is_shown_as_it_comes_whether_or_not_it_is_true(world):
    draft = "It cost 9 million pounds. Tolls ended in 1971."
    world.model.route("web", shape="explain")
    world.model.say(Say(word_by_word(draft)))
    await world.ask("Tell me about the Tarn Bridge")
    pieces = [delta.text for delta in world.seen(Delta)]
    assert len(pieces) > 2 and "".join(pieces).strip() == draft


def test_text_put_before_what_was_sent_follows_it():
    assert unsent("# T\n\nBody.", "# T\n\nSummary.\n\nBody.\n\nEnd.") == "\n\nSummary.\n\nEnd."
