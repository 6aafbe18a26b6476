import pytest

from assistant.core.answers import Source
from assistant.models import entailment_model
from assistant.models.reranker import shared
from assistant.verify.literal import unmentioned
from assistant.verify.verifier import Reading, Verifier

PAGES = {
    "Inflation report": "Consumer prices rose 0.4% in November, the ministry said. Energy costs drove the increase.",
    "Advice": "The maximum daily dose is 4 grams. It is a myth that bats are blind.",
    "Tennis": "Alice Moreau defeated Ben Okafor in the final on Sunday.",
    "Wexmoor": "The city has 2,300,000 residents.",
    "Smuggling": "Police captured Tom Varga in Lisbon on Saturday. He later landed in Boston. "
    "The minister announced the raid from her home in Porto.",
    "Plans": "| Plan | Price |\n| Basic | $5 |\n| Pro | $12 |",
    "gitignore": "To stop tracking a file that is currently tracked,\nuse `git rm --cached` to remove it from the index.",
}
SOURCES = [Source(n, f"http://{n}.test", *page) for n, page in enumerate(PAGES.items(), 1)]
SHARED = Verifier()


@pytest.fixture
def verifier(encoders):
    return SHARED


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ("Prices went up by 0.4 percent in November.", "supported"),
        ("Moreau won the final against Okafor.", "supported"),
        ("Wexmoor has about 2.3 million inhabitants.", "supported"),
        ("The Basic plan costs $5.", "supported"),
        ("Run `git rm --cached` to stop tracking the file.", "supported"),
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
        "The Basic plan costs $12.",
        "Varga was captured in Boston.",
        "Run `git rm --forget` to stop tracking the file.",
    ],
)
def test_sharing_every_word_is_not_enough(verifier, statement):
    assert not verifier.check(statement, SOURCES).supported


def test_a_stock_sentence_that_suits_the_title_is_not_supported():
    assert not Reading(shared=0.33, unknown_words=6, entail=0.99).holds()
    assert Reading(shared=0.33, unknown_words=3, entail=0.99).holds()


def test_a_short_claim_is_not_pieced_together_from_several_sentences(verifier):
    page = Source(
        1, "http://1.test", "The Wexmoor fair", "Bo Lind is among the bakers. Who won is not known yet."
    )
    assert not verifier.check("Bo Lind won the baking prize.", [page]).supported


@pytest.mark.parametrize(("answer", "holds"), [("Lisbon.", True), ("Boston.", False), ("Porto.", False)])
def test_a_fragment_is_read_with_its_question(verifier, answer, holds):
    assert verifier.check(answer, SOURCES, "Where was Tom Varga captured?").supported == holds


def test_names_in_a_list_are_read_with_their_question(verifier):
    band = Source(
        9, "http://9.test", "The Otters", "The Otters were a band consisting of Ana Ruiz, Bo Lind and Cy Oke."
    )
    claims = verifier.check_all(
        ["Bo Lind", "Cy Oke", "Ben Okafor"], [*SOURCES, band], "who were the members of the otters"
    )
    assert [claim.verdict for claim in claims] == ["supported", "supported", "unsupported"]


def test_the_model_keeps_track_over_a_long_premise(verifier):
    premise = "Ana owns a red bicycle. " + "The weather stayed mild through the week. " * 25
    assert verifier.relation(premise, "Ana has a bicycle.").entail > 0.8
    assert verifier.relation("Ana owns a bicycle.", "Ana has no bicycle.").contradict > 0.9
    assert verifier.relation("Die Brücke ist nicht alt.", "Die Brücke ist alt.") is None


def test_the_real_reranker_prefers_the_answer(encoders):
    answer, other = shared().scores("Who won the tennis final?", [PAGES["Tennis"], PAGES["Advice"]])
    assert answer > other + 5


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("Energy costs drove the increase.", ""),
        ("The city has 2.3 million residents.", ""),
        ("The maximum daily dose is 4 kilograms.", "the source does not give 4 kilograms"),
        ("Police captured Tom Varga in Madrid on Saturday.", "the source does not name Madrid"),
        ("The city is painted green and haunted.", "no source says this"),
    ],
)
def test_words_and_figures_serve_when_the_model_is_damaged(statement, reason):
    entailment_model.folder().mkdir(parents=True)
    (entailment_model.folder() / entailment_model.GRAPH).write_text("rubbish")
    claim = Verifier().check(statement, SOURCES)
    assert (claim.supported, claim.reason) == (not reason, reason)


@pytest.mark.parametrize(("month", "supported"), [("October", True), ("November", False)])
def test_a_month_may_be_written_out_where_the_source_shortens_it(verifier, month, supported):
    source = Source(1, "http://1.test", "Ferry", "The Wexmoor ferry ran aground on Oct. 19.")
    assert verifier.check(f"The Wexmoor ferry ran aground on {month} 19.", [source]).supported == supported


@pytest.mark.parametrize(("ending", "supported"), [("costs 95 pounds", True), ("is free", False)])
def test_a_statement_may_attribute_itself_to_the_user_s_notes(verifier, ending, supported):
    text = "The boiler is serviced by Harker Heating. The service costs 95 pounds."
    note = Source(1, "file:///boiler.md", "Boiler", text, origin="document")
    statement = f"My notes state that the boiler service {ending}, according to Harker Heating."
    assert verifier.check(statement, [note], "what do my notes say the service costs").supported == supported


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("Which Danish ferry sank?", ""),
        ("Did a Danish ferry sink?", ""),
        ("Which Oslo-bound ferry sank?", ""),
        ("Did the ferry Tern sink?", "Tern"),
    ],
)
def test_only_a_name_must_be_on_the_page(question, name):
    assert unmentioned(question, "The ferry Petrel sank on Monday.") == name
