"""With the real entailment models, and the weights as they are fitted."""

import pytest

from assistant.core.answers import Source
from assistant.core.documents import Document
from assistant.models import entailment
from assistant.models.encoders import ENTAILMENT, GRAPH
from assistant.verify.grounds import Grounds, grounds_in
from assistant.verify.verifier import NOT_READ, Verifier
from tests.verify.conftest import marked

PAGES = {
    "Inflation report": "Consumer prices rose 0.4% in November, the ministry said. Energy costs drove the increase.",
    "Advice": "The maximum daily dose is 4 grams. It is a myth that bats are blind.",
    "Tennis": "Alice Moreau defeated Ben Okafor in the final on Sunday.",
    "Wexmoor": "The city has 2,300,000 residents.",
    "Smuggling": "Police captured Tom Varga in Lisbon on Saturday. He later landed in Boston. "
    "The minister announced the raid from her home in Porto.",
    "Berths": "| Berth | Boat | Fee | Bond |\n|---|---|---|---|\n| East | Tern | $30 | $200 |\n| West | Skua | $55 | $350 |",
    "gitignore": "To stop tracking a file that is currently tracked,\nuse `git rm --cached` to remove it from the index.",
    "Ferry": "The Wexmoor ferry ran aground on Oct. 19.",
    "Alice Moreau": "Alice Moreau was born in Ghent.",
}
SOURCES = [Source(n, f"http://{n}.test", *page) for n, page in enumerate(PAGES.items(), 1)]
MANUAL = "--shred\nOverwrite each file and delete it for good.\n--list\nShow the names of the files, and change nothing."


def holds(verifier, text, *passages, **grounds):
    sources = [Source(n, f"file:///{n}", "", passage) for n, passage in enumerate(passages, 1)]
    claims = marked(text, Grounds(sources or SOURCES, **grounds), verifier).claims
    assert claims
    return all(claim.supported for claim in claims)


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ("Prices went up by 0.4 percent in November.", "supported"),
        ("Moreau won the final against Okafor.", "supported"),
        ("Wexmoor has about 2.3 million inhabitants.", "supported"),
        ("The Wexmoor ferry ran aground on October 19.", "supported"),
        ("Run `git rm --cached` to stop tracking the file.", "supported"),
        ("Energy costs drove the increase (Ruiz & Oke, 2019, p. 7).", "supported"),
        ("No: Alice Moreau defeated Ben Okafor in the final.", "supported"),
        ("Consumer prices fell 0.4% in November.", "contradicted"),
        ("The maximum daily dose is 4 kilograms.", "contradicted"),
        ("Ben Okafor defeated Alice Moreau in the final.", "contradicted"),
        ("Alice Moreau grew up on a sheep farm.", "unsupported"),
    ],
)
def test_verdicts_follow_the_meaning(verifier, statement, verdict):
    claim = verifier.check(statement, SOURCES)
    assert claim.verdict == verdict
    assert bool(claim.quote) == bool(claim.sources) == (verdict != "unsupported")
    assert all(
        any(line in SOURCES[n - 1].text.replace("\n", " ") for n in claim.sources)
        for line in claim.quote.splitlines()
    )


@pytest.mark.parametrize(
    "statement",
    [
        "Bats are blind.",
        "Varga was captured in Boston.",
        "The Wexmoor ferry ran aground on November 19.",
        "Run `git rm --forget` to stop tracking the file.",
    ],
)
def test_sharing_every_word_is_not_enough(verifier, statement):
    assert not verifier.check(statement, SOURCES).supported


@pytest.mark.parametrize(
    "form", ["The bond for the East berth is {}.", "| Berth | Bond |\n|---|---|\n| East | {} |"]
)
@pytest.mark.parametrize("value", ["$200", "$30", "$350", "-$200", "€200"])
def test_a_figure_must_be_that_of_its_row_and_column(verifier, form, value):
    assert holds(verifier, form.format(value)) == (value == "$200")


@pytest.mark.parametrize(
    "correction",
    [
        "No: Ben Okafor did not win the final; Alice Moreau won it.",
        "Police did not capture Tom Varga in Boston.",
        "The minister did not announce the raid in Lisbon.",
    ],
)
def test_a_true_correction_is_not_contradicted(verifier, correction):
    assert verifier.check(correction, SOURCES).verdict != "contradicted"


@pytest.mark.parametrize(
    ("when", "day", "supported"),
    [
        ("today", "4 May 2025", True),
        ("today", "9 May 2025", False),
        ("yesterday", "3 May", True),
        ("on 2 May", "2 May 2025", True),
        ("on 2 May", "4 May 2025", False),
        ("after a long debate", "4 May 2025", False),
    ],
)
def test_the_day_of_a_page_vouches_only_for_its_today(verifier, when, day, supported):
    text = f"The council approved 340 new homes in Nether Quay {when}."
    page = Source(1, "http://news.test", "New homes", text, published="2025-05-04")
    said = f"The council approved 340 new homes in Nether Quay on {day}."
    assert verifier.check(said, [page]).supported == supported


def test_a_page_of_the_same_day_on_something_else_supports_nothing(verifier):
    page = Source(
        1, "http://news.test", "Lido", "The lido opens today. Swimming begins at nine.", "2024-06-08"
    )
    assert not verifier.check("The insurance begins on 8 June 2024.", [page]).supported


