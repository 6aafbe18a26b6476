"""The columns of a table with a row for each document, and the cells of one row."""

from collections.abc import Sequence

from assistant.models.prompt import Part, as_json, examples

_PLAN = (
    "Plan a table with a row for each of my documents. Name their kind. Give only the columns that the request needs, "
    "each with what to ask of one document, and any rows to keep.\n"
)


def _value(name: str, kind: str, ask: str, keep: str = "all", then: str = "show") -> dict[str, str]:
    return {"name": name, "kind": kind, "ask": ask, "keep": keep, "then": then}


_PLANS = {
    "which of my orders haven't arrived, and what did they cost altogether": (
        "order",
        {"name": "Arrived", "kind": "yes/no", "statement": "The order has arrived.", "keep": "no"},
        _value("Cost", "amount", "What is the total cost of the order?", then="total"),
    ),
    "who wrote each of these?": ("document", _value("Author", "text", "Who wrote this document?")),
    "warranties that end before 2031, soonest first": (
        "warranty",
        _value("End", "date", "When does the warranty end?", "< 2031-01-01", "ascending"),
    ),
    "what's the salary in each job offer": (
        "job offer",
        _value("Salary", "amount", "What is the salary?"),
    ),
}
NOT_STATED, OTHER = "not stated", "other"
_FILL = f'Copy each answer from the document, in a few words. If it does not say, answer "{NOT_STATED}".'
KIND = 'type: is this document of the type "{kind}"?'
STATEMENT = "Copy the words that tell whether this is true, then answer: {statement}"


def plan_request(question: str, earlier: Sequence[str]) -> list[Part]:
    """`earlier` are the columns of the conversation's last table. Worded alike, they are not read again."""
    worked = (
        (_PLAN * (at == 0) + f"Request: {asked}", as_json({"documents": kind, "columns": columns}))
        for at, (asked, (kind, *columns)) in enumerate(_PLANS.items())
    )
    known = f"Asked before, to be worded alike if needed again: {' '.join(earlier)}\n" * bool(earlier)
    return [*examples(worked), Part("request", "user", f"{known}Request: {question}")]


def row_request(passages: str, questions: Sequence[str]) -> list[Part]:
    """What is the same for every document comes first, where the server has it cached."""
    asked = "\n".join(questions)
    return [Part("document and questions", "user", f"{_FILL}\nDocument:\n{passages}\n\n{asked}")]
