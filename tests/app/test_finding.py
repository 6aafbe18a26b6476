from assistant.app.finding import Match, find_in_library
from assistant.library.importing import add_to_library
from tests.library.test_crawling import Manual


def found(world, words):
    return {match.item.url.rpartition("/")[2]: match for match in find_in_library(world.services, words)}


def marked(match):
    return [text for text, matches in match.excerpt if matches]


def notes(world, folder, texts):
    folder.mkdir()
    for name, text in texts.items():
        (folder / name).write_text(text)
    world.services.library.places.add(str(folder), "folder")
    return folder


async def test_a_long_manual_crowds_out_no_file(world, tmp_path):
    texts = {
        "bill.txt": "The kiln's thermostat was replaced, as kilns need.",
        "diary.txt": "I fired the kiln.",
        "kiln.txt": "Bought in May.",
        "other.txt": "Otters swim.",
        "manual.md": "".join(f"## Step {n}\nLet the kiln cool for {n} minutes.\n" for n in range(700)),
    }
    notes(world, tmp_path / "notes", texts)
    assert next(iter(found(world, "kiln"))) == "kiln.txt" and len(found(world, "kiln")) == 4
    both = found(world, "the kiln thermostats")
    assert next(iter(both)) == "bill.txt" and marked(both["bill.txt"]) == ["kiln", "thermostat", "kilns"]
    assert len(found(world, "")) == 5 and found(world, '" OR *') == {}


async def test_it_shows_the_disk_as_it_is_now(world, tmp_path):
    folder = notes(world, tmp_path / "notes", {"a.txt": "Ask Perpetua.", "b.txt": "Perpetua has the van."})
    assert len(found(world, "Perpetua")) == 2
    (folder / "a.txt").write_text("Ask Lysander.")
    (folder / "b.txt").unlink()
    (folder / "c.txt").write_text("Lysander has the van.")
    assert (found(world, "Perpetua"), set(found(world, "Lysander"))) == ({}, {"a.txt", "c.txt"})


async def test_it_looks_inside_a_site(world):
    with Manual() as web:
        web.page("", "seals")
        web.page("seals", text="The gasket is made of cork.")
        world.restart(allow_hosts=web.url)
        own = world.services
        await add_to_library(own.library, own.vectors, own.fetcher, [f"{web.url}/docs/"], print, crawl=True)
    [_], [page] = find_in_library(own, ""), find_in_library(own, "gasket")
    assert (page.item.title, marked(page)) == ("seals", ["gasket"])


def test_an_excerpt_is_cut_around_the_match_in_any_script():
    long = Match(None, text="Filler words. " * 30 + "Herr Müller zahlt. " + "More. " * 60, words="mueller")
    assert marked(long) == ["Müller"] and long.excerpt[0] == long.excerpt[-1] == ("…", False)
    assert marked(Match(None, text="我们的锅炉坏了", words="锅炉")) == ["锅炉"]
