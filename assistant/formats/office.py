"""What Word, Excel and PowerPoint files share: linked parts, and the text of drawings, diagrams and charts."""

import posixpath
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from assistant.formats.archives import xml
from assistant.formats.grid import Label, Row
from assistant.formats.marks import raised, symbols, with_unit

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_CHART = "{http://schemas.openxmlformats.org/drawingml/2006/chart}chart"
_DIAGRAM = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}relIds"


class Part:
    """A member of the archive, and those that it links to."""

    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        self._archive, self.name = archive, name
        folder, base = posixpath.split(name)
        self._links: dict[str, tuple[str, str]] = {}
        with suppress(KeyError):
            for link in xml(archive, f"{folder}/_rels/{base}.rels"):
                target = posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/")
                if target in archive.NameToInfo:
                    self._links[link.get("Id")] = (link.get("Type").rpartition("/")[2], target)

    def root(self, *, recover: bool = False) -> Any:
        return xml(self._archive, self.name, recover=recover)

    def linked(self, kind: str) -> list["Part"]:
        return [Part(self._archive, name) for its_kind, name in self._links.values() if its_kind == kind]

    def figures(self, element: Any) -> Iterator[Sequence[Row]]:
        """The diagrams and charts in an element, as rows. A single cell is a line of text."""
        for figure in element.iter(_CHART, _DIAGRAM):
            if link := self._links.get(figure.get(f"{R}id") or figure.get(f"{R}dm")):
                root = xml(self._archive, link[1])
                yield from _chart(root) if figure.tag == _CHART else ([[line]] for line in _diagram(root))


def drawn_text(element: Any) -> str:
    """The paragraphs of a shape or a cell, each on its line."""
    lines = []
    for paragraph in element.iter(f"{A}p"):
        line = ""
        for run in paragraph.iter(f"{A}r", f"{A}fld", f"{A}br", "{*}oMath"):
            style, font = run.find(f"{A}rPr"), run.find(f"{A}rPr/{A}latin")
            text = "\n" if run.tag == f"{A}br" else "".join(t.text or "" for t in run.iter("{*}t"))
            text = symbols(None if font is None else font.get("typeface"), text)
            if style is not None and style.get("baseline", "0")[0] not in "0-":
                text = raised(line, text)
            is_struck = style is not None and style.get("strike", "noStrike") != "noStrike"
            line += f"~~{text}~~" if is_struck and text.strip() else text
        lines.append(line)
    return "\n".join(lines).strip()


def _diagram(root: Any) -> Iterator[str]:
    """An outline, in which each box stands under the one that it hangs from."""
    texts = {point.get("modelId"): " ".join(drawn_text(point).split()) for point in root.iter("{*}pt")}
    children: dict[str, list[str]] = {}
    for link in sorted(root.iter("{*}cxn"), key=lambda link: int(link.get("srcOrd", 0))):
        if link.get("type", "parOf") == "parOf":
            children.setdefault(link.get("srcId"), []).append(link.get("destId"))

    def outline(point: str, above: str) -> Iterator[str]:
        if text := texts.pop(point, None):
            yield f"- {above} > {text}" if above else f"- {text}"
        for child in children.pop(point, ()):
            yield from outline(child, text or above)

    below = {child for some in children.values() for child in some}
    for point in sorted(texts, key=below.__contains__):
        yield from outline(point, "")


def _chart(root: Any) -> Iterator[Sequence[Row]]:
    def points(holder: Any) -> dict[int, str]:
        found = (
            {}
            if holder is None
            else {int(p.get("idx")): p.findtext("{*}v") or "" for p in holder.iter("{*}pt")}
        )
        for at, value in found.items():
            if (style := holder.findtext(".//{*}formatCode")) is not None:
                with suppress(ValueError):
                    found[at] = with_unit(float(value), style)
        return found

    yield from ([[text]] for title in root.iter("{*}title") if (text := drawn_text(title)))
    for plot in dict.fromkeys(series.getparent() for series in root.iter("{*}ser")):
        all_series = plot.findall("{*}ser")
        names = ["".join(v.text or "" for v in series.iterfind("{*}tx//{*}v")) for series in all_series]
        columns = [points(next(all_series[0].iterchildren("{*}cat", "{*}xVal"), None))]
        columns += [points(next(series.iterchildren("{*}val", "{*}yVal"), None)) for series in all_series]
        places = sorted({at for column in columns for at in column})
        header = ["", *(Label(name or "Value") for name in names)]
        yield [header, *([column.get(at, "") for column in columns] for at in places)]
