import csv
import io

import openpyxl
import pytest

from assistant.core.approval import Approval
from assistant.core.events import Checked, ignore
from assistant.export.saving import as_file
from assistant.library.importing import add_to_library
from tests.fakes import schema_of
from tests.store.support import erase
from tests.tables.invoices import AMOUNT, INVOICES, IS_OPEN, PAID, PAYER, reader, rows_asked, write

OWED = "Which invoices are unpaid, and what do I owe?"


@pytest.fixture
async def folder(world, tmp_path, encoders):
    await add(world, folder := write(tmp_path / "invoices"))
    world.model.respond = reader(PAID, AMOUNT)
    return folder


async def add(world, folder):
    own = world.services
    await add_to_library(own.library, own.vectors, own.fetcher, [str(folder)], ignore)


def cells(answer):
    return {row.url.rpartition("/")[2]: [cell.text for cell in row.cells] for row in answer.table.rows}


async def test_a_small_model_s_table_gives_way_to_a_search_if_one_document_will_do(world, folder):
    world.model.reach = "one or two"
    world.model.route("my_files_every_one")
    world.model.say("The first.")
    answer = await world.ask("Which invoice is the one for the roof?")
    assert ([step["tool"] for step in answer.steps], answer.table) == (["search_library"], None)


async def test_a_follow_up_to_a_table_stays_a_table(world, folder):
    world.model.route("my_files_every_one")
    await world.ask(OWED)
    world.model.reach = "one or two"
    world.model.route("my_files_every_one")
    assert (await world.ask("add the payer")).table


async def test_the_router_s_table_filters_and_sums_confirmed_cells(world, folder):
    world.model.route("my_files_every_one")
    answer = await world.ask(OWED)
    assert answer.answer.startswith(
        "Amount in all: **£2,150.50**, from 2 documents.\n\n2 of 3 match (Status: unpaid)."
    )
    assert answer.answer.endswith("| does not match |\n\nThis covers 3 of 3 documents.")
    assert [row.matches for row in answer.table.rows] == [True, True, False]
    assert (answer.grounded, answer.table.rows[0].cells[0].quote) == (True, IS_OPEN)
    assert world.site.queries == []
    [saved] = world.services.conversations.turns(answer.conversation)
    assert (saved.answer.table, saved.private) == (answer.table, True)


async def test_what_is_not_confirmed_is_named_and_not_summed(world, folder):
    write(folder, {"dogwood.txt": "Invoice. The supplier is Dogwood. The total is £40."})
    world.model.respond = reader(
        PAID, AMOUNT, lie=lambda text, r: r | {"2": "£999"} if "Cedar" in text else r
    )
    answer = await world.ask(OWED, strategy="each")
    assert answer.answer.startswith(
        "Amount known so far: £1,200.50, from 1 document. "
        "Open, and not counted: cedar.txt, dogwood.txt. If the unverified cells are right, it is £2,199.50."
    )
    assert "£999 [unverified]" in answer.answer
    assert (answer.grounded, cells(answer)["dogwood.txt"]) == (False, ["", "£40"])


async def test_a_state_needs_the_document_s_own_sentence_to_bear_it_out(world, folder):
    write(folder, {"dogwood.txt": "Invoice. The supplier is Dogwood. The total is £40."})
    world.model.respond = reader(PAID, lie=lambda _, reply: reply | {"1": "is paid"})
    rows = (await world.ask(OWED, strategy="each")).table.rows
    assert [(row.cells[0].verdict, row.matches) for row in rows] == [
        ("contradicted", None),
        ("contradicted", None),
        ("unsupported", None),
        ("supported", False),
    ]


async def test_every_file_that_has_no_row_is_named_with_its_reason(world, folder):
    write(
        folder,
        {"recipe.txt": "Boil the eggs for six minutes.", "torn.pdf": "%PDF-1.4 torn", "scan.xcf": "x"},
    )
    answer = await world.ask(OWED, strategy="each")
    reasons = {item.url.rpartition("/")[2]: item.reason for item in answer.table.left_out}
    assert reasons.keys() == {"recipe.txt", "torn.pdf", "invoices"}
    assert (
        "invoice" in reasons["recipe.txt"]
        and "damaged" in reasons["torn.pdf"]
        and ".xcf" in reasons["invoices"]
    )
    assert "This covers 3 of 6 documents." in answer.answer and "**" not in answer.answer
    _, *saved = csv.reader(io.StringIO(as_file(answer, ".csv").decode("utf-8-sig")))
    shown = [line.split(" | ")[0][2:] for line in answer.answer.splitlines() if line.startswith("|")][2:]
    assert [row[0] for row in saved] == shown and len(shown) == 6


