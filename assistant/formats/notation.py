"""What a page says by its looks, put into words: formulas, powers, icons, diagrams, tabs and struck-out text."""

import re

from lxml.html import HtmlElement

from assistant.formats.elements import all_text, drop, holds, length, set_text, with_class
from assistant.formats.marks import TICKED, UNTICKED, raised

# Each holds a formula twice: as hidden MathML, and as a picture or positioned letters.
_FORMULA_WRAPPERS = {"mwe-math-element", "katex"}
_TEX_STYLE = re.compile(r"\{\\(?:display|text|script)style (.*)\}", re.DOTALL)
_TABS = ".//*[@role='tab']|*[@class='tabbed-labels']/label"
_TAB_SET_DEPTH = 3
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


def spell_out(root: HtmlElement) -> None:
    """To be done before hidden text is dropped, since formulas and closed tabs are hidden."""
    _write_formulas(root)
    _open_tabs(root)
    write_marks(root)
    _write_diagrams(root)
    _place_versions(root)
    # An unclosed tag can strike out the rest of the page.
    drop(struck for struck in root.iter("del", "s", "strike") if not holds(struck, "p", "div"))


def write_marks(root: HtmlElement) -> None:
    _mark_powers(root)
    _write_ticks(root)


def _write_diagrams(root: HtmlElement) -> None:
    """An SVG picture gives way to the words that are drawn in it. They keep the attributes that may hide them."""
    for picture in root.xpath("//svg[not(ancestor::svg)][count(.//text|.//foreignobject) > 1]"):
        drop(picture.iter("title", "desc", "defs", "symbol", "metadata"))
        drop(picture.xpath(".//*[@display='none' or @visibility='hidden' or @opacity='0']"))
        picture.tag = "p"
        for label in picture.iter("text", "foreignobject"):
            label.tail = "; "
        for line in picture.xpath(".//tspan[@x or @dy]|.//div|.//p"):
            line.tag, line.text = "span", f" {line.text or ''}"


def _write_formulas(root: HtmlElement) -> None:
    for math in list(root.iter("math")):
        tex = math.get("alttext") or math.findtext(".//annotation[@encoding='application/x-tex']")
        if tex:
            near = math.xpath("ancestor::*[position() < 4]")
            wrappers = (above for above in near if _FORMULA_WRAPPERS & set(above.get("class", "").split()))
            styled = _TEX_STYLE.fullmatch(tex.strip())
            set_text(next(wrappers, math), f"${(styled[1] if styled else tex).strip()}$")
    for script in list(root.iter("script")):
        if script.get("type", "").startswith("math/tex") and script.text:
            set_text(script, f"${script.text.strip()}$")


def _open_tabs(root: HtmlElement) -> None:
    """Each panel is shown under its tab's name. One that no tab opens stays hidden."""
    panels = root.findall(".//*[@role='tabpanel']")
    if holds(root, "label"):
        panels += with_class(root, lambda classes: "tabbed-block" in classes.split())
    sets: dict[HtmlElement, list[HtmlElement]] = {}
    for panel in panels:
        sets.setdefault(panel.getparent(), []).append(panel)
    used = []
    for parent, members in list(sets.items())[:200]:
        tabs = _tabs_of(parent, set(members))
        by_target = {tab.get("aria-controls"): tab for tab in tabs if tab.get("aria-controls")}
        for panel, in_order in zip(members, tabs, strict=False):
            tab = by_target.get(panel.get("id"), in_order)
            name = panel.makeelement("p")
            name.text, name.tail = f"{tab.text_content().strip()}:", panel.text
            panel.attrib.clear()
            panel.set("role", "tabpanel")
            panel.text = None
            panel.insert(0, name)
            used.append(tab)
    drop(used)


def _tabs_of(parent: HtmlElement, panels: set[HtmlElement]) -> list[HtmlElement]:
    for holder in [parent, *parent.iterancestors()][:_TAB_SET_DEPTH]:
        if tabs := [tab for tab in holder.xpath(_TABS) if panels.isdisjoint(tab.iterancestors())]:
            return tabs
    return []


def _place_versions(root: HtmlElement) -> None:
    """rustdoc floats an item's version in front of its heading, where it would describe the item before."""
    if not root.xpath("head/meta[@name='generator'][@content='rustdoc']"):
        return
    for version in with_class(root, lambda classes: "since" in classes.split()):
        parent = version.getparent()
        holder = parent if parent is not None and parent.tag == "span" else version
        if (item := holder.getparent()) is not None:
            set_text(holder, version.get("title") or version.text_content())
            item.append(holder)


def _mark_powers(root: HtmlElement) -> None:
    for small in reversed(list(root.iter("sup", "sub"))):
        previous, text = small.getprevious(), all_text(small)
        before = (small.getparent().text if previous is None else previous.tail or all_text(previous)) or ""
        if small.tag == "sub":
            marked = f"_{text}" if before[-1:].isdigit() and text[:1].isdigit() else text
        else:
            marked = text if holds(small, "a") and not before[-1:].isdigit() else raised(before, text)
        if marked != text:
            small.text = marked
            del small[:]


def _write_ticks(root: HtmlElement) -> None:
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
