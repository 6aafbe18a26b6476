"""Which part of a page is its text.

A story is picked out by an extractor. An extractor loses code, tables, lists of options and replies, so
pages built of those are written out whole, less their furniture. So is a page that does not call itself a
story, if the extractor would leave out much of its prose.
"""

import re
import warnings
from copy import deepcopy

from lxml.html import HtmlElement

from assistant.formats.elements import drop, holds, is_deeper_than, length, with_class
from assistant.formats.inline import HEADINGS
from assistant.formats.markdown import to_markdown
from assistant.formats.structured import Structured

# trafilatura's own downloader, which is not used here, warns on import.
warnings.filterwarnings("ignore", message="SOCKS support in urllib3")


def _names(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|\s)(?:{pattern})(?:\s|$)", re.IGNORECASE)


_PROSE = {*HEADINGS, "p", "ul", "ol", "dl", "table", "pre", "blockquote", "hr", "br"}
_FURNITURE_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "alertdialog"}
_FURNITURE = _names(
    r"(?:cookie|consent)[-_](?:banner|notice|bar|consent)|mw-editsection|headerlink|hash-link|navbox"
    r"|references|mw-ref|linenos?|line-numbers-rows|doc-anchor|viewcode-link"
)
_MARGINS = _names(
    r"toc|navheader|navfooter|breadcrumbs?|footer|(?:md-|sphinx)?sidebar|catlinks|printfooter|noprint"
    r"|mw-jump-link|ambox|hideme|src|example-header|pagination|related-posts|share|social|advert(?:isement)?"
    r"|signature|message-signature"
)
_MARGIN_IDS = {"footer", "sidebar", "toc", "catlinks"}
_REFERENCE_TOOLS = re.compile(
    r"sphinx|docutils|mkdocs|docusaurus|rustdoc|docbook|asciidoc|mediawiki|doxygen|javadoc|vitepress"
    r"|starlight|antora|gitbook|groff|mandoc|texinfo|makeinfo",
    re.IGNORECASE,
)
_REFERENCE_BODY = _names("mw-parser-output|manual-text|refentry")
_FORUM_TOOLS = re.compile(r"discourse|vbulletin|phpbb|xenforo|flarum|nodebb|mybb", re.IGNORECASE)
_THREAD_TYPES = {"DiscussionForumPosting", "QAPage", "FAQPage"}
_REPLY = _names(r"(?:timeline-|issue-|bz_)?comment|answer|reply|postbody|topic-body|message-body|post_body")
_PERMALINK_SIGNS = {"¶", "§", "#", "🔗"}
_MAIN_PATHS = (".//article", ".//main", ".//*[@role='main']")
_SHORT_REPLY = 40
_LITTLE_TEXT = 300
_MOST_OF_THE_TEXT = 0.9
# Past these, trafilatura's cost grows faster than the page.
_MOST_ELEMENTS = 15_000
_MOST_SIBLINGS = 2000
_DEEPEST = 150
_TAGS = {"item": "li", "row": "tr", "cell": "td", "quote": "blockquote", "lb": "br"}


def drop_furniture(root: HtmlElement) -> None:
    marked = [
        *root.iter("nav", "dialog"),
        *(node for node in root.iterfind(".//*[@role]") if node.get("role") in _FURNITURE_ROLES),
        *with_class(root, _FURNITURE.search),
        *(link for link in root.iter("a") if link.text in _PERMALINK_SIGNS and not len(link)),
        *(mark for mark in root.iter("sup") if "reference" in mark.get("class", "").split()),
    ]
    # An unclosed tag can leave the whole page inside its menu.
    drop(node for node in marked if next(node.iter("body", "main", "article"), None) is None)


