import asyncio
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from assistant.app.watching import Watcher, announce
from assistant.core.errors import AssistantError
from assistant.core.events import ignore
from assistant.watches.changes import Change
from tests.store.support import erase
from tests.tables.invoices import AMOUNT, reader, write
from tests.tables.test_job import add

QUESTION = "What is the harbour mooring fee?"
FORTY, FIFTY_FIVE = "The harbour mooring fee is 40 euros.", "The harbour mooring fee is 55 euros."
FILLER = "The harbour office is open on weekdays, and visiting boats are welcome all year."


def publish(world, text):
    return world.site.article("/fees", "Harbour fees", f"{text}\n{FILLER}")


@pytest.fixture
async def watch(world, encoders):
    publish(world, FORTY)
    world.model.say(FORTY)
    kept, answer = await Watcher(world.services).add(QUESTION)
    assert answer.grounded
    world.model.requests.clear()
    return kept


async def look(world, said=None):
    world.model.say(*[said] * bool(said))
    [result] = await Watcher(world.services).run(world.services.watches.items())
    return result


async def test_the_same_evidence_calls_no_model(world, watch):
    result = await look(world)
    assert (result.changes, result.error, world.model.requests) == ([], None, [])
    assert world.site.queries == [QUESTION] * 2


async def test_a_change_is_told_once_with_its_quote_and_waits_unread(world, watch):
    url = publish(world, FIFTY_FIVE)
    assert (await look(world, FIFTY_FIVE)).changes == [Change("changed", FORTY, FIFTY_FIVE, FIFTY_FIVE, url)]
    assert (await look(world)).changes == [] and len(world.model.requests) == 1
    assert world.services.watches.get(watch.id).unread == 1
    assert (
        f"**Changed:** {FIFTY_FIVE}"
        in world.services.conversations.turns(watch.conversation)[-1].answer.answer
    )
    publish(world, FORTY)
    assert [change.now for change in (await look(world, FORTY)).changes] == [FORTY]


async def test_other_words_are_no_change_and_are_read_only_once(world, watch):
    publish(world, reworded := "Mooring in the harbour costs a fee of €40.")
    assert (await look(world, reworded)).changes == []
    assert (await look(world)).changes == [] and len(world.model.requests) == 1


async def test_the_same_fact_from_another_page_is_no_change(world, watch):
    world.site.serve("/fees", "Gone", status=404)
    world.site.article("/prices", "Harbour prices", f"{FORTY}\n{FILLER}")
    result = await look(world, FORTY)
    assert (result.changes, result.error) == ([], None)


async def test_a_newer_page_overtakes_one_that_nobody_updated(world, watch):
    world.site.article("/news", "Harbour mooring fee rises", f"{FIFTY_FIVE}\n{FILLER} Ask at the gate.")
    assert [(c.kind, c.now) for c in (await look(world, FIFTY_FIVE)).changes] == [("changed", FIFTY_FIVE)]


async def test_a_claim_can_be_new_or_gone(world, watch):
    extra = "Boats longer than twelve metres must book a berth by radio."
    publish(world, f"{FORTY}\n{extra}")
    assert [(c.kind, c.was, c.now) for c in (await look(world, extra)).changes] == [("new", None, extra)]
    publish(world, extra)
    assert [(c.kind, c.was, c.now) for c in (await look(world, extra)).changes] == [("gone", FORTY, None)]


@pytest.mark.parametrize("down", ["/fees", "/search"])
async def test_what_cannot_be_reached_is_an_error_and_loses_nothing(world, watch, down):
    working = world.site.routes[down]
    world.site.serve(down, "Down", status=500)
    result = await look(world)
    assert result.error and result.changes == []
    world.site.route(down, working)
    publish(world, FIFTY_FIVE)
    assert [change.was for change in (await look(world, FIFTY_FIVE)).changes] == [FORTY]


async def test_a_watch_on_a_file_sends_nothing_and_is_erased_with_it(world, tmp_path, home, encoders):
    (folder := tmp_path / "papers").mkdir()
    (lease := folder / "lease.txt").write_text(rent := "The rent for Quillon Wharf is 940 pounds a month.")
    await world.services.save_space("flat", [str(folder)], None, None, ignore)
    world.model.say(rent)
    await Watcher(world.services).add("How much is the rent?", space="flat")
    lease.write_text(rent := rent.replace("940", "990"))
    assert [change.now for change in (await look(world, rent)).changes] == [rent]
    folder.rename(away := tmp_path / "elsewhere")
    away.rename(tmp_path.parent / f"{tmp_path.name}-unplugged")
    assert "out of reach" in (await look(world, rent)).error
    assert world.site.requests == []
    erase(world.services.eraser, "removal", [str(folder)], ticking=True)
    assert not [file for file in home.rglob("*") if file.is_file() and b"Quillon" in file.read_bytes()]


