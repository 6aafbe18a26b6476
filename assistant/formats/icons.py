"""Tick boxes and icons that stand for a value, put into words."""

import re

from lxml.html import HtmlElement

from assistant.formats.elements import all_text, drop, holds, length
from assistant.formats.marks import TICKED, UNTICKED

# Other boxes only work a menu or a tab.
_BOXES = (
    "//input[@type='checkbox' or @type='radio'][ancestor::form or ancestor::fieldset"
    " or ancestor::*[position() < 3][self::td or self::li or self::p or self::label]]"
)
_FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-reader")
_DECLARED = "descendant-or-self::*/@*[name() = 'alt' or name() = 'aria-label' or name() = 'title']"
_ICON = re.compile(
    r"\b(?:fa|bi|mdi|icon|glyphicon|lucide)-(?!solid|regular|fw|lg|sm|\dx)([a-z-]+)|([a-z_-]+)\.(?:svg|png|gif)"
)
# A label is hidden text, so it gets no room for an instruction.
_LONGEST_LABEL = 40
_LONGEST_ITEM = 200


def write_ticks(root: HtmlElement) -> None:
    for box in root.xpath(_BOXES):
        box.tag, box.text = "span", f" {UNTICKED if box.get('checked') is None else TICKED} "
        box.attrib.clear()  # A box is often hidden under a drawn one.
    grids = root.xpath("//table[count(tr|*/tr) > 1][not(@role='presentation')]")
    cells = [cell for grid in grids for cell in grid.xpath("tr/td[*]") + grid.xpath("*/tr/td[*]")]
    for holder in cells + root.xpath("//li[*]"):
        if length(holder) < _LONGEST_ITEM and not holds(holder, "td", "li", "a", "button"):
            _name_icon(holder)


def _name_icon(holder: HtmlElement) -> None:
    """An icon that is all of a cell, or that leads an item as in a list of what a plan includes."""
    labels = [
        n
        for n in holder.iterdescendants()
        if n.tag == "svg" or _FOR_SCREEN_READERS.search(n.get("class", ""))
    ]
    spoken = " ".join("".join(map(all_text, labels)).split())
    if holder.tag == "td" and "".join(spoken.split()) == "".join(all_text(holder).split()):
        names = _ICON.findall(" ".join(holder.xpath(".//@class|.//use/@href|.//img/@src")))
        name = spoken or _declared(holder) or (f"({''.join(names[0])} icon)" if names else "")
    elif not (holder.text or "").strip() and (holder[0] in labels or not length(holder[0])):
        name = (label := spoken or _declared(holder[0])) and f"{label}: "
    else:
        return
    if 0 < len(name) <= _LONGEST_LABEL:
        drop(labels)
        holder.text = name


def _declared(element: HtmlElement) -> str:
    return str(next(filter(str.strip, element.xpath(_DECLARED)), "")).strip()
