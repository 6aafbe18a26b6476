import os
import re
import shutil
from datetime import date

import pytest

from assistant.core.documents import Document
from assistant.core.errors import AssistantError, UsageError
from assistant.core.events import Notice, ignore
from assistant.core.filter import Filter
from assistant.library import syncing
from assistant.library.importing import sync_library
from assistant.library.scope import make_filter, named_in
from assistant.store.migrations import MIGRATIONS
from tests.library.test_importing import add, notes, own  # noqa: F401
from tests.store.support import erase

# ruff: noqa: F811


def names(home):
    return sorted(item.url.rpartition("/")[2] for item in home.library.items())


def quick(home):
    events = []
    syncing.sync_briefly(home.library, events.append)
    return " ".join(event.text for event in events if isinstance(event, Notice))


async def test_edits_new_files_renames_and_deletions_are_picked_up(own, notes):
    (notes / "old.md").write_text("Gone soon.")
    await add(own, notes)
    (notes / "a.md").write_text("Otters dive.")
    (notes / "new.md").write_text("Yeast rises.")
    (notes / "deep" / "b #1.txt").rename(notes / "halley.txt")
    (notes / "old.md").unlink()
    report = await sync_library(own.library, own.vectors, ignore)
    assert [len(part) for part in (report.added, report.changed, report.renamed, report.removed)] == [1] * 4
    assert (names(own), own.embedder.embedded) == (["a.md", "halley.txt", "new.md"], 5)
    assert own.library.lexical("halley", 1)[0].title == own.vectors.nearest("comets orbit", 1)[0].title
    assert own.library.lexical("deep", 1) == []
    assert own.library.places.folders()[0].summary == "3 documents"


@pytest.mark.parametrize("mount_point", [False, True])
async def test_an_unplugged_drive_is_not_a_deletion(own, notes, mount_point):
    await add(own, notes)
    (notes.parent / "drawer").mkdir()
    notes.rename(notes.parent / "drawer" / "drive")
    if mount_point:
        notes.mkdir()
    assert "out of reach" in quick(own) and len(names(own)) == 2


async def test_an_emptied_folder_is(own, notes):
    await add(own, notes)
    shutil.rmtree(notes / "deep")
    for file in notes.iterdir():
        file.unlink()
    assert (quick(own), names(own)) == ("", [])


async def test_a_single_file_is_followed(own, notes):
    await add(own, notes / "a.md")
    (notes / "a.md").rename(notes / "z.md")
    assert (quick(own), names(own)) == ("", ["z.md"])
    (notes / "z.md").write_text("Beavers build.")
    assert not quick(own) and own.library.lexical("beavers", 1)


async def test_gitignore_is_honoured_and_the_rest_is_counted(own, notes):
    (notes / ".gitignore").write_text("*.txt\nbuild/\n")
    (notes / "build").mkdir()
    for name in ("build/x.md", "setup.exe", "deep/keep.txt"):
        (notes / name).write_text("Text.")
    (notes / "deep/.gitignore").write_text("!keep.txt")
    report = await add(own, notes)
    assert names(own) == ["a.md", "keep.txt"]
    assert report.left_out[".exe"] == report.left_out["in .gitignore"] == 1
    (notes / ".gitignore").write_text("*.md")
    quick(own)
    assert names(own) == ["b%20%231.txt", "keep.txt"]


async def test_a_large_change_is_left_pending(own, notes, monkeypatch):
    await add(own, notes)
    monkeypatch.setattr(syncing, "_QUICK_BYTES", 10)
    (notes / "long.md").write_text("More than ten bytes.")
    assert "1 new file" in quick(own)
    assert len((await sync_library(own.library, own.vectors, ignore)).added) == 1


async def test_what_is_removed_stays_out_until_it_is_added_again(own, notes):
    await add(own, notes)
    erase(own.eraser, "removal", [str(notes / "a.md"), str(notes / "deep")])
    assert (quick(own), names(own)) == ("", [])
    await add(own, notes)
    assert len(names(own)) == 2
    erase(own.eraser, "removal", [str(notes)])
    assert (quick(own), names(own), own.files_holding(str(notes))) == ("", [], [])


