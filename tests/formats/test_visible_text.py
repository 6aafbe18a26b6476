"""What people see in a file is read, and what cannot be read is named."""

import io
import plistlib
import random
from email.message import EmailMessage

import docx as word
import openpyxl
import pptx
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pypdf import PdfWriter
from pypdf.annotations import FreeText, Text

from assistant.core.errors import WalledPageError
from tests.formats.samples import archive, docx, opendocument, paragraph, pdf, read, saved

OFFICE = "http://schemas.openxmlformats.org"
SPACES = (
    f'xmlns:w="{OFFICE}/wordprocessingml/2006/main" xmlns:a="{OFFICE}/drawingml/2006/main" '
    f'xmlns:r="{OFFICE}/officeDocument/2006/relationships" xmlns:d="{OFFICE}/drawingml/2006/diagram" '
    f'xmlns:mc="{OFFICE}/markup-compatibility/2006" xmlns:v="urn:schemas-microsoft-com:vml"'
)


def power_in_a_cell():
    book = openpyxl.Workbook()
    book.active["A1"] = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "-6"), " g")
    return saved(book.save)


def power_on_a_slide():
    deck = pptx.Presentation()
    line = deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text_frame.paragraphs[0]
    for text in ("10", "-6", " g"):
        line.add_run().text = text
    line.runs[1].font._element.set("baseline", "30000")
    return saved(deck.save)


RAISED_RUN = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>-6</w:t></w:r>'
RAISED_STYLE = '<t:style t:name="up"><t:text-properties t:text-position="super 58%"/></t:style>'
POWERS = {
    "a.html": lambda: "<p>10<sup>-6</sup> g</p>",
    "a.docx": lambda: docx(f"<w:p><w:r><w:t>10</w:t></w:r>{RAISED_RUN}<w:r><w:t> g</w:t></w:r></w:p>"),
    "a.odt": lambda: opendocument(
        "text", '<t:p>10<t:span t:style-name="up">-6</t:span> g</t:p>', RAISED_STYLE
    ),
    "a.rtf": lambda: r"{\rtf1 10{\super -6} g}",
    "b.rtf": lambda: r"{\rtf1 10\super -6\nosupersub  g}",
    "a.pdf": lambda: pdf(b"(10) Tj /F1 7 Tf (-6) Tj /F1 12 Tf ( g) Tj"),
    "a.xlsx": power_in_a_cell,
    "a.pptx": power_on_a_slide,
}


@pytest.mark.parametrize("name", POWERS)
def test_an_exponent_does_not_join_its_base(name):
    assert "10^-6 g" in read(POWERS[name](), name).text


def test_other_raised_text():
    page = "<p>On the 5<sup>th</sup>, 2<sup>n</sup> tiles covered 9 m<sup>2</sup> in 2019.<sup>3</sup></p>"
    assert read(page, "a.html").text == "On the 5th, 2^n tiles covered 9 m² in 2019.^3"


BOX = f"<w:txbxContent>{paragraph('Mind the step.')}</w:txbxContent>"


@pytest.mark.parametrize(
    "shape",
    [
        f"<w:drawing>{BOX}</w:drawing>",
        f"<w:pict><v:shape><v:textbox>{BOX}</v:textbox></v:shape></w:pict>",
        f"<mc:AlternateContent><mc:Choice><w:drawing>{BOX}</w:drawing></mc:Choice>"
        f"<mc:Fallback><w:pict><v:shape><v:textbox>{BOX}</v:textbox></v:shape></w:pict></mc:Fallback></mc:AlternateContent>",
    ],
    ids=["new", "old", "both"],
)
def test_a_text_box_in_word_is_read_once(shape):
    body = f"<w:p {SPACES}><w:r><w:t>Welcome.</w:t></w:r><w:r>{shape}</w:r></w:p>"
    assert read(docx(body, paragraph("Goodbye.")), "a.docx").text == "Welcome.\n\nMind the step.\n\nGoodbye."


def test_text_boxes_and_notes_in_rtf():
    source = r"{\rtf1 Welcome{\footnote Or not.}{\v  spy}.{\shp{\*\shpinst{\shptxt Mind the step.}}}}"
    assert read(source, "a.rtf").text == "Welcome.\n\nNote: Or not.\n\nMind the step."


