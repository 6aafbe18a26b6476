import threading

import pytest

from assistant.core.answers import Answer, Claim, Source
from assistant.core.events import ignore
from assistant.library import similarity
from assistant.memory.contents import digest_of
from assistant.memory.facts import OVERHEARD
from assistant.memory.in_flight import NOT_SAVED
from tests.memory.support import memory_of
from tests.store.support import Home, erase, run, start

SECRET = "quokkaberry"
SENTENCE = f"The vault under the stairs opens with the word {SECRET}."


@pytest.fixture
def own():
    """A home that another process holds open throughout."""
    with Home() as home:
        home.keep("other", "Otters swim in rivers. " * 100)
        other = start("""
            home = Home()
            print(len(home.library.items()))
            input()
            print(len(home.library.lexical("otters", 1)))
        """)
        try:
            assert other.stdout.readline() == "1\n"
            yield home
            assert other.communicate("\n")[0] == "1\n"
        finally:
            other.kill()


def output(home, conversation, name, text):
    file = home.path / "outputs" / conversation / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def test_a_forgotten_fact_leaves_no_byte(own):
    text = f"my password is {SECRET}"
    own.say("taught", f"Remember that {text}", f"Saved: {text}")
    own.say("taught", "What is a comet?")
    fact = own.facts.add(text, source="chat", conversation="taught").fact
    own.conversations.set_summary("taught", f"The user chose {SECRET}.", 1)
    output(own, "taught", "note.txt", text)
    kept = output(own, "taught", "chart.txt", "comets")
    assert own.files_holding(SECRET)

    assert [m.text for m in erase(own.eraser, "facts", [fact.id], ticking=True)] == ["note.txt"]
    assert own.files_holding(SECRET) == []
    assert [(c.title, c.turns) for c in own.conversations.items()] == [("What is a comet?", 1)]
    assert kept.exists()


@pytest.mark.parametrize(
    ("fact", "question", "answer"),
    [
        ("I live in Quokkaberry", "where do I live?", "You live in Quokkaberry."),
        ("I live in Quokkaberry", "which town?", "Quokkaberry."),
        (f"my locker password is {SECRET}", "how do I open it?", f"Use {SECRET}."),
    ],
)
def test_mentions_in_other_words_are_listed_and_can_be_deleted(own, fact, question, answer):
    saved = own.facts.add(fact, source="test").fact
    turn = own.say("asked", question, answer, private=True)
    own.say("unrelated", "Where do otters live?", "In rivers.")
    mentions = erase(own.eraser, "facts", [saved.id], ticking=True)
    assert [(m.conversation, m.id) for m in mentions] == [("asked", turn)]
    assert own.files_holding(SECRET) == []
    assert [c.id for c in own.conversations.items()] == ["unrelated"]


def test_a_deleted_conversation_leaves_no_byte(own):
    own.say("doomed", SENTENCE, Answer("Noted.", queries=[SECRET]))
    own.say("doomed", "Thanks")
    own.conversations.set_summary("doomed", SECRET, 1)
    output(own, "doomed", "chart.png", SECRET)
    own.say("echo", "Thanks")
    repeated = own.say("echo", f"As I said: {SENTENCE}")

    mentions = erase(own.eraser, "conversation", "doomed", ticking=True)
    assert [m.id for m in mentions] == [repeated]
    assert own.files_holding(SECRET) == []
    assert not (own.path / "outputs/doomed").exists()


def test_a_removed_document_leaves_no_byte_and_no_vector(own):
    document = own.keep(SECRET, f"# {SECRET}\n" + f"{SENTENCE} " * 200)
    own.vectors.catch_up(ignore)
    passage = own.library.passages([document])[0]
    vector_bytes = similarity.read(own.store, "passage_vectors", [passage.id])[passage.id]
    claim = Claim("A word opens it.", [1], True, SENTENCE, verdict="supported")
    answer = Answer(
        "A word opens it [1].", sources=[Source.of(1, passage)], claims=[claim], notices=[passage.url]
    )
    turn = own.say("asked", "How does it open?", answer)
    own.conversations.set_summary("asked", f"It is {SECRET}.", turn)
    assert own.files_holding(vector_bytes)

    embedded = own.embedder.embedded
    assert [m.id for m in erase(own.eraser, "removal", [document])] == [turn]
    # The index stores words stemmed, and without the start that they share with a neighbour.
    assert own.files_holding(SECRET[2:-1]) == own.files_holding(vector_bytes) == []
    assert own.conversations.turns("asked")[0].answer.answer == answer.answer
    assert own.vectors.nearest("otters", 1)[0].title == "other"
    assert (own.vectors.pending(), own.embedder.embedded) == (0, embedded)


