"""The main text of an HTML page."""

import re
import warnings
from copy import deepcopy

from lxml import etree
from lxml.html import HtmlElement, HTMLParser

from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.formats import limits
from assistant.formats.encodings import decode, visible
from assistant.formats.hidden import drop, drop_hidden
from assistant.formats.markdown import HEADINGS, to_markdown
from assistant.formats.metadata import page_links, page_title, published_date

# trafilatura's own downloader, which is not used here, warns on import.
warnings.filterwarnings("ignore", message="SOCKS support in urllib3")

# Past these, trafilatura's cost grows faster than the page, so the main part is written out whole.
_EXTRACTOR_ELEMENTS = 15_000
_EXTRACTOR_SIBLINGS = 2000
_EXTRACTOR_DEPTH = 150

_PROSE = {*HEADINGS, "p", "ul", "ol", "dl", "table", "pre", "blockquote", "hr", "br"}
_FURNITURE_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "alertdialog"}
_FURNITURE_CLASS = re.compile(
    r"(?:^|\s)(?:(?:cookie|consent)[-_](?:banner|notice|bar|consent)|mw-editsection|headerlink|navbox"
    r"|reference|references|mw-ref)(?:\s|$)"
)
_NEEDS_SCRIPTS = re.compile(
    r"(?:enable|requires?|turn on|activate) javascript|verify you are (?:a )?human"
    r"|javascript (?:is|must be) (?:required|disabled|enabled)"
    r"|^\W*(?:loading|please wait|just a moment|checking your browser|redirecting)\W*$",
    re.IGNORECASE | re.MULTILINE,
)
# These reach the tree as characters that lxml refuses to write back.
_CONTROL_ENTITY = re.compile(
    r"&#0*(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d);?|&#x0*(?:[1-8bcef]|1[\da-f]|fff[ef])(?![\da-f]);?",
    re.IGNORECASE,
)
_SHELL_CHARACTERS = 300
_EXTRACTOR_TAGS = {"item": "li", "row": "tr", "cell": "td", "quote": "blockquote", "lb": "br"}


def parse_html(data: bytes, url: str, charset: str | None = None) -> Document:
    limits.check_size(len(data), limits.HTML_BYTES, "HTML")
    root = html_tree(decode(data, charset or _declared_charset(data)))
    published = published_date(root, url)
    has_scripts = root.find(".//script") is not None
    drop_hidden(root)
    title = visible(page_title(root))
    drop(filter(_is_furniture, root.iter()))
    links = page_links(root, url)
    _mark_superscripts(root)
    text = visible(_main_text(root))
    if (
        has_scripts
        and len(text) < _SHELL_CHARACTERS
        and (text.lstrip("# ") in ("", title) or _NEEDS_SCRIPTS.search(text))
    ):
        raise AssistantError("page", "it shows no text without JavaScript. Save it from a browser instead.")
    return Document(url, title, text, published, links)


def html_tree(markup: str) -> HtmlElement:
    if markup.count("<") > limits.HTML_TAGS:
        raise limits.too_large(f"{limits.HTML_TAGS:,} tags")
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # Browsers read on past the end of the document; libxml2 does not.
    markup = re.sub(r"</(?:html|body)\s*>", "", visible(markup), flags=re.IGNORECASE)
    markup = _CONTROL_ENTITY.sub("", markup)
    root = etree.fromstring(markup.encode() or b" ", parser)
    if root is None:
        return parser.makeelement("html")
    if _is_deeper_than(root, limits.HTML_DEPTH):
        raise limits.too_large(f"{limits.HTML_DEPTH:,} levels of nesting")
    return root


def plain_text(fragment: str) -> str:
    """The words of a scrap of HTML, such as a search result's title."""
    from bs4 import BeautifulSoup

    return BeautifulSoup(f"<p>{fragment}</p>", "lxml").get_text()


def _declared_charset(data: bytes) -> str | None:
    from bs4.dammit import EncodingDetector

    return EncodingDetector.find_declared_encoding(data[:16_384], is_html=True, search_entire_document=True)


def _is_deeper_than(root: HtmlElement, depth: int) -> bool:
    return bool(root.xpath(f"boolean({'/'.join(['*'] * depth)})"))


def _is_furniture(element: HtmlElement) -> bool:
    marked = (
        element.tag in ("nav", "dialog")
        or element.get("role") in _FURNITURE_ROLES
        or _FURNITURE_CLASS.search(element.get("class", ""))
    )
    # An unclosed tag can leave the whole page inside its menu.
    return bool(marked) and next(element.iter("body", "main", "article"), None) is None


def _mark_superscripts(root: HtmlElement) -> None:
    """Without a mark, 10<sup>6</sup> would read as 106."""
    for raised in root.iter("sup"):
        previous = raised.getprevious()
        before = raised.getparent().text if previous is None else previous.tail or previous.text_content()
        if (before or "")[-1:].isdigit() and re.match(r"[-−]?\d", raised.text_content()):
            raised.text = f"^{raised.text or ''}"


def _main_text(root: HtmlElement) -> str:
    main = _main_part(root)
    if not _is_plain_prose(main) and _suits_extractor(root) and (text := _extract(root)):
        return text
    drop(main.iter("head", "aside", "footer", "button"))
    return to_markdown(main)


def _main_part(root: HtmlElement) -> HtmlElement:
    """The page's only <article> or <main> if it holds much of the text, or else the whole body."""
    body = next(root.iter("body"), root)
    for tag in ("article", "main"):
        parts = list(body.iter(tag))
        if len(parts) == 1:
            outside = sum(_length(p) for p in body.iter("p", "td", "pre")) - _length(parts[0])
            if outside < max(_length(parts[0]), _SHELL_CHARACTERS):
                return parts[0]
    return body


def _is_plain_prose(part: HtmlElement) -> bool:
    """With no boxes and few links there is nothing to separate, and an extractor could only lose text."""
    return (
        all(child.tag in _PROSE for child in part)
        and next(part.iterdescendants("div", "form"), None) is None
        and 5 * sum(map(_length, part.iter("a"))) < _length(part)
    )


def _length(element: HtmlElement) -> int:
    return int(element.xpath("string-length(normalize-space())"))


def _suits_extractor(root: HtmlElement) -> bool:
    return (
        root.xpath("count(//*)") <= _EXTRACTOR_ELEMENTS
        and max(map(len, root.iter())) <= _EXTRACTOR_SIBLINGS
        and not _is_deeper_than(root, _EXTRACTOR_DEPTH)
    )


def _extract(root: HtmlElement) -> str:
    from trafilatura import bare_extraction
    from trafilatura.settings import Document as Extracted

    try:
        found = bare_extraction(deepcopy(root), fast=True, include_comments=False, output_format="xml")
    except Exception:  # Markup that trips the extractor can still be converted whole.
        return ""
    if not isinstance(found, Extracted):
        return ""
    for element in found.body.iter():
        if (tag := _html_tag(element)) != element.tag:  # lxml refuses to set an odd name that it parsed.
            element.tag = tag
    return to_markdown(found.body)


def _html_tag(element: HtmlElement) -> str:
    """The HTML name for an element of trafilatura's own vocabulary."""
    tag, style = str(element.tag), str(element.get("rend"))
    if tag == "head":
        return style if style in HEADINGS else "h3"
    if tag == "list":
        return "ol" if style == "ol" else "ul"
    if tag == "code" and (element.getparent().tag == "body" or "\n" in "".join(element.itertext()).strip()):
        return "pre"
    return _EXTRACTOR_TAGS.get(tag, tag)
