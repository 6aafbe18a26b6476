"""Terms and their descriptions, however a page sets them, as the `dt` and `dd` of a definition list."""

import re

from lxml.html import HtmlElement

from assistant.formats.elements import all_text, drop, holds, length, with_class
from assistant.formats.inline import BLOCKS, HEADINGS

_LONGEST_TERM = 400
_MARGIN = re.compile(r"(?:margin|padding)-left: *(\d+(?:\.\d+)?)")
_LEVEL = re.compile(r"\blevel(\d)\b")


def mark_definitions(root: HtmlElement) -> None:
    """Manual pages set a term as a short paragraph above an indented block, and lists of questions fold theirs."""
    indented = {
        *with_class(root, re.compile("indent|level").search),
        *root.xpath("//*[self::p or self::div][@style]"),
    }
    for term in list(root.iter("p")) if indented else ():
        if term.tag == "p" and term.getnext() in indented and _could_be_term(term):
            _define(term, _indented_under(term))
    for listed in root.xpath("//dl[dd]") if indented else ():
        _gather_rest(listed)
    # An empty term continues the description before it, and an empty description shares the one after it.
    drop(part for part in root.xpath("//dt|//dd[following-sibling::dd[1]]") if not all_text(part).strip())
    for kind in root.xpath("//dt/span[@class='classifier']"):  # Sphinx leaves the colon to its style sheet.
        kind.text = f": {kind.text or ''}"
    for summary in root.xpath("//details/summary[1]"):
        if length(summary) < _LONGEST_TERM and not holds(summary, *HEADINGS):
            _define(summary, list(summary.itersiblings()))


def _gather_rest(listed: HtmlElement) -> None:
    """A description may go on after its list: in an indented block, or in a list that opens with no term."""
    while last := listed.xpath("dd[last()]"):
        last[0].extend(_indented_under(listed))
        rest = listed.getnext()
        if rest is None or not rest.xpath("self::dl/*[1][self::dt][not(normalize-space())]"):
            return
        listed.extend(rest)
        drop([rest])


def _could_be_term(paragraph: HtmlElement) -> bool:
    """A sentence that leads up to an indented example ends as a sentence does."""
    if (paragraph.tail or "").strip() or holds(paragraph, *BLOCKS) or length(paragraph) > _LONGEST_TERM:
        return False
    words = all_text(paragraph).strip()
    return bool(words) and not re.search(r"\s\S*[^\W\d][.:]$", words) and not _is_code(paragraph.getnext())


def _is_code(block: HtmlElement) -> bool:
    return length(block) <= sum(map(length, block.iter("pre")))


def _indented_under(term: HtmlElement) -> list[HtmlElement]:
    blocks, margin = [], _indent(term)
    for block in term.itersiblings():
        if _indent(block) <= margin:
            break
        blocks.append(block)
    return blocks


def _indent(block: HtmlElement) -> float:
    """As groff, roffit and mandoc write it. It is only compared with a neighbour's, so it has no unit."""
    classes = block.get("class", "")
    if found := _MARGIN.search(block.get("style", "")) or _LEVEL.search(classes):
        return float(found[1])
    return 1 if block.tag == "div" and "indent" in classes else 0


def _define(term: HtmlElement, blocks: list[HtmlElement]) -> None:
    if blocks or (term.tail or "").strip():
        description = term.makeelement("dd")
        description.text, term.tail, term.tag = term.tail, None, "dt"
        description.extend(blocks)
        term.addnext(description)
