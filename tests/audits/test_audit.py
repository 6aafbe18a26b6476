"""Whole audits, of drafts in each format, against a loopback web."""

import io
import json
import zipfile

import docx
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from lxml import html
from pypdf import PdfWriter
from pypdf.annotations import Link

from assistant.audits import papers, results
from assistant.audits.audit import audit
from assistant.audits.drafts import Draft, fetch_draft, read_draft
from assistant.core.approval import refuse
from assistant.core.errors import AssistantError
from assistant.core.events import Progress
from assistant.web.providers import openalex
from assistant.web.providers.scholarly import Pace
from tests.formats import samples

OPENED, BORN = "The Tarn Bridge opened in 1932.", "Edith Marlow was born in Kendal."
FINDING = "Ginger tea shortened colds by two days."


@pytest.fixture(autouse=True)
def indexes(world, monkeypatch):
    """Crossref, OpenAlex and the DOI resolver are the loopback site."""
    monkeypatch.setattr("assistant.audits.addresses.RESOLVER", f"{world.site.url}/doi")
    for module, name, path in ((papers, "CROSSREF", "crossref"), (openalex, "ENDPOINT", "openalex")):
        monkeypatch.setattr(module, name, f"{world.site.url}/{path}")
        monkeypatch.setattr(module, "PACE", Pace(0))


async def run(world, draft):
    draft = Draft.of(draft) if isinstance(draft, str) else draft
    return await audit(world.services, draft, world.events.append, refuse)


def outcomes(found):
    return [(claim.text, claim.outcome, claim.cited) for finding in found.checked for claim in finding.claims]


def commented(content):
    """Each comment's text, by the words that it is on."""
    document, marked, current = docx.Document(io.BytesIO(content)), {}, set()
    for element in document.element.body.iter():
        if element.tag == qn("w:commentRangeStart"):
            current.add(int(element.get(qn("w:id"))))
        elif element.tag == qn("w:commentRangeEnd"):
            current.remove(int(element.get(qn("w:id"))))
        elif element.tag == qn("w:t"):
            marked |= {number: marked.get(number, "") + element.text for number in current}
    return {words: document.comments.get(number).text for number, words in sorted(marked.items())}


async def test_each_sentence_is_judged_by_its_own_source(world, encoders):
    bridge, designer, gone = world.bridge, world.designer, f"{world.site.url}/gone"
    closed = world.site.serve("/closed", "", status=403)
    found = await run(
        world,
        f"# Notes\n\nThe Tarn Bridge [opened in 1932]({bridge}#history). My secret plan is to see it.\n"
        f"The Tarn Bridge opened in 1957.[^1] {BORN}[^1] It is grey ({gone}, {closed}).\n\n"
        f"![Plan]({world.site.url}/plan.png) {BORN} <{designer}>\n\n[^1]: {bridge}",
    )
    claims = results.as_answer(found).to_json()["claims"]
    assert [(c["verdict"], c.get("cited"), c.get("source_state"), c.get("outcome")) for c in claims] == [
        ("supported", f"{bridge}#history", "read", "supported"),
        ("unsupported", None, None, None),
        ("contradicted", bridge, "read", "contradicted"),
        ("unsupported", bridge, "read", "not in that source"),
        ("unsupported", gone, "dead", "source dead"),
        ("unsupported", closed, "dead", "source not read"),
        ("supported", designer, "read", "supported"),
    ]
    assert OPENED in claims[2]["quote"]
    assert [found.sources[n - 1].url for n in claims[-1]["sources"]] == [designer]
    assert sorted(request.target for request in world.site.requests) == [
        "/bridge",
        "/closed",
        "/gone",
        "/marlow",
    ]
    assert world.model.requests == []
    assert Progress("Reading the sources", 4, 4) in world.events
    assert "1957.[^1] [contradicted]" in results.as_markdown(found)


@pytest.mark.parametrize(
    ("updates", "flagged", "outcome", "reason"),
    [
        ([{"type": "retraction"}], False, "paper retracted", "retracted, according to Crossref"),
        ([], True, "paper retracted", "retracted, according to OpenAlex"),
        ([{"type": "correction"}], False, "supported", ""),
    ],
)
@pytest.mark.parametrize("by_doi", [True, False])
async def test_a_retracted_paper_supports_nothing(world, updates, flagged, outcome, reason, by_doi):
    work = {"title": ["Ginger"], "abstract": f"<jats:p>{FINDING}</jats:p>", "updated-by": updates}
    world.site.serve("/crossref/10.1000/tea", json.dumps({"message": work}))
    world.site.serve("/openalex/doi:10.1000/tea", json.dumps({"id": world.bridge, "is_retracted": flagged}))
    world.site.serve("/doi/10.1000/tea", "", status=403)
    head = '<meta name="citation_doi" content="10.1000/tea"><meta name="citation_author" content="A. Lind">'
    page = world.site.serve("/paper", f"<html><head>{head}</head><body><p>{FINDING}</p></body></html>")
    found = await run(world, f"{FINDING[:-1]} ({'doi:10.1000/tea' if by_doi else page}).")
    [claim] = found.checked[0].claims
    assert (claim.outcome, claim.reason, claim.supported, claim.quote) == (
        outcome,
        reason,
        not reason,
        FINDING,
    )
    assert not any("inger" in request.target for request in world.site.requests)


