"""Which addresses each sentence cites, in each way that people write citations."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.audits.citations import sentences_of
from assistant.audits.drafts import Draft

A, B = "https://a.example/x_(y)", "https://b.example/p?q=1&r=2"
OPENED, LONG = "The bridge opened in 1932.", "It is 503 metres long."


def cited(markdown):
    sentences = sentences_of(Draft.of(markdown).text)
    return [(s.statement.text, *s.addresses) for s in sentences if not s.listed]


@pytest.mark.parametrize(
    "draft",
    [
        f'The bridge [opened in 1932]({A}). [It]({B} "A title") is 503 metres long.',
        f"The bridge opened in 1932 ({A}). It is 503 metres long <{B}>.",
        f"The bridge opened in 1932. {A} It is 503 metres long. Source: {B}",
        f"The bridge opened in 1932 ([Tarn News]({A})). It is 503 metres long. [The Survey]({B})",
        f"The bridge opened in 1932.[[1]]({A}) It is 503 metres long [source]({B}).",
        f'The bridge\nopened in\n<a href="{A}">1932</a>. It is\n503 metres long (see {B}).',
        f"> The bridge opened\n> in [1932][One]. It is 503 [metres] long.\n\n[one]: {A}\n[metres]: <{B}>",
        f"{OPENED}[^a] It is 503 metres long[^b].\n\n[^a]: Tarn News,\n    {A}.\n[^b]: [Survey]({B})\n[^c]: {A}z",
        f"{OPENED[:-1]} [1]. {LONG}[2]\n\nReferences\n\n[1] Tarn News. {A}\n[2] The Survey.\n{B}",
        f"{OPENED}¹ It is 503 metres long².\n\n## Notes\n\n1. Tarn News. {A}\n2. The Survey. {B}",
        f"{OPENED}1 {LONG}2\n\n1 {A}\n\n2 {B}",
        f"{OPENED[:-1]} (note 1). {LONG} (note 2)\n\n1. {A}\n2. {B}",
        f"{OPENED[:-1]} (Lind et al., 2021, p. 4). {LONG[:-1]} (Met Office 2019a).\n\n"
        f"Lind, A., & Oke, B. (2021). Bridges. {A}\n\nMet Office (2019a). Spans. {B}",
    ],
)
def test_each_way_to_cite(draft):
    assert [found for found in cited(draft) if found != ("References",)] == [(OPENED, A), (LONG, B)]


@pytest.mark.parametrize(
    "written",
    ["doi:10.1000/a(1)b", "DOI: 10.1000/a(1)b", "10.1000/a(1)b", "http://dx.doi.org/10.1000%2Fa(1)b"],
)
def test_a_doi_is_cited_at_its_resolver(written):
    assert cited(f"It works ({written}).") == [("It works.", "https://doi.org/10.1000/a(1)b")]


def test_ranges_and_notes_that_repeat_or_give_no_address():
    draft = f"One [1-2]. Two [3]. Three [4].\n\n1. {A}\n2. {B}\n3. Ibid., p. 4.\n4. A book, 1999."
    assert cited(draft) == [("One.", A, B), ("Two.", B), ("Three.",)]


def test_a_row_or_a_lead_in_cites_for_what_it_holds():
    table = f"| Bridge | Opened |\n|---|---|\n| [Tarn]({A}) | 1932 |"
    found = cited(f"{table}\n\nThe [survey]({B}) found:\n\n- rust\n- cracks")
    assert [addresses for _, *addresses in found] == [[A], [B], [B]]


def test_numbered_points_with_links_are_claims():
    assert cited(f"1. {OPENED} {A}\n2. {LONG} {B}") == [(OPENED, A), (LONG, B)]


def test_code_pictures_files_and_powers_cite_nothing():
    draft = (
        f"Run `curl {A}` on 5 m² or 10^1 cells. ![Plan]({A}) See [notes](file:///etc/passwd) and [this](../x.md).\n\n"
        f"```\n{A}\n```\n\n[1]: {B}\n[2]: {B}"
    )
    assert [s.addresses for s in sentences_of(Draft.of(draft).text) if s.addresses] == []


def test_a_reading_list_claims_nothing_but_is_followed():
    sentences = sentences_of(f"# See [Tarn]({A})\n\n- [The Survey]({B})")
    assert [(s.listed, s.addresses) for s in sentences] == [(True, (A,)), (True, (B,))]


PIECES = [
    *"[]()<>\n .|-#`*!:",
    "[1]",
    "[^1]",
    "1. ",
    "\n\n",
    "It is",
    A,
    "doi:10.1000/x",
    "Lind (2021)",
    "¹",
    "```",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_gives_sentences_within_it(text):
    draft = Draft.of(f"A {text}").text
    assert all(0 <= s.start < s.end <= len(draft) for s in sentences_of(draft))
