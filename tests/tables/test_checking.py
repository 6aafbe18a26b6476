import pytest

from assistant.core.answers import Source
from assistant.tables.checking import CellChecker
from assistant.tables.values import Field
from assistant.verify.verifier import Verifier

FORM = (
    "Harbour Sailmakers\nInvoice date: 2 March 2026\nDue date: 1 April 2026\n"
    "| Goods | $2,000.00 |\n| Sales tax | $160.00 |\n| Total | $2,160.00 |\nStatus: UNPAID"
)
STATE = Field("State", "either", "", options=("is paid", "is not paid"))


@pytest.mark.parametrize(
    ("field", "value", "is_confirmed"),
    [
        (STATE, "is not paid", True),
        (STATE, "is paid", False),
        (Field("State", "text", "the status"), "UNPAID", True),
        (Field("State", "text", "the status"), "$2,160.00", False),
        (Field("Sum", "amount", "the amount owed"), "$2,160.00", True),
        (Field("Sum", "amount", "the amount owed"), "$2,000.00", False),
        (Field("Sum", "amount", "the total"), "$2160", True),
        (Field("Sum", "amount", "the total"), "$160.00", False),
        (Field("Sum", "amount", "the total"), "$2,610.00", False),
        (Field("Sum", "amount", "the total"), "€2,160.00", False),
        (Field("Tax", "amount", "the sales tax"), "$160.00", True),
        (Field("Due", "date", "the due date"), "1 April 2026", True),
        (Field("Due", "date", "the due date"), "2 March 2026", False),
    ],
)
def test_a_cell_is_confirmed_by_its_own_line_of_a_form(encoders, field, value, is_confirmed):
    checker = CellChecker("invoice", [Source(1, "file:///a.txt", "a", FORM)], Verifier())
    assert bool(checker.check(field, value).confirmed) == is_confirmed
