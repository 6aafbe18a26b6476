import asyncio
import threading

import pytest

from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.core.events import Notice
from assistant.sheets import engine, wording
from assistant.sheets.catalog import tables_of
from assistant.sheets.engine import QueryError
from assistant.sheets.prompts import description
from assistant.sheets.querying import query_sheets
from assistant.sheets.running import run

TRIPS = """Town,Code,Date,Miles,Legs,Time,Fare,Size
Århus,007,45700,10,4,9:50,0.10,9 ft 2
ÅRHUS Nord,012,45731,7,2,11:15,0.20,10 ft 1
Graz,130,45762,8,1,8:05,0.40,8 ft 11
"""


async def answered(sql, *documents):
    return wording.answer("What is it?", await run(sql, tables_of(documents), 50))


async def asked(world, documents, *queries):
    events = []
    world.model.say(*({"sql": sql} for sql in queries))
    model = await world.services.model(events.append)
    answer = await query_sheets("What did it cost?", documents, model, events.append)
    return answer, [event.text for event in events if isinstance(event, Notice)]


@pytest.mark.parametrize(
    ("select", "shown"),
    [
        ("SUM(miles) / SUM(legs) FROM costs", "3.5714"),
        ("SUM(fare) = 0.7 FROM costs", "True"),
        ("SUM(miles) FROM costs WHERE town LIKE '%århus%'", "17"),
        ("code FROM costs WHERE town = 'århus'", "007"),
        ("MAX(time) FROM costs", "11:15"),
        ("SUM(time) FILTER (miles > 0) AS spent FROM costs", "29:10"),
        ("SUM(miles) FROM costs WHERE time > '9:00'", "17"),
        ("MAX(date) FROM costs WHERE quarter(date) = 1", "2025-03-15"),
        ("town FROM costs ORDER BY rowid DESC LIMIT 1", "Graz"),
        ("MIN(fare) / 30000 FROM costs", "0.000003333"),
    ],
)
async def test_a_query_means_what_it_says(sheet, select, shown):
    answer = await answered(f"SELECT {select}", sheet(TRIPS))
    assert (answer.answer.partition("\n")[0], answer.grounded) == (f"**{shown}**", True)


@pytest.mark.parametrize(
    "select",
    [
        "MAX(size) FROM costs",
        "town, size AS s FROM costs ORDER BY s DESC LIMIT 1",
        "size, town FROM costs ORDER BY 1 LIMIT 1",
        "COUNT(*) FROM costs WHERE size > '9'",
        "arg_max(town, size) FROM costs",
        "SUM(TRY_CAST(size AS DOUBLE)), 1 FROM costs",
    ],
)
async def test_text_is_never_ranked_or_summed_in_silence(sheet, select):
    answer = await answered(f"SELECT {select}", sheet(TRIPS))
    assert ("“size” is text" in answer.answer, answer.grounded) == (True, False)


@pytest.mark.parametrize(
    ("select", "said"),
    [
        ("SUM(miles) FROM costs c WHERE c.legs > 1", "WHERE matched 2 of the 3 rows"),
        ("town FROM costs WHERE miles = (SELECT MAX(miles) FROM costs)", "WHERE matched 1 of the 3 rows"),
        ("SUM(miles) FROM (SELECT * FROM costs LIMIT 1) WHERE legs > 0", "ran over the 3 rows"),
        ("COUNT(*) FROM costs a JOIN costs b USING (legs) WHERE a.legs > 1", "ran over the 3 rows"),
        ("miles * 2 AS twice FROM costs WHERE twice > 15", "ran over the 3 rows"),
    ],
)
async def test_what_is_said_of_the_rows_is_true_of_the_query(sheet, select, said):
    assert f"{said} of costs.csv [1]" in (await answered(f"SELECT {select}", sheet(TRIPS))).answer


@pytest.mark.parametrize(
    "cells",
    [("03/04/2025", "05/06/2025"), ("13/04/2025", "04/13/2025"), ("£4", "$5"), ("1.5", "2,5"), ("2k", "800")],
)
async def test_an_ambiguous_column_is_named_only_when_it_is_used(sheet, cells):
    costs = sheet(f"Item;Paid;Size\ntea;{cells[0]};1\njam;{cells[1]};2\n")
    assert f"| tea | {cells[0]} | 1 |" in (await answered("SELECT * FROM costs", costs)).answer
    with pytest.raises(AssistantError, match="“paid” of costs"):
        await answered("SELECT max(paid) FROM costs", costs)


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM costs",
        "SELECT 1 FROM costs; DROP TABLE costs",
        "COPY costs TO '{folder}/out.csv'",
        "SELECT * FROM '{folder}/costs.csv'",
        "SELECT * FROM costs, read_text('{folder}/costs.csv')",
        "WITH x AS (WITH \"{folder}/costs.csv\" AS (FROM costs) SELECT 1) FROM '{folder}/costs.csv', costs",
        "SELECT * FROM costs, duckdb_settings()",
        "SET enable_external_access = true",
        "SELECT 42",
        'SELECT SUM("No such") FROM costs',
        "SELECT SUM(town) FROM costs",
        "SELECT count(*) FROM costs, range(1000000000000) r(x) WHERE x % 13 = miles",
        "SELECT list(x) FROM costs, range(100000000) r(x)",
    ],
)
async def test_a_query_reads_its_sheets_within_limits(sheet, tmp_path, sql, monkeypatch):
    monkeypatch.setattr(engine, "SECONDS", 0.3 if "%" in sql else 60)
    monkeypatch.setattr(engine, "MEMORY", "30MB")
    costs = sheet(TRIPS)
    with pytest.raises(QueryError):
        await answered(sql.format(folder=tmp_path), costs)
    assert (await answered("SELECT SUM(miles) FROM costs", costs)).answer.startswith("**25**")


