"""Removed text neither stays nor returns, whatever has happened to its file."""

import shutil

import pytest

from assistant.core.answers import Answer, Source
from assistant.core.errors import AssistantError
from assistant.library.identity import identity
from tests.library.test_importing import add, own  # noqa: F401
from tests.library.test_syncing import names, quick
from tests.store.support import erase

# ruff: noqa: F811

WILL = "The Stradivarius goes to cousin Perpetua after the auction."


@pytest.fixture
async def papers(own, tmp_path):
    (folder := tmp_path / "papers" / "legal").mkdir(parents=True)
    (folder / "will.md").write_text(WILL)
    (folder.parent / "recipe.md").write_text("Soak the beans overnight in cold water.")
    await add(own, folder.parent)
    return folder.parent


@pytest.fixture
def identities(tmp_path):
    if not identity(tmp_path):
        pytest.skip("this file system cannot tell a renamed file from a new one")


def cite(own, word):
    answer = Answer("See the note [1].", sources=[Source.of(1, own.library.lexical(word, 1)[0])])
    return own.say(own.conversations.create("Who?"), "Who?", answer)


def remove(own, name, ticking=False):
    return [mention.id for mention in erase(own.eraser, "removal", [str(name)], ticking=ticking)]


@pytest.mark.parametrize("synced", [True, False])
@pytest.mark.parametrize("name", ["legal/will.md", "old/testament.md", "old", "legal"])
def test_a_renamed_file_is_removed_by_any_of_its_names(own, papers, name, synced):
    turn = cite(own, "Perpetua")
    (papers / "legal/will.md").rename(papers / "legal/testament.md")
    (papers / "legal").rename(papers / "old")
    if synced:
        quick(own)
    assert remove(own, papers / name) == [turn]
    assert (quick(own), names(own), own.files_holding("Perpetua")) == ("", ["recipe.md"], [])


@pytest.mark.parametrize("by", ["path", "folder", "id"])
def test_a_deleted_file_is_removed_once(own, papers, by):
    turn, will = cite(own, "Perpetua"), papers / "legal/will.md"
    name = {"path": will, "folder": will.parent, "id": own.library.resolve(str(will)).id}[by]
    (outputs := own.path / "outputs/x").mkdir(parents=True)
    (outputs / "copy.txt").write_text(WILL)
    shutil.rmtree(will.parent)
    quick(own)
    assert (remove(own, name), own.files_holding("Perpetua")) == ([turn], [])
    with pytest.raises(AssistantError, match="no item"):
        remove(own, name)


def test_a_name_that_another_file_has_taken_is_that_files(own, papers):
    first, will = cite(own, "Perpetua"), papers / "legal/will.md"
    will.rename(papers / "first.md")
    quick(own)
    will.write_text("The harpsichord goes to nephew Barnaby before the sale.")
    quick(own)
    second = cite(own, "Barnaby")
    assert (remove(own, will), own.files_holding("Barnaby")) == ([second], [])
    assert remove(own, papers / "first.md") == [first]


def test_a_file_saved_under_a_new_name_is_offered_by_what_it_says(own, papers):
    turn = cite(own, "Perpetua")
    (papers / "final.md").write_text(f"{WILL}\n\nSigned.")
    (papers / "legal/will.md").unlink()
    quick(own)
    assert (remove(own, papers / "final.md", ticking=True), own.files_holding("Perpetua")) == ([turn], [])


@pytest.mark.parametrize("url", ["file:///never/added.md", "https://example.test/evicted"])
def test_copies_of_what_the_library_does_not_hold_can_be_removed(own, url):
    answer = Answer("See it [1].", sources=[Source(1, url, "Will", WILL)])
    turn = own.say(own.conversations.create("Who?"), "Who?", answer)
    with pytest.raises(AssistantError, match="no item"):
        remove(own, url[:-2])
    assert (remove(own, url), own.files_holding("Perpetua")) == ([turn], [])


def test_a_removed_folder_stays_out_under_a_new_name(own, papers, identities):
    remove(own, papers / "legal")
    (papers / "legal").rename(papers / "old")
    (papers / "old/codicil.md").write_text("And the bow.")
    assert (quick(own), names(own)) == ("", ["recipe.md"])


async def test_a_removed_file_stays_out_as_a_copy_until_it_is_added(own, papers):
    remove(own, papers / "legal/will.md")
    shutil.copy(papers / "legal/will.md", papers / "copy.md")
    assert (quick(own), names(own)) == ("", ["recipe.md"])
    await add(own, papers / "copy.md")
    (papers / "copy.md").write_text(f"{WILL} Signed.")
    assert (quick(own), names(own)) == ("", ["copy.md", "recipe.md"])


def test_a_new_file_is_not_taken_for_a_removed_one_that_was_deleted(own, papers):
    remove(own, papers / "legal/will.md")
    (papers / "legal/will.md").unlink()
    (papers / "legal/deeds.md").write_text("The field is ours.")
    assert (quick(own), names(own)) == ("", ["deeds.md", "recipe.md"])


def test_a_removed_link_stays_out(own, papers, tmp_path):
    (tmp_path / "far.md").write_text("Far away.")
    (papers / "link.md").symlink_to(tmp_path / "far.md")
    quick(own)
    remove(own, papers / "link.md")
    assert (quick(own), names(own)) == ("", ["recipe.md", "will.md"])


def test_an_added_folder_is_followed_when_it_is_renamed(own, papers, identities):
    remove(own, papers / "legal/will.md")
    binder = papers.rename(papers.with_name("binder"))
    (binder / "recipe.md").write_text("Boil the lentils.")
    assert f"is now {binder}" in quick(own)
    assert [(p.url, p.text) for p in own.library.lexical("beans lentils Perpetua", 5)] == [
        ((binder / "recipe.md").as_uri(), "Boil the lentils.")
    ]
    assert (quick(own), [folder.path for folder in own.library.places.folders()]) == ("", [str(binder)])


def test_a_backup_is_not_taken_for_the_folder_that_was_deleted(own, papers):
    shutil.copytree(papers, papers.with_name("backup"))
    shutil.rmtree(papers)
    assert "out of reach" in quick(own)
