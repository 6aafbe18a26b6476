import pytest


def on_disk(home, text):
    return any(text.encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_a_document_is_added_found_shown_and_erased(cli, home, tmp_path):
    note = tmp_path / "notes.md"
    note.write_text("# Garden\n\nThe quince tree was planted in 2011.")
    added = cli("library", "add", note, tmp_path / "absent.pdf", "--json")
    assert (added.status, added.json["added"], len(added.json["failed"])) == (1, 1, 1)
    assert cli("library", "add", note).out == "Added 0, unchanged 1, failed 0.\n"
    [item] = cli("library", "list", "--json").json["items"]
    assert (item["url"], item["title"]) == (note.as_uri(), "Garden")
    assert cli("library", "reindex").status == 0
    assert "2011" in cli("search", "quince", "--local").out
    assert "2011" in cli("library", "show", item["id"]).out
    assert cli("library", "remove", note).status == 0
    assert note.exists() and not on_disk(home, "quince")


def test_facts_are_added_edited_and_forgotten(cli):
    fact = cli("memory", "add", "My dog is called Biscuit", "--json").json
    cli("memory", "edit", fact["id"], "My dog is called Waffle")
    assert cli("memory", "search", "dog", "--json").json["items"][0]["text"] == "My dog is called Waffle"
    assert cli("memory", "forget", "zebra").out == "Nothing was deleted.\n"
    assert cli("memory", "forget", fact["id"], "--json").json["deleted"] == [fact["id"]]
    assert cli("memory", "list").out == ""


def test_only_an_id_is_forgotten_unasked(cli):
    cli("memory", "add", "I play chess on Mondays at 6")
    refused = cli("memory", "forget", "Mondays")
    assert (refused.status, "I play chess" in refused.err) == (2, True)
    assert cli("memory", "forget", 6, "--yes", "--json").json["deleted"] == []
    cli("memory", "add", "My brother collects chess sets")
    assert cli("memory", "forget", "chess").status == 2
    assert len(cli("memory", "forget", "chess", "--yes", "--json").json["deleted"]) == 2


@pytest.mark.parametrize("flags", [[], ["--yes"]])
def test_mentions_are_listed_and_deleted_only_with_consent(cli, home, flags):
    cli("memory", "add", "My dog is called Zorbulon")
    cli("ask", "My dog is called Zorbulon, write him a poem", "--mode", "chat")
    assert "still mention" in cli("memory", "forget", 1, *flags).err
    assert on_disk(home, "Zorbulon") == (not flags)


def test_a_conversation_is_found_renamed_exported_and_erased(cli, model, site, home):
    model.say("The Harbour Bridge opened in 1932.")
    conversation = cli("ask", "Zounds, when did the Harbour Bridge open?", "--json").json["conversation"]
    assert cli("history", "search", "zounds", "--json").json["items"][0]["id"] == conversation
    cli("history", "rename", conversation, "Bridges")
    assert cli("history", "list", "--json").json["items"][0]["title"] == "Bridges"
    for command in ("show", "export"):
        assert f"{site.url}/bridge" in cli("history", command, conversation).out
    assert cli("history", "export", conversation, "--json").json
    assert cli("history", "delete", conversation).status == 0
    assert not on_disk(home, "Zounds")


def test_reading_and_listing_need_no_ollama(cli, site, monkeypatch, tmp_path):
    monkeypatch.setenv("OLLAMA_HOST", f"{site.url}/ollama")
    page = cli("read", f"{site.url}/bridge", "--json").json
    assert (page["title"], page["published"][:10]) == ("Harbour Bridge", "2020-03-19")
    (tmp_path / "NOTE.TXT").write_text("Grüße", encoding="utf-16")
    assert "Grüße" in cli("read", tmp_path / "NOTE.TXT").out
    assert [cli(group, "list").status for group in ("library", "memory", "history")] == [0, 0, 0]
    assert not any(request.path.startswith("/ollama") for request in site.requests)


def test_a_replaced_fact_is_listed_restored_and_carried_to_another_home(cli, model, encoders, tmp_path):
    model.parameters = 3_000_000_000
    model.about_memory["Change"] = {"a": "", "b": "", "answers": "one"}
    cli("memory", "add", "I live in Leeds")
    assert "It replaces: I live in Leeds" in cli("memory", "add", "I live in York").out
    assert "Leeds" not in cli("memory", "list").out
    (file := tmp_path / "facts.json").write_text(cli("memory", "export").out)
    other = ("--home", tmp_path / "other")
    assert [cli("memory", "import", file, *other, "--json").json["added"] for _ in range(2)] == [2, 0]
    assert "by 2" in cli("memory", "list", "--all", *other).out
    assert cli("memory", "restore", 1, *other).out == "Restored 1: I live in Leeds\n"
    assert cli("memory", "undo", "--json").json == {"deleted": [2], "restored": [1]}
    assert cli("memory", "undo").status == 1


def test_an_exported_conversation_is_imported_found_and_its_files_are_named(cli, tmp_path):
    conversation = cli("ask", "Zounds, a poem please", "--mode", "chat", "--json").json["conversation"]
    (file := tmp_path / "talk.json").write_text(cli("history", "export", conversation, "--json").out)
    assert cli("history", "import", file, "--json").json == {"added": 0, "unchanged": 1, "failed": []}
    other = ("--home", tmp_path / "other", "--json")
    assert cli("history", "import", file, *other).json["added"] == 1
    assert cli("history", "search", "zounds", *other).json["items"][0]["text"] == "Zounds, a poem please"
    (chart := tmp_path / "other/outputs" / conversation / "chart.png").parent.mkdir(parents=True)
    chart.touch()
    assert cli("history", "delete", conversation, *other).json["files_deleted"] == [str(chart)]
