import pytest

from assistant.core.documents import Document
from assistant.core.errors import UsageError
from assistant.core.events import ignore


@pytest.fixture
def quotes(world, tmp_path):
    (folder := tmp_path / "work").mkdir()
    (folder / "a.txt").write_text(
        "The price of the roof is 4,100 pounds, payable to the secretary of the club."
    )
    (folder / "b.txt").write_text(
        "The price of the roof is 4,100 pounds, payable to the treasurer of the club."
    )
    world.services.library.places.add(str(folder), "folder")
    return folder


async def titles(world, query, *, local=False, sites=(), paths=(), since=None):
    within = world.services.filter(sites, paths, since)
    return {source.title for source in await world.services.search(query, ignore, local=local, within=within)}


async def test_a_search_syncs_first_and_keeps_to_the_file_that_is_chosen_or_named(world, quotes):
    assert await titles(world, "price of the roof", local=True) == {"a.txt", "b.txt"}
    assert await titles(world, "price of the roof", paths=["a.txt"]) == {"a.txt"}
    (quotes / "b.txt").rename(quotes / "c.txt")
    assert await titles(world, "What is the price in c.txt?") == {"c.txt"}
    assert not world.site.requests


async def test_a_turn_keeps_to_its_filter(world, quotes):
    world.model.say("The price of the roof is 4,100 pounds [1].")
    within = world.services.filter((), [str(quotes / "b.txt")], None)
    assert [s.title for s in (await world.ask("What is the price?", within=within)).sources] == ["b.txt"]


async def test_pages_are_limited_by_site_and_date(world):
    question = "Tarn Bridge Edith Marlow"
    assert await titles(world, question, sites=["127.0.0.1"], since="2024") == {"Tarn Bridge"}
    assert await titles(world, question, since="2024-06") == set()
    assert await titles(world, question, sites=["example.test"]) == set()


@pytest.mark.parametrize("typed", ["https://www.example.org/quäy/", "example.org/qu%C3%A4y/intro.html"])
async def test_a_space_made_from_a_section_keeps_to_it(world, typed):
    for place in (
        "example.org/qu%C3%A4y",
        "example.org/quäy/vhf",
        "example.org/quäyside",
        "a.example.org/quäy/",
    ):
        world.services.library.keep(Document(f"https://{place}", place, f"Radio at {place}."), "document")
    space = await world.services.save_space("quay", None, [typed], None, ignore)
    assert space.sites == ("example.org/quäy",)
    found = await world.services.search("radio", ignore, local=True, space="quay")
    assert {source.title for source in found} == {"example.org/qu%C3%A4y", "example.org/quäy/vhf"}
    with pytest.raises(UsageError, match="not in the space"):
        space.limit(world.services.filter(["example.org"], (), None))
