import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.answers import Source
from assistant.text.sentences import sentences
from assistant.verify.grounds import Grounds
from assistant.verify.markup import statements, without_citations
from assistant.verify.verifier import Verifier
from tests.verify.conftest import marked

SOURCES = [
    Source(
        1,
        "http://a.test",
        "Tarn Bridge",
        "The Tarn Bridge opened on 4 March 1932. It cost £1,250,000 and carries 12 million cars a year. "
        "Edith Marlow designed it. The council did not raise the toll.",
    ),
    Source(
        2,
        "http://b.test",
        "Edith Marlow",
        "Edith Marlow was born in Kendal, and later moved to the U.S. for work.",
    ),
]


def checked_against(draft, sources=SOURCES, verifier=None):
    return marked(draft, Grounds(sources), verifier or Verifier())


def test_structure_is_kept_and_sources_are_numbered_by_use(verifier):
    draft = (
        "## Facts\nKey points:\n- Edith Marlow was born in **Kendal** [1].\n- It has 9 towers [4]\n\n"
        "| Bridge | Opened |\n|---|---|\n| Tarn Bridge | 1932 |\n\n```\nrows[7]\n```"
    )
    checked = checked_against(draft, verifier=verifier)
    assert checked.text == (
        "## Facts\nKey points:\n- Edith Marlow was born in **Kendal** [1].\n- It has 9 towers [unverified]\n\n"
        "| Bridge | Opened |\n|---|---|\n| Tarn Bridge | 1932 [2] |\n\n```\nrows[7]\n```"
    )
    assert [(source.n, source.url) for source in checked.sources] == [
        (1, "http://b.test"),
        (2, "http://a.test"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Take items[0], a[1] or grid[1][2].",
        "Call handlers[1](event) or f(x)[2].",
        "Set x = [1, 2] or use `[1]`.",
        "The range is [0, 1].",
        "```python\nprint([1])  # [a](b)\n```",
        "1. Run:\n   ~~~\n   echo [2]\n   ~~~",
    ],
)
def test_an_index_is_not_a_citation(text):
    assert without_citations(text) == text


def test_citations_and_addresses_go():
    draft = "In 1932[1]. It is [long](http://x.test) [1][2], wide.[3] Tall [Source 2] [4](http://y.test). 很长[1]。"
    assert without_citations(draft) == "In 1932. It is long, wide. Tall. 很长。"


def test_headings_lead_ins_and_headers_are_not_claims():
    draft = (
        "# The 3 best\n**Costs in 1932**\nHere are 2 facts:\n1. **Marlow**\n2. Run `a. B` now.\n\n"
        "Bridge | Opened\n---|---\nTarn | 1932\n\n```\nIt opened.\n```"
    )
    texts = [claim.text for claim in checked_against(draft).claims]
    assert texts == ["Marlow", "Run `a. B` now.", "Bridge: Tarn, Opened: 1932.", "`It opened.`"]


@pytest.mark.parametrize(
    "words",
    [
        "Good evening, friends!",
        "Dear Ms Halloran,",
        "Would you cross it on foot?",
        "#bridges #history",
        "Thanks again for the photographs.",
        "Wear sensible shoes.",
    ],
)
def test_words_that_claim_nothing_are_not_checked(verifier, words):
    checked = checked_against(f"{words}\n\nEdith Marlow was born in Kendal.", verifier=verifier)
    assert (checked.text, checked.grounded) == (f"{words}\n\nEdith Marlow was born in Kendal [1].", True)


@pytest.mark.parametrize(
    "words", ["The deck is painted green!", "Bring £40 for the toll.", "Cyclists go free."]
)
def test_a_claim_in_a_friendly_voice_is_still_one(verifier, words):
    assert checked_against(f"Hello!\n\n{words}", verifier=verifier).text.count("[unverified]") == 1


def test_wrapped_lines_are_one_sentence_and_separate_lines_are_not():
    wrapped = "The bridge was designed by a young engineer who came from\nKendal. It opened after six years of work, in the spring of\n1932."
    assert [placed.statement.text for placed in statements(wrapped)] == sentences(wrapped.replace("\n", " "))
    apart = "Opened in 1932\nCost £1,250,000\n- designed by a young engineer, Edith Marlow\n- painted green"
    assert len(statements(apart)) == 4


