import random
from datetime import date, timedelta
from decimal import Decimal

import pytest

from assistant.sheets.columns import typed


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1.234,50", "12,5", "1.000"], "number", ["1234.50", "12.5", "1000"]),
        (["(4,700)", "1,200", "-", "", "−3"], "number", ["-4700", "1200", "", "", "-3"]),
        (["１２．５０", "3"], "number", ["12.50", "3"]),
        (
            ["£45", "-£3.50", "£-2", "(£1,000.25)", "£(7)", "GBP 9"],
            "number",
            ["45", "-3.50", "-2", "-1000.25", "-7", "9"],
        ),
        (["1 234,50 €", "7 €", "30,00-"], "number", ["1234.50", "7", "-30.00"]),
        (["12,34,567", "1'000"], "number", ["1234567", "1000"]),
        (["4.2E+03", "1.5e-2", "7"], "number", ["4200", "0.015", "7"]),
        (["80.00 DR", "£1,200.00 Cr", "5.00Dr.", "0.00"], "number", ["-80.00", "1200.00", "-5.00", "0.00"]),
        (["80.00", "15.00 CR", "4.00"], "number", ["80.00", "-15.00", "4.00"]),
        (["5", "5", "5", "n/a", "n/a", "n/a"], "number", ["5", "5", "5", "", "", ""]),
        (["13/04/2025", "03/05/25", "45800"], "date", ["2025-04-13", "2025-05-03", "2025-05-23"]),
        (["4/13/2025", "5/3/2025 1:30 PM"], "timestamp", ["2025-04-13", "2025-05-03 13:30:00"]),
        (
            ["3 May 2025", "Sept 4, 2025", "2025-01-02 00:00:00", "07-Jan-25"],
            "date",
            ["2025-05-03", "2025-09-04", "2025-01-02", "2025-01-07"],
        ),
        (["7:05", "31:00", "1h 30m"], "interval", ["25500.0", "111600.0", "5400.0"]),
        (["58:30", "1:02:10"], "interval", ["3510.0", "3730.0"]),
        (["00731", "732"], "text", ["00731", "732"]),
        ([*["12"] * 500, "04"], "text", [*["12"] * 500, "04"]),
        (["INV-2601", "INV-2602", "SKU 7"], "text", ["INV-2601", "INV-2602", "SKU 7"]),
        (["CHF -12", "CHF 30"], "number", ["-12", "30"]),
        (["76-60", "80-68"], "text", ["76-60", "80-68"]),
        (["February 7", "March 2"], "text", ["February 7", "March 2"]),
    ],
)
def test_a_column_is_read_as_people_write_it(cells, kind, values):
    column = typed(cells)
    assert (column.kind, list(column.values), column.doubt) == (kind, values, "")


@pytest.mark.parametrize("seed", range(20))
def test_any_usual_spelling_gives_back_the_same_values(seed):
    pick = random.Random(seed)
    amounts = [Decimal(pick.randrange(-(10**8), 10**8)) / 100 for _ in range(40)]
    marks, unit = pick.choice([",.", ".,", " ,", "'."]), pick.choice(["{}", "£{}", "{} €", "USD {}"])
    negative = pick.choice(["-{}", "({})", "{} DR"])
    spelt = [unit.format(f"{abs(a):,.2f}".translate(str.maketrans(",.", marks))) for a in amounts]
    column = typed([negative.format(s) if a < 0 else s for a, s in zip(amounts, spelt, strict=True)])
    assert list(map(Decimal, column.values)) == amounts
    days = [date(2024, 1, 1) + timedelta(pick.randrange(700)) for _ in range(40)]
    style = pick.choice(["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %B %Y", "%b %d, %Y"])
    assert typed([f"{day:{style}}" for day in days]).values == [day.isoformat() for day in days]
