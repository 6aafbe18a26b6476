import io
import json
from base64 import encodebytes
from datetime import datetime
from email.message import EmailMessage
from quopri import encodestring

import openpyxl
import pptx
import pytest
from pypdf import PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, RectangleObject, TextStringObject

from assistant.formats.pdf_words import _spoken_order
from assistant.formats.read import parse
from tests.formats.samples import archive, docx, paragraph, pdf, placed, read, saved

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def test_columns_are_read_in_turn_however_they_were_drawn():
    left = [
        "The mill stands where the river",
        "bends, and its wheel has turned",
        "since the flood of that spring.",
    ]
    right = [
        "The bakery across the lane buys",
        "all the flour that it can grind",
        "and sells the loaves by noon.",
    ]
    lines = [(x, 700 - 14 * n, side[n]) for n in range(3) for x, side in ((320, right), (50, left))]
    assert read(pdf(placed(*lines)), "a.pdf").text.split() == " ".join(left + right).split()


def test_an_empty_cell_keeps_its_column():
    rows = [("Day", "In", "Out"), ("Mon", "", "7"), ("Tue", "9", ""), ("Wed", "1", "2")]
    cells = [(50 + 90 * x, 700 - 16 * y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row)]
    assert "| Mon |  | 7 |\n| Tue | 9 |  |" in read(pdf(placed(*cells)), "a.pdf").text


def test_a_sentence_is_whole_across_pages_and_their_furniture():
    pages = [
        placed((50, 760, "Club rules"), (50, 700, text), (300, 30, number))
        for number, text in enumerate(["Guests are wel-", "come on Sundays. Dogs are not."], 1)
    ]
    assert read(pdf(*pages), "a.pdf").text == "Guests are welcome on Sundays.\n\nClub rules\fDogs are not."


def test_a_hyphen_stays_where_the_document_spells_it():
    assert read(pdf("A long-term plan is a long-\nterm cost."), "a.pdf").text.count("long-term") == 2


def test_a_filled_form():
    writer = PdfWriter(io.BytesIO(pdf("Name")))
    names = {"/Subtype": NameObject("/Widget"), "/FT": NameObject("/Tx"), "/T": TextStringObject("n")}
    names |= {"/V": TextStringObject("Zoë"), "/Rect": RectangleObject([150, 715, 300, 733])}
    field = writer.add_annotation(0, DictionaryObject({NameObject(k): v for k, v in names.items()}))
    fields = {NameObject("/Fields"): ArrayObject([field.indirect_reference])}
    writer.root_object[NameObject("/AcroForm")] = DictionaryObject(fields)
    assert read(saved(writer.write), "a.pdf").text == "Name Zoë"


def test_right_to_left_text_keeps_its_numbers_and_latin_words():
    assert _spoken_order(f"El Al {'ספרים'[::-1]} 1,250 {'יש'[::-1]}") == "יש 1,250 ספרים El Al"


def test_word_clause_numbers_and_margins():
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="{start}"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{label}"/></w:lvl>'
        for n, (start, style, label) in enumerate([(4, "upperRoman", "%1."), (1, "lowerLetter", "%1(%2)")])
    )
    clauses = "".join(
        paragraph(text).replace(
            "</w:pPr>", f'<w:numPr><w:ilvl w:val="{n}"/><w:numId w:val="1"/></w:numPr></w:pPr>'
        )
        for n, text in [(0, "Rent"), (1, "Monthly"), (1, "Ahead"), (0, "Pets"), (1, "None")]
    )
    members = {
        "word/document.xml": f"<w:document {W}><w:body>{clauses}</w:body></w:document>",
        "word/numbering.xml": f'<w:numbering {W}><w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>',
        "word/footer1.xml": f"<w:ftr {W}>{paragraph('Ref 12')}</w:ftr>",
    }
    expected = ["IV. Rent", "IV(a) Monthly", "IV(b) Ahead", "V. Pets", "V(a) None", "Footer: Ref 12"]
    assert read(archive(members), "a.docx").text.split("\n\n") == expected


