"""Rich Text Format. What striprtf would pass over is first marked with private characters."""

import re
from collections.abc import Iterator
from itertools import groupby

from striprtf.striprtf import remove_pict_groups, rtf_to_text

from assistant.core.documents import Document
from assistant.formats import limits
from assistant.formats.file import File, or_damaged
from assistant.formats.grid import Row, Spanned, table_text
from assistant.formats.marks import raised
from assistant.formats.text import text_of, visible

_PLAIN, _RAISED, _HIDDEN, _STRUCK, _CELL, _ROW = map(chr, range(0xFDD0, 0xFDD6))
_LOOKS = {"super": _RAISED, "v": _HIDDEN, "strike": _STRUCK, "plain": _PLAIN, "nosupersub": _PLAIN}
_ASIDES = {"shptxt": "", "footnote": "Note: ", "annotation": "Comment: "}
_ASIDES |= {side + pages: f"{side.title()}: " for side in ("header", "footer") for pages in ("", *"flr")}
_TOKEN = re.compile(r"\\([a-z]+)(-?\d{1,10})? ?|\\.|[{}]|[^\\{}]+", re.DOTALL)
_RUN = re.compile(f"([{_PLAIN}-{_STRUCK}])([^{_PLAIN}-{_ROW}\n]*)")


@or_damaged("it is a damaged or incomplete RTF file. Save it again.")
def read(file: File) -> Document:
    source = text_of(file)
    if "}" not in source.rstrip()[-20:]:
        raise ValueError("cut short")
    text = rtf_to_text(_marked(remove_pict_groups(source)), errors="replace")
    # RTF writes a character beyond the first plane as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Document(file.url, "", visible("\n".join(_blocks(_RUN.sub(_styled, text)))).strip())


def _marked(source: str) -> str:
    """Text boxes, notes and margins move to the end. A row ends with the right edges of its cells."""
    streams: list[list[str]] = [[]]
    edges: list[str] = []
    groups, in_table = [(streams[0], _PLAIN)], False
    for token in _TOKEN.finditer(source[: source.rindex("}")]):
        (stream, look), text, word = groups[-1], token[0], token[1]
        if text == "{":
            groups.append(groups[-1])
        elif text == "}" and len(groups) > 1:
            groups.pop()
            stream.append(groups[-1][1] if groups[-1][1] != look else "")
            stream = groups[-1][0]
        elif word in _ASIDES:
            streams.append([f"\\par\\par {_ASIDES[word]}"])
            groups[-1] = (streams[-1], _PLAIN)
        elif word in _LOOKS and look != (new := _PLAIN if token[2] == "0" else _LOOKS[word]):
            groups[-1], text = (stream, new), f"\\{word} {new}"
        elif word in ("trowd", "cellx"):
            edges = [*edges, token[2]] if word == "cellx" else []
        elif word in ("pard", "intbl"):
            in_table = word == "intbl"
        elif word in ("cell", "row"):
            text = f"{_CELL}{look}" if word == "cell" else f"{_ROW}{' '.join(edges)}\\par {look}"
            in_table = word == "cell"
        elif word in ("par", "line"):
            text = "{ }" if in_table else f"\\par {look}"
        stream.append(text)
    return "".join(dict.fromkeys(map("".join, streams))) + "}"


def _styled(run: re.Match[str]) -> str:
    look, text = run.groups()
    if look == _RAISED:
        return raised(_RUN.sub(r"\2", run.string[max(0, run.start() - 9) : run.start()]), text)
    return "" if look == _HIDDEN else f"~~{text}~~" if look == _STRUCK and text.strip() else text


def _blocks(text: str) -> Iterator[str]:
    for is_table, lines in groupby(text.split("\n"), key=lambda line: _ROW in line):
        if is_table:
            yield f"\n{table_text(_grid([line.split(_ROW)[:2] for line in lines]))}\n"
        else:
            yield from (
                line.replace(_CELL, " ") for line in lines if line not in _ASIDES.values() or not line
            )


def _grid(lines: list[list[str]]) -> list[Row]:
    """A cell that is wider than those of the fullest row covers several columns."""
    rows = [(cells.split(_CELL)[:-1], [int(edge) for edge in edges.split()]) for cells, edges in lines]
    columns = max((edges for _, edges in rows), key=len)[: limits.TABLE_COLUMNS]
    grid: list[Row] = []
    for cells, edges in rows:
        row: list[str] = []
        for at, cell in enumerate(map(str.strip, cells)):
            is_wide = at < len(edges) < len(columns)
            end = min(range(len(columns)), key=lambda c: abs(columns[c] - edges[at])) if is_wide else 0
            row += [cell, *[Spanned(cell)] * (end - len(row))]
        grid.append(row)
    return grid