async def test_a_personal_watch_keeps_its_particulars_at_every_look(world, encoders):
    publish(world, FORTY)
    world.model.route("web")
    world.model.redact = lambda query: {"private": ["Ottoline Vane"], "search": "harbour mooring fee"}
    world.model.say(FORTY)
    await Watcher(world.services).add("What mooring fee must my aunt Ottoline Vane pay?")
    publish(world, FIFTY_FIVE)
    world.model.say(FIFTY_FIVE)
    assert (await look(world)).changes
    assert set(world.site.queries) == {"harbour mooring fee"}


async def test_a_sheet_s_total_is_compared_as_a_value(world, tmp_path):
    (sheet := tmp_path / "costs.csv").write_text("item,cost\ntea,4\njam,7\n")
    world.model.route("sheet")
    world.model.respond = lambda _: {"sql": "SELECT SUM(cost) FROM costs"}
    await Watcher(world.services).add("What is the total cost?", paths=[str(sheet)])
    world.model.requests.clear()
    assert ((await look(world)).changes, world.model.requests) == ([], [])
    sheet.write_text("item,cost\ntea,4\njam,7\nrye,2\n")
    assert [(c.was, c.now) for c in (await look(world)).changes] == [("11", "13")]


async def test_other_questions_and_a_deleted_conversation_do_not_upset_it(world, watch):
    world.restart(session={"conversation": watch.conversation})
    world.model.say("The Tarn Bridge opened in 1932.")
    await world.ask("When did the Tarn Bridge open?")
    publish(world, FIFTY_FIVE)
    assert [change.was for change in (await look(world, FIFTY_FIVE)).changes] == [FORTY]
    erase(world.services.eraser, "conversation", watch.conversation)
    assert (await look(world, FIFTY_FIVE)).changes == []
    assert world.services.watches.get(watch.id).conversation not in (None, watch.conversation)


async def test_a_saved_answer_is_checked_again_with_no_search_and_no_model(world, encoders):
    url = publish(world, FORTY)
    world.model.say(FORTY)
    conversation, watcher = (await world.ask(QUESTION)).conversation, Watcher(world.services)
    world.model.requests.clear()
    publish(world, "Mooring in the harbour costs a fee of €40.")
    assert await watcher.recheck(conversation) == []
    publish(world, FIFTY_FIVE)
    assert await watcher.recheck(conversation) == [Change("changed", FORTY, FIFTY_FIVE, FIFTY_FIVE, url)]
    world.site.serve("/fees", "Gone", status=410)
    assert [change.kind for change in await watcher.recheck(conversation)] == ["gone"]
    world.site.serve("/fees", "Down", status=503)
    with pytest.raises(AssistantError, match="could not be read"):
        await watcher.recheck(conversation)
    assert (world.model.requests, world.site.queries) == ([], [QUESTION])


async def test_the_loss_of_its_only_source_is_told(world, tmp_path, encoders):
    folder = write(tmp_path / "papers", {"lease.txt": (rent := "The rent is 940 pounds a month.")})
    await add(world, folder)
    world.model.say(rent)
    await Watcher(world.services).add("How much is the rent?", paths=[str(folder)])
    (folder / "lease.txt").rename(folder / "lease.bin")
    assert [(change.kind, change.was) for change in (await look(world)).changes] == [("gone", rent)]


async def test_a_table_that_shrinks_to_one_row_tells_only_of_the_others(world, tmp_path, encoders):
    await add(world, folder := write(tmp_path / "invoices"))
    world.model.respond = reader(AMOUNT)
    world.model.route("my_files_every_one")
    await Watcher(world.services).add("What is due on each invoice?", paths=[str(folder)])
    (folder / "alder.txt").unlink()
    (folder / "birch.txt").unlink()
    changes = (await look(world)).changes
    assert {(change.kind, change.url.rpartition("/")[2]) for change in changes} == {
        ("gone", "alder.txt"),
        ("gone", "birch.txt"),
    }


async def test_what_the_page_always_said_is_no_news_in_other_words(world, encoders):
    aside = "Boats longer than twelve metres must book a berth by radio."
    others = "\n".join(
        f"## Mooring fee {n}\nThe harbour mooring fee is due at desk {n}. {FILLER * 3}" for n in range(6)
    )
    page = f"{FORTY}\n{others}\n## Radio\n"
    publish(world, page + aside)
    world.model.say(FORTY)
    _, answer = await Watcher(world.services).add(QUESTION)
    assert aside not in str(answer.sources)
    reworded = "Boats that are longer than twelve metres must book a berth by radio."
    publish(world, page.replace(FORTY, f"{FORTY} {reworded}"))
    assert (await look(world, f"{FORTY} {reworded}")).changes == [] and reworded in world.model.last_prompt


@pytest.fixture
async def notes(world, tmp_path, encoders):
    (folder := tmp_path / "notes" / "2024").mkdir(parents=True)
    (folder / "fees.txt").write_text(FORTY)
    (folder.parent / "other.txt").write_text(FILLER)
    await add(world, folder.parent)
    world.model.say(FORTY)
    await Watcher(world.services).add(QUESTION, paths=[str(folder.parent)])
    return folder.parent


