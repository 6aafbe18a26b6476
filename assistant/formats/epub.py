"""An EPUB book, in reading order."""

import posixpath
import re
import zipfile
from urllib.parse import unquote

from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.formats.archives import unpacked, xml
from assistant.formats.file import File
from assistant.formats.html import whole_text
from assistant.formats.text import decode

# XHTML may write <title/> or <script/>, which an HTML parser leaves open to the end of the chapter.
_SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe)\b[^<>]*/>")


def read(file: File) -> Document:
    with unpacked(file.data) as archive:
        return _book(archive, file.url)


def _book(archive: zipfile.ZipFile, url: str) -> Document:
    location = xml(archive, "META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    package = xml(archive, location)
    members = {
        item.get("id"): posixpath.normpath(
            posixpath.join(posixpath.dirname(location), unquote(item.get("href")))
        )
        for item in package.iterfind(".//{*}item")
        if "html" in item.get("media-type", "")
    }
    chapters = list(filter(None, (members.get(r.get("idref")) for r in package.iterfind(".//{*}itemref"))))
    if "META-INF/encryption.xml" in archive.namelist():
        locked = xml(archive, "META-INF/encryption.xml").iterfind(".//{*}CipherReference")
        if any(unquote(reference.get("URI", "")) in chapters for reference in locked):
            raise AssistantError("encrypted", "it is a copy-protected book. Use a copy without protection.")
    texts = (whole_text(_SELF_CLOSED.sub("", decode(archive.read(chapter)))) for chapter in chapters)
    return Document(url, package.findtext(".//{*}title") or "", "\n\n".join(filter(None, texts)))
