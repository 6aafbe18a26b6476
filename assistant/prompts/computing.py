"""Word problems, programs and queries."""

from assistant.models.prompt import Part, as_json, examples

SOLVE = (
    'Solve: {problem}\n\nDo not sort this. Begin with "Asked:" and say what is asked. Then work out just that, in a '
    "few short lines. Write each calculation as numbers and signs, with its result."
)
COPY = (
    "Copy out the calculations that lead to what was asked, with numbers only. "
    'For dates, use days_between("2020-01-31", "2021-03-01").'
)
COPY_AGAIN = "{error} Give them again, solved for any unknown."
FILE = 'The file "{name}" is in the working folder. It begins:'
PROGRAM = (
    "Task: {task}\nWrite a short Python program for this, using {libraries}. Print the result. "
    "Reply with the code alone."
)
WITH_PANDAS = "pandas; save any chart with plt.savefig"
WITHOUT_PANDAS = "only the standard library (no pandas)"
PROGRAM_AGAIN = "{error}\nWrite the whole program again, corrected."

_QUERY = "{tables}\n\nAnswer with one SQLite query: {question}"
_EXAMPLE = "Table sales, 80 rows:\n- day (date): '2024-01-05', …\n- shop (text): 'Leeds', 'York'\n- item (text): 'green tea', …\n- price (number): 4.5, …"
_QUERIES = {
    "How many teas did York sell in the second quarter of 2024?": (
        "COUNT(*)",
        "shop = 'York' AND item LIKE '%tea%' AND year(day) = 2024 AND quarter(day) = 2",
        "",
    ),
    "which shop took most": ("shop, SUM(price)", "", "GROUP BY shop ORDER BY 2 DESC LIMIT 1"),
}
NO_ROW = (
    "It matches no row. Spell each value as it is listed, and drop any condition that every row should meet"
)
QUERY_AGAIN = "{problem}. Correct the query, or repeat it if it is right."


def query_request(tables: str, question: str) -> list[Part]:
    worked = (
        (
            _QUERY.format(tables="" if at else _EXAMPLE, question=asked).strip(),
            as_json({"select": select, "from": "sales", "where": where, "rest": rest}),
        )
        for at, (asked, (select, where, rest)) in enumerate(_QUERIES.items())
    )
    return [
        *examples(worked),
        Part("tables and question", "user", _QUERY.format(tables=tables, question=question)),
    ]
