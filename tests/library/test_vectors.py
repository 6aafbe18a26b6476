import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from assistant.core.errors import AssistantError
from assistant.core.events import ignore
from assistant.library import chroma
from assistant.library.chroma import ChromaIndex
from tests.store.support import Home, WordEmbedder, erase, run, start
from tests.web.site import Site

NOTES = {
    "otter": "Otters swim in rivers.",
    "comet": "Comets orbit the sun.",
    "bread": "Yeast makes dough rise.",
}


@pytest.fixture(autouse=True)
def any_graph_is_asked(monkeypatch):
    monkeypatch.setattr(chroma, "FEW", 0)


def fill(home):
    for name, text in NOTES.items():
        home.keep(name, text)
    assert home.vectors.catch_up(ignore) == 3


def in_graph(home):
    """The passages that Chroma offers, as another process would find them."""
    with closing(ChromaIndex(home.store, home.settings)) as graph:
        return set(graph.nearest(home.embedder.query("any"), 5000)) - {0}


def best(home, query="comets orbit", **options):
    return [p.title for p in home.vectors.nearest(query, 1, **options)]


@pytest.mark.parametrize("incognito", [False, True])
def test_passages_are_found_by_vector(incognito):
    with Home(incognito=incognito) as home:
        fill(home)
        home.keep("page", "Nothing alike.", "web")
        assert (home.vectors.pending(), home.vectors.catch_up(ignore), home.vectors.pending()) == (1, 1, 0)
        assert best(home) == ["comet"]
        assert best(home, origins=["web"]) == ["page"]
        assert home.path.exists() != incognito


def test_chroma_holds_no_text_and_changed_text_replaces_its_vector():
    with Home() as home:
        fill(home)
        assert all(name.startswith("assistant.db") for name in home.files_holding("yeast"))
        home.keep("comet", "Meteors burn.")
        assert "orbit" not in home.vectors.nearest("comets orbit", 1)[0].text
        home.vectors.catch_up(ignore)
        assert best(home, "meteors burn") == ["comet"]


def test_catching_up_can_be_limited_and_stopped():
    with Home() as home:
        home.keep("page", "Cached.", "web")
        home.keep("long", "# Part\nText.\n" * 100)
        assert home.vectors.catch_up(ignore, limit=10) == 10
        stop = threading.Event()
        assert 0 < home.vectors.catch_up(lambda event: stop.set(), stop=stop) < 90
        assert home.vectors.pending(["web"]) == 1


@pytest.mark.parametrize("size", [64, 32])
def test_a_new_model_rebuilds_from_stored_text(size):
    with Home() as home:
        fill(home)
    with Home(WordEmbedder("other", size)) as home:
        assert (home.vectors.pending(), best(home)) == (3, [])
        assert home.library.lexical("comets", 1)
        events = []
        home.vectors.catch_up(events.append)
        assert (events[-1].done, events[-1].total, best(home)) == (3, 3, ["comet"])


@pytest.mark.parametrize("damage", ["missing", "rubbish", "truncated", "a file", "resized model"])
def test_a_damaged_index_is_built_again(damage, home):
    with Home() as first:
        fill(first)
    folder = home / "chroma_data"
    database = folder / "chroma.sqlite3"
    if damage in ("missing", "a file"):
        shutil.rmtree(folder)
    if damage == "a file":
        folder.write_text("")
    if damage in ("rubbish", "truncated"):
        database.write_bytes(b"rubbish" if damage == "rubbish" else database.read_bytes()[:5000])
    with Home(WordEmbedder(size=48 if damage == "resized model" else 64)) as second:
        resized = damage == "resized model"
        assert best(second) == ([] if resized else ["comet"])
        assert second.vectors.catch_up(ignore) == 3 * resized
        assert best(second) == ["comet"] and len(in_graph(second)) == 3


def test_damaged_graph_files_are_built_again(home):
    with Home() as first:
        first.keep("long", "".join(f"# Part\nText {n}.\n" for n in range(1100)))
        first.vectors.catch_up(ignore)
        fill(first)
    for file in (home / "chroma_data").glob("*/*.bin"):
        file.write_bytes(file.read_bytes()[:50])
    with Home() as second:
        assert best(second) == ["comet"]
        second.vectors.catch_up(ignore)
        assert in_graph(second)
        # A search of so large a graph is approximate, and can miss a node.
        # Chroma's own count is exact, and includes the blank vector 0.
        with closing(ChromaIndex(second.store, second.settings)) as graph:
            assert (second.embedder.embedded, graph._call("open") - 1) == (0, 1103)


def test_a_moved_home_keeps_its_vectors(home, tmp_path):
    with Home() as first:
        fill(first)
    shutil.copytree(home, tmp_path / "moved", copy_function=shutil.copyfile)
    with Home(home=tmp_path / "moved") as moved:
        assert best(moved) == ["comet"]


def test_a_question_to_a_small_library_does_not_start_chroma(monkeypatch, home):
    monkeypatch.setattr(chroma, "FEW", 10)
    with Home() as own:
        own.keep("comet", NOTES["comet"])
        assert (own.vectors.catch_up(ignore, limit=5), best(own)) == (1, ["comet"])
        assert not (home / "chroma_data").exists()


