"""A Word file, with Word's own styles for headings, lists and tables."""

import io

import docx
from docx.document import Document
from docx.shared import Inches
from docx.text.paragraph import Paragraph
from markdown_it.tree import SyntaxTreeNode

from assistant.core.answers import Answer
from assistant.export.content import address, details, name, parser, pictures, remarks, title
from assistant.text.plain import printable

_CODE_FONT = "Consolas"


def word_file(answer: Answer) -> bytes:
    document = docx.Document()
    properties = document.core_properties
    properties.title, properties.author, properties.comments = title(answer), "", ""
    for picture in pictures(answer):
        document.add_picture(io.BytesIO(picture), width=Inches(6))
    for block in SyntaxTreeNode(parser().parse(printable(answer.answer))).children:
        _add_block(document, block)
    if answer.sources:
        document.add_heading("Sources", 1)
    for source in answer.sources:
        document.add_paragraph(f"[{source.n}] {name(source)} ({details(source)})\n{address(source)}")
    for remark in remarks(answer):
        document.add_paragraph().add_run(remark).italic = True
    document.save(content := io.BytesIO())
    return content.getvalue()


def _add_block(document: Document, block: SyntaxTreeNode, style: str | None = None, lead: str = "") -> None:
    match block.type:
        case "heading":
            _add_text(document.add_heading(level=int(block.tag[1]) - 1), block)
        case "paragraph":
            _add_text(document.add_paragraph(lead, style), block)
        case "fence":
            document.add_paragraph().add_run(block.content.rstrip("\n")).font.name = _CODE_FONT
        case "table":
            rows = [row.children for part in block.children for row in part.children]
            table = document.add_table(len(rows), len(rows[0]), "Light List")
            for cells, row in zip(rows, table.rows, strict=True):
                for cell, place in zip(cells, row.cells, strict=True):
                    _add_text(place.paragraphs[0], cell)
        case "list_item":
            # Word's own numbering would run on from one list to the next.
            style, lead = ("List", f"{block.info}. ") if block.info else ("List Bullet", "")
            for index, child in enumerate(block.children):
                _add_block(document, child, *(("List Continue", "") if index else (style, lead)))
        case _:
            for child in block.children:
                _add_block(document, child, "Quote" if block.type == "blockquote" else style)


def _add_text(paragraph: Paragraph, node: SyntaxTreeNode, within: tuple[str, ...] = ()) -> None:
    for child in node.children:
        _add_text(paragraph, child, (*within, node.type))
    if node.type in ("text", "code_inline", "softbreak", "hardbreak"):
        run = paragraph.add_run(node.content if "break" not in node.type else "\n")
        run.bold, run.italic = "strong" in within or None, "em" in within or None
        if node.type == "code_inline":
            run.font.name = _CODE_FONT
