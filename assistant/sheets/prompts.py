"""What the model is told about the sheets, and how it is asked for a query."""

from collections.abc import Mapping, Sequence
from datetime import date
from heapq import nlargest
from itertools import islice

from assistant.core.wording import count
from assistant.models.prompt import Part, as_json, count_tokens, examples
from assistant.sheets.catalog import Table
from assistant.sheets.columns import Column
from assistant.sheets.times import clock
from assistant.text.plain import one_line
from assistant.text.words import STOP_WORDS, terms, words

_LISTED_VALUES, _SHOWN_VALUES, _COMPARED = 14, 3, 2000
_RULES = (
    "Use only the tables and columns that are listed. Text matches in any case. rowid is a row's place in its sheet, "
    'from 0. If the tables cannot give what is asked, give "" as the query.'
)
_QUERY = f"Answer the question with one DuckDB SELECT, which computes the answer itself. {_RULES}"
_CHART = (
    "Give one DuckDB SELECT for the chart. Its first column is the x axis, and its last columns are the figures. "
    f"A text column between them splits the figures into series. The kind is bar, line, pie or scatter. {_RULES}"
)
_EXAMPLE = (
    "Table sales, 80 rows:\n- day (date): 2024-01-05 to 2024-12-20\n- shop (text): 'Leeds', 'York'\n"
    "- item (text): 'green tea', 'scone', …\n- price (number, £): 4.50, 2.20, …\n\n"
)
_QUERIES = {
    "How many teas did York sell in the second quarter of 2024?": {
        "sql": "SELECT COUNT(*) AS teas FROM sales "
        "WHERE shop = 'York' AND item LIKE '%tea%' AND year(day) = 2024 AND quarter(day) = 2"
    },
    "which shop took most": {
        "sql": "SELECT shop, SUM(price) AS takings FROM sales GROUP BY shop ORDER BY takings DESC LIMIT 1"
    },
}
_CHARTS = {
    "plot the takings by month": {
        "sql": "SELECT strftime(day, '%Y-%m') AS month, SUM(price) AS takings FROM sales GROUP BY 1 ORDER BY 1",
        "kind": "bar",
        "title": "Takings by month",
    },
    "a pie of each shop's share of the teas": {
        "sql": "SELECT shop, COUNT(*) AS teas FROM sales WHERE item LIKE '%tea%' GROUP BY 1 ORDER BY 2 DESC",
        "kind": "pie",
        "title": "Teas sold by each shop",
    },
}
NO_ROW = (
    "It matches no row. Spell each value as it is listed, and drop any condition that every row should meet"
)
AGAIN = "{problem}. Correct the query, or repeat it if it is right."


def query_request(tables: str, question: str) -> list[Part]:
    return _request(_QUERY, _QUERIES, f"{tables}\n\n", question)


def chart_request(tables: str, request: str, earlier: str) -> list[Part]:
    known = (
        f"The last query, to keep or change if the request follows on from it:\n{earlier}\n\n"
        if earlier
        else ""
    )
    return _request(_CHART, _CHARTS, f"{tables}\n\n{known}", request)


def _request(task: str, worked: Mapping[str, object], context: str, asked: str) -> list[Part]:
    pairs = (
        (("" if at else _EXAMPLE) + f"Request: {text}", as_json(worked[text]))
        for at, text in enumerate(worked)
    )
    last = f"Today is {date.today()}.\n\n{context}Request: {asked}"
    return [Part("task", "system", task), *examples(pairs), Part("tables and request", "user", last)]


def description(tables: Mapping[str, Table], question: str, tokens: int) -> tuple[str, list[Table]]:
    """The tables that fit in so many tokens, the nearest to the question first, and those that do not. This blocks."""
    parts = {part for table in tables.values() for part in table.parts}
    asked = terms(question)

    def nearness(table: Table) -> tuple[int, int]:
        sheets = table.parts or [table]
        names = " ".join([*table.header, *(f"{sheet.name} {sheet.title}" for sheet in sheets)]).replace(
            "_", " "
        )
        return len(asked & terms(names)), len(asked & terms(" ".join(sheets[0].lines[:50])))

    ordered = sorted((table for table in tables.values() if table not in parts), key=nearness, reverse=True)
    shown: list[str] = []
    for table in ordered:
        tokens -= count_tokens(text := _table(table, question))
        if shown and tokens < 0:
            break
        shown.append(text)
    return "\n\n".join(shown), ordered[len(shown) :]


def _table(table: Table, question: str) -> str:
    heading = f"Table {table.name}, {count(table.content.rows, 'row')}"
    if table.parts:
        heading += f", joining {len(table.parts)} sheets that {table.origin_column} tells apart"
    lines = [f"{heading}:"]
    for name, column in table.content.columns.items():
        kind = ", ".join(filter(None, [column.kind, column.unit]))
        lines.append(f"- {name} ({kind}): {_values(column, question)}")
    return "\n".join(lines)


def _values(column: Column, question: str) -> str:
    """All of a short list, the span of dates, and a few of anything else."""
    if column.kind in ("date", "timestamp"):
        return f"{min(filter(None, column.values), default='')} to {max(column.values, default='')}"
    if column.kind != "text":
        first = list(dict.fromkeys(islice(filter(None, column.values), 50)))[:_SHOWN_VALUES]
        return ", ".join([*(f"'{clock(float(v))}'" if column.kind == "interval" else v for v in first), "…"])
    distinct = list(dict.fromkeys(filter(None, column.values)))
    if len(distinct) <= _LISTED_VALUES:
        return ", ".join(map(_quoted, distinct))
    return ", ".join([*map(_quoted, _named_first(distinct, question)), "…"])


def _named_first(values: Sequence[str], question: str) -> list[str]:
    """Unless it sees how the sheet spells a name, a model copies the question's spelling and matches no row."""
    asked, everything = set(words(question)) - STOP_WORDS, "\n".join(values).casefold()
    near: list[str] = []
    for word in sorted(filter(everything.__contains__, asked)):
        near += islice((value for value in values if word in value.casefold()), _COMPARED)
    shares = {
        value: len(asked & set(own := words(value))) / max(1, len(own)) for value in dict.fromkeys(near)
    }
    named = nlargest(_SHOWN_VALUES, filter(shares.get, shares), key=shares.__getitem__)
    return list(dict.fromkeys([*named, *values]))[: len(named) + 2]


def _quoted(text: str) -> str:
    return "'" + one_line(text, 50).replace("'", "''") + "'"