def test_a_limited_catch_up_does_not_wait_for_another_import():
    with Home() as home, Home() as other, other.store.lock("embedding"):
        home.keep("note", "Text.")
        assert home.vectors.catch_up(ignore, limit=5) == 0


def test_rebuilding_keeps_the_folders_placeholder(home):
    with Home() as own:
        fill(own)
        (home / "chroma_data/.gitkeep").touch()
        assert (own.vectors.rebuild(ignore), best(own)) == (3, ["comet"])
        assert (home / "chroma_data/.gitkeep").exists()


def test_six_processes_lose_nothing_and_see_each_other():
    code = """
        from assistant.library import chroma
        chroma.FEW = 0
        home, me = Home(WordEmbedder(size=256)), sys.argv[1]
        for n in range(3):
            home.keep(f"{me}x{n}", f"Word{me}x{n}.")
            home.say(home.conversations.create(me), "hello")
            home.vectors.catch_up(lambda event: None)
            assert home.vectors.nearest(f"word{me}x{n} {me}x{n}", 1)[0].title == f"{me}x{n}"
        print("added")
        input()
        print(len(home.vectors.nearest("word", 50)), len(home.conversations.items()))
    """
    processes = [start(code, n) for n in range(6)]
    try:
        assert [process.stdout.readline() for process in processes] == ["added\n"] * 6
        assert [process.communicate("\n")[0] for process in processes] == ["18 18\n"] * 6
    finally:
        for process in processes:
            process.kill()


def test_indexing_resumes_after_a_kill():
    process = start("""
        home = Home()
        home.keep("long", "".join(f"# Part\\nText {n}.\\n" for n in range(200)))
        while home.vectors.catch_up(lambda event: None, limit=10):
            print("saved")
    """)
    process.stdout.readline()
    process.kill()
    process.communicate()
    with Home() as home:
        home.vectors.catch_up(ignore)
        assert home.embedder.embedded <= 190
        assert len(home.vectors.nearest("text", 300)) == 200


def test_no_connection_is_made_and_no_dotenv_is_read(tmp_path, monkeypatch):
    (tmp_path / ".env").write_bytes(b"CHROMA_SERVER_HTTP_PORT=\xff\xfe")
    code = """
        seen = []
        watched = ("socket.connect", "socket.getaddrinfo")
        sys.addaudithook(lambda event, _: event in watched and seen.append(event))
        home = Home()
        home.keep("otter", "Otters swim.")
        home.vectors.catch_up(lambda event: None)
        print(len(home.vectors.nearest("otters", 1)), seen)
    """
    with Site() as recorder:
        monkeypatch.setenv("LANGSMITH_TRACING", "true")
        monkeypatch.setenv("LANGSMITH_ENDPOINT", recorder.url)
        assert run(code, cwd=tmp_path) == "1 []"


@pytest.fixture
def chroma_server(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    program = Path(sys.executable).with_name("chroma")
    command = [program, "run", "--path", tmp_path / "server", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield server, f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def test_vectors_can_live_on_a_chroma_server(chroma_server, tmp_path, monkeypatch):
    server, url = chroma_server
    with Home() as embedded:
        fill(embedded)
    with (
        Site() as proxy,
        Home(chroma_url=url) as home,
        Home(chroma_url=url, home=tmp_path / "other") as other,
    ):
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert (home.vectors.catch_up(ignore), len(in_graph(home))) == (0, 3)
        other.keep("alone", "Comets.")
        other.vectors.rebuild(ignore)
        assert (best(home), best(other), proxy.requests) == (["comet"], ["alone"], [])
        assert not list((home.path / "chroma_data").iterdir())
        erase(home.eraser, "removal", ["https://example.test/comet"])
        home.vectors.catch_up(ignore)
        assert len(home.vectors.nearest("comets", 5)) == len(in_graph(home)) == 2

        server.kill()
        server.wait()
        for _ in range(2):
            with pytest.raises(AssistantError, match="No Chroma server answers"):
                best(home)
        assert home.vectors.pending() == 0


def test_a_sheet_needs_few_vectors_and_an_edit_embeds_only_what_is_new():
    rows = "| boat | fee |\n|---|---|\n" + "".join(f"| Boat number{n} | {n} |\n" for n in range(2000))
    prose = "".join(f"## Part {n}\nOtters swim {n} miles.\n" for n in range(40))
    with Home() as home:

        def embedded_for(name, text):
            before = home.embedder.embedded
            home.keep(name, text)
            home.vectors.catch_up(ignore)
            return home.embedder.embedded - before

        assert (embedded_for("fees.csv", rows), embedded_for("fees.csv", f"{rows}| Ark | 1 |")) == (16, 0)
        assert (embedded_for("a.md", prose), embedded_for("a.md", f"Comets orbit.\n{prose}")) == (40, 1)
        assert "number1999" in home.library.lexical("number1999", 1)[0].text
        assert home.vectors.nearest("a.md\nPart 7\nOtters swim 7 miles.", 1)[0].heading == "Part 7"
        assert home.vectors.rebuild(ignore) == 57