async def test_a_cancel_stops_the_query():
    began, ended = threading.Event(), threading.Event()

    def endless(db):
        began.set()
        try:
            db.execute("SELECT sum(x % 7) FROM range(1000000000000000) r(x)").fetchall()
        finally:
            ended.set()

    task = asyncio.create_task(engine.in_database(endless))
    await asyncio.to_thread(began.wait)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert ended.is_set()


async def test_sheets_with_the_same_columns_are_also_one_table(world, sheet):
    months = [
        sheet(f"Item,Cost\ntea,{n}.50\njam,1\nTotal,{n + 1}.50\n", f"spend {n:02}") for n in range(1, 12)
    ]
    months.append(sheet("Cost;Item\n12,50;tea\n1;jam\n", "spend 12"))
    sheets = [
        *months,
        sheet("Item,Tax\ntea,2\njam,0\n", "rates"),
        sheet("Cost;Item\n12,50;tea\n1;jam\n", "spend 12 copy"),
    ]
    answer, notices = await asked(
        world, sheets, "SELECT SUM(cost * tax) FROM all_spend JOIN rates USING (item)"
    )
    assert (answer.answer.partition("\n")[0], len(answer.sources)) == ("**168**", 13)
    assert "Table all_spend, 24 rows" in world.model.last_prompt
    assert "spend 12 copy.csv is a copy of spend 12.csv, and is counted once." in notices
    one = await answered("SELECT SUM(cost) FROM all_spend WHERE sheet = 'spend_03'", *months)
    assert ("2 of the 2 rows of spend 03.csv" in one.answer, [s.url for s in one.sources]) == (
        True,
        [months[2].url],
    )


async def test_the_source_states_the_question_the_result_and_the_query(world, sheet):
    costs, sql = sheet("Item,Cost\ntea,£4\njam,£6.50\negg,tbc\n"), "SELECT SUM(cost) AS spent FROM costs"
    answer, _ = await asked(world, [costs], "SELECT SUM(price) FROM costs", sql)
    [source], [claim] = answer.sources, answer.claims
    assert '"price" not found' in world.model.last_prompt
    assert (source.origin, source.url, claim.supported, answer.query) == ("computed", costs.url, True, sql)
    assert source.text.splitlines() == [
        "Asked: What did it cost?",
        "spent: 10.50",
        "This query ran over the 3 rows of costs.csv; cost is in £.",
        "“cost” has 1 cell with no number, read as empty: “tbc”.",
        f"Query: {sql}",
    ]


async def test_a_query_that_matches_nothing_is_questioned_once(world, sheet):
    sql = "SELECT SUM(miles) FROM costs WHERE town = 'Bern'"
    answer, _ = await asked(world, [sheet(TRIPS)], sql, sql)
    assert (answer.answer.partition("\n")[0], answer.grounded) == ("No row matches.", False)


async def test_there_is_no_answer_without_a_table_that_fits(world, sheet):
    assert await asked(world, [Document("file:///a.csv", "a.csv", "| Just a line")]) == (None, [])
    assert await asked(world, [sheet(TRIPS)], "") == (None, [])


def test_the_model_is_shown_the_nearest_tables_and_how_they_spell_a_name(sheet):
    stops = "".join(f"Stop {n},{n}\n" for n in range(30))
    tables = tables_of((sheet(TRIPS), sheet(f"Name,Spaces\n{stops}Holm Quay,270\n", "parking")))
    shown, unseen = description(tables, "How many spaces has Holm station?", 80)
    assert ("'Holm Quay', 'Stop 0'" in shown, [table.name for table in unseen]) == (True, ["costs"])


async def test_a_cell_s_text_stays_text(sheet):
    answer = await answered("FROM costs", sheet("name,visits\n<b>[x](http://a.test) | y,3\nz,4\n"))
    assert r"| \<b\>\[x\](http://a.test) \| y | 3 |" in answer.answer


async def test_long_labels_that_open_alike_are_told_apart(sheet):
    asked = "How satisfied were you with each of the following during your stay?"
    survey = sheet(f"Guest,{asked} [Food],{asked} [Room]\nAnn,4,1\nBo,2,n/a\nCy,n/a,2\nDi,3,3\n")
    columns = list(tables_of((survey,))["costs"].content.columns)
    assert columns[1::2] == ["how_satisfied_food", "how_satisfied_room"]
    assert (await answered("SELECT SUM(how_satisfied_room) FROM costs", survey)).answer.startswith("**6**")


async def test_a_running_total_of_durations(sheet):
    answer = await answered("SELECT town, SUM(time) OVER (ORDER BY rowid) AS spent FROM costs", sheet(TRIPS))
    assert "| Graz | 29:10 |" in answer.answer
