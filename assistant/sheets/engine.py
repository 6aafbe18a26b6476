"""A DuckDB database in memory, shut off from files, the network and extensions."""

import asyncio
import re
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from assistant.sheets.amounts import patterns_of
from assistant.sheets.columns import Column

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

T = TypeVar("T")
SECONDS, MEMORY = 20, "512MB"
_EXACT_PLACES = 9


class QueryError(Exception):
    """A query is wrong, or not allowed. The text says why, for the model to put it right."""


def connect() -> "Connection":
    import duckdb

    return duckdb.connect(
        config={
            "enable_external_access": False,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": "",  # Nothing is spilled to the disk.
            "memory_limit": MEMORY,
            "threads": 1,  # Rows that are not sorted then come in the same order each time.
            "ieee_floating_point_ops": False,
            "error_on_division_by_zero": False,
            "lock_configuration": True,
        }
    )


@cache
def keywords() -> frozenset[str]:
    """The words that cannot be a name without quotes."""
    with closing(connect()) as db:
        sql = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')"
        return frozenset(word for (word,) in db.execute(sql).fetchall())


async def in_database(work: Callable[["Connection"], T]) -> T:
    """Runs `work` in a thread, on a new database. A cancel or the time limit interrupts it."""
    import duckdb

    with closing(connect()) as db:
        running = asyncio.ensure_future(asyncio.to_thread(work, db))
        try:
            await asyncio.wait([running], timeout=SECONDS)
            if not running.done():
                raise QueryError(f"It took more than {SECONDS} seconds")
            return running.result()
        except (duckdb.OutOfMemoryException, MemoryError):
            raise QueryError("It needs too much memory") from None
        except (duckdb.Error, OverflowError) as error:
            reason = re.split(r"\n\s*(?:Candidate functions|LINE \d)", str(error))[0]
            raise QueryError(" ".join(reason.split())[:400].rstrip(".")) from None
        finally:
            while not running.done():  # An interrupt between two statements is lost.
                db.interrupt()
                await asyncio.wait([running], timeout=0.05)
            running.exception()


def load(db: "Connection", name: str, columns: Mapping[str, Column]) -> None:
    """Each column goes in as one text, which is many times faster than row by row."""
    texts = ["\n".join(column.values) for column in columns.values()]
    split = ", ".join(f"unnest(string_split(?, chr(10))) AS c{at}" for at in range(len(texts)))
    cast = ", ".join(
        f'{_cast(at, column)} AS "{label}"' for at, (label, column) in enumerate(columns.items())
    )
    db.execute(f'CREATE TABLE "{name}" AS SELECT {cast} FROM (SELECT {split})', texts)


def _cast(at: int, column: Column) -> str:
    text = f"nullif(c{at}, '')"
    if column.kind == "text":
        return f"{text} COLLATE NOCASE"
    if column.kind == "interval":
        return f"to_seconds({text}::DOUBLE)"
    if column.kind != "number":
        return f"{text}::{column.kind}"
    parts = [pattern.partition(".") for pattern in set(patterns_of(column.values))]
    digits, places = (max(len(part[side]) for part in parts) for side in (0, 2))
    if places > _EXACT_PLACES or digits + places > 38:
        return f"{text}::DOUBLE"
    if not places:
        return f"{text}::{'BIGINT' if digits < 19 else 'HUGEINT'}"
    # The narrow type is parsed faster. The wide one leaves room for products.
    narrow = f"::DECIMAL(18, {places})" if digits + places <= 18 else ""
    return f"{text}{narrow}::DECIMAL(38, {places})"