async def test_only_new_columns_and_new_or_changed_files_are_read(world, folder):
    async def reads(*columns):
        world.model.requests.clear()
        world.model.respond = reader(*columns)
        answer = await world.ask(OWED, strategy="each")
        return answer, [
            request["messages"][-1]["content"].rpartition("\n\n")[2] for request in rows_asked(world.model)
        ]

    first, _ = await reads(PAID, AMOUNT)
    again, asked = await reads(PAID, AMOUNT)
    assert (asked, again.answer) == ([], first.answer)
    assert (await reads(PAID, AMOUNT, PAYER))[1] == ["1: What is the supplier?"] * 3
    write(
        folder,
        {
            "cedar.txt": INVOICES["cedar.txt"].replace("950", "975"),
            "elm.txt": INVOICES["birch.txt"] + " Thanks.",
        },
    )
    answer, asked = await reads(PAID, AMOUNT)
    assert (len(asked), cells(answer)["cedar.txt"]) == (2, ["unpaid", "£975"])


async def test_a_stop_keeps_the_finished_rows_and_says_what_is_left(world, folder):
    answer = (await world.turn(OWED, strategy="each", cancel_on=Checked)).answer
    assert (answer.status, answer.grounded, list(cells(answer))) == ("cancelled", False, ["alder.txt"])
    assert "This covers 1 of 3 documents" in answer.answer and "2 not read yet" in answer.answer
    world.model.requests.clear()
    await world.ask(OWED, strategy="each")
    assert not any("Alder" in str(request) for request in rows_asked(world.model))


async def test_removing_a_document_erases_its_cells_and_its_row(world, folder, home):
    answer = await world.ask(OWED, strategy="each")
    [mention] = erase(world.services.eraser, "removal", [str(folder / "alder.txt")])
    [saved] = world.services.conversations.turns(answer.conversation)
    assert list(cells(saved.answer)) == ["cedar.txt", "birch.txt"]
    assert not any("1,200.50" in source.text for source in saved.answer.sources)
    erase(world.services.eraser, "conversation", mention.conversation)
    assert not [file for file in home.rglob("*") if file.is_file() and b"1,200.50" in file.read_bytes()]


async def test_a_long_run_asks_first_and_outlasts_the_turn_s_limits(world, folder):
    write(folder, {f"n{n}.txt": INVOICES["birch.txt"] + f" Number {n}." for n in range(60)})
    await add(world, folder)
    asked, replies = [], [False, True]

    async def approve(request):
        asked.append(request.text)
        return Approval(replies.pop(0))

    world.restart(session={"approve": approve, "attended": True}, max_model_calls=5, max_tokens=1000)
    assert (await world.ask(OWED, strategy="each")).status == "declined"
    assert not rows_asked(world.model) and asked[0].startswith("Reading 63 documents one by one takes about")
    assert len((await world.ask(OWED, strategy="each")).table.rows) == 63


async def test_a_document_with_no_usable_reply_costs_only_its_own_row(world, folder):
    world.model.respond = reader(AMOUNT, lie=lambda text, reply: "Sorry." if "Birch" in text else reply)
    honest = world.model.respond
    world.model.respond = lambda request: "Sorry." if "Birch" in str(request["messages"]) else honest(request)
    answer = await world.ask(OWED, strategy="each")
    assert list(cells(answer)) == ["alder.txt", "cedar.txt"] and "This covers 2 of 3" in answer.answer


async def test_a_copy_and_a_credit_note_are_counted_as_an_accountant_would(world, folder):
    elm = f"Invoice. Its number is E-4. Its date is 2 May 2025. The total is £100. {IS_OPEN}"
    files = {
        "cedar (1).md": INVOICES["cedar.txt"].replace(". ", ".\n\n"),
        "elm.txt": elm,
        "elm-mail.txt": f"Here it is again.\n\n{elm}",
        "refund.txt": "Credit note. Its number is C-1. It is against E-4. The total is £30.",
    }
    write(folder, files)
    answer = await world.ask(OWED, strategy="each")
    assert answer.answer.startswith("Amount in all: **£2,220.50**, from 4 documents.\n\n3 of 4 match")
    assert "elm-mail.txt is a copy of elm.txt, and is counted once." in answer.answer
    assert "| a credit against elm.txt; subtracted |" in answer.answer


