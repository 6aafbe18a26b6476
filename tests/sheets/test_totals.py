import random

import pytest

from assistant.sheets.catalog import tables_of


def kept(sheet, rows):
    content = tables_of((sheet(rows.replace(" / ", "\n")),))["costs"].content
    return sum(float(value or 0) for value in content.columns["cost"].values), " ".join(content.remarks)


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        (
            "Group,Item,Cost / a,tea,4 / a,jam,6 / Subtotal,,10 / b,ham,10 / b,egg,n/a / b,oil,5 / Total,,25",
            25,
        ),
        ("Item,Cost / tea,4 / jam,6 / TOTAL:,10", 10),
        ("Item,Cost / tea,4 / Total,4", 4),
        ("Item,Cost / tea,4 / jam,6 / ,10", 10),
        ("Item,Cost / All (total),19 / tea,4 / jam,6 / ham,9", 19),
        ("Item,Cost / tea,4 / jam,8 / Total,12 / Average,6", 12),
        ("Item,Rate,Cost / tea,2,4 / jam,3,6 / Total,2.5,10", 10),
        ("Item,Cost / tea,40 / jam,60 / Subtotal,100 / VAT,20 / Total,120", 120),
        ("Day,Item,Cost / 2025-01-13,tea,4 / 2025-01-14,jam,6 / Gesamt,,10", 10),
        ("Shop,Item,Units,Cost / a,tea,1,4 / a,jam,2,6 / Both,,3,10", 10),
        ("Item,Cost / tea,33 / jam,33 / ham,33 / oil,101 / Total,201", 200),
        # These are data.
        ("Giver,Cost / Ann,1 / Bo,2 / Cy,4 / Di,7", 14),
        ("Day,Giver,Cost / 2025-01-13,Ann,5 / 2025-01-14,Bo,5 / 2025-01-15,,10", 20),
        ("Giver,Note,Cost / Ann,cash,5 / Bo,card,5 / Cy,,10", 20),
        ("Day,Garage,Cost / 2025-01-13,Shell,40 / 2025-01-14,Total,40 / 2025-01-15,BP,52", 132),
        ("Day,Payee,Cost / 2025-01-13,Ann,20 / 2025-01-14,Bo,30 / 2025-01-15,Total Fitness,50", 100),
    ],
)
def test_a_total_is_known_by_its_label_and_its_arithmetic(sheet, rows, total):
    assert kept(sheet, rows)[0] == total


def test_a_total_that_does_not_add_up_is_named(sheet):
    total, remarks = kept(sheet, "Shop,Item,Cost / a,tea,4 / a,jam,6 / a,ham,30 / Total,,10")
    assert (total, "not the sum of its rows: “Total, 10”" in remarks) == (40, True)


@pytest.mark.parametrize("seed", range(15))
def test_nested_subtotals_of_any_size_are_left_out(sheet, seed):
    pick, rows, total = random.Random(seed), ["Region,Client,Job,Cost"], 0
    for region in "NSEW"[: pick.randint(1, 4)]:
        before = total
        for client in range(pick.randint(1, 5)):
            costs = [pick.choice([10, 20, 30, -10]) for _ in range(pick.randint(1, 3))]
            rows += [f"{region},Firm {client},audit,{cost}" for cost in costs]
            rows.append(f",Firm {client} Total,,{sum(costs)}")
            total += sum(costs)
        rows.append(f"{region} Total,,,{total - before}")
    assert kept(sheet, " / ".join([*rows, f"Grand Total,,,{total}"]))[0] == total