@pytest.mark.parametrize(
    ("said", "supported"),
    [
        ("Sales were £48,310 thousand.", True),
        ("Sales were £48.3 million.", True),
        ("Sales were £48,310.", False),
        ("Sales were £48.3 billion.", False),
        ("The dividend was £1.25.", True),
        ("Staff were 412.", True),
    ],
)
def test_a_table_s_figures_have_the_scale_that_heads_it(verifier, said, supported):
    table = "| | 2024 |\n|---|---|\n| Sales | £48,310 |\n| Dividend | £1.25 |"
    staff = "| | 2024 |\n|---|---|\n| Staff | 412 |"
    text = f"# Accounts\n\n(in thousands, except per share)\n\n{table}\n\n# People\n\n{staff}"
    grounds = grounds_in([Document("file:///a.md", "a.md", text)], said, "")
    assert marked(said, grounds, verifier).grounded == supported


def test_each_cell_of_a_row_has_its_own_verdict(verifier):
    table = "| Berth | Fee | Note | Bond |\n|---|---|---|---|\n| West | $55 | - | $999 |"
    row = marked(table, Grounds(SOURCES), verifier).text.splitlines()[-1]
    assert row == "| West | $55 [1] | - | $999 [unverified] |"


def test_a_comparison_with_its_columns_swapped(verifier):
    source = "The Skua has a diesel engine. The Tern has an electric motor."
    table = "| Point | Skua | Tern |\n|---|---|---|\n| Power | {} | {} |"
    assert holds(verifier, table.format("Diesel engine", "Electric motor"), source)
    assert not holds(verifier, table.format("Electric motor", "Diesel engine"), source)


@pytest.mark.parametrize("value", ["€912.00", "€152.00"])
def test_a_form_is_about_what_heads_it(verifier, value):
    form = "Harker Heating\nBill 77\n\nWork: New pump\nParts: €760.00\nTax: €152.00\nAmount due: €912.00"
    assert holds(verifier, f"Harker Heating: {value}", form, question="What is the amount due?") == (
        "9" in value
    )


def test_a_veto_looks_at_the_whole_source_and_spares_the_user_s_values():
    def reason(text, **grounds):
        sources = [Source(1, "file:///1", "sweep", "It tidies folders.")]
        return marked(text, Grounds(sources, **grounds), Verifier()).claims[0].reason

    assert reason("It has `--shred`.") == "the manuals that were read have no option --shred"
    assert reason("It has `--shred`.", whole={"file:///1": MANUAL}) == NOT_READ
    assert reason("It tidies 40 folders.") == "the source does not give 40"
    assert reason("It tidies 40 folders.", typed="I have 40 folders.") == NOT_READ
    assert (
        reason("It tidies sixty folders.", whole={"file:///1": "Sixty-seven."})
        == "the source does not give sixty"
    )
    assert reason("It tidies sixty folders.", whole={"file:///1": "Up to 60."}) == NOT_READ
    assert reason("It tidies folders in three steps.") == NOT_READ


@pytest.mark.parametrize(
    ("source", "supported"),
    [
        ("The mayor said that the pool will reopen in June. Tickets go on sale soon.", True),
        (
            "The mayor said that the pool will reopen in June. She later took that back, and it stays shut.",
            False,
        ),
    ],
)
def test_the_words_around_a_quote_count(verifier, source, supported):
    assert holds(verifier, "The pool will reopen in June.", source) == supported


def test_a_sentence_that_joins_two_pages_has_both_quotes(verifier):
    claim = verifier.check("Alice Moreau, who was born in Ghent, defeated Ben Okafor in the final.", SOURCES)
    assert claim.supported and set(claim.quote.splitlines()) == {PAGES["Tennis"], PAGES["Alice Moreau"]}


@pytest.mark.parametrize("answer", ["Lisbon.", "Boston.", "Porto."])
def test_a_fragment_is_read_with_its_question(verifier, answer):
    assert verifier.check(answer, SOURCES, "Where was Tom Varga captured?").supported == (answer == "Lisbon.")


@pytest.mark.parametrize(
    "source",
    ["Das Parken im Hof ist am Sonntag nicht erlaubt.", "Parking in the yard is not allowed on Sundays."],
)
def test_german_is_read_in_german_and_in_english(verifier, multilingual, source):
    assert holds(verifier, "Am Sonntag ist das Parken im Hof nicht erlaubt.", source)
    assert not holds(verifier, "Das Parken im Hof ist am Sonntag erlaubt.", source)


def test_without_its_model_only_the_very_sentence_is_supported(verifier):
    source = "Die Miete ist im Mai um 3 Prozent gestiegen."
    assert holds(verifier, source, source)
    assert not holds(verifier, source.replace("gestiegen", "gesunken"), source)
    assert verifier.lacks(source) == "multilingual entailment model"
    assert verifier.relation(source, source) is None


def test_a_damaged_model_counts_as_missing():
    ENTAILMENT.folder().mkdir(parents=True)
    (ENTAILMENT.folder() / GRAPH).write_text("rubbish")
    assert Verifier().check("Energy costs drove the increase.", SOURCES).supported
    assert Verifier().check("Energy costs drove the rise.", SOURCES).reason == NOT_READ


def test_the_model_keeps_track_over_a_long_premise(verifier):
    premise = "Ana owns a red bicycle. " + "The weather stayed mild through the week. " * 25
    assert verifier.relation(premise, "Ana has a bicycle.").entail > 0.8
    assert verifier.relation("Ana owns a bicycle.", "Ana has no bicycle.").contradict > 0.9


def test_two_verifiers_load_the_entailment_model_once(encoders, monkeypatch):
    first = Verifier().relation("It is red.", "It has a colour.")
    monkeypatch.delattr(entailment, "open_graph")
    assert first and Verifier().relation("It is red.", "It has a colour.") == first
