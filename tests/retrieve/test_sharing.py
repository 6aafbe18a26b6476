from dataclasses import replace

from assistant.core.documents import Passage
from assistant.retrieve.ranking import Ranked
from assistant.retrieve.sharing import for_heading, on_the_subject, share_out


def ranked(text, score=0.0, position=0):
    return Ranked(Passage("https://a.example/", "Tarn Bridge", text, position=position), score, score)


def texts(items):
    return [item.passage.text for item in sorted(items, key=lambda item: -item.score)]


def unmeasured(_):
    return []


def last(_):
    return None


def test_a_passage_goes_to_the_section_that_it_suits_best_though_that_comes_later():
    tolls, opening, builders = (
        "Tolls rose to four pounds.",
        "It opened in May 1932.",
        "Masons built each pier.",
    )
    first = [ranked(opening), ranked(tolls, -1), ranked(builders, -3)]
    shares = share_out([first, [ranked(tolls)]], characters=50)
    assert [texts(share) for share in shares] == [[opening, builders], [tolls]]


def test_a_section_with_nothing_else_shares_a_passage():
    only = ranked("It opened in May 1932.")
    assert share_out([[only], [only], []], characters=10) == [[only], [only], []]


def test_a_page_about_something_else_is_dropped_and_one_on_the_subject_is_kept_whole():
    own = [ranked("It opened in May 1932."), ranked("Its faults are few.")]
    other = Ranked(Passage("https://b.example/", "Ferries", "Their faults are many."), -1, -1)
    assert on_the_subject([*own, other], lambda _: [8, -5, -4]) == own
    assert on_the_subject([*own, other], lambda _: None) == [*own, other]
    best = replace(other, score=1)
    assert on_the_subject([*own, best], lambda _: [8, -5, -4]) == [*own, best]


def test_a_menu_falls_behind_sentences_with_a_lower_score():
    menu, prose = "History\nTolls\nOpening hours", "Tolls rose to four pounds."
    assert texts(for_heading([ranked(menu, 5), ranked(prose, 2)], unmeasured, last)) == [prose, menu]


def test_closeness_to_the_heading_decides_between_passages_of_one_page():
    found = [ranked("By our transport editor.", 5), ranked("Tolls rose to four pounds.", 4)]
    assert texts(for_heading(found, lambda _: [0.1, 0.6], last))[0] == "Tolls rose to four pounds."


def test_a_list_is_read_to_its_end_and_no_further():
    lines = ["It has these faults:", "1. The deck leaks.", "2. The piers lean.", "Visitors may park nearby."]
    page = [ranked(text, position=at) for at, text in enumerate(lines)]
    found = for_heading(page[:1], unmeasured, lambda passage: page[passage.position + 1].passage)
    assert texts(found) == lines[:3]
