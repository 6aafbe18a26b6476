"""An HTML tree as Markdown, in one pass and without recursion."""

import re
import textwrap

from lxml import etree
from lxml.html import HtmlElement

from assistant.formats.elements import all_text, holds
from assistant.formats.grid import table_text
from assistant.formats.inline import (
    BLOCKS,
    CODE,
    HEADINGS,
    LISTS,
    append_code,
    code_block,
    flat_text,
    term_text,
)
from assistant.formats.tables import column_names, data_table, labelled_value, number_in
from assistant.text.entries import INDENT, MARK

_NOTE_BOXES = {"note", "tip", "warning", "caution", "important", "admonition"}
_DEEPEST_INDENT = 8


def to_markdown(root: HtmlElement) -> str:
    """Headings, paragraphs, lists, entries, code and tables. Links and emphasis become plain words."""
    page = _Page()
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if event == "start":
            if not page.open(element):
                walk.skip_subtree()
        else:
            page.close(element)
            if element is not root:
                page.write(element.tail)
    page.end_block()
    page.write_terms()
    return "".join(page.blocks).strip()


class _Page:
    def __init__(self) -> None:
        self.blocks: list[str] = []
        self._pieces: list[str] = []
        self._prefix = ""
        self._counters: list[int | None] = []  # One for each open list; None if it has bullets.
        self._in_list = False
        self._terms: list[str] = []  # They wait to be written in front of their description.
        self._labels: dict[HtmlElement, str] = {}  # The column names of a table that is too rich for a grid.
        self._descriptions: list[HtmlElement] = []  # Those that are open, and indent what they hold.
        self._described: HtmlElement | None = None  # The last one, which a second for its term continues.
        self._after_term = False

    def open(self, element: HtmlElement) -> bool:
        """False if the element has been written whole."""
        tag = element.tag
        if tag in BLOCKS:
            self.end_block()
            if not self._open_block(element, tag):
                return False
        elif tag in CODE and not holds(element, *BLOCKS):
            if holds(element, "br"):
                self.end_block()
                self._add(code_block(element))
            else:
                append_code(self._pieces, all_text(element))
            return False
        elif tag == "br":
            self._pieces.append("\n")
        self.write(element.text)
        return True

    def _open_block(self, element: HtmlElement, tag: str) -> bool:
        if tag == "pre":
            self._add(code_block(element))
            return False
        if tag == "table":
            if table := data_table(element):
                captions, rows = table
                self._add("\n\n".join(filter(None, [*captions, table_text(rows)])))
                return False
            self._labels |= column_names(element)
        elif tag == "tr" and (fact := labelled_value(element)):
            self._add(f"- {fact}", is_item=True)
            return False
        elif tag in HEADINGS:
            self._heading(element)
            return False
        elif tag == "dt" and not holds(element, "pre", "dd", "table", *HEADINGS):
            self._terms += filter(None, [term_text(element)])
            return False
        elif tag == "dd":
            self._open_description(element)
        elif tag in LISTS:
            self._counters.append(number_in(element, "start") if tag == "ol" else None)
        elif tag == "li":
            self._prefix = self._bullet()
        elif element in self._labels:
            self._terms.append(self._labels[element])
        return True

    def close(self, element: HtmlElement) -> None:
        if (tag := element.tag) not in BLOCKS:
            return
        self.end_block()
        if tag in LISTS:
            self._counters.pop()
            self._in_list = self._in_list and bool(self._counters)
        elif tag == "li":
            self._prefix = ""
        elif tag in ("dd", "dl", "td"):
            self.write_terms()
            if self._descriptions and self._descriptions[-1] is element:
                self._described = self._descriptions.pop()
                self._after_term = False

    def write(self, text: str | None) -> None:
        if text:
            self._pieces.append(text.replace("\n", " "))

    def end_block(self) -> None:
        if not self._pieces:
            return
        lines = (" ".join(line.split()) for line in "".join(self._pieces).split("\n"))
        self._pieces.clear()
        if text := re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip():
            if self._terms and not self._prefix:
                text = f"{', '.join(self._terms).removesuffix(':')}: {text}"
                self._terms.clear()
            self._add(self._prefix + text, is_item=bool(self._prefix))
            self._prefix = ""

    def write_terms(self) -> None:
        terms, self._terms = self._terms, []
        if terms:
            self._add(", ".join(terms))

    def _heading(self, element: HtmlElement) -> None:
        if not (words := flat_text(element, mark_code=False)):
            return
        self.write_terms()
        if _NOTE_BOXES.isdisjoint(element.getparent().get("class", "").split()):
            self._add(words if self._descriptions else f"{'#' * HEADINGS[element.tag]} {words}")
        else:  # As a heading, "Note" would also name all that follows its box.
            self._terms.append(words)

    def _open_description(self, element: HtmlElement) -> None:
        """One that holds whole sections is a page's layout, and no entry."""
        if len(self._descriptions) >= _DEEPEST_INDENT or holds(element, "h1", "h2"):
            self.write_terms()
        elif self._terms:
            self.write_terms()
            self._descriptions.append(element)
            self._after_term = True
        elif self._described is not None and self._described is element.getprevious():
            self._descriptions.append(element)

    def _add(self, block: str, *, is_item: bool = False) -> None:
        if not block:
            return
        self.write_terms()
        indent = INDENT * len(self._descriptions)
        block = textwrap.indent(block, indent)
        if self._after_term:
            self.blocks += ["\n", indent.removesuffix(INDENT), MARK, block.removeprefix(indent)]
        else:
            self.blocks += ["\n" if is_item and self._in_list else "\n\n", block]
        self._in_list, self._after_term = is_item, False

    def _bullet(self) -> str:
        indent = "   " * min(max(len(self._counters) - 1, 0), _DEEPEST_INDENT)
        if not self._counters or (number := self._counters[-1]) is None:
            return f"{indent}- "
        self._counters[-1] = number + 1
        return f"{indent}{number}. "
