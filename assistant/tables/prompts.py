"""The columns of a table with a row for each document, and the cells of one row."""

from collections.abc import Sequence

from assistant.models.prompt import Part, as_json, examples

_PLAN = (
    "Plan a table with a row for each of my documents. Name their kind. Give only the columns that the request needs, "
    "each with the value to find in one document, and any rows to keep.\n"
)


def _value(name: str, kind: str, find: str, keep: str = "all", then: str = "show") -> dict[str, str]:
    return {"name": name, "kind": kind, "find": find, "keep": keep, "then": then}


def _not_yet(name: str, state: str) -> dict[str, object]:
    """A column of two states, which keeps the rows that have not reached this one."""
    lacking = f"is not {state}"
    return {"name": name, "kind": "either", "options": [f"is {state}", lacking], "keep": lacking}


_PLANS = {
    "which of my orders haven't arrived, and what did they cost altogether": (
        "order",
        _not_yet("Delivery", "delivered"),
        _value("Cost", "amount", "the total", then="total"),
    ),
    "who wrote each of these?": ("document", _value("Author", "text", "the author")),
    "warranties that end before 2031, soonest first": (
        "warranty",
        _value("End", "date", "the end date", "< 2031-01-01", "ascending"),
    ),
    "what's the salary in each job offer": (
        "job offer",
        _value("Salary", "amount", "the salary"),
    ),
    "how much did all the repairs come to": ("repair", _value("Total", "amount", "the total", then="total")),
    "Which claims are unsettled, and what is the total?": (
        "claim",
        _not_yet("Status", "settled"),
        _value("Total", "amount", "the total", then="total"),
    ),
}
NOT_STATED, OTHER, CREDIT = "not stated", "other", "credit note"
_FILL = f'Copy each value from the document, bare and short. If it is not there, answer "{NOT_STATED}".\n'
# A small model takes nearly anything for the kind that is asked about, unless it has first named the kind itself.
KIND = "is: What kind of document is this?\ntype: {kinds}?"
IDENTITY = "number: What is its own number?\ndate: What is its date?"
VALUE = "What is {value}?"
EITHER = "Which does it say: it {first}, or it {second}?"
# Without these, a small model answers in sentences.
_ROWS = {
    "# shelf.txt\nOak Ltd, order 12 of 3 May 2020\nShelf $40\nTotal $48\nLeft with a neighbour on Monday.\n\n"
    f"{KIND.format(kinds=f'order or {OTHER}')}\n{IDENTITY}\n1: What is the total?\n2: What is the buyer?\n"
    f"3: {EITHER.format(first='is delivered', second='is not delivered')}": {
        "is": "order",
        "type": "order",
        "number": "12",
        "date": "3 May 2020",
        "1": "$48",
        "2": NOT_STATED,
        "3": "is delivered",
    },
    f"# quote.txt\nWe can paint the flat for $900.\n\n{KIND.format(kinds=f'lease or {OTHER}')}\n1: What is the rent?\n"
    f"2: {EITHER.format(first='is signed', second='is unsigned')}": {
        "is": "quotation",
        "type": OTHER,
        "1": NOT_STATED,
        "2": NOT_STATED,
    },
    f"# visa.txt\nApplication 7\nFee: $90\nState: UNAPPROVED\n\n1: {EITHER.format(first='is approved', second='is not approved')}\n"
    "2: What is the fee?": {"1": "is not approved", "2": "$90"},
}


def plan_request(question: str, earlier: Sequence[str]) -> list[Part]:
    """`earlier` are the columns of the conversation's last table. Worded alike, they are not read again."""
    worked = (
        (("" if at else _PLAN) + f"Request: {asked}", as_json({"documents": kind, "columns": columns}))
        for at, (asked, (kind, *columns)) in enumerate(_PLANS.items())
    )
    known = f"Asked before, to be worded alike if needed again: {'; '.join(earlier)}\n" if earlier else ""
    return [*examples(worked), Part("request", "user", f"{known}Request: {question}")]


def row_request(passages: str, questions: Sequence[str]) -> list[Part]:
    """What is the same for every document comes first, where the server has it cached."""
    worked = ((("" if at else _FILL) + asked, as_json(row)) for at, (asked, row) in enumerate(_ROWS.items()))
    return [*examples(worked), Part("document and questions", "user", "\n".join([passages, "", *questions]))]


def quote_request(passages: str, statement: str) -> list[Part]:
    task = (
        "Copy, word for word, the one line or sentence of the document that shows the statement to be true. "
        'If none does, or another line overrules it, give "".'
    )
    return [Part("task", "system", task), Part("document", "user", f"{passages}\n\nStatement: {statement}")]