def test_an_erasure_that_was_cut_short_completes_at_the_next_start(own):
    own.say("doomed", SENTENCE)
    memory_of(own).catch_up(threading.Event())
    run("Store._scrub = lambda self: os._exit(0); erase(Home().eraser, 'conversation', 'doomed')")
    assert own.files_holding(SECRET)
    with Home():
        assert own.files_holding(SECRET) == []


def test_earlier_versions_and_every_vector_go_with_a_fact(own):
    own.say("taught", f"Remember that my landlord is {SECRET}")
    first = own.facts.add(f"my landlord is {SECRET}", source="chat", conversation="taught").fact
    memory_of(own).catch_up(threading.Event())
    vectors = [own.store.value("SELECT vector FROM facts")]
    vectors += [own.store.value("SELECT vector FROM piece_vectors ORDER BY piece")]
    assert all(map(own.files_holding, vectors))
    edited = own.facts.edit(first.id, "my landlord is Okonedo")
    last = own.facts.add("I have no landlord", source="test", replacing=[edited]).fact
    assert len(own.eraser.plan_facts([last.id]).going) == 5

    erase(own.eraser, "facts", [last.id])
    assert own.facts.items(superseded=True) == []
    assert [own.files_holding(trace) for trace in (SECRET[2:-1], "Okonedo", *vectors)] == [[]] * 4


def test_the_question_that_came_with_a_fact_is_offered_and_not_deleted(own):
    turn = own.say("asked", "I have diabetes, is mango ok?", "In small amounts.")
    fact = own.facts.add("I have diabetes", source=OVERHEARD, conversation="asked").fact
    assert [mention.id for mention in erase(own.eraser, "facts", [fact.id])] == [turn]
    assert len(own.conversations.turns("asked")) == 1


def test_a_deleted_conversation_leaves_the_answers_that_cited_it(own):
    said = own.say("doomed", SENTENCE)
    copy = Source(1, f"conversation:doomed#{said}", SECRET, SENTENCE, origin="document")
    asked = own.say("asked", "What did I say?", Answer("A word opens it [1].", sources=[copy]))
    assert [mention.id for mention in erase(own.eraser, "conversation", "doomed")] == [asked]
    assert own.files_holding(SECRET) == []


@pytest.mark.parametrize("erased", ["document", "fact", "conversation"])
def test_an_answer_under_way_does_not_bring_back_what_was_erased(own, erased):
    document = own.keep("vault", SENTENCE) if erased == "document" else None
    fact = own.facts.add(SENTENCE, source="test").fact if erased == "fact" else None
    url = (
        f"conversation:old#{own.say('old', SENTENCE)}"
        if erased == "conversation"
        else "https://example.test/vault"
    )
    turn, other = (own.conversations.begin_turn(name, "How does it open?") for name in "ab")
    with Home() as elsewhere:
        erase(elsewhere.eraser, "removal", [document]) if document else None
        erase(elsewhere.eraser, "facts", [fact.id]) if fact else None
        erase(elsewhere.eraser, "conversation", "old") if erased == "conversation" else None

    answer = Answer(SENTENCE, "search", sources=[] if fact else [Source(1, url, "", SENTENCE)])
    assert not own.conversations.finish_turn(turn, answer, private=True, facts=[fact.id] if fact else [])
    assert own.conversations.turns("a")[0].answer.notices == [NOT_SAVED]
    assert own.files_holding(SECRET) == []
    assert own.conversations.finish_turn(other, Answer("With a key."), private=False)
    assert own.conversations.finish_turn(own.conversations.begin_turn("a", "Again?"), answer, private=True)


def test_a_kill_before_an_erasure_commits_loses_nothing(own):
    own.say("taught", SENTENCE)
    own.facts.add(SENTENCE, source="chat", conversation="taught")
    run(
        "import assistant.memory.forgetting as f; f._delete = lambda *_: os._exit(0); erase(Home().eraser, 'facts', [1])"
    )
    assert (len(own.facts.items()), len(own.conversations.turns("taught"))) == (1, 1)


@pytest.mark.parametrize("left", ["outputs/killed/attached/1/copy.txt", "derived/{}/transcript.json"])
def test_what_a_kill_left_of_a_file_goes_when_the_file_is_named(own, tmp_path, left):
    (file := tmp_path / "letter.txt").write_text(SENTENCE)
    (copy := own.path / left.format(digest_of(file))).parent.mkdir(parents=True)
    copy.write_text(SENTENCE)
    erase(own.eraser, "removal", [str(file)])
    assert own.files_holding(SECRET) == [] and file.exists()


def test_a_step_that_repeats_a_fact_makes_its_turn_a_mention(own):
    fact = own.facts.add(f"my locker password is {SECRET}", source="test").fact
    step = {"tool": "search_library", "arguments": {"query": f"locker {SECRET}"}}
    own.say("asked", "Is it in my notes?", Answer("No.", steps=[step]), private=True)
    erase(own.eraser, "facts", [fact.id], ticking=True)
    assert own.files_holding(SECRET) == []