def main_text(root: HtmlElement, declared: Structured) -> str:
    types = declared.types | {kind.rpartition("/")[2] for kind in root.xpath("//@itemtype")}
    is_story = any(kind.endswith(("Article", "BlogPosting")) for kind in types)
    is_thread = (types & _THREAD_TYPES and not is_story) or _is_made_by(root, _FORUM_TOOLS)
    is_story = is_story or root.xpath("boolean(//meta[@property='og:type'][@content='article'])")
    if is_thread or (not is_story and _has_replies(root)):
        return _whole(_main_part(root, _MAIN_PATHS[1:]))  # Its only article is the opening post.
    main = _main_part(root, _MAIN_PATHS)
    if _is_reference(root, main) or _is_plain_prose(main) or not (story := _story(root)):
        return _whole(main)
    if is_story:
        return story
    _drop_margins(main)
    return story if len(story) > _MOST_OF_THE_TEXT * (length(main) - _linked(main)) else to_markdown(main)


def _whole(main: HtmlElement) -> str:
    _drop_margins(main)
    return to_markdown(main)


def _story(root: HtmlElement) -> str:
    """As trafilatura tells it from its surroundings. Empty if none is found, or if the page is too large."""
    if (
        root.xpath("count(//*)") > _MOST_ELEMENTS
        or root.xpath(f"boolean(//*/*[{_MOST_SIBLINGS + 1}])")
        or is_deeper_than(root, _DEEPEST)
    ):
        return ""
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
    return _TAGS.get(tag, tag)


def _has_replies(root: HtmlElement) -> bool:
    return any(
        length(reply) > _SHORT_REPLY and not holds(reply, "h1") for reply in with_class(root, _REPLY.search)
    )


def _is_made_by(root: HtmlElement, tools: re.Pattern[str]) -> bool:
    return any(map(tools.search, root.xpath("head/meta[@name='generator']/@content")))


def _main_part(root: HtmlElement, paths: tuple[str, ...]) -> HtmlElement:
    """The page's only article or main part if it holds much of the text, or else the whole body."""
    body = next(root.iter("body"), root)
    for path in paths:
        if len(parts := body.findall(path)) == 1:
            inside = set(parts[0].iter("p", "td", "pre"))
            outside = sum(length(block) for block in body.iter("p", "td", "pre") if block not in inside)
            if outside < max(length(parts[0]), _LITTLE_TEXT):
                return parts[0]
    return body


def _is_reference(root: HtmlElement, main: HtmlElement) -> bool:
    """Whether the page is a manual, an encyclopedia or the like, by what made it or what it is made of."""
    return bool(
        _is_made_by(root, _REFERENCE_TOOLS)
        or any(map(length, main.iter("pre")))
        or main.xpath("count(.//code) > 2")
        or with_class(main, _REFERENCE_BODY.search)
        or 3 * sum(map(length, main.xpath(".//dd|.//table[tr/th or */tr/th]|.//*[@role='tabpanel']")))
        > length(main)
    )


def _is_plain_prose(part: HtmlElement) -> bool:
    """With no boxes and few links there is nothing to separate, and an extractor could only lose text."""
    return (
        all(child.tag in _PROSE for child in part)
        and not holds(part, "div", "form")
        and 5 * _linked(part) < length(part)
    )


def _drop_margins(main: HtmlElement) -> None:
    """Within the main part, an aside is a note or a warning. Beside it, it is a sidebar."""
    margins = [
        *main.iter("head", "footer", "button", *(["aside"] if main.tag == "body" else [])),
        *with_class(main, _MARGINS.search),
        *(name.getparent() for name in main.xpath(".//@id") if name in _MARGIN_IDS),
    ]
    most = length(main) / 2
    drop(
        part
        for part in margins
        if part.tag == "head"
        or not (
            part is main
            or part.tag in ("pre", "section")
            or holds(part, "pre", "h1")
            or length(part) > max(most, _LITTLE_TEXT)
        )
    )
    if main.tag == "body":
        boxes = main.xpath("(ul|header|div[not(.//p or .//pre)])[not(.//h1)]")
        drop(box for box in boxes if _linked(box) > 0.8 * length(box))  # Menus.


def _linked(part: HtmlElement) -> int:
    return sum(map(length, part.iter("a")))