async def test_a_file_that_went_with_its_folder_is_a_change(world, notes):
    shutil.rmtree(notes / "2024")
    (notes / "new fees.txt").write_text(FIFTY_FIVE)
    result = await look(world, FIFTY_FIVE)
    assert (result.error, [change.now for change in result.changes]) == (None, [FIFTY_FIVE])


async def test_a_renamed_folder_is_an_error_and_not_silence(world, notes):
    notes.rename(notes.with_name("old notes"))
    assert f"{notes} is no longer there" in (await look(world)).error


async def test_one_deleted_file_of_two_does_not_stop_the_watch(world, tmp_path, encoders):
    (fees := tmp_path / "fees.txt").write_text(FORTY)
    (other := tmp_path / "other.txt").write_text(FILLER)
    for file in fees, other:
        await add(world, file)
    world.model.say(FORTY)
    await Watcher(world.services).add(QUESTION, paths=[str(fees), str(other)])
    other.unlink()
    fees.write_text(FIFTY_FIVE)
    result = await look(world, FIFTY_FIVE)
    assert (result.error, [change.now for change in result.changes]) == (None, [FIFTY_FIVE])


async def test_a_snippet_does_not_keep_the_other_claims_from_being_checked(world, encoders):
    publish(world, FORTY)
    world.site.index("/walled", "Harbour mooring rules", walled := "The mooring fee is waived for lifeboats.")
    world.site.serve("/walled", "No", status=403)
    world.model.say(f"{FORTY} {walled}")
    answer = await world.ask(QUESTION)
    assert [claim.supported for claim in answer.claims] == [True, True]
    publish(world, FIFTY_FIVE)
    assert [change.was for change in await Watcher(world.services).recheck(answer.conversation)] == [FORTY]


async def test_a_change_is_told_though_the_conversation_was_deleted(world, watch):
    erase(world.services.eraser, "conversation", watch.conversation)
    publish(world, FIFTY_FIVE)
    assert [(c.kind, c.now) for c in (await look(world, FIFTY_FIVE)).changes] == [("new", FIFTY_FIVE)]


async def test_two_runs_at_once_tell_a_change_once(world, watch):
    publish(world, FIFTY_FIVE)
    results = await asyncio.gather(look(world, FIFTY_FIVE), look(world, FIFTY_FIVE))
    assert sorted((len(result.changes), result.error) for result in results) == [(0, None), (1, None)]
    assert world.services.watches.get(watch.id).unread == 1


@pytest.mark.parametrize("scope", ["file", "space", "folder"])
async def test_a_removed_file_is_read_no_more(world, tmp_path, home, scope):
    folder = write(tmp_path / "papers", {"fees.txt": FORTY})
    await add(world, file := folder / "fees.txt")
    await world.services.save_space("boat", [str(file)], None, None, ignore)
    world.model.say(FORTY)
    paths = {"file": [str(file)], "space": [], "folder": [str(folder)]}[scope]
    await Watcher(world.services).add(QUESTION, paths=paths, space=None if paths else "boat")
    erase(world.services.eraser, "removal", [str(file)])
    file.write_text(FIFTY_FIVE)
    world.model.requests.clear()
    result = await look(world)
    assert "55 euros" not in str(world.model.requests) and world.site.requests == []
    assert not [held for held in home.rglob("*") if held.is_file() and b"55 euros" in held.read_bytes()]
    assert scope == "folder" or "removed from the library" in result.error


async def test_changes_and_a_first_failure_reach_an_address_and_a_failure_leaves_a_trace(world, watch):
    told = []

    def hook(handler):
        told.append(json.loads(handler.rfile.read(int(handler.headers["Content-Length"]))))
        handler.send_response(200)
        handler.end_headers()

    async def run(said=None):
        before = world.services.watches.items()
        return await announce(world.services, before, [await look(world, said)])

    inbox = HTTPServer(("127.0.0.1", 0), type("Inbox", (BaseHTTPRequestHandler,), {"do_POST": hook}))
    threading.Thread(target=inbox.handle_request, daemon=True).start()
    world.restart(notify=f"json://127.0.0.1:{inbox.server_port}/secret")
    publish(world, FIFTY_FIVE)
    assert await run(FIFTY_FIVE) == await run() == []
    assert [(QUESTION in sent["title"], FIFTY_FIVE in sent["message"]) for sent in told] == [(True, True)]

    threading.Thread(target=inbox.handle_request, daemon=True).start()
    world.site.serve("/fees", "Down", status=500)
    assert await run() == await run() == [] and "could not look again" in told[1]["message"]
    assert world.services.watches.get(watch.id).error

    inbox.server_close()
    publish(world, FORTY)
    [problem] = await run(FORTY)
    assert problem == world.services.watches.get(watch.id).error and "secret" not in problem
    assert await run() == [] and world.services.watches.get(watch.id).error is None
