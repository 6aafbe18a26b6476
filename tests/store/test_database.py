import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from assistant.core.errors import AssistantError
from assistant.store import migrations
from assistant.store.database import Store
from assistant.store.migrations import MIGRATIONS
from tests.store.support import Home, erase, run, start

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and limits")


def failure(home):
    with pytest.raises(AssistantError) as caught:
        Store(home)
    return caught.value


@posix
def test_the_home_is_its_owners_alone(home):
    home.mkdir(mode=0o755)
    with Home():
        assert [path.stat().st_mode & 0o077 for path in (home, *home.iterdir())] == [0] * 4


def test_a_newer_home_is_refused_untouched(home):
    home.mkdir(mode=0o755)
    with closing(sqlite3.connect(home / "assistant.db")) as db:
        db.execute("PRAGMA user_version = 999")

    def snapshot():
        return home.stat().st_mode, {f.name: (f.read_bytes(), f.stat().st_mode) for f in home.iterdir()}

    before = snapshot()
    assert failure(home).code == "newer_home"
    assert snapshot() == before


def test_a_damaged_database_is_named_and_left_alone(home):
    home.mkdir()
    (home / "assistant.db").write_bytes(b"rubbish" * 1000)
    assert "assistant.db is damaged" in failure(home).message
    assert (home / "assistant.db").read_bytes() == b"rubbish" * 1000


def test_a_file_cannot_be_the_home(home):
    home.write_text("")
    assert "a file is in the way" in failure(home).message


@posix
def test_a_read_only_home_is_named(home):
    home.mkdir(mode=0o555)
    code = """
        from assistant.core.errors import AssistantError
        if os.getuid() == 0:
            os.setuid(65534)  # modes do not bind root
        try:
            Store(Path("."))
        except AssistantError as error:
            print(error.message)
    """
    assert "is not writable" in run(code, cwd=home)


def test_a_full_disk_is_named_and_loses_nothing():
    with Home() as home:
        home.keep("small", "A short note.")
        home.store.rows("PRAGMA max_page_count = 50")
        with pytest.raises(AssistantError, match="is full"):
            home.keep("large", "Many words in a row. " * 50_000)
        assert [item.title for item in home.library.items()] == ["small"]


@posix
def test_a_write_that_the_system_refuses_is_explained():
    code = """
        import resource
        from assistant.core.errors import AssistantError
        home = Home()
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
        try:
            home.keep("large", "Many words in a row. " * 50_000)
        except AssistantError as error:
            print(error.message)
    """
    assert "full" in run(code)
    with Home() as home:
        assert home.library.items() == []


def test_migrations_apply_in_order_and_keep_the_data(monkeypatch):
    with Home() as home:
        home.facts.add("I like tea", source="test")
    steps = ["ALTER TABLE facts ADD note DEFAULT 'a;b';", "UPDATE facts SET note = note || '!';"]
    for step in steps:
        monkeypatch.setitem(MIGRATIONS, max(MIGRATIONS) + 1, step)
    for _ in range(2):
        with Home() as home:
            assert home.store.rows("SELECT text, note FROM facts") == [("I like tea", "a;b!")]


def test_a_kill_during_a_migration_leaves_the_old_schema():
    with Home() as home:
        home.facts.add("I like tea", source="test")
    process = start("""
        from assistant.store import migrations
        def statements(script):
            yield "DROP TABLE facts"
            print("half way")
            input()
        migrations.MIGRATIONS[999] = ""
        migrations._statements = statements
        Home()
    """)
    assert process.stdout.readline() == "half way\n"
    process.kill()
    process.communicate()
    with Home() as home:
        assert len(home.facts.items()) == 1


@pytest.mark.parametrize("turns", [1, 25])
def test_a_kill_keeps_every_finished_turn_and_no_half_document(turns):
    process = start("""
        home = Home()
        conversation = home.conversations.create("talk")
        for n in range(100_000):
            home.say(conversation, f"question {n}", f"answer {n}")
            print(n)
            home.keep(str(n), "\\n".join(f"# Part {part}\\nText." for part in range(50)))
    """)
    for _ in range(turns):
        process.stdout.readline()
    process.kill()
    finished = turns + len(process.communicate()[0].split())
    with Home() as home:
        saved = home.conversations.turns(home.conversations.latest())
        assert [turn.answer.answer for turn in saved[:finished]] == [f"answer {n}" for n in range(finished)]
        assert all(len(home.library.passages([item.id])) == 50 for item in home.library.items())
        assert home.store.value("PRAGMA integrity_check") == "ok"


def test_threads_share_a_store():
    with Home() as home, ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: home.keep(str(n), f"Note {n}."), range(60)))
        assert len(home.library.lexical("note", 100)) == 60


def test_a_cold_turn_imports_nothing_heavy():
    code = """
        home = Home()
        home.keep("page", "Some text.", "web")
        home.library.lexical("text", 5), home.vectors.pending(), home.vectors.nearest("text", 5)
        home.facts.items(), home.vectors.close()
        print(list({"chromadb", "numpy", "httpx", "langchain_core", "libzim"} & set(sys.modules)))
    """
    assert run(code) == "[]"


def test_an_incognito_store_writes_no_file(home):
    with Home(incognito=True) as incognito:
        incognito.say(incognito.conversations.create("secret"), "secret")
        erase(incognito.eraser, "conversation", incognito.conversations.latest())
    assert not home.exists()


@pytest.fixture
def format_11(monkeypatch):
    with closing(sqlite3.connect(":memory:")) as db:
        with monkeypatch.context() as patch:
            patch.setattr(migrations, "MIGRATIONS", {n: step for n, step in MIGRATIONS.items() if n <= 11})
            migrations.migrate(db)
        db.execute(
            "INSERT INTO documents (url, title, origin, retrieved, etag, last_modified, size)"
            " VALUES ('http://a.test/', 'A', 'web', '2025-01-01', 'v1', 'yesterday', 1)"
        )
        yield db


def test_a_page_that_an_earlier_reader_cached_is_downloaded_whole_next_time(format_11):
    migrations.migrate(format_11)
    rows = format_11.execute("SELECT title, etag, last_modified FROM documents").fetchall()
    assert rows == [("A", None, None)]


def test_an_earlier_format_keeps_its_citations_and_page_labels(format_11):
    saved = {"citation 1": '[["Ann Lee"], 2020, null]', "pages 1": "i\nii"}
    format_11.executemany("INSERT INTO state VALUES (?, ?)", saved.items())
    migrations.migrate(format_11)
    assert format_11.execute("SELECT citation, page_labels FROM documents").fetchone() == (*saved.values(),)
    assert format_11.execute("SELECT * FROM state").fetchall() == []


def test_a_format_that_was_never_released_is_refused(home):
    home.mkdir()
    with closing(sqlite3.connect(home / "assistant.db")) as db:
        db.execute("PRAGMA user_version = 7")
    assert "never released" in failure(home).message
