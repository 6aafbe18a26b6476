"""A page that a browser saved as one file: MHTML, or Safari's web archive."""

import plistlib
from dataclasses import replace
from email import message_from_bytes, policy

from assistant.core.documents import Document
from assistant.formats import html
from assistant.formats.file import File, or_damaged


def read(file: File) -> Document:
    with or_damaged("it is a damaged web archive. Save the page again."):
        page = _web_archive(file.data) if file.suffix == ".webarchive" else _mhtml(file.data)
    return replace(html.read(page), url=file.url)


def _web_archive(data: bytes) -> File:
    page = plistlib.loads(data)["WebMainResource"]
    charset = page.get("WebResourceTextEncodingName")
    return File(
        bytes(page["WebResourceData"]), str(page.get("WebResourceURL", "")), charset=charset and str(charset)
    )


def _mhtml(data: bytes) -> File:
    parts = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default).walk()
    page = next(part for part in parts if part.get_content_type() == "text/html")
    markup = page.get_payload(decode=True)
    assert isinstance(markup, bytes)
    return File(markup, str(page.get("Content-Location", "")), charset=page.get_content_charset())
