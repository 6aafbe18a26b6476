"""A stored passage keeps the page number and the day that its reader sees."""

import io
from datetime import date

from pypdf import PdfWriter

from assistant.core.answers import Source
from assistant.core.documents import Document
from assistant.core.filter import Filter
from tests.formats.samples import pdf, saved
from tests.library.test_importing import add, notes, own  # noqa: F401

# ruff: noqa: F811


async def test_a_page_is_cited_by_its_printed_number(own, notes):
    writer = PdfWriter(io.BytesIO(pdf("Preface.", "Newts hibernate.")))
    writer.set_page_label(0, 1, "/r", start=8)
    (notes / "newts.pdf").write_bytes(saved(writer.write))
    await add(own, notes)
    source = Source.of(1, own.library.lexical("hibernate", 1)[0])
    assert (source.page, source.page_label) == (2, "ix") and "page ix" in source.reference


async def test_a_cached_pdf_keeps_its_printed_numbers_when_it_is_added(own):
    own.library.settings = own.settings.model_copy(update={"offline": True})
    url = "https://example.test/newts.pdf"
    own.library.keep(Document(url, "Newts", "Preface.\fNewts hibernate.", page_labels=("viii", "ix")), "web")
    await add(own, url)
    [found] = own.library.lexical("hibernate", 1)
    assert (found.origin, found.page_label) == ("document", "ix")


async def test_each_message_in_a_mailbox_has_its_own_day(own, notes):
    message = "From a@b Tue Mar  5 10:00:00 2024\nSubject: Rent\nDate: 5 Mar {} 10:00 +0000\n\nIt is {}.\n\n"
    (notes / "rent.mbox").write_text(message.format(2021, 700) + message.format(2024, 820))
    await add(own, notes)
    assert own.library.lexical("700", 1)[0].published == "2021-03-05"
    for search in (own.library.lexical, own.vectors.nearest):
        found = search("rent", 9, within=Filter(since=date(2023, 1, 1)))
        assert [p.published for p in found if p.title == "rent.mbox"] == ["2024-03-05"]
