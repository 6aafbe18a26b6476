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


def test_several_matches_are_not_forgotten_unasked(cli):
    cli("memory", "add", "I play chess on Mondays")
    cli("memory", "add", "My brother collects chess sets")
    assert cli("memory", "forget", "chess").status == 2
    assert len(cli("memory", "forget", "chess", "--yes", "--json").json["deleted"]) == 2


@pytest.mark.parametrize("flags", [[], ["--yes"]])
def test_mentions_are_listed_and_deleted_only_with_consent(cli, home, flags):
    cli("memory", "add", "My dog is called Zorbulon")
    cli("ask", "My dog is called Zorbulon, write him a poem", "--mode", "chat")
    assert "still mention" in cli("memory", "forget", "Zorbulon", *flags).err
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
