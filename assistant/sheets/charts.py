"""A chart of a query's rows. The model chooses the query and the kind, and every figure is computed."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from assistant.core.answers import Answer
from assistant.core.documents import Document
from assistant.core.events import Emit, Progress
from assistant.models.model import Model
from assistant.sheets import prompts, wording
from assistant.sheets.drawing import Chart, Kind
from assistant.sheets.engine import QueryError
from assistant.sheets.querying import SheetQuery, ask
from assistant.sheets.running import Result
from assistant.text.plain import one_line

_MOST_POINTS, _MOST_SERIES, _LISTED_ROWS = 5000, 12, 24
_FIGURE = int | float | Decimal | timedelta


class ChartQuery(SheetQuery):
    kind: Kind
    title: str


async def draw_chart(
    request: str, documents: Sequence[Document], model: Model, emit: Emit, folder: Path, earlier: str = ""
) -> Answer | None:
    """Saves a picture in `folder`. None if no query gives rows for it. `earlier` is the last answer's `query`."""
    asking = partial(prompts.chart_request, earlier=earlier)
    found = await ask(request, documents, model, emit, asking, ChartQuery, _MOST_POINTS, _points)
    if found is None:
        return None
    reply, result = found
    answer = wording.answer(request, result, _LISTED_ROWS)
    if result.is_empty:
        return answer
    emit(Progress("Drawing the chart"))
    x, series = _points(result)
    title = one_line(reply.title or request, 80)
    chart = Chart(reply.kind, title, one_line(result.names[0], 60), _y_label(result), x, series).drawable()
    path = await asyncio.to_thread(chart.save, folder)
    return replace(answer, files=[str(path)], query=f"-- {chart.kind} chart: {title}\n{result.sql}")


def _points(result: Result) -> tuple[list[str | float], dict[str, list[float | None]]]:
    """The x values, and each series' figure at each. Raises `QueryError` for rows that make no chart."""
    if result.is_cut:
        raise QueryError(f"It gives more than {_MOST_POINTS:,} rows. Group them")
    if not (figures := _figure_columns(result)):
        raise QueryError("A chart needs a column for the x axis, and then a column of figures")
    splitting = [at for at in range(1, len(result.names)) if at not in figures]
    rows = list(result.rows)
    if not result.is_sorted:
        rows.sort(key=lambda row: (row[0] is None, row[0] if isinstance(row[0], _FIGURE) else str(row[0])))
    is_numeric = all(isinstance(row[0], _FIGURE) for row in rows)
    x = [_number(row[0]) if is_numeric else wording.shown(row[0]) or "(empty)" for row in rows]
    # Rows of one series that share an x value each keep a place of their own.
    repeats: dict[tuple[str, str | float], int] = {}
    places: dict[tuple[str | float, int], None] = {}
    series: dict[str, dict[tuple[str | float, int], float]] = {}
    for value, row in zip(x, rows, strict=True):
        group = ", ".join(wording.shown(row[at]) or "(empty)" for at in splitting)
        repeats[group, value] = repeat = repeats.get((group, value), 0) + 1
        places[value, repeat] = None
        for at in figures:
            name = group if group and len(figures) == 1 else f"{group} {result.names[at]}".strip()
            if row[at] is not None:
                series.setdefault(name, {})[value, repeat] = _number(row[at])
    if len(series) > _MOST_SERIES:
        raise QueryError(f"It gives {len(series)} series, and at most {_MOST_SERIES} can be told apart")
    return [value for value, _ in places], {name: list(map(own.get, places)) for name, own in series.items()}


def _figure_columns(result: Result) -> list[int]:
    return [
        at
        for at in range(1, len(result.names))
        if any(isinstance(row[at], _FIGURE) and not isinstance(row[at], bool) for row in result.rows)
    ]


def _y_label(result: Result) -> str:
    return ", ".join(
        result.names[at] + (" (hours)" if any(isinstance(r[at], timedelta) for r in result.rows) else "")
        for at in _figure_columns(result)
    )


def _number(value: Any) -> float:
    return value / timedelta(hours=1) if isinstance(value, timedelta) else float(value)
