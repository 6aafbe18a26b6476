"""The main text of an HTML page."""

import re

from lxml import etree
from lxml.html import HtmlElement

from assistant.core.documents import Document
from assistant.core.errors import ShellPageError, WalledPageError
from assistant.formats import limits
from assistant.formats.content import drop_furniture, main_text
from assistant.formats.dates import page_date
from assistant.formats.definitions import mark_definitions
from assistant.formats.elements import drop, holds, is_deeper_than
from assistant.formats.file import File
from assistant.formats.hidden import drop_hidden
from assistant.formats.markdown import to_markdown
from assistant.formats.metadata import page_citation, page_links, page_title
from assistant.formats.notation import spell_out
from assistant.formats.structured import Structured
from assistant.formats.text import decode, visible
from assistant.formats.walls import NEEDS_SCRIPTS, SHELL_CHARACTERS, asks_consent, has_challenge, wall

# These reach the tree as characters that lxml refuses to write back.
_CONTROL_ENTITY = re.compile(
    r"&#0*(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d);?|&#x0*(?:[1-8bcef]|1[\da-f]|fff[ef])(?![\da-f]);?",
    re.IGNORECASE,
)


def read(file: File) -> Document:
    data, url = file.data, file.url
    limits.check_size(len(data), limits.HTML_BYTES, "HTML")
    markup = decode(data, file.charset or _declared_charset(data))
    root, notices = html_tree(markup), (limits.CUT_SHORT,) * _is_cut_short(markup)
    declared = Structured(root)
    published, citation = page_date(root, declared, url), page_citation(root)
    scripts, challenge = holds(root, "script"), has_challenge(root)
    spell_out(root)
    drop_hidden(root)
    title = visible(page_title(root))
    drop_furniture(root)
    mark_definitions(root)
    links = page_links(root, url)
    consent = asks_consent(root)
    text = visible(main_text(root, declared))
    reason = wall(text, title, scripts=scripts, challenge=challenge, consent=consent)
    if reason or len(text) < SHELL_CHARACTERS:
        carried = whole_text(declared.markup())
        if carried and (reason or len(carried) > SHELL_CHARACTERS):
            headline = visible(next(iter(declared.values("headline")), title))
            return Document(url, headline, carried, published, links, citation=citation)
    if reason:
        refusal = ShellPageError if reason == NEEDS_SCRIPTS else WalledPageError
        raise refusal(f"{reason}. Save it from a browser instead.")
    return Document(url, title, text, published, links, notices, citation)


def _is_cut_short(markup: str) -> bool:
    """HTML may leave out its closing tags, but then it leaves out the head's too, and ends with a whole tag."""
    markup = markup.lower().rstrip()
    if "<html" not in markup or "</html" in markup or "</body" in markup:
        return False
    return "</head>" in markup or not markup.endswith(">") or markup.count("<div") > markup.count("</div")


def whole_text(markup: str) -> str:
    """Markdown for HTML that is all content, as in a book, a letter or a post."""
    root = html_tree(markup)
    spell_out(root)
    drop_hidden(root)
    drop(root.iter("head"))
    mark_definitions(root)
    return visible(to_markdown(root))


def html_tree(markup: str) -> HtmlElement:
    if markup.count("<") > limits.HTML_TAGS:
        raise limits.too_large(f"{limits.HTML_TAGS:,} tags")
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # lxml.html's own parser calls back into Python for every element that is touched.
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=HtmlElement))
    # Browsers read on past the end of the document; libxml2 does not.
    markup = re.sub(r"</(?:html|body)\s*>", "", visible(markup), flags=re.IGNORECASE)
    markup = _CONTROL_ENTITY.sub("", markup)
    root = etree.fromstring(markup.encode() or b" ", parser)
    if root is None:
        return parser.makeelement("html")
    if is_deeper_than(root, limits.HTML_DEPTH):
        raise limits.too_large(f"{limits.HTML_DEPTH:,} levels of nesting")
    return root


def plain_text(fragment: str) -> str:
    """The words of a scrap of HTML, such as a search result's title."""
    from bs4 import BeautifulSoup

    return BeautifulSoup(f"<p>{fragment}</p>", "lxml").get_text()


def _declared_charset(data: bytes) -> str | None:
    from bs4.dammit import EncodingDetector

    return EncodingDetector.find_declared_encoding(data[:16_384], is_html=True, search_entire_document=True)
