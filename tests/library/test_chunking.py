from hypothesis import given
from hypothesis import strategies as st

from assistant.core.documents import Document
from assistant.library.chunking import CODE_LIMIT, LIMIT, chunk, is_entry


def cut(text, url="https://example.test/"):
    return chunk(Document(url, "Title", text))


def test_passages_are_whole_sentences_near_the_target():
    said = [f"Sentence number {n} says a little about Dr. Smith." for n in range(60)]
    passages = cut(" ".join(said))
    assert " ".join(p.text for p in passages) == " ".join(said)
    assert all(p.text.startswith("Sentence") and 100 < len(p.text) < 450 for p in passages)
    assert [p.position for p in passages] == list(range(len(passages)))


def test_wrapped_lines_are_not_sentences():
    passages = cut("The first half of a sentence ends here\nand the second half follows it there.\n" * 30)
    assert all(p.text.endswith("there.") for p in passages)


def test_passages_know_their_headings():
    text = "# Title\nLead.\n## Life\n### Youth\nBorn.\n## Lone\n## Code\n```\n# a comment\n```"
    assert [(p.heading, p.text) for p in cut(text)] == [
        ("Title", "Lead."),
        ("Life > Youth", "Born."),
        ("Lone", "Lone"),
        ("Code", "```\n# a comment\n```"),
    ]


def test_table_rows_carry_their_header():
    rows = [f"| Town {n} | {n * 1000} |" for n in range(80)]
    passages = cut("\n".join(["| Name | People |", "|---|---|", *rows]))
    assert len(passages) > 2
    assert all(p.text.startswith("| Name | People |\n") for p in passages)
    assert [row for p in passages for row in p.text.split("\n")[1:]] == rows


def test_a_wide_row_names_its_cells_and_repeats_its_key():
    passages = cut(f"| Name | Story | Price |\n|-|-|-|\n| Kettle | {'It boils. ' * 90} | $12 |")
    assert all(p.text.startswith("Name: Kettle") for p in passages)
    assert "Price: $12" in passages[-1].text


def test_pdf_pages_are_counted():
    assert [(p.page, p.text) for p in cut("One.\f\fThree.")] == [(1, "One."), (3, "Three.")]
    assert [cut("Only.", url)[0].page for url in ("file:///a.PDF", "file:///a.md")] == [1, None]


def test_chinese_is_cut_at_its_full_stops():
    assert all(p.text.endswith("。") for p in cut("富士山是日本最高的山峰，海拔三千七百七十六米。" * 80))


def test_a_code_block_stays_whole_with_its_introduction():
    block = (
        "```python\n"
        + "for row in rows:\n    # Keep it. Then go on.\n    a | b\n    c | d\n\n" * 10
        + "done()\n```"
    )
    passages = cut(f"{'Some history comes first. ' * 30}Loop like this:\n\n{block}\n\nThat is all.")
    assert passages[-2].text.endswith(f"Loop like this:\n\n{block}")
    assert passages[-1].text == "That is all."


def test_a_long_block_is_cut_at_blank_lines_and_fenced_again():
    functions = [f"def f{n}():\n    x = {n}\n    return x" for n in range(80)]
    passages = cut("Define them:\n```python\n" + "\n\n".join(functions) + "\n```")
    assert passages[0].text.startswith("Define them:\n\n```python\ndef f0")
    bodies = [p.text.partition("```python\n")[2].removesuffix("\n```") for p in passages]
    assert [function for body in bodies for function in body.split("\n\n")] == functions
    assert all(len(p.text) <= CODE_LIMIT and p.text.endswith("\n```") for p in passages)


def test_a_block_ends_only_at_its_own_fence():
    block = "````md\n```\n# Not a heading\n```\n~~~\n````"
    assert [p.text for p in cut(f"{block}\n```x``` is inline.")] == [block, "```x``` is inline."]


def test_a_block_in_a_list_loses_only_the_indentation_of_the_list():
    (passage,) = cut("1. Run it:\n   ```\n   if x:\n       y\n   ```")
    assert passage.text == "1. Run it:\n\n```\nif x:\n    y\n```"


def texts(*pieces):
    repeated = st.builds(str.__mul__, st.sampled_from(pieces), st.sampled_from([1, 1, 1, 7, 150, 700]))
    return st.lists(repeated, max_size=25).map("".join)


PROSE = ("word", " ", ". ", "A", "\n", "\n\n", "\f", "山", "。", ", ", "é")


@given(texts(*PROSE))
def test_prose_loses_and_repeats_nothing(text):
    assert "".join("".join(p.text for p in cut(text)).split()) == "".join(text.split())


