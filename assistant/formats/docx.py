"""The text of a Word document. What mammoth would pass over is first written into it as plain runs."""

import io
import re
import zipfile
from collections.abc import Sequence
from typing import Any

import mammoth
from lxml import etree

from assistant.core.documents import Document
from assistant.core.timing import without_collection
from assistant.formats.archives import unpacked, unread, xml
from assistant.formats.docx_numbering import Numbering, W
from assistant.formats.elements import drop
from assistant.formats.file import File
from assistant.formats.grid import Row
from assistant.formats.html import html_tree
from assistant.formats.markdown import to_markdown
from assistant.formats.marks import comment, symbols
from assistant.formats.notation import write_marks
from assistant.formats.office import Part
from assistant.formats.text import visible

_STYLES = "p[style-name='Title'] => h1.title:fresh"
_BODY = "word/document.xml"
_MARGIN = re.compile(r"word/(header|footer)\d*\.xml")
_M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"


def read(file: File) -> Document:
    with unpacked(file.data) as archive:
        root = html_tree(_to_html(_spelt_out(archive)))
        text = visible("\n\n".join(filter(None, [_markdown(root), *_margins(archive)])))
        title = visible(root.xpath("string(//h1[@class='title'])"))
        return Document(file.url, title, text, notices=tuple(unread(archive)))


def _markdown(root: Any) -> str:
    drop(root.xpath("//a[starts-with(@href, '#footnote-ref') or starts-with(@href, '#endnote-ref')]"))
    for marker in root.xpath("//a[starts-with(@id, 'footnote-ref') or starts-with(@id, 'endnote-ref')]"):
        marker.text = f" (note {(marker.text or '').strip('[]')})"  # [1] would read as a citation.
    for struck in root.xpath("//s[normalize-space()]"):
        struck.text, struck.tail = f"~~{struck.text or ''}", f"~~{struck.tail or ''}"
    for link in root.xpath("//a[@href and not(starts-with(@href, '#'))]"):
        if (address := link.get("href").removeprefix("mailto:")).rstrip("/") not in "".join(link.itertext()):
            link.tail = f" ({address}){link.tail or ''}"
    write_marks(root)
    return to_markdown(root)


def _margins(archive: zipfile.ZipFile) -> list[str]:
    found = []
    for name in sorted(archive.namelist(), reverse=True):
        if margin := _MARGIN.fullmatch(name):
            pieces = _without_twins(xml(archive, name)).iter(f"{W}t", f"{W}p", f"{W}tab", f"{W}br")
            text = " ".join("".join(p.text or "" if p.tag == f"{W}t" else " " for p in pieces).split())
            if text and not text.isdigit():
                found.append(f"{margin[1].capitalize()}: {text}")
    return list(dict.fromkeys(found))


def _spelt_out(archive: zipfile.ZipFile) -> io.BytesIO:
    """A copy with clause numbers, equations, text boxes, figures and comments as text, and without the pictures."""
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as written:
        for name in archive.namelist():
            if name == _BODY:
                written.writestr(name, etree.tostring(_body(archive)))
            elif name.endswith((".xml", ".rels")):
                written.writestr(name, archive.read(name))
    return copy


def _body(archive: zipfile.ZipFile) -> Any:
    part, numbering = Part(archive, _BODY), Numbering(archive)
    body = _without_twins(part.root())
    _land_what_floats(body, part)
    for run in list(body.iter(f"{W}r")):
        _show_as_word_does(run)
    for paragraph in list(body.iter(f"{W}p")):
        if label := numbering.take_label(paragraph):
            paragraph.insert(1, _run(f"{label} "))
    for tag in ("oMathPara", "oMath"):
        for equation in list(body.iter(_M + tag)):
            equation.getparent().replace(equation, _run(_linear(equation)))
    for double in body.iter(f"{W}dstrike"):
        double.tag = f"{W}strike"
    return body


def _without_twins(root: Any) -> Any:
    """A text box may be saved twice, the second time for old programs."""
    for fallback in list(root.iter("{*}Fallback")):
        if fallback.getparent().find(f"{{*}}Choice//{W}txbxContent") is not None:
            fallback.clear()
    return root


