import os
from types import SimpleNamespace

import pytest

from assistant.core.errors import AssistantError
from assistant.store.salvage import examine, salvage
from tests.store.support import Home, erase


@pytest.fixture
def database(home):
    with Home() as filled:
        filled.facts.add("I like tea", source="test")
        filled.keep("note", "The stopcock is under the sink.")
        conversation = filled.conversations.create("talk")
        for n in range(200):
            filled.say(conversation, f"question {n:03} " + "word " * 100, f"answer {n}")
    examine(home)
    return home / "assistant.db"


def turns_after_salvage(home):
    with pytest.raises(AssistantError, match=r"assistant\.db is damaged"):
        examine(home)
    before = (home / "assistant.db").read_bytes()
    assert salvage(home).damaged_copy.read_bytes() == before
    examine(home)
    with Home() as saved:
        assert [fact.text for fact in saved.facts.items()] == ["I like tea"]
        assert saved.library.lexical("stopcock", 5)
        return saved.conversations.turns(saved.conversations.latest())


def test_an_emptied_database_is_not_a_new_home(home, database):
    database.write_bytes(b"")
    os.utime(database, (0, 0))
    with pytest.raises(AssistantError, match=r"assistant\.db is damaged \(it is empty\)"):
        Home()
    assert salvage(home).facts == 0
    examine(home)


def test_a_ruined_page_costs_only_its_rows(home, database):
    data = bytearray(database.read_bytes())
    start = data.index(b"question 100") // 4096 * 4096
    data[start : start + 4096] = b"\xff" * 4096
    database.write_bytes(data)
    turns = turns_after_salvage(home)
    assert 190 <= len(turns) < 200 and turns[-1].answer.answer == "answer 199"


def test_a_file_cut_short_keeps_what_is_left(home, database):
    os.truncate(database, database.stat().st_size - 3 * 4096)
    assert 170 <= len(turns_after_salvage(home)) < 200


@pytest.mark.parametrize("value", ["'{\"answer'", "'[]'", "CAST(x'ff' AS TEXT)"])
def test_a_bad_row_costs_only_its_answer(home, database, value):
    with Home() as damaged:
        damaged.store.change(f"UPDATE turns SET answer = {value} WHERE id = 7")
    assert [turn.id for turn in turns_after_salvage(home) if not turn.answer] == [7]


def test_what_belonged_to_a_lost_document_goes_with_it(home, database):
    with Home() as damaged:
        damaged.store.rows("PRAGMA foreign_keys = OFF")
        damaged.store.change("DELETE FROM documents")
    assert salvage(home).documents == 0
    with Home() as saved:
        assert saved.store.rows("PRAGMA foreign_key_check") == []
        assert not saved.library.lexical("stopcock", 5)


def test_a_nearly_full_disk_is_found_before_anything_is_deleted(database, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=50_000))
    with Home() as home:
        with pytest.raises(AssistantError, match="nearly full"):
            erase(home.eraser, "facts", [home.facts.items()[0].id])
        assert len(home.facts.items()) == 1
