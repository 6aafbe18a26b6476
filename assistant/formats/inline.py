"""The text of one element: on one line, or as a block of code."""

import re

from lxml import etree
from lxml.html import HtmlElement

from assistant.formats.elements import all_text, holds
from assistant.text.plain import fenced

HEADINGS = {f"h{level}": level for level in range(1, 7)}
LISTS = {"ul", "ol"}
BLOCKS = {
    *HEADINGS,
    *LISTS,
    *("p", "div", "li", "dl", "dt", "dd", "blockquote", "pre", "section", "article", "main", "header"),
    *("footer", "table", "tr", "td", "th", "caption", "figure", "figcaption", "details", "summary", "hr"),
    *("address", "center", "aside", "nav", "form", "fieldset", "body"),
}
CODE = {"code", "kbd", "samp", "tt"}


def flat_text(element: HtmlElement, *, mark_code: bool = True) -> str:
    pieces: list[str] = []
    walk = etree.iterwalk(element, events=("start", "end"))
    for event, node in walk:
        tag = node.tag
        if event == "end":
            if node is not element:
                pieces += filter(None, [" " if tag in BLOCKS else "", node.tail])
        elif mark_code and tag in CODE:
            append_code(pieces, flat_text(node, mark_code=False))
            walk.skip_subtree()
        else:
            if tag == "li" and node.getprevious() is not None:
                _punctuate(pieces, ";")
            elif tag == "dt" and node is not element:  # An unclosed term holds the next one.
                _punctuate(pieces, ",")
            pieces += filter(None, [" " if tag == "br" or tag in BLOCKS else "", node.text])
    return " ".join("".join(pieces).split())


def _punctuate(pieces: list[str], mark: str) -> None:
    while pieces and not pieces[-1].strip():
        pieces.pop()
    if pieces:
        pieces[-1] = pieces[-1].rstrip() + mark


def term_text(element: HtmlElement) -> str:
    if "sig" not in element.get("class", "").split():
        return flat_text(element)
    pieces: list[str] = []
    append_code(pieces, flat_text(element, mark_code=False))
    return "".join(pieces)


def append_code(pieces: list[str], code: str) -> None:
    if not (words := " ".join(code.split())):
        pieces.append(code and " ")
    elif "`" in words:
        fence = "`" + max(re.findall("`+", words))
        pieces.append(f"{fence} {words} {fence}")
    else:
        if pieces and pieces[-1] == "`" and not code[0].isspace():  # Code that touches code is one span.
            pieces.pop()
        else:
            pieces.append(" `" if code[0].isspace() else "`")
        pieces += [words, "` " if code[-1].isspace() else "`"]


def code_block(element: HtmlElement) -> str:
    """Highlighters end a line with a newline, a <br>, a block, or two of these at once."""
    if holds(element, "br", *BLOCKS):
        pieces = ["\n"]
        for event, node in etree.iterwalk(element, events=("start", "end")):
            if (node.tag == "br" and event == "start") or (node.tag in BLOCKS and pieces[-1][-1] != "\n"):
                pieces.append("\n")
            text = node.text if event == "start" else None if node is element else node.tail
            if text and not (event == "end" and node.tag in BLOCKS and text == "\n"):
                pieces.append(text)
        code = "".join(pieces)
    else:
        code = all_text(element)
    code = code.replace("\xa0", " ").strip("\n").rstrip()
    return code and fenced(code, "")