def test_a_diagram_keeps_what_hangs_from_what():
    names = {"0": "", "1": "Head", "2": "Cook", "3": "Porter"}
    points = "".join(
        f'<d:pt modelId="{n}"><a:p><a:r><a:t>{t}</a:t></a:r></a:p></d:pt>' for n, t in names.items()
    )
    links = "".join(f'<d:cxn srcId="{above}" destId="{below}"/>' for above, below in ("01", "12", "13"))
    members = {
        "word/document.xml": f'<w:document {SPACES}><w:body><w:p><w:r><w:drawing><d:relIds r:dm="x"/>'
        "</w:drawing></w:r></w:p></w:body></w:document>",
        "word/_rels/document.xml.rels": f'<Relationships xmlns="{OFFICE}/package/2006/relationships">'
        '<Relationship Id="x" Type="a/diagramData" Target="diagrams/data1.xml"/></Relationships>',
        "word/diagrams/data1.xml": f"<d:dataModel {SPACES}>{points}{links}</d:dataModel>",
        "word/media/scan.png": random.Random(0).randbytes(50_000),
    }
    document = read(archive(members), "a.docx")
    assert document.text.split("\n\n") == ["- Head", "- Head > Cook", "- Head > Porter"]
    assert document.notices == ("Not read: 1 picture.",)


def test_a_chart_keeps_its_unit_and_a_hidden_slide_its_number():
    deck, data = pptx.Presentation(), CategoryChartData(number_format="0%")
    data.categories = ["Bus", "Bike"]
    data.add_series("Share", [0.4, 0.15])
    hidden, shown = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    hidden.shapes.title.text = "Draft"
    hidden.element.set("show", "0")
    shown.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 900, 900, data)
    document = read(saved(deck.save), "a.pptx")
    assert document.text == "\f## Slide 2\n\n|  | Share |\n| --- | --- |\n| Bus | 40% |\n| Bike | 15% |"
    assert document.notices == ("Hidden slides were left out: 1.",)


def test_words_drawn_in_a_page():
    drawing = '<svg><text>Tank</text><text display="none">Spy</text><text>Pump</text></svg>'
    assert read(f"<p>The flow:</p>{drawing}", "a.html").text == "The flow:\n\nTank; Pump;"