async def test_removal_reaches_attachments(own, notes):
    (notes / "a.md").write_text(secret := "The safe behind the Vermeer opens with 48213.")
    await add(own, notes)
    turn = own.say(own.conversations.create("Hello"), "Hello")
    own.store.change(
        "UPDATE turns SET attachments = ? WHERE id = ?", f'{{"files": [], "piped": "{secret}"}}', turn
    )
    erase(own.eraser, "removal", [str(notes / "a.md")])
    assert own.files_holding("Vermeer") == []


async def test_searches_keep_within_a_filter(own, notes):
    os.utime(notes / "a.md", (1e9, 1e9))
    await add(own, notes)
    own.keep("page", "Otters and comets.")
    own.vectors.catch_up(ignore)
    for within, titles in [
        (make_filter(own.store, paths=["deep"]), {"b #1.txt"}),
        (
            make_filter(own.store, paths=[notes / "a.md"], sites=["https://www.Example.test/"]),
            {"Otters", "page"},
        ),
        (make_filter(own.store, since="7d"), {"b #1.txt"}),
        (Filter(sites=("ample.test",)), set()),
    ]:
        for search in (own.library.lexical, own.vectors.nearest):
            assert {p.title for p in search("otters comets", 5, within=within)} == titles
    assert own.library.lexical("September 2001", 5)[0].title == "Otters"
    assert make_filter(own.store, since="2024-3").since == date(2024, 3, 1)
    with pytest.raises(UsageError, match="year first"):
        make_filter(own.store, since="01/02/2024")
    with pytest.raises(AssistantError, match="not in the library"):
        make_filter(own.store, paths=["eep"])


async def test_names_in_a_message(own, notes):
    await add(own, notes)
    for message, paths in {
        "What is in A.md?": ["a.md"],
        "See deep/b #1.txt.": ["deep/b #1.txt"],
        "Look in deep/ please": ["deep"],
        "How deep is data.md, or a.mdx, or https://x.test/a.md?": [],
    }.items():
        assert named_in(own.store, message) == tuple(str(notes / path) for path in paths)


async def test_a_linked_folder_is_read_once_and_goes_with_its_link(own, notes, tmp_path):
    (far := tmp_path / "far").mkdir()
    (far / "moss.md").write_text("Moss likes shade.")
    for link, target in (
        (notes / "link", far),
        (far / "loop", far),
        (far / "back", notes),
        (notes / "up", tmp_path),
    ):
        link.symlink_to(target)
    await add(own, notes)
    assert names(own).count("moss.md") == 1
    (notes / "link").unlink()
    report = await sync_library(own.library, own.vectors, ignore)
    assert "moss.md" not in names(own) and report.left_out["links to a folder above"] == 1


async def test_files_that_a_release_read_are_read_again(own, notes):
    (notes / "bank.csv").write_text("2025-01-02,Coal,-8.10\n2025-01-03,Vet,-4.50\n")
    await add(own, notes)
    stored = own.library.lookup((notes / "bank.csv").as_uri())
    with own.library.store.transaction() as db:
        db.execute("UPDATE contents SET text = 'As it was read then.' WHERE document = ?", (stored.id,))
        db.execute("UPDATE files SET signature = substr(signature, 1, instr(signature, ':') - 1)")
        db.execute(re.search("UPDATE files[^;]*", MIGRATIONS[11])[0])
    report = await sync_library(own.library, own.vectors, ignore)
    assert report.changed == [str(notes / "bank.csv")] and "Coal" in own.library.document(stored.id).text


async def test_a_saved_page_is_read_again_after_the_readers_improved(own, notes):
    (page := notes / "man.html").write_text("<title>Tool</title><p>The tool has a quiet option.</p>")
    await add(own, notes)
    kept = own.library.keep(Document(page.as_uri(), "Tool", "Most of it was lost."), "document")
    own.library.store.change(re.search("UPDATE files[^;]*", MIGRATIONS[17])[0])
    report = await sync_library(own.library, own.vectors, ignore)
    assert (len(report.changed), "quiet option" in own.library.document(kept).text) == (1, True)
