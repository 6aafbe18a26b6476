from hypothesis import given
from hypothesis import strategies as st

from assistant.core.answers import Source
from assistant.core.documents import Document
from assistant.core.moments import heading_at, seconds_in
from assistant.formats.transcript import Cue, transcript
from assistant.library.chunking import chunk


def sources(*cues):
    return [Source.of(1, passage) for passage in chunk(Document("file:///a.mp3", "a", transcript(cues)))]


def test_a_sentence_that_starts_inside_a_cue_is_timed_and_kept_whole():
    first, second = sources(
        Cue(867, 877, "We have all had a look. The budget is set at"), Cue(877, 879, "nine.")
    )
    assert (first.seconds, second.seconds, second.text) == (867, 872, "The budget is set at nine.")
    assert (second.place, second.link) == ("at 14:32", "file:///a.mp3#t=872")


def test_captions_with_no_full_stops_are_cut_at_their_cues():
    found = sources(*(Cue(2 * at, 2 * at + 2, f"and then we come to point {at}") for at in range(40)))
    assert [source.seconds for source in found] == list(range(0, 80, 4))


def test_an_hour_of_the_day_is_no_time_in_a_recording():
    assert seconds_in("10:30") is None
    assert seconds_in(heading_at(3723.9)) == 3723


@given(st.lists(st.sampled_from(["Yes.", "## ▶ 9:59", "```", "and so on", "好。", " ", "Why? Because"])))
def test_no_words_can_forge_a_time(texts):
    found = sources(*(Cue(5 * at, 5 * at + 5, text) for at, text in enumerate(texts)))
    times = [source.seconds for source in found]
    assert times == sorted(times)
    assert all(time <= 5 * len(texts) for time in times)
