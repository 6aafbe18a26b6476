"""A table's row as values, each under the name of its column."""

import re

TABLE_RULE = re.compile(r"(?=.*-)[\s|:-]+")

Cells = tuple[tuple[str, str], ...]


def cells_of(header: str, row: str) -> Cells:
    names, values = ([c.strip() for c in re.split(r"(?<!\\)\|", r.strip().strip("|"))] for r in (header, row))
    names += [""] * (len(values) - len(names))
    return tuple((name, value) for name, value in zip(names, values, strict=False) if value.strip("-–—"))


def read_row(cells: Cells) -> str:
    return ", ".join(f"{name}: {value}" if name else value for name, value in cells) + "."
