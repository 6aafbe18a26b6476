"""Remove what a person looking at the page would not see. It is where planted instructions hide.

Linked style sheets are not fetched, so text that only they hide is still read.
"""

import re

from lxml.html import HtmlElement

from assistant.formats.elements import drop, length, with_class
from assistant.formats.walls import only_asks_for_scripts

_NEVER_SHOWN = ("script", "style", "template", "iframe", "svg", "canvas", "object", "annotation")
_CONTROLS = ("select", "textarea", "datalist", "audio", "video", "rp", "rt")
_HIDING_CLASSES = {".sr-only", ".visually-hidden", ".screen-reader-text", ".hidden", ".d-none"}
_SHOWN_ON_WIDE_SCREENS = re.compile(
    r"\b(?:(?:sm|md|lg|xl):|d-(?:sm|md|lg|xl)-)(?:block|flex|inline|grid|table)"
)
_HIDING = re.compile(
    r";(?:display:none|visibility:(?:hidden|collapse)|opacity:0?\.?0+%?|color:transparent"
    r"|(?:left|top|text-indent|margin-left):-\d{4,}\w*|(?:left|text-indent):-999\w*"
    r"|clip:rect\((?:[01](?:px)?,?){4}\)|transform:scale\(0\));"
)
_TINY_FONT = re.compile(r";font-size:(?:0[a-z%]*|[01](?:\.\d+)?p[xt]);")
_COLLAPSED = re.compile(r";(?:max-)?(?:height|width):[01](?:px)?;")
_COLOUR = re.compile(r";color:([^;]+)")
_BACKGROUND = re.compile(r";background(?:-color)?:([^;]+)")
_SIMPLE_SELECTOR = re.compile(r"[a-z0-9]*[.#][\w-]+")
_WHITE = {"white", "#fff", "#ffffff", "rgb(255,255,255)"}


def drop_hidden(root: HtmlElement) -> None:
    """Attributes, inline styles and simple rules in <style> are read. Linked style sheets are not."""
    sheet = "".join(style.text or "" for style in root.iter("style") if style.get("media") != "print")
    selectors = _hiding_selectors(sheet) | _HIDING_CLASSES
    white_page = "background" not in sheet and not root.xpath(
        "boolean(//link[@rel='stylesheet']|//*[@bgcolor or @background or contains(@style,'background')])"
    )
    drop(root.iter(*_NEVER_SHOWN, *_CONTROLS))
    _settle_noscript(root)
    names = {re.split("[.#]", selector)[1] for selector in selectors}
    suspects = {
        *with_class(root, lambda classes: not names.isdisjoint(classes.split())),
        *(name.getparent() for name in root.xpath("//@id") if name in names),
        *(node for mark in ("hidden", "style", "aria-hidden") for node in root.iterfind(f".//*[@{mark}]")),
    }
    drop(node for node in suspects if _is_hidden(node, selectors, white_page))


def _settle_noscript(root: HtmlElement) -> None:
    """A <noscript> stays only if it holds the text that the page's scripts would show, as a forum's does."""
    blocks = list(root.iter("noscript"))
    shown = sum(map(length, root.xpath("(//p|//td|//pre)[not(ancestor::noscript)]"))) if blocks else 0
    for block in blocks:
        if length(block) > shown and not only_asks_for_scripts(block):
            block.tag = "div"
    drop(root.iter("noscript"))


def _is_hidden(element: HtmlElement, selectors: set[str], white_page: bool) -> bool:
    tag, name = element.tag, element.get("id", "")
    if tag in ("html", "body", "main"):  # Hidden only until a script has run.
        return False
    if element.get("hidden") not in (None, "until-found"):
        return not name.startswith("S:")  # React streams the page's content in such blocks.
    if (style := element.get("style")) and _style_hides(_compact(style), element, white_page):
        return True
    classes = element.get("class", "")
    probably_hidden = element.get("aria-hidden") == "true" or (
        not selectors.isdisjoint(_selectors_of(tag, name, classes))
        and not _SHOWN_ON_WIDE_SCREENS.search(classes)
    )
    # A page saved under an open dialog marks all of its content in these ways.
    return probably_hidden and next(element.iterdescendants("main", "h1"), None) is None


def _selectors_of(tag: str, name: str, classes: str) -> list[str]:
    bare = [f".{word}" for word in classes.split()] + ([f"#{name}"] if name else [])
    return bare + [tag + selector for selector in bare]


def _style_hides(style: str, element: HtmlElement, white_page: bool) -> bool:
    if _HIDING.search(style) or (";overflow:hidden;" in style and _COLLAPSED.search(style)):
        return True
    if _TINY_FONT.search(style):  # Layouts also use it, and set the size again on the children.
        return not any(child.get("class") or "font-size" in child.get("style", "") for child in element)
    colour, background = _COLOUR.search(style), _BACKGROUND.search(style)
    if colour and background:
        return colour[1] == background[1] != "inherit" or {colour[1], background[1]} <= _WHITE
    return bool(colour and white_page and colour[1] in _WHITE)


def _compact(declarations: str) -> str:
    return f";{''.join(declarations.lower().split()).replace('!important', '')};"


def _hiding_selectors(sheet: str) -> set[str]:
    """Selectors such as `.a` and `p#b` that hide at every screen size, and that no other rule shows."""
    hiding: set[str] = set()
    showing: set[str] = set()
    depth = 0
    for rule in re.sub(r"/\*.*?(?:\*/|\Z)", "", sheet, flags=re.DOTALL).split("}"):
        *openings, body = rule.split("{")
        depth += len(openings)
        if openings and any(
            word in body for word in ("display", "visibility", "font-size", "left", "opacity")
        ):
            style = _compact(body)
            names = [name.strip() for name in openings[-1].rpartition(";")[2].split(",")]
            if _HIDING.search(style) or _TINY_FONT.search(style):
                if depth == 1 and "animation" not in style and "transition" not in style:
                    hiding.update(filter(_SIMPLE_SELECTOR.fullmatch, names))
            elif ";display:" in style or ";visibility:" in style:
                showing.update(name.rpartition(" ")[2] for name in names)
        depth = max(0, depth - 1)
    return hiding - showing