def test_ticked_boxes():
    field = (
        '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:checked w:val="{}"/></w:checkBox></w:ffData>'
        '</w:fldChar></w:r><w:r><w:instrText> FORMCHECKBOX </w:instrText></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )
    drawn = '<w:r><w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr><w:t>þ</w:t></w:r>'
    boxes = (
        f"<w:p>{box}<w:r><w:t> Tea</w:t></w:r></w:p>" for box in (field.format(1), field.format(0), drawn)
    )
    assert read(docx(*boxes), "a.docx").text == "☑ Tea\n\n☐ Tea\n\n☑ Tea"
    items = '<ul><li><input type="checkbox" checked> Tea</li><li><input type="checkbox"> Jam</li></ul>'
    assert read(items, "a.html").text == "- ☑ Tea\n- ☐ Jam"


def test_comments_on_a_pdf():
    writer = PdfWriter(io.BytesIO(pdf("The rent is 700.")))
    writer.add_annotation(0, Text(rect=(300, 700, 320, 720), text="Now 750.", title_bar="Mo"))
    writer.add_annotation(0, FreeText(rect=(72, 600, 200, 620), text="Paid in May."))
    text = read(saved(writer.write), "a.pdf").text
    assert text == "The rent is 700.\n\nPaid in May.\n\n(Comment by Mo: Now 750.)"


def test_comments_in_word_and_no_hidden_text():
    document = word.Document()
    line = document.add_paragraph("The rent is 700.")
    line.add_run(" Spy").font.hidden = True
    document.add_comment(line.runs[0], text="Now 750.", author="Mo")
    assert read(saved(document.save), "a.docx").text == "The rent is 700.\n\n(Comment by Mo: Now 750.)"


def test_mail_is_read_as_a_mail_program_shows_it():
    mail = EmailMessage()
    mail.set_content("Open this in a browser.")
    mail.add_alternative("<p>Here is the gate.</p>", subtype="html")
    mail.add_attachment(b"\0", "image", "png", filename="gate.png", disposition="inline")
    mail.add_attachment("<p>It needs a hinge.</p>", subtype="html", disposition="inline")
    document = read(mail.as_bytes(), "a.eml")
    assert document.text == "Here is the gate.\n\nAttached, not read: gate.png\n\nIt needs a hinge."
    assert document.notices == ("Not read: 1 attachment.",)


@pytest.mark.parametrize(
    ("name", "cues"),
    [
        (
            "a.srt",
            "1\r\n00:01:05,000 --> 00:01:07,000\r\n<i>Prune in</i>\r\n\r\n2\r\n00:01:07,000 --> 00:01:09,000\r\n{\\an8}March &amp; May.\r\n",
        ),
        (
            "a.vtt",
            "WEBVTT\n\nNOTE draft\n\nx\n01:05.000 --> 01:07.000 line:0\nPrune in\n\n01:07.000 --> 01:09.000\nPrune in\nMarch<00:01:08.000><c> & May.</c>",
        ),
    ],
)
def test_subtitles_are_running_text(name, cues):
    assert read(cues, name).text == "## ▶ 1:05\n\nPrune in March & May."


def test_saved_web_archives():
    page = "<html><head><title>Café</title></head><body><p>It opens at señal time.</p></body></html>"
    mhtml = EmailMessage()
    mhtml.set_content(page, subtype="html", cte="quoted-printable")
    mhtml.add_related(b"\0", "image", "png")
    safari = plistlib.dumps({"WebMainResource": {"WebResourceData": page.encode()}}, fmt=plistlib.FMT_BINARY)
    for name, data in (("a.mhtml", mhtml.as_bytes()), ("a.webarchive", safari)):
        document = read(data, name)
        assert (document.url, document.title, document.text) == (
            f"file:///{name}",
            "Café",
            "It opens at señal time.",
        )


def test_noscript_is_read_only_where_it_is_the_page():
    def page(shown, instead):
        return read(f"<body><script></script>{shown}<noscript>{instead}</noscript></body>", "a.html").text

    assert (
        page("", "<p>Why does my kettle hum?</p><p>Descale it.</p>")
        == "Why does my kettle hum?\n\nDescale it."
    )
    assert (
        page("<p>Kettles hum when they are furred.</p>", "<p>Spy</p>") == "Kettles hum when they are furred."
    )
    with pytest.raises(WalledPageError):
        page("", "<p>This site works best with JavaScript.</p>")


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.org", "* Bees\n\n** Feed\n"),
        ("a.adoc", "= Bees\n\n== Feed\n"),
        ("a.rst", "====\nBees\n====\n\nFeed\n~~~~\n"),
        ("a.tex", "\\chapter{Bees}\n\\section*{Feed}"),
    ],
)
def test_headings_of_other_markups(name, source):
    assert read(source, name).text.strip() == "# Bees\n\n## Feed"


def test_the_first_of_several_chapters_is_not_the_title():
    assert read("# Bees\n\nHum.\n\n# Hens\n\nCluck.", "farm.md").title == "farm.md"


def test_a_daily_note_has_the_day_in_its_name():
    days = [read("Rain.", name).published for name in ("2024-03-05.md", "20240305 walk.txt", "2024-13-05.md")]
    assert days == ["2024-03-05", "2024-03-05", None]


@pytest.mark.parametrize(
    ("page", "is_cut"),
    [
        ("<html><body><p>The tide turns at", True),
        ("<html><head></head><body><p>The tide turns.</p>", True),
        ("<html><body><div><p>The tide turns.</p>", True),
        ("<html><title>Tides</title><div><p>The tide turns.</div>", False),
        ("<html><head></head><body><p>The tide turns.</body></html> served in 3 ms", False),
    ],
)
def test_a_page_that_breaks_off_says_so(page, is_cut):
    assert bool(read(page, "a.html").notices) == is_cut