def test_word_struck_text_links_and_equations():
    link = (
        '<w:r><w:fldChar w:fldCharType="begin"/><w:instrText>HYPERLINK "https://a.test/b"</w:instrText>'
        '<w:fldChar w:fldCharType="separate"/></w:r><w:r><w:t>here</w:t></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )
    half = (
        '<oMath xmlns="http://schemas.openxmlformats.org/officeDocument/2006/math">'
        "<f><num><r><t>a+b</t></r></num><den><r><t>2</t></r></den></f></oMath>"
    )
    struck = "<w:r><w:rPr><w:dstrike/></w:rPr><w:t>old</w:t></w:r>"
    text = read(docx(*(f"<w:p>{part}</w:p>" for part in (struck, link, half))), "a.docx").text
    assert text.split("\n\n") == ["~~old~~", "here (https://a.test/b)", "(a+b)/2"]


def test_a_workbook_keeps_units_dates_and_formulas_without_results():
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Loans")
    sheet.append(["Due", "Rate", "Note", "Twice"])
    sheet.append([datetime(2024, 3, 5), 0.075, None, "=B2*2"])
    sheet["B2"].number_format = "0.0%"
    document = read(saved(book.save), "a.xlsx")
    assert document.text.startswith("## Loans") and "| 2024-03-05 | 7.5% |  | =B2*2 |" in document.text
    assert "1 formula" in document.notices[0]


def test_slides_are_pages_with_their_notes():
    deck = pptx.Presentation()
    for title in ("One", "Two"):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, "Point"
    slide.notes_slide.notes_text_frame.text = "Pause."
    assert read(saved(deck.save), "a.pptx").text == "## One\n\nPoint\f## Two\n\nPoint\n\nNotes: Pause."


def test_a_book_is_read_in_the_order_of_its_spine():
    items = "".join(f'<item id="{n}" href="c%20{n}.xhtml" media-type="application/xhtml+xml"/>' for n in "ab")
    members = {
        "META-INF/container.xml": '<container><rootfile full-path="x/p.opf"/></container>',
        "x/p.opf": f'<package><title>Tales</title>{items}<itemref idref="b"/><itemref idref="a"/></package>',
        **{
            f"x/c {n}.xhtml": f"<html><head><title/></head><body><p>Tale {n}.</p></body></html>" for n in "ab"
        },
    }
    book = read(archive(members), "a.epub")
    assert (book.title, book.text) == ("Tales", "Tale b.\n\nTale a.")


def test_opendocument():
    body = (
        '<t:h t:outline-level="2">Plan</t:h><t:p>Dig<t:s/>here &lt;now&gt;.</t:p><t:table><t:table-row>'
        '<t:table-cell t:number-columns-repeated="2">a</t:table-cell></t:table-row>'
        "<t:table-row><t:table-cell/><t:table-cell>b</t:table-cell></t:table-row></t:table>"
    )
    content = f'<t:content xmlns:t="urn:t"><t:body><t:text>{body}</t:text></t:body></t:content>'
    text = read(archive({"content.xml": content}), "a.odt").text
    assert text == "## Plan\n\nDig here <now>.\n\n| a | a |\n| --- | --- |\n|  | b |"


def test_an_email_in_html_names_its_attachment():
    message = EmailMessage()
    message["Subject"], message["Date"] = "Grüße", "Tue, 05 Mar 2024 10:00:00 +0100"
    message.set_content("<p>Bis <b>später</b>.</p>", subtype="html", charset="cp1252", cte="quoted-printable")
    message.add_attachment(b"\0", maintype="image", subtype="png", filename="map.png")
    mail = read(message.as_bytes(), "a.eml")
    assert (mail.title, mail.published) == ("Grüße", "2024-03-05")
    assert mail.text.endswith("Bis später.\n\nAttached, not read: map.png")


def letter(subject, text):
    message = EmailMessage()
    message["Subject"] = subject
    message.set_content(text)
    return message


def test_attached_documents_are_read_under_their_names():
    mail = letter("Roof", "Both are attached.")
    mail.add_attachment(
        pdf("The slates cost 310.", "Lead is extra."), "application", "pdf", filename="a b.pdf"
    )
    mail.add_attachment("item,köln\nnails,4".encode("cp1252"), "text", "plain", filename="parts.csv")
    mail.add_attachment(pdf("Secret.", password="x"), "application", "pdf", filename="locked.pdf")
    document = read(mail.as_bytes(), "a.eml")
    assert "### Attached: a b.pdf\n\nThe slates cost 310.\n\nLead is extra." in document.text
    assert "### Attached: parts.csv" in document.text and "| nails | 4 |" in document.text
    assert document.text.endswith("Attached, not read: locked.pdf, as it is an encrypted PDF.")
    assert document.notices == ("Not read: 1 attachment.",)


@pytest.mark.parametrize("kind", ["message/rfc822", "application/octet-stream"])
@pytest.mark.parametrize(
    ("encoding", "encode"), [("base64", encodebytes), ("quoted-printable", encodestring)]
)
def test_an_encoded_mail_in_a_mail_is_read_as_mail(kind, encoding, encode):
    inner = letter("Gutter", "It leaks at x=3.")
    inner.add_attachment(pdf("A new one costs 85."), "application", "pdf", filename="price.pdf")
    head = f'Content-Type: {kind}; name="g.eml"\nContent-Transfer-Encoding: {encoding}\n\n'.encode()
    outer = (
        b"Content-Type: multipart/mixed; boundary=b\n\n--b\n" + head + encode(inner.as_bytes()) + b"\n--b--"
    )
    assert read(outer, "a.eml").text == (
        "Forwarded: Gutter\n\nIt leaks at x=3.\n\n### Attached: price.pdf\n\nA new one costs 85."
    )


@pytest.mark.parametrize(
    ("url", "declared", "title"),
    [
        ("file:///report.pdf", "Form 10-K", "report.pdf"),
        ("https://example.test/report.pdf", "Form 10-K", "Form 10-K"),
        ("https://example.test/report.pdf", "0001-16-47", "report.pdf"),
    ],
)
def test_a_pdf_on_this_machine_goes_by_its_file_name(url, declared, title):
    writer = PdfWriter(clone_from=io.BytesIO(pdf("Sales rose.")))
    writer.add_metadata({"/Title": declared})
    assert parse(saved(writer.write), url).title == title


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_mailbox_is_split_whatever_ends_its_lines(ending):
    box = "".join(f"From a@b.example Tue Mar  5 10:00:00 2024\nSubject: {n}\n\nText {n}.\n\n" for n in "ab")
    assert read(box.replace("\n", ending), "a.mbox").text == "## a\n\nText a.\n\n## b\n\nText b."


def test_each_message_is_headed_by_its_own_day():
    dates = ["5 Mar 2021 10:00 +0100", "9 May 2024 08:00 +0000", "1 May 99999999999 08:00 +0000"]
    box = "".join(
        f"From a@b Tue Mar  5 10:00:00 2024\nSubject: Rent\nDate: {day}\n\n# Due\n\n" for day in dates
    )
    mail = read(box, "a.mbox")
    headings = [line for line in mail.text.split("\n") if line.startswith("#")]
    assert headings == [
        "## 2021-03-05: Rent",
        "### Due",
        "## 2024-05-09: Rent",
        "### Due",
        "## Rent",
        "### Due",
    ]
    assert mail.published == "2024-05-09"


NOTEBOOK = {
    "cells": [
        {"cell_type": "markdown", "source": ["Add ", "up."]},
        {
            "cell_type": "code",
            "source": "1+1",
            "outputs": [{"data": {"text/plain": "2", "image/png": "AAAA"}}],
        },
    ]
}


@pytest.mark.parametrize(
    ("name", "data", "text"),
    [
        ("a.rtf", r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}Caf\'e9 \b open\b0 .\par}", "Café open."),
        ("a.ipynb", json.dumps(NOTEBOOK), "Add up.\n\n```\n1+1\n```\n\n```output\n2\n```"),
        ("a.json", json.dumps({"to": "Köln"}), '```json\n{"to": "Köln"}\n```'),
        ("a.txt", "Zoe\u0308", "Zo\u00eb"),
        ("a.py", "\r\n# Note\r\nx = 1\r\n", "```python\n\n# Note\nx = 1\n```"),
        ("a.md", f"See ![map](data:image/png;base64,{'QUJD' * 99}).", "See ![map](embedded)."),
    ],
    ids=lambda value: value[:7],
)
def test_kinds_of_text(name, data, text):
    assert read(data, name).text == text
