from hypothesis import given
from hypothesis import strategies as st

from assistant.core.documents import Document, Passage
from assistant.core.events import ignore
from assistant.library.chunking import chunk
from assistant.retrieve.evidence import Evidence
from assistant.retrieve.found import Found
from assistant.retrieve.packing import pack
from assistant.retrieve.ranking import Ranked
from tests.store.support import Home


def page(url, *sections):
    """Each letter is a passage of 100 characters."""
    pieces = [(letter * 100, section) for section in sections for letter in section]
    return [Passage(url, url, text, heading, position=at) for at, (text, heading) in enumerate(pieces)]


def packed(passages, characters, scores, seen=()):
    named = {passage.text[0]: passage for passage in passages}
    ranking = [Ranked(named[letter], score, score) for letter, score in scores.items()]
    found = Found(ranking, passages, None)
    return "".join(
        item.passage.text[0] for item in pack(found, characters, [letter * 100 for letter in seen])
    )


LONG = "0123456789"  # Makes a page too long to be given whole.


def test_a_short_page_is_given_whole():
    assert packed(page("a", "ab", "cde", "fg"), 1000, {"d": 5}) == "dabcefg"


def test_a_passage_brings_its_whole_section_and_no_other():
    assert packed(page("a", "ab", "cde", LONG), 1000, {"d": 5}) == "dec"


def test_a_section_that_is_too_long_is_read_in_part_and_leaves_room_for_another():
    assert packed([*page("a", "abcdefghij", LONG), *page("b", "z")], 600, {"c": 5, "z": 2}) == "cdbzea"


def test_what_is_far_behind_is_left_out():
    assert packed(page("a", "a", "b", "c", LONG), 1000, {"a": 8, "b": 0, "c": -8}) == "ab"


def test_what_the_writer_has_seen_is_passed_over():
    assert packed(page("a", *"abcd", LONG), 200, dict.fromkeys("abcd", 9), seen="ac") == "bd"


def test_the_best_passage_comes_even_if_it_is_too_long():
    assert packed(page("a", "ab", LONG), 10, {"b": 1, "a": 0}) == "b"


@given(st.permutations("abcdefghij"), st.integers(200, 1200))
def test_the_budget_is_kept_and_nothing_comes_twice(order, characters):
    letters = packed(page("a", "abc", "d", "efghij", LONG), characters, dict.fromkeys(order, 1))
    assert letters[0] == order[0]
    assert len(set(letters)) == len(letters) <= characters / 100 + 1


def test_a_passage_of_the_library_grows_too():
    steps = [
        f"Step {n} is to turn the valve by a quarter, and then to wait for the gauge to settle."
        for n in range(9)
    ]
    text = (
        "## Descaling\n\n" + "\n\n".join(steps) + "\n\n## Warranty\n\nTwo years. " + "It covers parts. " * 60
    )
    with Home(incognito=True) as home:
        second = home.library.passages([home.library.keep(Document("file:///a.md", "a", text), "document")])[
            1
        ]
        shown = " ".join(
            item.passage.text for item in pack(Found([Ranked(second, 1)], (), home.library), 2000)
        )
    assert all(step in shown for step in steps)
    assert "Two years" not in shown


HURRY = "-q\nFires the kiln quickly, for pots that are thin enough to bear the heat."
MORE = " Thick ones crack." * 15
MANUAL = chunk(
    Document(
        "http://a.test/kiln",
        "kiln",
        "## Use\n\nIt bakes pots.\n\n## Options\n\n"
        + "".join(f"-{letter}\n: {'Opens a vent. ' * 20}\n\n" for letter in "abcdefgh")
        + (HURRY + MORE).replace("\n", "\n: "),
    )
)


def from_the_manual(characters):
    found = Found([Ranked(MANUAL[0], 5, 5)], MANUAL, None, "fire it quickly")
    return [item.passage for item in pack(found, characters)]


def test_the_best_page_s_matching_entries_come_in_brief_or_whole_as_there_is_room():
    assert [p.text for p in from_the_manual(200)] == ["It bakes pots.", HURRY]
    assert [p.text for p in from_the_manual(2000)] == ["It bakes pots.", HURRY + MORE]


def test_the_writer_reads_a_term_once():
    evidence = Evidence(ignore)
    assert evidence.render(evidence.add(from_the_manual(200))).endswith(f"## Options\n{HURRY}")
