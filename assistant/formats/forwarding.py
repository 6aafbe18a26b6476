"""A page that only forwards to another."""

import re

_HEAD_BYTES = 16_384
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
# After longer than this, a page has been read, and is only timing out.
_FORWARDING_SECONDS = 10


def forwards_to(data: bytes, refresh_header: str = "") -> str | None:
    """The address that a browser would go on to at once."""
    orders = [refresh_header]
    if b"refresh" in (head := data[:_HEAD_BYTES]).lower():
        from assistant.formats.html import html_tree

        tags = html_tree(head.decode(errors="replace")).xpath("//meta[@http-equiv][not(ancestor::noscript)]")
        orders += [tag.get("content", "") for tag in tags if tag.get("http-equiv").lower() == "refresh"]
    matches = filter(None, map(_REFRESH.match, orders))
    return next((match[2].strip() for match in matches if int(match[1]) <= _FORWARDING_SECONDS), None)
