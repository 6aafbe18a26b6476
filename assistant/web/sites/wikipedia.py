"""An article through MediaWiki's REST interface, which also says when it was last edited."""

from dataclasses import replace
from urllib.parse import quote

from yarl import URL

from assistant.core.documents import Document
from assistant.formats.read import parse
from assistant.text.plain import one_line
from assistant.web.detached import detached
from assistant.web.sites.interface import Interface


async def read(url: URL, interface: Interface) -> Document | None:
    host = url.host or ""
    # A query can ask for an old revision.
    if not (host.endswith(".wikipedia.org") and url.path.startswith("/wiki/")) or url.query:
        return None
    # With no contact the API allows ten requests a minute, which the search needs. Pages have no such limit.
    if not interface.settings.contact:
        return None
    from assistant.formats.dates import iso_date

    name = quote(url.path.removeprefix("/wiki/"), safe="")
    site = url.origin().with_host(host.replace(".m.", "."))
    page = await interface.call(URL(f"{site}/w/rest.php/v1/page/{name}/with_html", encoded=True), "wikipedia")
    document = await detached(lambda: parse(page["html"].encode(), str(url), "text/html; charset=utf-8"))
    title = one_line(page["title"])
    text = f"# {title}\n\n{document.text}"
    return replace(document, title=title, text=text, published=iso_date(page["latest"]["timestamp"]))
