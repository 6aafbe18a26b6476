"""Opening documents that are ZIP archives."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lxml import etree

from assistant.core.wording import count
from assistant.formats import limits
from assistant.formats.file import or_damaged

_TEXT_MEMBERS = (".xml", ".rels", ".html", ".xhtml", ".htm", ".opf")
_PICTURE = re.compile(r"/media/|^Pictures/")
_CHART = re.compile(r"/charts/chart\d*\.xml$")
_ICON_BYTES = 20_000
_DAMAGED = "it is damaged or cut short. Save or download it again."


@contextmanager
def unpacked(data: bytes) -> Iterator[zipfile.ZipFile]:
    """Whatever goes wrong while it is read becomes a reason."""
    with or_damaged(_DAMAGED), zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile never yields more than a member's declared size, so the directory can be trusted.
        members = archive.infolist()
        limits.check_size(sum(m.file_size for m in members), limits.UNPACKED_BYTES, "unpacked data")
        markup = sum(m.file_size for m in members if m.filename.endswith(_TEXT_MEMBERS))
        limits.check_size(markup, limits.UNPACKED_TEXT_BYTES, "unpacked text")
        yield archive


def xml(archive: zipfile.ZipFile, member: str, *, recover: bool = False) -> Any:
    parser = etree.XMLParser(recover=recover, resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(archive.read(member), parser)
    except etree.XMLSyntaxError as error:
        if "depth" in str(error):
            raise RecursionError from None
        raise


def unread(archive: zipfile.ZipFile) -> list[str]:
    """A notice of the pictures and embedded files, which may hold text. Icons and logos are too small to."""
    members = archive.infolist()
    pictures = sum(bool(_PICTURE.search(m.filename)) and m.file_size > _ICON_BYTES for m in members)
    # Each chart embeds the workbook behind it, and is read without that.
    charts = sum(bool(_CHART.search(m.filename)) for m in members)
    numbers = {
        "picture": pictures,
        "embedded file": sum("/embeddings/" in m.filename for m in members) - charts,
    }
    found = [count(number, what) for what, number in numbers.items() if number > 0]
    return [f"Not read: {' and '.join(found)}."] if found else []
