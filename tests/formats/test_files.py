import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.errors import AssistantError
from assistant.formats import limits
from assistant.formats.kinds import KIND_OF_SUFFIX
from assistant.formats.read import parse, read_file
from assistant.formats.text import decode
from tests.formats.samples import archive, docx, paragraph, pdf, read, table

TABLE = "| name | price |\n| --- | --- |\n| Müller | 12,50 |\n| Lee | 7 |"


@pytest.mark.parametrize(
    ("text", "encodings"),
    [
        ("Grüße aus Köln – 5 €, naïve café.", "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252"),
        ("Москва является столицей России и крупнейшим городом страны.", "cp1251 koi8_r"),
        ("富士山は日本で一番高い山です。高さは三千七百七十六メートルあります。", "cp932 euc_jp utf-16"),
        ("北京是中华人民共和国的首都，也是全国的政治和文化中心。", "gb18030"),
        ("Zażółć gęślą jaźń. Łódź jest dużym miastem, położonym w środkowej Polsce.", "cp1250"),
    ],
)
def test_undeclared_encodings(text, encodings):
    for encoding in encodings.split():
        assert read(text.encode(encoding), "a.txt").text == text, encoding


@pytest.mark.parametrize("declared", ["UTF-8", None])
@pytest.mark.parametrize("text", ["Grüße aus Köln für dich", "One café", "Привет, как дела?", "会议在星期三"])
def test_one_bad_byte_does_not_spoil_utf8(text, declared):
    assert decode(text.encode() + b" it\x92s", declared) == f"{text} it\ufffds"


@pytest.mark.parametrize(
    "saved",
    [
        'name,price\nMüller,"12,50"\nLee,7\n',
        "\ufeffname;price\r\nMüller;12,50\r\nLee;7\r\n",
        "name\tprice\rMüller\t12,50\rLee\t7",
        "sep=;\nname;price\nMüller;12,50\nLee;7",
        "\n;name ; price;\n;;;\n;Müller;12,50;\n\n;Lee;7;\n",
        "```csv\nname|price\nMüller|12,50\nLee|7\n```\n",
    ],
)
def test_tables_as_people_save_them(saved):
    assert read(saved, "A.CSV").text == TABLE


@pytest.mark.parametrize("title", ["Prices, March", "Prices, March;\n;"])
def test_a_title_above_the_header_is_not_the_header(title):
    assert read(f"{title}\nname;price\nMüller;12,50\nLee;7", "a.csv").text == f"### Prices, March\n\n{TABLE}"


@given(
    st.lists(
        st.lists(st.from_regex(r'[a-z][a-z,;"]{0,5}', fullmatch=True), min_size=3, max_size=3), min_size=2
    ),
    st.sampled_from(",;\t"),
)
def test_quoted_cells_survive_any_separator(rows, separator):
    csv.writer(saved := io.StringIO(), delimiter=separator, quoting=csv.QUOTE_ALL).writerows(rows)
    lines = read(saved.getvalue(), "a.csv").text.splitlines()
    assert [line[2:-2].split(" | ") for line in lines if "---" not in line] == rows


def test_markdown_front_matter_and_underlined_headings():
    note = read('---\r\ntitle: "Trip"\r\ndate: 2024-03-05\r\n---\r\nDay one\r\n=======\r\nRain.', "a.md")
    assert (note.title, note.published) == ("Trip", "2024-03-05")
    assert note.text.startswith("# Day one\nRain.")


def test_a_pdf_keeps_its_pages_and_names_the_blank_ones():
    document = read(pdf("The bridge was fin-\nished and\nopened.", "", "Third."), "a.pdf")
    assert document.text.split("\f") == ["The bridge was finished and opened.", "", "Third."]
    assert "1 of 3 pages" in document.notices[0]


def test_a_footnote_mark_does_not_lengthen_a_number():
    assert read(pdf(b"(It has 453) Tj /F1 7 Tf (2) Tj"), "a.pdf").text == "It has 453^2"


def test_a_deadline_cuts_a_pdf_short_with_a_notice():
    document = parse(pdf("One.", "Two."), "file:///a.pdf", deadline=0)
    assert document.text == "One."
    assert "first 1 of 2" in document.notices[0]


def test_a_pdf_that_opens_without_a_password_is_read():
    assert read(pdf("Open.", password=""), "misnamed.html").text == "Open."


def test_docx_headings_and_tables():
    rows = table(["name", "price"], ["Müller", "12,50"], ["Lee", "7"])
    document = read(docx(paragraph("Prices", "Heading1"), paragraph("In euros."), rows), "a.docx")
    assert (document.title, document.text) == ("Prices", f"# Prices\n\nIn euros.\n\n{TABLE}")


@pytest.mark.parametrize(
    ("data", "name", "code"),
    [
        (pdf(""), "scan.pdf", "scanned"),
        (pdf("Secret.", password="x"), "locked.pdf", "encrypted"),
        (b"%PDF-1.7 and no more", "cut.pdf", "damaged"),
        (docx(paragraph("x"))[:40], "cut.docx", "damaged"),
        (docx("<w:sdt><w:sdtContent>" * 3000, "</w:sdtContent></w:sdt>" * 3000), "deep.docx", "too_large"),
        (archive({"xl/workbook.xml": ""}), "sheet.xlsx", "damaged"),
        (archive({"a.txt": ""}), "files.zip", "unsupported"),
        (b'a,b\n1,"x\n2,y\n3,"z"\n', "quote.csv", "damaged"),
        (b"{\\rtf1 Cut sho", "cut.rtf", "damaged"),
        (b'{"cells": [{', "cut.ipynb", "damaged"),
        (b"\xd0\xcf\x11\xe0", "old.doc", "unsupported"),
        (b"\x7fELF\2\1\1\0\0\0\0\0\3\0>\0\1", "program.txt", "unsupported"),
        (b"a," * 2000, "wide.csv", "too_large"),
        (b" \n", "blank.md", "empty"),
        (b"", "blank.csv", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_with_its_cause(tmp_path, data, name, code):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(AssistantError, match=name) as raised:
        read_file(tmp_path / name)
    assert raised.value.code == code


def test_an_archive_that_expands_too_far_is_refused():
    with pytest.raises(AssistantError, match="unpacked"):
        read(docx(" " * limits.UNPACKED_TEXT_BYTES), "bomb.docx")


def test_paths(tmp_path, monkeypatch):
    (file := tmp_path / "my #1 notes.TXT").write_text("Hello.")
    assert (read_file(file).url, read_file(file).title) == (file.resolve().as_uri(), file.name)
    monkeypatch.setattr(limits, "FILE_BYTES", 3)
    for path, reason in [
        (tmp_path, "not a regular file"),
        (tmp_path / "no", "Check the path"),
        (file, "more than"),
    ]:
        with pytest.raises(AssistantError, match=reason):
            read_file(path)


@given(
    st.sampled_from([b"", b"%PDF-", b"PK\3\4", b"\xff\xfe"]),
    st.binary(),
    st.sampled_from(sorted(KIND_OF_SUFFIX)),
)
def test_any_bytes_give_storable_text_or_a_reason(start, data, suffix):
    try:
        assert b"\0" not in read(start + data, f"a{suffix}").text.encode()
    except AssistantError as error:
        assert "\n" not in error.message
