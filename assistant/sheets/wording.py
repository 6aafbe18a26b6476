"""A query's result as an answer, and as a source that a writer can cite."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta
from decimal import Decimal

from assistant.core.answers import Answer, Claim, Source
from assistant.core.wording import count
from assistant.sheets.catalog import Table
from assistant.sheets.running import Result
from assistant.sheets.times import clock
from assistant.text.plain import fenced, literal, one_line

_NAMED = 12


def answer(question: str, result: Result, most_rows: int = 50) -> Answer:
    with_seconds = any(column.unit == "h:mm:ss" for column in result.columns.values())
    names = [one_line(name, 60) for name in result.names]
    rows = [[shown(value, with_seconds) for value in row] for row in result.rows[:most_rows]]
    lines = [
        "; ".join(f"{name}: {text or 'no value'}" for name, text in zip(names, row, strict=True))
        for row in rows
    ]
    if not any(map(any, rows)):
        lines = [text := "No row matches." if result.matched == 0 or not rows else "The cells hold no value."]
    elif len(rows) == len(names) == 1:
        text = f"**{literal(rows[0][0])}**"
    else:
        table = [names, ["---"] * len(names), *rows]
        text = "\n".join(f"| {' | '.join(map(literal, row))} |" for row in table)

    caveats = list(result.doubts)
    if result.is_cut or len(result.rows) > most_rows:
        caveats.append(f"Only the first {len(rows)} rows of the result are listed.")
    units = "".join(f"; {name} is in {column.unit}" for name, column in result.columns.items() if column.unit)
    basis, asked = _basis(result), f"Asked: {one_line(question, 500)}"
    working = [*lines, f"{basis}{units}.", *caveats, *result.remarks, f"Query: {result.sql}"]
    # Every sheet is a source, so that erasing any of them finds the answer.
    documents = list({sheet.document.url: sheet.document for sheet in result.sheets}.values())
    shared = f"{asked}\nThis sheet is one of those that the query read.\nQuery: {result.sql}"
    sources = [
        Source(n, d.url, d.title, "\n".join([asked, *working]) if n == 1 else shared, origin="computed")
        for n, d in enumerate(documents, 1)
    ]
    numbers, is_sound = [source.n for source in sources], not result.doubts
    claim = Claim(
        one_line(" / ".join(lines), 300),
        numbers,
        is_sound,
        "\n".join(working),
        " ".join(result.doubts),
        "supported" if is_sound else "unsupported",
    )
    cited = "".join(f"[{n}]" for n in numbers[:_NAMED])
    blocks = [
        text,
        literal(" ".join(caveats)),
        f"{literal(basis)} {cited}{literal(units)}:",
        fenced(result.sql, "sql"),
    ]
    return Answer(
        "\n\n".join(filter(None, blocks)),
        grounded=is_sound and not result.is_empty,
        sources=sources,
        claims=[claim],
        query=result.sql,
    )


def result_in(source: Source) -> str:
    """The result alone, to compare with another. A single value loses its name, which the model chose."""
    if source.origin != "computed":  # Older answers kept nothing else.
        return source.text.strip("*")
    result = source.text.partition("\n")[2].partition("\nThis query")[0]
    return result if "\n" in result or "; " in result else result.partition(": ")[2] or result


def query_in(source: Source) -> str:
    """Empty for a source that no query computed."""
    return source.text.partition("\nQuery: ")[2] if source.origin == "computed" else ""


def titles(tables: Sequence[Table]) -> str:
    names = [sheet.title for table in tables for sheet in table.parts or [table]]
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")


def shown(value: object, with_seconds: bool = False) -> str:
    """A value as plain text. A whole number may be a year or a reference, so its digits are not grouped."""
    if isinstance(value, float | Decimal):
        number = Decimal(str(value))
        places = 4 if isinstance(value, float) else 9
        if number.is_finite() and 0 < abs(number) < 1:
            places = max(places, 3 - number.adjusted())
        whole, _, fraction = f"{number:,.{places}f}".partition(".")
        return f"{whole}.{fraction.rstrip('0'):0<2}" if fraction.strip("0") else whole
    if isinstance(value, timedelta):
        return clock(value.total_seconds(), with_seconds)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, list):
        return one_line(", ".join(map(shown, value)), 300)
    return one_line("" if value is None else str(value), 300)


def _basis(result: Result) -> str:
    """Only what holds whatever else the query does, such as a join, a HAVING or a LIMIT."""
    rows = f"{count(sum(sheet.content.rows for sheet in result.sheets), 'row')} of {titles(result.sheets)}"
    if result.matched is None:
        return f"This query ran over the {rows}"
    return f"This query's WHERE matched {result.matched:,} of the {rows}"
