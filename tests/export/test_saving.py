import docx
import pytest
from lxml import html
from markdown_it import MarkdownIt

from assistant.core.answers import Answer, Claim, Source
from assistant.core.errors import UsageError
from assistant.export.saving import save

TAGS = '<script>alert(1)</script> <img src="http://127.0.0.1/x"> ![a](http://127.0.0.1/y)'
SOURCE = Source(
    1,
    'http://127.0.0.1/a b"><i>',
    f"Bridges {TAGS}\uffff",
    f"It opened in 1932. It is long. {TAGS}",
    "2024-05-01",
)
ANSWER = Answer(
    f"# Tarn\n\nIt opened in 1932 [1]. It is **long** [1].\n\n{TAGS}\n\n"
    "| A | B |\n|---|---|\n| 1 | `x[1]` |\n\n1. One\n2. Two\n\n```\n<b>ls</b>\n```",
    sources=[SOURCE],
    claims=[
        Claim(text, [1], True, text, verdict="supported") for text in ("It opened in 1932.", "It is long.")
    ],
)


def test_a_page_is_listed_with_its_title_once(tmp_path):
    source = Source(1, "http://127.0.0.1/tarn", "Tarn history", "It opened.", "2024-05-01")
    save(Answer("It opened [1].", sources=[source]), tmp_path / "a.md")
    assert (
        (tmp_path / "a.md")
        .read_text()
        .endswith("1. Tarn history (published 2024-05-01) <http://127.0.0.1/tarn>\n")
    )


def test_each_citation_of_the_page_opens_its_own_quote(tmp_path):
    save(ANSWER, tmp_path / "r.HTML")
    page = html.parse(tmp_path / "r.HTML").getroot()
    opened = [page.get_element_by_id(target)[0].text for target in page.xpath("//button/@popovertarget")]
    assert opened == ["It opened in 1932.", "It is long."]
    assert not page.xpath("//script | //img | //i | //b")
    assert "<script>alert(1)</script>" in page.text_content()
    assert "published 2024-05-01" in page.text_content()


def test_markdown_keeps_tags_as_text(tmp_path):
    save(ANSWER, tmp_path / "r.md")
    page = html.fromstring(MarkdownIt().render((tmp_path / "r.md").read_text("utf-8")))
    assert not page.xpath("//script | //img | //i | //b")
    assert f"Bridges {TAGS}" in page.text_content()


def test_word_gets_headings_tables_and_sources(tmp_path):
    save(ANSWER, tmp_path / "r.docx")
    document = docx.Document(tmp_path / "r.docx")
    paragraphs = [(paragraph.style.name, paragraph.text) for paragraph in document.paragraphs]
    assert paragraphs[:2] == [("Title", "Tarn"), ("Normal", "It opened in 1932 [1]. It is long [1].")]
    assert {("List", "2. Two"), ("Normal", "<b>ls</b>"), ("Heading 1", "Sources")} <= set(paragraphs)
    assert [cell.text for cell in document.tables[0].rows[1].cells] == ["1", "x[1]"]
    assert TAGS in paragraphs[-1][1]


@pytest.mark.parametrize(("name", "cause"), [("r.pdf", "must end in"), ("absent/r.md", "folder that exists")])
def test_a_bad_destination_is_named(tmp_path, name, cause):
    with pytest.raises(UsageError, match=cause):
        save(ANSWER, tmp_path / name)
