"""An HTML draft as Markdown. The usual reader would drop the links and notes, which an audit is about."""

import re
from urllib.parse import unquote, urljoin

from lxml.html import HtmlElement

from assistant.audits.addresses import address_of
from assistant.formats.content import drop_furniture
from assistant.formats.elements import all_text, drop, set_text
from assistant.formats.hidden import drop_hidden
from assistant.formats.html import html_tree
from assistant.formats.inline import BLOCKS, HEADINGS, flat_text
from assistant.formats.markdown import to_markdown
from assistant.formats.notation import spell_out

_NOTE_MARK = re.compile(r"\[?(?:\d{1,3}|[a-z*†‡])\]?")


def html_as_markdown(markup: str, url: str) -> str:
    root = html_tree(markup)
    drop_hidden(root)
    _write_links(root, url)
    notes = _take_notes(root)
    spell_out(root)
    drop_furniture(root)
    # Not the whole head: where <body> is left out, the parser puts <article> there.
    drop(root.xpath("//title|//script|//style|//body/footer|//body/header[not(.//h1)]"))
    main = next(
        (parts[0] for tag in ("main", "article") if len(parts := root.findall(f".//{tag}")) == 1), root
    )
    return "\n\n".join([to_markdown(main), *notes])


def _write_links(root: HtmlElement, url: str) -> None:
    """A relative link in a saved page leads to where the page came from, if the page says so."""
    base = next(iter(root.xpath("//base/@href|//link[@rel='canonical']/@href")), url)
    for link in root.xpath("//a[@href and not(starts-with(@href, '#')) and not(ancestor::pre)]"):
        try:
            address = address_of(urljoin(urljoin(url, base), link.get("href").strip()))
        except ValueError:
            continue
        if address and (words := flat_text(link)) and next(link.iter(*BLOCKS), None) is None:
            spaces = re.fullmatch(r"(\s*).*?(\s*)", all_text(link), re.DOTALL)
            before, after = spaces.groups() if spaces else ("", "")
            set_text(link, f"{before}[{words}]({address}){after}")
            _lower(link)


def _take_notes(root: HtmlElement) -> list[str]:
    """Each short link to a later place in the page becomes a footnote's mark, and that place its text."""
    order = {element: at for at, element in enumerate(root.iter())}
    places = {e.get("id") or e.get("name"): e for e in root.xpath("//*[@id]|//a[@name]")}
    notes: dict[HtmlElement, int] = {}
    backlinks = []
    for link in root.xpath("//a[starts-with(@href, '#')]"):
        target = places.get(unquote(link.get("href")[1:]))
        note = (
            None
            if target is None
            else next((e for e in (target, *target.iterancestors()) if e.tag in BLOCKS), None)
        )
        is_mark = _NOTE_MARK.fullmatch(all_text(link).strip())
        if any(holder in notes for holder in link.iterancestors()):
            backlinks.append(link)
        elif is_mark and note is not None and note.tag not in HEADINGS and order[note] > order[link]:
            set_text(link, f"[^{notes.setdefault(note, len(notes) + 1)}]")
            _lower(link)
    drop(backlinks)
    written = [f"[^{number}]: {flat_text(note)}" for note, number in notes.items()]
    drop(notes)
    return written


def _lower(mark: HtmlElement) -> None:
    """Raised, a mark would be taken for a power, or for a page's furniture."""
    for raised in mark.iterancestors("sup"):
        raised.tag = "span"
        raised.attrib.clear()
