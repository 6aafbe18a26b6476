import os

import pytest

from assistant.core.errors import AssistantError
from assistant.core.events import Notice, Progress, ignore
from assistant.library.importing import add_to_library
from assistant.web.fetch import Fetcher
from tests.store.support import Home
from tests.web.site import Site


@pytest.fixture
def own():
    with Home(allow_hosts="127.0.0.1") as home:
        yield home


@pytest.fixture
def notes(tmp_path):
    folder = tmp_path / "notes"
    (folder / "deep").mkdir(parents=True)
    (folder / "a.md").write_text("# Otters\nOtters swim.")
    (folder / "deep" / "b #1.txt").write_text("Comets orbit.", encoding="utf-16")
    (folder / ".hidden.md").write_text("Not this.")
    (folder / "backup.iso").write_bytes(b"\0")
    return folder


async def add(home, *targets, emit=ignore):
    fetcher = Fetcher(home.settings)
    try:
        return await add_to_library(home.library, home.vectors, fetcher, list(map(str, targets)), emit)
    finally:
        await fetcher.aclose()


def counts(report):
    return len(report.added + report.changed), len(report.unchanged), len(report.failed)


async def test_a_folder_is_indexed_past_its_bad_files(own, notes):
    (notes / "0.pdf").write_bytes(b"%PDF-1.4 broken")
    events = []
    report = await add(own, notes, notes / "a.md", notes / "absent.md", "", emit=events.append)
    assert counts(report) == (2, 0, 3)
    assert "no such file" in dict(report.failed)[str(notes / "absent.md")]
    assert own.vectors.pending() == 0
    assert own.vectors.nearest("comets orbit", 1)[0].text == "Comets orbit."
    assert events[-1] == Progress("Indexing passages", 2, 2)


async def test_only_what_changed_is_indexed_again(own, notes):
    await add(own, notes)
    os.utime(notes / "a.md", (1, 1))
    assert counts(await add(own, notes)) == (0, 2, 0)
    (notes / "a.md").write_text("Otters dive.")
    assert counts(await add(own, notes)) == (1, 1, 0)
    assert own.embedder.embedded == 3


async def test_an_interrupted_import_resumes(own, notes):
    def interrupt(event):
        if event.done == 1:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        await add(own, notes, emit=interrupt)
    assert counts(await add(own, notes)) == (1, 1, 0)
    assert own.embedder.embedded == 2


async def test_text_is_kept_when_the_model_is_away(own, notes):
    def away(texts):
        raise AssistantError("ollama", "Start Ollama.")

    own.embedder.documents = away
    events = []
    assert counts(await add(own, notes, emit=events.append)) == (2, 0, 0)
    assert isinstance(events[-1], Notice) and "Start Ollama" in events[-1].text
    assert own.library.lexical("otters", 1)


async def test_a_page_becomes_a_document_and_is_revalidated(own):
    with Site() as site:
        site.article("/shop", "Shop", "The kettle costs $10.", headers={"ETag": '"1"'})
        url = site.redirect("/old", "/shop")
        assert counts(await add(own, url, site.url + "/absent")) == (1, 0, 1)
        assert counts(await add(own, url)) == (0, 1, 0)
        site.article("/shop", "Shop", "The kettle costs $12.", headers={"ETag": '"2"'})
        assert counts(await add(own, url)) == (1, 0, 0)
    assert [item.origin for item in own.library.items()] == ["document"]
    assert "$12" in own.library.lexical("kettle", 1)[0].text


def write_zim(path, full_text):
    writer = pytest.importorskip("libzim.writer")

    class Article(writer.Item):
        def __init__(self, title, text):
            super().__init__()
            self.get_path = lambda: title.replace(" ", "_")
            self.get_title = lambda: title
            self.get_mimetype = lambda: "text/html"
            self.get_contentprovider = lambda: writer.StringProvider(
                f"<html><body><p>{text}</p></body></html>"
            )
            self.get_hints = lambda: {writer.Hint.FRONT_ARTICLE: True}

    with writer.Creator(path).config_indexing(full_text, "eng") as creator:
        creator.add_metadata("Title", "Small Wiki")
        creator.add_item(
            Article("Harbour Bridge", "The Harbour Bridge opened in 1932. Bradfield designed it.")
        )
        creator.add_item(Article("Otter", "Otters swim in rivers."))
    return path


@pytest.mark.parametrize(
    ("full_text", "question"),
    [(True, "Which famous thing was designed by Bradfield?"), (False, "What year did the bridge open?")],
)
async def test_a_zim_is_searched_in_place(own, tmp_path, full_text, question):
    file = write_zim(tmp_path / "wiki.zim", full_text)
    assert counts(await add(own, file)) == (1, 0, 0)
    found = own.library.zim_passages(question, 3)[0]
    assert (found.title, found.origin) == ("Harbour Bridge", "zim") and "1932" in found.text
    assert "1932" in found.text
    assert own.library.has(["zim"]) and own.embedder.embedded == 0 and own.files_holding("Bradfield") == []
    assert own.library.zim_passages('" AND (', 3) == own.library.lexical("articles", 3) == []

    own.library.archives.close(file.as_uri())
    file.unlink()
    notices = []
    assert own.library.zim_passages(question, 3, emit=notices.append) == []
    assert "is missing" in notices[0].text


async def test_a_broken_zim_is_listed(own, tmp_path):
    (tmp_path / "bad.zim").write_bytes(b"rubbish" * 100)
    assert "bad.zim" in (await add(own, tmp_path / "bad.zim")).failed[0][1]
