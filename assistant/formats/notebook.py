"""A Jupyter notebook: its cells, and what they printed."""

import json
from collections.abc import Iterator
from typing import Any

from assistant.core.documents import Document
from assistant.formats.file import File, or_damaged
from assistant.formats.source import fenced
from assistant.formats.text import text_of, visible, without_embedded_data

_OUTPUT_CHARACTERS = 4000


@or_damaged("it is a damaged notebook. Save it again from Jupyter.")
def read(file: File) -> Document:
    notebook = json.loads(text_of(file))
    language = notebook.get("metadata", {}).get("language_info", {}).get("name", "")
    parts = [part for cell in notebook["cells"] for part in _cell(cell, language)]
    return Document(file.url, "", visible(without_embedded_data("\n\n".join(filter(None, parts)))))


def _cell(cell: dict[str, Any], language: str) -> Iterator[str]:
    source = "".join(cell.get("source", ""))
    yield fenced(source, language) if cell["cell_type"] == "code" else source.strip()
    for output in cell.get("outputs", ()):
        shown = "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))
        if output.get("output_type") == "error":
            shown = f"{output.get('ename')}: {output.get('evalue')}"
        if len(shown) > _OUTPUT_CHARACTERS:
            shown = f"{shown[: _OUTPUT_CHARACTERS // 2]}\n…\n{shown[-_OUTPUT_CHARACTERS // 2 :]}"
        yield fenced(shown, "output")
