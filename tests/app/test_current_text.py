"""A search gives what the files say now, and can look in files that were never added."""

import os

import pytest

from assistant.core.events import ignore
from assistant.library import syncing
from assistant.library.importing import add_to_library
from assistant.serve.isolation import isolated_services
from tests.store.support import erase

BEFORE, AFTER = "The choir meets in room 14.", "The choir meets in room 62."


@pytest.fixture
async def rota(world, tmp_path):
    (folder := tmp_path / "hall").mkdir()
    (folder / "rota.md").write_text(BEFORE)
    (folder / "keys.md").write_text("Gus has the keys.")
    services = world.services
    await add_to_library(services.library, services.vectors, services.fetcher, [str(folder)], ignore)
    return folder / "rota.md"


@pytest.fixture(params=["owner", "incognito", "isolated"])
async def reader(request, world, rota):
    if request.param == "isolated":
        yield (isolated := isolated_services(world.services.settings, documents=True))
        await isolated.aclose()
    else:
        world.restart(incognito=request.param == "incognito")
        yield world.services


async def found(services, *paths, query="Where does the choir meet?"):
    within = services.filter((), list(map(str, paths)), None)
    sources = await services.search(query, ignore, local=True, within=within)
    return {(source.url.rpartition("/")[2], source.text) for source in sources if "choir" in source.text}


async def test_edits_renames_and_deletions_show_at_once(reader, rota):
    assert await found(reader) == {("rota.md", BEFORE)}
    before = rota.stat()
    rota.write_text(AFTER)
    os.utime(rota, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert await found(reader) == {("rota.md", AFTER)}
    assert reader.vectors.nearest("choir room", 1)[0].text == AFTER
    rota = rota.rename(rota.with_name("week.md"))
    assert await found(reader) == {("week.md", AFTER)}
    rota.unlink()
    assert await found(reader) == set()


async def test_a_changed_file_is_read_however_large(reader, rota, monkeypatch):
    monkeypatch.setattr(syncing, "_QUICK_BYTES", 1)
    rota.write_text(AFTER)
    assert await found(reader) == {("rota.md", AFTER)}


async def test_a_search_that_was_not_announced_is_current_too(reader, rota):
    rota.write_text(AFTER)
    assert [passage.text for passage in reader.research.library.lexical("choir", 5)] == [AFTER]


async def test_a_running_server_loses_what_the_owner_removes(world, rota):
    owner, isolated = world.services, isolated_services(world.services.settings, documents=True)
    rota.with_name("keys.md").write_text("Ida has the keys.")
    assert await found(isolated) == {("rota.md", BEFORE)}
    erase(owner.eraser, "removal", [str(rota)])
    assert await found(isolated) == set()
    await isolated.aclose()


async def test_a_locked_file_answers_only_while_it_looks_the_same(world, rota, monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(syncing, "digest", locked)
        rota.chmod(0o600)
        assert await found(world.services) == {("rota.md", BEFORE)}
        rota.write_text(f"{AFTER} ")
        assert await found(world.services) == set()
    assert await found(world.services) == {("rota.md", AFTER)}


@pytest.mark.parametrize("incognito", [False, True])
async def test_a_path_that_was_never_added_is_searched_and_not_kept(world, rota, tmp_path, incognito):
    (away := tmp_path / "away").mkdir()
    (tour := away / "tour.md").write_text(text := "On tour the choir meets in the crypt.")
    world.restart(incognito=incognito)
    services = world.services
    assert await found(services, tour) == await found(services, away) == {("tour.md", text)}
    assert services.vectors.nearest("tour crypt", 1)[0].text == text
    both = {("tour.md", text), ("rota.md", BEFORE)}
    assert await found(services, away, rota) == await found(services, tmp_path) == both
    assert await found(services) == {("rota.md", BEFORE)}
    assert [folder.path for folder in services.library.places.folders()] == [str(rota.parent)]
    assert services.library.lexical("crypt", 1) == []


async def test_a_removed_file_is_searched_only_when_it_is_named(world, rota, tmp_path):
    erase(world.services.eraser, "removal", [str(rota)])
    assert await found(world.services, rota.parent) == await found(world.services, tmp_path) == set()
    assert await found(world.services, rota) == {("rota.md", BEFORE)}
    assert await found(world.services) == set()