def _land_what_floats(body: Any, part: Part) -> None:
    """Text boxes, diagrams, charts and comments follow the paragraph that they are tied to."""
    comments = {c.get(f"{W}id"): c for linked in part.linked("comments") for c in linked.root()}
    for node in reversed(list(body.iter(f"{W}txbxContent", f"{W}drawing", f"{W}commentReference"))):
        if node.tag == f"{W}txbxContent":
            blocks = list(node)
        elif (remark := comments.get(node.get(f"{W}id"))) is not None:
            text = " ".join("".join(t.text or "" for t in p.iter(f"{W}t")) for p in remark.iter(f"{W}p"))
            blocks = [_block([[comment(text, remark.get(f"{W}author"))]])]
        else:
            blocks = list(map(_block, part.figures(node)))
        if (paragraph := next(node.iterancestors(f"{W}p"), None)) is not None:
            for block in reversed(blocks):
                paragraph.addnext(block)


def _block(rows: Sequence[Row]) -> Any:
    """A table, or a paragraph for a single cell."""
    table = etree.Element(f"{W}tbl")
    for row in rows:
        line = etree.SubElement(table, f"{W}tr")
        for text in row:
            etree.SubElement(etree.SubElement(line, f"{W}tc"), f"{W}p").append(_run(text))
    return table if len(rows) > 1 else table.find(f".//{W}p")


def _show_as_word_does(run: Any) -> None:
    hidden, font = run.find(f"{W}rPr/{W}vanish"), run.find(f"{W}rPr/{W}rFonts")
    for text in run.iterfind(f"{W}t"):
        is_hidden = hidden is not None and hidden.get(f"{W}val") not in ("0", "false", "off")
        text.text = (
            "" if is_hidden else symbols(None if font is None else font.get(f"{W}ascii"), text.text or "")
        )
    for symbol in run.findall(f"{W}sym"):
        if (
            text := symbols(symbol.get(f"{W}font"), code := chr(int(symbol.get(f"{W}char", "20"), 16)))
        ) != code:
            run.replace(symbol, _run(text)[0])


def _run(text: str) -> Any:
    run = etree.Element(f"{W}r")
    etree.SubElement(run, f"{W}t").text = text
    return run


def _linear(node: Any) -> str:
    """An equation as it would be typed on one line."""

    def part(name: str, before: str = "") -> str:
        text = "".join(map(_linear, node.findall(_M + name)))
        return text and before + (text if text.isalnum() else f"({text})")

    def sign(name: str, default: str) -> str:
        found = node.find(f"*/{_M}{name}")
        return default if found is None else str(found.get(f"{_M}val", ""))

    match str(node.tag).removeprefix(_M):
        case "t":
            return node.text or ""
        case "f":
            return f"{part('num')}/{part('den')}"
        case "sSup" | "sSub" | "sSubSup":
            return part("e") + part("sub", "_") + part("sup", "^")
        case "rad":
            return f"{part('e')}^(1/{part('deg')})" if part("deg") else part("e", "√")
        case "nary":
            return sign("chr", "∫") + part("sub", "_") + part("sup", "^") + part("e", " ")
        case "d":
            return sign("begChr", "(") + ", ".join(map(_linear, node.findall(f"{_M}e"))) + sign("endChr", ")")
        case "func" | "limLow" | "mr":
            return " ".join(filter(None, map(_linear, node)))
        case "m" | "eqArr" | "oMathPara":
            return "; ".join(filter(None, map(_linear, node)))
    return "".join(map(_linear, node))


def _to_html(file: io.BytesIO) -> str:
    # mammoth makes an object of every node. Collecting among them as they pile up doubles a long file's time.
    with without_collection():
        converted = mammoth.convert_to_html(
            file,
            style_map=_STYLES,
            include_embedded_style_map=False,
            convert_image=mammoth.images.img_element(lambda _: {}),
        )
    return str(converted.value)
