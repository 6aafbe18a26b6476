"""Small files, built in memory."""

import io
import zipfile

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from assistant.formats.read import parse

_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def placed(*pieces):
    return " ".join(f"1 0 0 1 {x} {y} Tm ({text}) Tj" for x, y, text in pieces).encode()


def read(data, name):
    return parse(data.encode() if isinstance(data, str) else data, f"file:///{name}")


def pdf(*pages, password=None):
    """Each page is its lines of text, or the bytes of its drawing operators."""
    writer = PdfWriter()
    font = _names(
        {
            "/Type": NameObject("/Font"),
            "/Subtype": NameObject("/Type1"),
            "/BaseFont": NameObject("/Helvetica"),
        }
    )
    for content in pages:
        if isinstance(content, str):
            content = " ".join(f"({line}) Tj T*" for line in content.splitlines()).encode()
        stream = DecodedStreamObject()
        stream.set_data(b"BT /F1 12 Tf 14 TL 72 720 Td " + content + b" ET")
        page = writer.add_blank_page(612, 792)
        page[NameObject("/Resources")] = _names({"/Font": _names({"/F1": font})})
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, owner_password="owner")
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def paragraph(text, style="Normal"):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'


def table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def docx(*blocks):
    body = f'<w:document xmlns:w="{_WORD}"><w:body>{"".join(blocks)}</w:body></w:document>'
    return archive({"word/document.xml": body})


def opendocument(kind, body, styles=""):
    content = f'<t:content xmlns:t="urn:t">{styles}<t:body><t:{kind}>{body}</t:{kind}></t:body></t:content>'
    return archive({"content.xml": content})


def archive(members):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return saved.getvalue()


def _names(entries):
    return DictionaryObject({NameObject(name): value for name, value in entries.items()})