async def test_indexes_that_fail_and_a_doi_that_does_not_exist_are_named(world):
    for path in ("/crossref/10.1000/x", "/openalex/doi:10.1000/x"):
        world.site.serve(path, "", status=500)
    found = await run(world, f"{FINDING} doi:10.1000/x")
    assert found.tally == {"source dead": 1}
    assert "not known whether 10.1000/x was retracted" in found.notices[0]


@pytest.mark.parametrize(
    ("draft", "settings", "message"), [(OPENED, {}, "cites no"), ("It is. {}", {"offline": True}, "offline")]
)
async def test_an_audit_that_cannot_start_says_why(world, draft, settings, message):
    world.restart(**settings)
    with pytest.raises(AssistantError, match=message):
        await run(world, draft.format(world.bridge))


async def test_a_draft_cannot_reach_a_private_address(world):
    world.restart(allow_hosts=())
    assert (await run(world, f"{OPENED} {world.bridge}")).tally == {"source not read": 1}
    assert world.site.requests == []


async def test_a_published_article_with_notes(world):
    article = world.site.serve(
        "/article",
        f"""<html><body><nav><a href="/menu">Menu</a></nav><article><h1>Tarn</h1>
        <p>The Tarn Bridge <a href="bridge">opened <em>in</em> 1932</a>.
        {BORN}<sup class="reference" id="r1"><a href="#n1">[1]</a></sup></p>
        <ol class="references"><li id="n1"><a href="#r1">^</a> <a href="/marlow">A life</a>, 2001.</li></ol>
        </article></body></html>""",
    )
    found = await run(world, await fetch_draft(world.services.fetcher, article))
    assert outcomes(found) == [(OPENED, "supported", world.bridge), (BORN, "supported", world.designer)]


async def test_a_pdf_s_links_and_references(world, tmp_path):
    lines = f"{OPENED} Nobody cited this.\n{BORN[:-1]} [1].\n \n[1] A life. {world.designer}"
    writer = PdfWriter(io.BytesIO(samples.pdf(lines)))
    writer.add_annotation(0, Link(rect=(72, 716, 160, 732), url=world.bridge))
    writer.write(path := tmp_path / "draft.pdf")
    found = await run(world, read_draft(path))
    assert outcomes(found) == [(OPENED, "supported", world.bridge), (BORN, "supported", world.designer)]


async def test_a_source_s_name_in_a_pdf_is_no_part_of_the_claim(world, tmp_path):
    writer = PdfWriter(io.BytesIO(samples.pdf(f"{OPENED[:-1]} (Daily Test).")))
    writer.add_annotation(0, Link(rect=(240, 716, 400, 732), url=world.bridge))
    writer.write(path := tmp_path / "draft.pdf")
    assert outcomes(await run(world, read_draft(path))) == [(OPENED, "supported", world.bridge)]


async def test_html_that_leaves_out_its_body_tag(world, tmp_path):
    path = tmp_path / "draft.html"
    path.write_text(
        f'<!doctype html><title>Mine</title><article><p><a href="{world.bridge}">{OPENED}</a></p>'
    )
    assert outcomes(await run(world, read_draft(path))) == [(OPENED, "supported", world.bridge)]


async def test_a_word_file_gets_its_comments_and_keeps_its_text(world, tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("I went there. The Tarn Bridge ")
    link = document.part.relate_to(world.bridge, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    words = "<w:r><w:t>opened in 1932</w:t></w:r>"
    paragraph._p.append(parse_xml(f'<w:hyperlink {nsdecls("w", "r")} r:id="{link}">{words}</w:hyperlink>'))
    paragraph.add_run(f". {BORN[:-1]} [1]. That is all.").bold = True
    document.add_paragraph(f"[1] {world.site.url}/gone")
    document.save(path := tmp_path / "draft.docx")
    content = results.as_file(await run(world, read_draft(path)), ".docx")
    comments = commented(content)
    assert comments[OPENED[:-1]] == f"Supported.\nThe source: “{OPENED}”\n{world.bridge}"
    assert comments[BORN[:-1]].startswith("Source dead")
    saved = docx.Document(io.BytesIO(content)).paragraphs[0]
    assert saved.text == paragraph.text
    assert all(run.bold for run in saved.runs if "Kendal" in run.text or "all" in run.text)
    (again := tmp_path / "marked.docx").write_bytes(content)
    assert read_draft(again).text.split() == read_draft(path).text.split()


async def test_saved_files_show_each_outcome_and_run_nothing(world):
    trap = "<script>alert(1)</script>"
    found = await run(
        world,
        f"**The Tarn Bridge** opened in 1932.[^1] {trap} [It](javascript:go) ⸢0⸣ fell ({world.site.url}/gone).\n\n"
        f"| Name | Born |\n|---|---|\n| Marlow | Kendal <{world.designer}> |\n\n[^1]: {world.bridge}",
    )
    page = html.fromstring(results.as_file(found, ".html"))
    assert page.xpath("//script|//img|//a[starts-with(@href, 'javascript')]") == []
    assert "".join(page.xpath("//mark[@class='sound']/text()")) == f"{OPENED}[^1]"
    assert len(page.xpath("//details")) == 3
    assert f"[^1]: {world.bridge}" in page.text_content()
    word = results.as_file(found, ".docx")
    assert {OPENED[:-1], "Kendal"} <= set(commented(word))
    assert world.bridge in zipfile.ZipFile(io.BytesIO(word)).read("word/document.xml").decode()