@pytest.mark.parametrize(
    ("lines", "is_counted"), [("Credit: £30.00", True), ("Credit: £30.00\nVAT: £6.00\nTotal: £36.00", False)]
)
async def test_a_credit_stands_for_the_total_only_where_the_note_has_none(world, folder, lines, is_counted):
    write(folder, {"refund.txt": f"Credit note.\n{lines}"})
    world.model.respond = reader(
        AMOUNT, lie=lambda text, reply: reply | {"1": "£30.00"} if "Credit note." in text else reply
    )
    answer = await world.ask("What do my invoices come to?", strategy="each")
    assert answer.answer.startswith("Amount in all: **£2,200.50**") == is_counted


async def test_a_date_that_is_copied_with_its_line_breaks_spoils_no_table(world, folder):
    write(folder, {"elm.txt": "Invoice. Issued on 2\u00a0May\n2025. The total is £100."})
    world.model.respond = reader(AMOUNT, lie=lambda text, reply: reply | {"date": "2\u00a0May\n2025"})
    assert "elm.txt" in cells(await world.ask("What do my invoices come to?", strategy="each"))


async def test_a_writer_can_go_on_from_a_table(world, folder):
    rows = world.model.respond
    world.model.respond = lambda request: rows(request) if schema_of(request) else "I owe £2,150.50 in all."
    world.model.route("my_files_every_one", shape="message")
    answer = await world.ask("Write to my accountant about what I owe on my unpaid invoices")
    assert "£2,150.50" in world.model.last_prompt
    assert "cedar.txt; Status: unpaid; Amount: £950" in world.model.last_prompt
    assert answer.answer.startswith("I owe £2,150.50") and len(answer.table.rows) == 3


@pytest.mark.parametrize(("quote", "verdict"), [("Standing: open", "supported"), ("Not paid", "unsupported")])
async def test_a_capable_model_confirms_a_cell_only_with_the_document_s_words(world, folder, quote, verdict):
    write(folder, {"fir.txt": "Invoice.\nStanding: open"})
    rows = reader(PAID, lie=lambda text, reply: reply | {"1": "is unpaid"} if "Standing" in text else reply)
    world.model.respond = lambda request: {"quote": quote} if schema_of(request) == "Quote" else rows(request)
    world.restart(capable=True)
    world.model.route("my_files_every_one", shape="list")
    answer = await world.ask(OWED, strategy="each")
    assert next(row for row in answer.table.rows if "fir.txt" in row.url).cells[0].verdict == verdict


async def test_an_answer_from_a_few_files_says_how_few(world, folder):
    write(folder, {f"note{n}.txt": f"Note {n}. " + "Water the ferns on Sundays. " * 30 for n in range(5)})
    world.model.say("The total is £950.")
    answer = await world.ask("What is the total from Cedar Roofing?", mode="library")
    assert any(" of 8 documents." in notice for notice in answer.notices)


async def test_a_cell_stays_text_in_the_answer_and_in_both_files(world, tmp_path, encoders):
    name = '=HYPERLINK("x")|<b>'
    files = write(
        tmp_path / "odd", {"a.txt": f"Invoice. The supplier is {name}.", "b.txt": INVOICES["birch.txt"]}
    )
    world.model.respond = reader(PAYER)
    answer = await world.ask("Who sent each invoice?", strategy="each", files=sorted(files.iterdir()))
    assert '=HYPERLINK("x")\\|\\<b\\>' in answer.answer
    header, first, second = csv.reader(io.StringIO(as_file(answer, ".csv").decode("utf-8-sig")))
    assert (header[1], first[1], second[4]) == ("Supplier", f"'{name}", "The supplier is Birch Glass.")
    cell = openpyxl.load_workbook(io.BytesIO(as_file(answer, ".xlsx"))).active["B2"]
    assert (cell.value, cell.data_type) == (name, "s")


async def test_with_no_documents_it_says_what_to_do(world):
    assert "add a folder" in (await world.turn(OWED, strategy="each")).error.message