@given(texts(*PROSE, "|", "\n| a | b |", "\n|---|", "\n# ", "\n```", "\\|") | st.text())
def test_no_passage_is_empty_or_too_long(text):
    assert all(
        p.text.strip() and len(p.text) <= (CODE_LIMIT if "```" in p.text else LIMIT) for p in cut(text)
    )


def test_source_code_is_cut_at_definitions_and_cited_by_line():
    methods = "".join(
        f"    # Step {n}\n    def step{n}(self):\n" + "        go()\n" * 20 + "\n" for n in range(5)
    )
    lines = f"import os\n\nclass Pump:\n{methods}def last():\n    pass".split("\n")
    passages = cut("\n".join(["```python", *lines, "```"]), "file:///pump.py")
    assert passages[2].heading == "class Pump, lines 27–48"
    assert passages[2].text.split("\n")[1:-1] == lines[26:48]
    assert [line for p in passages for line in p.text.split("\n")[1:-1] if line] == list(filter(None, lines))


def test_a_passage_keeps_its_whole_chain_of_headings():
    text = "# Hens\n## Winter\n### Feed\n#### Grain\nWheat.\n# Geese\n## Winter\nHay."
    assert [p.heading for p in cut(text)] == ["Hens > Winter > Feed > Grain", "Geese > Winter"]


def test_an_entry_has_its_own_day():
    text = "Diary.\n## 2023-04-02: Frost\n### Beds\nCovered.\n## 2999-01-01\nPlans."

    def days(url):
        return [p.published for p in chunk(Document(url, "Title", text, "2024-06-01"))]

    assert days("file:///diary.md") == ["2024-06-01", "2023-04-02", "2024-06-01"]
    assert set(days("https://example.test/")) == {"2024-06-01"}


def test_the_rows_of_a_table_with_no_header_stand_alone():
    rows = [f"| Payment {n} | -{n}.50 |" for n in range(60)]
    passages = cut("\n".join(["|  |  |", "| --- | --- |", *rows]))
    assert [row for p in passages for row in p.text.split("\n")] == rows


def test_a_term_and_its_description_are_one_passage():
    passages = cut(
        "## Options\n\nSome are rare.\n\n-a\n: Takes all.\n\n  Even more.\n\n-b\n: Is brief.\n\nThe end."
    )
    assert [(p.heading, p.text, is_entry(p)) for p in passages] == [
        ("Options", "Some are rare.", False),
        ("Options > -a", "-a\nTakes all.\n\nEven more.", True),
        ("Options > -b", "-b\nIs brief.", True),
        ("Options", "The end.", False),
    ]


def test_each_piece_of_a_long_entry_has_its_term_and_an_inner_entry_both():
    *pieces, inner = cut(
        "--mode\n: " + "It sets how the kiln is fired. " * 30 + "\n\n  slow\n  : Takes a day."
    )
    assert len(pieces) > 1 and all(p.text.startswith("--mode\nIt sets") and is_entry(p) for p in pieces)
    assert (inner.heading, inner.text) == ("--mode > slow", "slow\nTakes a day.")


def test_a_block_of_code_holds_no_entries():
    assert [p.heading for p in cut("```\nx\n: y\n```")] == [""]


def test_a_clause_or_a_question_with_its_answer_is_never_parted():
    said = "The tenant keeps the garden tidy. " * 7 + "That is all."
    units = [f"4.{n} {said}" for n in range(3)] + [f"Who mows lawn {n}?\n\n{said}" for n in range(3)]
    texts = [p.text for p in cut("\n\n".join(["It starts with a few words of no account. " * 4, *units]))]
    assert all(any(unit in text for text in texts) for unit in units)


def test_each_piece_of_a_long_clause_has_its_number():
    _, *pieces, after = cut(
        "Terms.\n\n7.2 " + "The rent is due on the first day. " * 30 + "\n\n7.3 Pets are let in."
    )
    assert len(pieces) > 1 and all(p.text.startswith("7.2 ") for p in pieces)
    assert after.text == "7.3 Pets are let in."


@given(texts(*PROSE, "\n: ", "\n  ", "\n  x\n  : ", "?\n", "\n1. "))
def test_entries_and_clauses_lose_nothing_and_stay_short(text):
    passages = cut(text)
    assert all(p.text.strip() and len(p.text) <= CODE_LIMIT + LIMIT // 4 for p in passages)
    kept = "".join(p.text for p in passages)
    assert all(kept.count(letter) >= text.count(letter) for letter in "wA山éx")
