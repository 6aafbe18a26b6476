import socket
from datetime import date

import pytest

from assistant.core.documents import Document
from assistant.core.events import Routed
from tests.fakes import Say

LEASE = Document(
    "file:///lease.md", "Lease", "The landlord of the flat is Quentin Ashby. The rent is 940 pounds."
)


async def test_offline_answers_from_pages_read_before_and_reaches_only_the_model(world, monkeypatch):
    await world.ask("When did the Tarn Bridge open?")
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    ports, connect = set(), socket.socket.connect
    monkeypatch.setattr(socket.socket, "connect", lambda self, to: ports.add(to[1]) or connect(self, to))
    world.restart(offline=True)
    world.model.say("The Tarn Bridge is 503 metres long.")
    answer = await world.ask("How long is the Tarn Bridge?")
    assert (answer.grounded, answer.sources[0].url) == (True, world.bridge)
    assert ports == {int(world.model.url.rpartition(":")[2])}
    assert world.services.vectors.pending() == 0


@pytest.mark.parametrize("failure", ["down", "blocked"])
async def test_a_failed_search_falls_back_to_the_library_and_says_so(world, failure):
    await world.ask("When did the Tarn Bridge open?")
    world.site.close() if failure == "down" else world.site.serve("/search", "", status=429)
    world.restart()
    world.model.say("The Tarn Bridge is 503 metres long.")
    answer = await world.ask("How long is the Tarn Bridge?")
    assert answer.grounded
    assert "Answered from the library" in answer.notices[0]


async def test_a_failed_search_with_an_empty_library_is_an_error(world):
    world.site.serve("/search", "", status=429)
    assert (await world.turn("How long is the Tarn Bridge?")).error.code == "blocked"


@pytest.mark.parametrize(
    ("text", "mode"), [("Who is the landlord in my notes?", "auto"), ("Who is the landlord?", "library")]
)
async def test_a_library_question_and_its_follow_up_send_nothing_out(world, encoders, text, mode):
    world.services.library.keep(LEASE, "document")
    world.model.say("The landlord is Quentin Ashby.")
    world.model.route("my_files")
    assert (await world.ask(text, mode=mode)).grounded
    world.model.route({"web": "Where does Quentin Ashby live?"})
    await world.ask("Where does he live?")
    assert world.seen(Routed)[0].local
    assert world.site.requests == []


async def test_documents_join_a_web_search_but_their_words_never_leave(world):
    world.services.library.keep(LEASE, "document")
    world.model.say("The landlord of the flat is Quentin Ashby.", "The Tarn Bridge opened in 1932.")
    assert (await world.ask("Who is the landlord of the flat by the Tarn Bridge?")).sources[
        0
    ].url == LEASE.url
    await world.ask("When did the Tarn Bridge open?")
    world.model.route({"web": "Did Quentin Ashby design it?"})
    await world.ask("Did he design it?")
    assert "Ashby" not in " ".join(world.site.queries)


async def test_a_question_about_piped_text_stays_here(world):
    world.model.say("The rent is 940 pounds.")
    answer = await world.ask("How much is the rent?", attached=LEASE.text)
    assert (answer.grounded, answer.sources[0].title, world.site.requests) == (True, "Piped input", [])


@pytest.mark.parametrize("piped", [False, True])
async def test_an_attachment_stays_in_the_conversation(world, encoders, tmp_path, piped):
    (lease := tmp_path / "lease.txt").write_text(LEASE.text)
    world.model.say("The rent is 940 pounds.", "The landlord is Quentin Ashby.")
    first = await world.ask(
        "How much is the rent?", **({"attached": LEASE.text} if piped else {"files": [lease]})
    )
    world.restart(session={"conversation": first.conversation})
    world.model.route("my_files")
    assert (await world.ask("Who is the landlord?")).grounded
    assert world.site.requests == []