def test_each_sentence_of_a_cell_is_a_statement():
    table = "| Boat | Result |\n|---|---|\n| Tern | It won on Sunday. It costs approx. £4.50 to hire. |"
    assert [
        (table[placed.start : placed.end], placed.statement.cells[1][1]) for placed in statements(table)
    ] == [(said, said) for said in ("It won on Sunday.", "It costs approx. £4.50 to hire.")]


def test_a_link_stays_if_a_source_has_its_address():
    draft = "See [the bridge](http://a.test) and [more](http://made-up.test)."
    assert checked_against(draft).text.startswith("See [the bridge](http://a.test) and more")


def test_a_page_is_listed_once_with_all_of_its_passages():
    passages = [
        Source(1, "http://a.test", "Tarn", "The bridge opened in 1932."),
        Source(2, "http://a.test", "Tarn", "The toll was abolished."),
        Source(3, "http://a.test", "Tarn", "The deck is granite.", page=2),
    ]
    checked = checked_against(
        "The toll was abolished. The bridge opened in 1932. The deck is granite.", passages
    )
    assert [claim.sources for claim in checked.claims] == [[1], [1], [2]]
    assert checked.sources[0].text == "The bridge opened in 1932.\n\nThe toll was abolished."


def test_a_check_without_its_model_says_so():
    [notice] = checked_against("Marlow was its designer.").notices
    assert "word for word" in notice.text and notice.remedy.action == "setup"


def test_a_lead_in_goes_with_its_items_and_its_code_and_no_further():
    draft = "To undo it:\n1. Stop it.\n2. Then run:\n```\nundo -a\n```\nNot covered:\n- Leaks\n\nIt is free."
    found = [(placed.statement.lead_in, placed.statement.text) for placed in statements(draft)]
    assert found == [
        ("To undo it:", "Stop it."),
        ("Then run:", "Then run: `undo -a`"),
        ("Not covered:", "Leaks"),
        ("", "It is free."),
    ]
    assert "2. Then run [unverified]:\n```\nundo -a\n```" in checked_against(draft).text


def test_sentences_survive_abbreviations_and_decimals():
    text = "Hon. Dr. J. Smith paid $1.50 in the U.S. on Jan. 5. He left! 他走了。她来了。"
    assert sentences(text) == [
        "Hon. Dr. J. Smith paid $1.50 in the U.S. on Jan. 5.",
        "He left!",
        "他走了。",
        "她来了。",
    ]


PIECES = st.sampled_from(
    [
        "Marlow",
        "opened",
        "1932",
        ". ",
        "\n",
        "- ",
        "# ",
        "|",
        " [7]",
        "[1]",
        ":",
        "**",
        "。",
        " ",
        "\n```\n",
        "`",
    ]
)
PROSE = st.lists(PIECES | st.text(max_size=4), max_size=30).map("".join)


@given(PROSE)
def test_splitting_loses_no_text(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())
    edges = [edge for found in statements(text) for edge in (found.start, found.end)]
    assert edges == sorted(edges)


@given(PROSE)
def test_every_citation_resolves_and_every_unsupported_claim_is_marked(text):
    checked = checked_against(text)
    assert {n for claim in checked.claims for n in claim.sources} <= {s.n for s in checked.sources}
    assert all(f"[{n}]" in checked.text for claim in checked.claims if claim.supported for n in claim.sources)
    refused = [claim for claim in checked.claims if not claim.supported and "`" not in claim.text]
    assert checked.text.count("[unverified]") >= len(refused)
    assert "".join(without_citations(checked.text).split()) == "".join(without_citations(text).split())


def test_a_number_before_a_closing_bracket_starts_no_sentence():
    said = ["It is (23 − 15) × £11 = £88, or (23 − 15) × £8 = £64 online.", "Pay by card."]
    assert sentences(" ".join(said)) == said
