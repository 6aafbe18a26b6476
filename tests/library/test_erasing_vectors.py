import shutil
from pathlib import Path

import numpy as np
import pytest

from assistant.core.events import ignore
from assistant.library import similarity
from assistant.library.chroma import ChromaIndex
from tests.library.test_vectors import any_graph_is_asked, in_graph  # noqa: F401
from tests.store.support import Home, erase


class Scattered:
    """No two vectors share a run of bytes."""

    model, embedded = "scattered", 0

    def query(self, text):
        return np.random.default_rng(list(text.encode())).normal(size=64).tolist()

    def documents(self, texts):
        self.embedded += len(texts)
        return list(map(self.query, texts))


@pytest.fixture
def own():
    with Home(Scattered()) as home:
        for number in range(30):
            home.keep(f"n{number}", f"Note {number}.")
        home.vectors.catch_up(ignore)
        yield home


def bytes_of(home, name):
    """Part of its vector, as SQLite and as Chroma would hold it."""
    [passage] = home.library.passages([home.library.resolve(f"https://example.test/{name}").id])
    [vector] = similarity.unpacked([similarity.read(home.store, "passage_vectors", [passage.id])[passage.id]])
    return [vector[20:30].astype(kind).tobytes() for kind in ("<f2", "<f4")]


def holding(home, parts):
    return {file for part in parts for file in home.files_holding(part)}


def remove(home, *names):
    erase(home.eraser, "removal", [f"https://example.test/{name}" for name in names])


def test_a_removal_erases_its_vectors_and_leaves_the_graph_standing(own):
    parts = [*bytes_of(own, "n0"), *bytes_of(own, "n29")]
    own.keep("n0", "Changed since.")
    assert {"data_level0.bin", "chroma.sqlite3"} <= holding(own, parts)
    remove(own, "n0", "n29")
    assert (holding(own, parts), len(in_graph(own)), own.embedder.embedded) == (set(), 28, 30)
    assert own.vectors.nearest("n7\nNote 7.", 1)[0].title == "n7"


def test_a_graph_that_has_lost_much_is_filled_again_with_no_model(own):
    parts = bytes_of(own, "n3")
    remove(own, *(f"n{number}" for number in range(10)))
    assert (holding(own, parts), len(own.vectors.nearest("any", 50))) == (set(), 20)
    assert (own.vectors.catch_up(ignore), len(in_graph(own))) == (0, 20)


@pytest.mark.parametrize("step", ["erase_deleted", "_call", "_written"])
def test_a_removal_that_is_cut_short_loses_nothing_and_is_completed(own, monkeypatch, step):
    def die(*_):
        raise SystemExit

    parts = bytes_of(own, "n5")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(ChromaIndex, step, die)
        remove(own, "n5")
    assert (len(own.vectors.nearest("any", 50)), own.vectors.pending()) == (29, 0)
    own.vectors.erase_deleted()
    assert (len(own.vectors.nearest("any", 50)), holding(own, parts)) == (29, set())


@pytest.mark.parametrize("format", [1, 4])
async def test_the_vectors_of_an_earlier_layout_are_kept_and_can_be_erased(world, home, format):
    shutil.unpack_archive(Path(__file__).parents[1] / f"promises/home-{format}.zip", home)
    services = world.services
    assert list(home.glob("chroma_data/**/chroma.sqlite3"))
    erase(services.eraser, "removal", [services.library.items()[1].id])
    assert not list(home.glob("chroma_data/*"))
    assert services.vectors.pending(["document"]) == 0
    assert services.vectors.nearest("rent 940 pounds", 1)[0].title == "Lease"
