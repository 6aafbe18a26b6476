"""The picture or the recording that a reply stands for: the file itself, a podcast's feed, or an episode's page."""

import io
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from yarl import URL

from assistant.core.errors import AssistantError
from assistant.formats.kinds import RECORDINGS
from assistant.web.policy import web_url
from assistant.web.reply import Reply

MARK = "media "
_FEED = re.compile(rb"\A[^<]{0,8}(?:<[?!][^>]*>\s*)*<rss\b")
_EPISODE = re.compile(rb"og:audio|PodcastEpisode")


@dataclass(frozen=True)
class Media:
    """`version` changes when it does. One that `has_page` was only named by the page that was read."""

    url: URL
    version: str
    is_picture: bool = False
    has_page: bool = False
    title: str = ""
    published: str | None = None

    @property
    def mark(self) -> str:
        """Kept in place of an ETag, so that a recording is transcribed once, and its page never replaces it."""
        return MARK + self.version


def file_kind(url: URL, content_type: str) -> str:
    """ "image", "audio" or "video", or empty. Many servers call a recording plain bytes."""
    kind = content_type.lower().partition("/")[0]
    if kind in ("image", "audio", "video"):
        return kind
    return "audio" if kind in ("application", "binary", "") and url.suffix.lower() in RECORDINGS else ""


def media_in(reply: Reply) -> Media | None:
    """A story that can also be listened to is no episode: a page must say that it is one. This blocks."""
    headers = reply.headers
    if kind := file_kind(reply.url, headers.get("Content-Type", "")):
        version = " ".join(headers.get(name, "") for name in ("ETag", "Last-Modified", "Content-Length"))
        return Media(reply.url, ascii(version), kind == "image", title=reply.url.name)
    with suppress(AssistantError, SyntaxError):
        if _FEED.match(reply.body):
            return _newest_episode(reply)
        if "html" in headers.get("Content-Type", "") and _EPISODE.search(reply.body):
            return _declared_episode(reply)
    return None


def _newest_episode(reply: Reply) -> Media | None:
    from lxml import etree

    from assistant.formats.dates import iso_date

    def day(item: Any) -> str:
        return iso_date(item.findtext("pubDate", "")) or ""

    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    newest = max(etree.parse(io.BytesIO(reply.body), parser).iter("item"), key=day, default=None)
    enclosed = "enclosure[starts-with(@type, 'audio/') or starts-with(@type, 'video/')]/@url"
    if newest is None or not (addresses := newest.xpath(enclosed)):
        return None
    return _episode(addresses[0], reply, newest.findtext("title", ""), day(newest) or None)


def _declared_episode(reply: Reply) -> Media | None:
    from assistant.formats.dates import page_date
    from assistant.formats.html import html_tree
    from assistant.formats.metadata import page_title
    from assistant.formats.structured import Structured

    root = html_tree(reply.body.decode(errors="replace"))
    declared = Structured(root)
    addresses = root.xpath("//meta[@property='og:audio' or @property='og:audio:url']/@content")
    if "PodcastEpisode" in declared.types:
        addresses += declared.values("contentUrl", within=("associatedMedia", "audio"))
        addresses += root.xpath("//audio/@src|//audio/source/@src")
    elif declared.is_news:
        return None
    if not addresses:
        return None
    return _episode(addresses[0], reply, page_title(root), page_date(root, declared, str(reply.url)))


def _episode(address: str, reply: Reply, title: str, published: str | None) -> Media:
    url = web_url(address, base=reply.url)
    # Its query may be a ticket, which is new each time.
    return Media(url, f"{url.with_query(None)} {published}", has_page=True, title=title, published=published)
