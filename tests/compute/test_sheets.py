import random
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest

from assistant.compute.columns import typed
from assistant.compute.sheets import Sheets
from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.formats.read import read_file


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,50", "12,5", "1.000"], [1234.5, 12.5, 1000]),
        (["(4,700)", "1,200", "-", "", "−3"], [-4700, 1200, None, None, -3]),
        (["１２．５０", "3"], [12.5, 3]),
        (["£45", "-£3.50", "£-2", "(£1,000.25)"], [45, -3.5, -2, -1000.25]),
        (["1 234,50 €", "7 €", "30,00-"], [1234.5, 7, -30]),
        (["12,34,567", "1'000"], [1234567, 1000]),
        (["13/04/2025", "03/05/25"], ["2025-04-13", "2025-05-03"]),
        (["4/13/2025", "5/3/2025 10:30"], ["2025-04-13", "2025-05-03"]),
        (
            ["3 May 2025", "Sept 4, 2025", "2025-01-02 09:00:00", "07-Jan-25"],
            ["2025-05-03", "2025-09-04", "2025-01-02", "2025-01-07"],
        ),
        (["00731", "00732"], ["00731", "00732"]),
        (["76-60", "80-68"], ["76-60", "80-68"]),
        (["February 7", "March 2"], ["February 7", "March 2"]),
    ],
)
def test_a_column_is_read_as_people_write_it(cells, values):
    column = typed(cells)
    assert (list(column.values), column.doubt) == (values, "")


@pytest.mark.parametrize("seed", range(20))
def test_any_usual_spelling_gives_back_the_same_values(seed):
    pick = random.Random(seed)
    amounts = [pick.randrange(-(10**8), 10**8) / 100 for _ in range(40)]
    marks, unit = pick.choice([",.", ".,", " ,", "'."]), pick.choice(["{}", "£{}", "{} €", "USD {}"])
    negative = pick.choice(["-{}", "({})"])
    spelt = [unit.format(f"{abs(a):,.2f}".translate(str.maketrans(",.", marks))) for a in amounts]
    assert (
        typed([negative.format(s) if a < 0 else s for a, s in zip(amounts, spelt, strict=True)]).values
        == amounts
    )
    days = [date(2024, 1, 1) + timedelta(pick.randrange(700)) for _ in range(40)]
    style = pick.choice(["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %B %Y", "%b %d, %Y"])
    assert typed([f"{day:{style}}" for day in days]).values == [day.isoformat() for day in days]


def sheets(tmp_path, text):
    (file := tmp_path / "costs.csv").write_text(text, "utf-8")
    return closing(Sheets([read_file(file)]))


@pytest.mark.parametrize(
    "cells", [("03/04/2025", "05/06/2025"), ("13/04/2025", "04/13/2025"), ("£4", "$5"), ("1.5", "2,5")]
)
def test_an_ambiguous_column_is_named_only_when_it_is_used(tmp_path, cells):
    with sheets(tmp_path, f"Item;Paid;Size\ntea;{cells[0]};1\njam;{cells[1]};2\n") as data:
        assert data.query("SELECT sum(size) FROM costs", "costs", "").rows == [(3,)]
        with pytest.raises(AssistantError, match="“paid” of costs"):
            data.query("SELECT max(paid) FROM costs", "costs", "")


def test_a_date_has_a_year_a_quarter_and_a_month(tmp_path):
    with sheets(tmp_path, "Day,Cost\n30/06/2025,1\n01/07/2025,2\n30/09/2025,4\n01/10/2025,8\n,16\n") as data:
        sql = "SELECT sum(cost), min(month(day)) FROM costs WHERE year(day) = 2025 AND quarter(day) = 3"
        assert data.query(sql, "costs", "").rows == [(6, 7)]
        with pytest.raises(sqlite3.OperationalError):
            data.query("SELECT quarter(cost) FROM costs", "costs", "")


def test_the_model_is_shown_how_the_sheet_spells_what_is_asked_about(tmp_path):
    stops = "".join(f"Stop {n},{n}\n" for n in range(30))
    with sheets(tmp_path, f"Name,Spaces\n{stops}Holm Quay,270\n") as data:
        assert "'Holm Quay', 'Stop 0'" in data.description("How many spaces has Holm station?")


def test_the_sheet_s_own_totals_are_not_counted_twice(tmp_path):
    rows = [
        "Group,Order,Cost",
        "a,tea,4",
        "a,jam,6",
        "Subtotal,,10",
        "b,ham,10",
        "b,egg,n/a",
        "b,oil,5",
        "Total,,25",
    ]
    with sheets(tmp_path, "\n".join(rows)) as data:
        result = data.query("SELECT sum(cost), count(_order) FROM costs", "costs", "")
    assert (result.rows, [notice[:15] for notice in result.notices]) == (
        [(25, 5)],
        ["Left out 1 cell", "Left out 2 rows"],
    )


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM costs",
        "SELECT 1; DROP TABLE costs",
        "ATTACH ':memory:' AS other",
        "SELECT * FROM sqlite_master",
        "SELECT * FROM pragma_database_list",
        "SELECT load_extension('none')",
        "SELECT zeroblob(2000000000)",
        "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT count(*) FROM n",
        "SELECT count(*) FROM costs a, costs b, costs c, costs d, costs e",
    ],
)
def test_a_query_reads_its_sheet_and_nothing_else(tmp_path, sql, monkeypatch):
    monkeypatch.setattr("assistant.compute.sheets.SECONDS", 0.2)
    with sheets(tmp_path, "item,cost\n" + "tea,4\n" * 300) as data, pytest.raises(sqlite3.Error):
        data.query(sql, "costs", "")


EXPENSES = "Date,Kind,Amount\n" + "".join(
    f'{13 + n % 15}/{1 + n % 12:02}/2025,{["Travel", "Food", "Rent"][n // 12 % 3]},"£1,00{n % 10}.50"\n'
    for n in range(300)
)
TRAVEL = sum(1000.5 + n % 10 for n in range(300) if n // 12 % 3 == 0 and 6 <= n % 12 <= 8)


@pytest.mark.parametrize("place", ["attached", "library"])
async def test_a_total_covers_every_row_and_shows_its_query(world, tmp_path, place):
    (file := tmp_path / "expenses.csv").write_text(EXPENSES, "utf-8")
    if place == "library":
        world.services.library.keep(read_file(file), "document")
    query = {
        "select": "SUM(amount)",
        "from": "expenses",
        "where": "kind = 'travel' AND date BETWEEN '2025-07' AND '2025-10'",
        "rest": "",
    }
    world.model.route("my_documents")
    world.model.say(query | {"select": "SUM(cost)"}, query)
    answer = await world.ask("What did we spend on travel in Q3?", files=[file] * (place == "attached"))
    assert answer.answer.startswith(
        f"**{TRAVEL:,.2f}**\n\nThis query matched 27 of 300 rows [1]; amount is in £:"
    )
    assert ("no such column: cost" in world.model.last_prompt, world.site.requests) == (True, [])


async def test_a_cell_s_text_stays_text(world, tmp_path):
    (file := tmp_path / "links.csv").write_text("name,visits\n<b>[x](http://a.test)|y,3\nz,4\n")
    world.model.say({"select": "*", "from": "links", "where": "", "rest": ""})
    assert r"| \<b\>\[x\](http://a.test)\|y | 3 |" in (await world.ask("List them", files=[file])).answer


def test_a_text_with_no_table_has_none():
    with closing(Sheets([Document("file:///a.csv", "a.csv", "| Just a line")])) as data:
        assert data.tables == {}