async def test_an_attachment_that_has_gone_is_named(world, tmp_path):
    (lease := tmp_path / "lease.txt").write_text(LEASE.text)
    await world.ask("How much is the rent?", files=[lease])
    lease.unlink()
    answer = await world.ask("When did the Tarn Bridge open?")
    assert answer.notices[0].startswith("lease.txt was left out.")


@pytest.mark.parametrize(("question", "found"), [("boiler", "Friday"), ("gutter", "gutter")])
async def test_a_period_in_plain_words_limits_the_files_unless_they_have_nothing(world, question, found):
    old = Document(
        "file:///old.md", "Old", "The boiler is serviced on Monday. The gutter leaks.", "2020-01-01"
    )
    world.services.library.keep(old, "document")
    if question == "boiler":
        new = Document("file:///new.md", "New", "The boiler is serviced on Friday.", date.today().isoformat())
        world.services.library.keep(new, "document")
    world.model.route({"my_files": question}, {"dated": "last week"})
    await world.ask(f"What do last week's notes say about the {question}?")
    assert found in world.model.requests[1]["messages"][-1]["content"].partition("My message:")[0]
    assert ("on Monday" in world.model.last_prompt) == (question == "gutter")


def long_report(folder):
    file = folder / "report.txt"
    file.write_text(
        "\n\n".join(f"Section {n} reports that depot {n} shipped many crates this year." for n in range(400))
    )
    return file


async def test_a_fast_model_reads_the_whole_document_in_parts(world, encoders, tmp_path, monkeypatch):
    monkeypatch.setattr("assistant.models.profile.measured_speed", lambda *_: 1000.0)
    world.model.respond = lambda request: "Depot 399 shipped many crates."
    world.model.route({"summarise": "report.txt"}, shape="summary")
    answer = await world.ask("Summarise this", files=[long_report(tmp_path)])
    read = " ".join(request["messages"][-1]["content"] for request in world.model.requests)
    assert len(world.model.requests) > 3
    assert all(f"Section {n} " in read for n in range(400))
    assert (answer.status, answer.grounded) == ("complete", True)


async def test_a_summary_says_what_it_left_out(world, tmp_path):
    world.model.respond = lambda request: "Depot 1 shipped many crates."
    world.model.route({"summarise": "report.txt"}, shape="summary")
    answer = await world.ask(f"Summarise {long_report(tmp_path)}")
    assert "% of the text" in answer.notices[0]


async def test_an_attached_file_of_any_kind_is_refused_unread_past_the_limit(world, tmp_path):
    with (log := tmp_path / "server.log").open("wb") as file:
        file.truncate(201 * 1024 * 1024)
    error = (await world.turn("What went wrong?", files=[log])).error
    assert (error.code, "server.log: it has more than 200 MB" in error.message) == ("too_large", True)


def namesakes(folder):
    files = [folder / year / "contract.txt" for year in ("2025", "2026")]
    for file, rent in zip(files, (810, 865), strict=True):
        file.parent.mkdir()
        file.write_text(f"The rent is {rent} pounds.")
    return files


async def test_attachments_with_one_name_are_all_read_and_stay(world, tmp_path):
    await world.ask("Compare these", files=namesakes(tmp_path))
    assert all(rent in world.model.last_prompt for rent in ("810", "865"))
    await world.ask("And the rent?")
    assert all(rent in world.model.last_prompt for rent in ("810", "865"))


async def test_a_library_file_is_not_taken_for_its_namesake(world, tmp_path):
    for file in namesakes(tmp_path):
        world.services.library.keep(Document(file.as_uri(), "contract", file.read_text()), "document")
    world.restart(capable=True)
    world.model.route(shape="fact")
    names = ("contract.txt", "2026/contract.txt")
    world.model.say(Say(calls=[("read_document", {"name": name}) for name in names]), "865 pounds.")
    unclear, clear = (await world.ask("What is my rent?")).trajectory.steps
    assert "2025/contract.txt, 2026/contract.txt" in unclear.observation
    assert ("865" in clear.observation, "810" in clear.observation) == (True, False)
