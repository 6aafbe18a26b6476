"""The rows behind a figure that was computed from a sheet."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from assistant.core.answers import Source
from assistant.core.errors import AssistantError
from assistant.core.wording import count
from assistant.formats.read import read_file
from assistant.sheets import running, wording
from assistant.sheets.catalog import tables_of
from assistant.sheets.engine import QueryError

_MOST_ROWS = 100


async def rows_behind(source: Source, files: Sequence[Path]) -> tuple[str, list[list[str]]] | None:
    """A caption, and the header and rows that the source's query selects from the files as they are now.

    None if the query joins sheets, or no longer fits them.
    """
    if not (query := wording.query_in(source)):
        return None
    try:
        tables = await asyncio.to_thread(lambda: tables_of(tuple(map(read_file, files))))
        found = await running.rows_read(query, tables, _MOST_ROWS)
    except (AssistantError, QueryError):
        return None
    if found is None:
        return None
    which = "rows" if found.matched is None else f"{count(found.matched, 'row')} that matched"
    caption = f"The {which}, as the sheet is now"
    if found.is_cut:
        caption += f": the first {_MOST_ROWS}"
    return caption, [list(found.names), *([wording.shown(value) for value in row] for row in found.rows)]
