"""CSV and TSV as Markdown tables. Values stay as they were written: no date or number is reinterpreted."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.core.timing import without_collection
from assistant.formats.file import File
from assistant.formats.sheets import sheet_text
from assistant.formats.text import text_of

# On a tie the earlier wins: commas also turn up inside numbers.
_SEPARATORS = "\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_ROWS = 200


@without_collection()
def read(file: File) -> Document:
    text = text_of(file)
    if fence := _FENCED.fullmatch(text.strip()):
        text = fence[1]
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text[:_SAMPLE_CHARACTERS], candidate))
    try:
        rows = list(_rows(text, separator))
    except csv.Error:
        raise AssistantError(
            "damaged", "a cell is over 128 kB, so a quotation mark is probably not closed. Correct it."
        ) from None
    if '"' in text:
        _check_quotes(text, separator)
    return Document(file.url, "", sheet_text(rows))


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    for row in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True):
        yield list(map(str.strip, row))


def _check_quotes(text: str, separator: str) -> None:
    """An open quotation mark swallows the rows below it, up to the next mark or to the end."""
    lines = io.StringIO(text).readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    for _ in reader:
        record = lines[start : reader.line_num]
        if len(record) > 1:
            # Spaces after a closing mark are harmless, but the strict reader refuses them.
            tight = [re.sub(r'" +', '"', line) for line in record]
            try:
                list(csv.reader(tight, delimiter=separator, skipinitialspace=True, strict=True))
            except csv.Error:
                raise AssistantError(
                    "damaged", f"a quotation mark on line {start + 1} is not closed. Close or remove it."
                ) from None
        start = reader.line_num


def _fit(sample: str, separator: str) -> tuple[int, int]:
    """How many rows agree on a width of two or more; then, how few quotation marks are left in cells."""
    try:
        rows = list(islice(filter(any, _rows(sample, separator)), _SAMPLE_ROWS))
    except csv.Error:
        return 0, 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0), -sum(cell.count('"') for row in rows for cell in row)
