"""Which addresses belong to a site, and how pages, sitemaps and llms.txt name them."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from mimetypes import MimeTypes
from urllib.parse import unquote

from lxml import etree
from markdown_it import MarkdownIt
from yarl import URL

from assistant.core.errors import AssistantError
from assistant.formats.html import html_tree
from assistant.formats.limits import MB
from assistant.formats.text import decode
from assistant.web.policy import host_of, web_url
from assistant.web.reply import Reply
from assistant.web.urls import canonical, section_of

_NO_TEXT = re.compile(r"(?:image|audio|video|font)/|application/(?:zip|x-tar|octet-stream)")
_LINKS = "//a[not(contains(@rel, 'nofollow'))]/@href | //area/@href | //frame/@src | //iframe/@src"
SITEMAP_BYTES = 50 * MB  # The protocol's own limit.
_TYPES = MimeTypes()


def scope_of(url: URL) -> str:
    """The folder that an address stands for, such as "example.org/docs/". A page's is the one that it lies in."""
    return _host(url) + section_of(url.raw_path) + "/"


def under(scope: str, links: Iterable[str], base: URL) -> list[str]:
    """The links that stay in `scope` and may lead to text, each once and in its plainest form."""
    found = []
    for link in dict.fromkeys(link.partition("#")[0] for link in links):
        with suppress(AssistantError):
            url = web_url(link, base)
            # A server may decode "..%2F", and so climb out of the folder.
            climbs = ".." in re.split(r"[/\\]", unquote(url.raw_path))
            media, packing = _TYPES.guess_type(url.raw_path)
            is_text = not (packing or _NO_TEXT.match(media or ""))
            if f"{_host(url)}{url.raw_path}/".startswith(scope) and is_text and not climbs:
                found.append(canonical(str(url)))
    return list(dict.fromkeys(found))


def same_host(one: URL, other: URL) -> bool:
    return _host(one) == _host(other)


def in_page(reply: Reply, scope: str) -> tuple[list[str], str | None]:
    """The links, and the canonical address. Unlike a document's links, these include the menus'."""
    if "html" not in reply.headers.get("Content-Type", ""):
        return [], None
    root, base = html_tree(decode(reply.body, None)), reply.url
    with suppress(AssistantError):
        base = web_url(root.xpath("string(//base/@href)"), base)
    declared = under(scope, root.xpath("//link[@rel='canonical']/@href"), base)
    return under(scope, root.xpath(_LINKS), base), next(iter(declared), None)


def in_sitemap(data: bytes) -> tuple[list[str], list[str]]:
    """The pages, and the further sitemaps. A broken one gives what stands before the fault."""
    found: dict[str, list[str]] = {"url": [], "sitemap": []}
    with suppress(etree.XMLSyntaxError, OSError, EOFError, zlib.error):
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(SITEMAP_BYTES)
        tags = [f"{{*}}{name}" for name in found]
        for _, entry in etree.iterparse(io.BytesIO(data.lstrip()), tag=tags, resolve_entities=False):
            if address := entry.findtext("{*}loc"):
                found[entry.tag.rpartition("}")[2]].append(address.strip())
            entry.clear()
    return found["url"], found["sitemap"]


def in_markdown(data: bytes) -> list[str]:
    blocks = MarkdownIt().parse(data[:MB].decode(errors="replace"))
    return [str(t.attrs["href"]) for block in blocks for t in block.children or () if t.type == "link_open"]


def _host(url: URL) -> str:
    """A site is the same with or without TLS and "www."."""
    return host_of(url).removeprefix("www.") + ("" if url.is_default_port() else f":{url.port}")
