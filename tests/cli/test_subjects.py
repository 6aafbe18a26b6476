from tests.tables.invoices import AMOUNT, reader, write

OPENED = "The Harbour Bridge opened in 1932."


def test_a_table_is_printed_and_saved(cli, model, tmp_path, encoders):
    model.respond = reader(AMOUNT)
    folder, saved = write(tmp_path / "invoices"), tmp_path / "owed.csv"
    table = cli(
        "ask", "--each", "What do the invoices come to?", "--in", folder, "--output", saved, "--json"
    ).json["table"]
    assert (table["columns"], table["left_out"], len(table["rows"])) == (["Amount"], [], 3)
    assert (
        table["rows"][1]["cells"][0].items() >= {"text": "£80", "verdict": "supported", "page": None}.items()
    )
    assert "The total is £80." in saved.read_text("utf-8-sig")


def test_a_space_is_changed_part_by_part_and_limits_each_command(cli, model, tmp_path):
    folder = write(tmp_path / "invoices")
    cli("library", "add", write(tmp_path / "other", {"x.txt": "The total of the parking fine is £60."}))
    cli("space", "add", "the", "house", "--in", folder, "--instructions", "Be brief.")
    changed = cli("space", "add", "The House", "--instructions", "Be kind.", "--json").json
    assert changed == {"name": "the house", "paths": [str(folder)], "sites": [], "instructions": "Be kind."}
    found = cli("search", "total", "--space", "the house", "--json").json["passages"]
    assert found and all("/invoices/" in passage["url"] for passage in found)
    cli("--space", "the house", "ask", "What is the total?")
    cli("ask", "What is the total outside?", "--mode", "chat")
    for command in (["list"], ["search", "total"]):
        items = cli("history", *command, "--space", "the house", "--json").json["items"]
        assert {item["title"] for item in items} == {"What is the total?"}
    assert cli("ask", "Hm?", "--space", "hose", "--json").json["error"]["code"] == "not_found"
    assert cli("--space", "the house", "library", "list").status == 2
    assert cli("space", "remove", "the house", "--json").json["deleted"] == ["the house"]


def test_a_run_is_silent_until_something_changes(cli, model, site, encoders, monkeypatch):
    model.say(OPENED)
    added = cli("watch", "add", "When did the Harbour Bridge open?", "--json").json
    assert (
        added["answer"]["grounded"] and cli("watch", "list", "--json").json["items"][0]["id"] == added["id"]
    )
    assert vars(cli("watch", "run")) == {"status": 0, "out": "", "err": ""}
    site.article("/bridge", "Harbour Bridge", later := OPENED.replace("1932", "1934"))
    model.say(later)
    assert f"Changed: {later}\n    was: {OPENED}" in cli("watch", "run", added["id"]).out
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout.isatty", lambda: True)
        assert "earlier changes wait" in cli("watch", "run").err
    [waiting] = cli("watch", "list", "--json").json["items"]
    assert waiting["unread"] == 1 and later in cli("history", "show", waiting["conversation"]).out
    assert cli("watch", "list", "--json").json["items"][0]["unread"] == 0
    site.serve("/search", "", status=500)
    failed = cli("watch", "run", "--json")
    assert failed.status == 1 and failed.json["items"][0]["error"]
    assert failed.json["items"][0]["error"] in cli("watch", "list").out
    model.models.remove("fake:latest")  # The run fails before any watch is looked at.
    assert cli("watch", "run").status == 1 and "fake" in cli("watch", "list").out
    assert cli("watch", "notify").status == 2
    monkeypatch.setenv("ASSISTANT_NOTIFY", "nonsense://key")
    assert "does not understand" in cli("watch", "notify").err
    assert cli("watch", "remove", added["id"], "--json").json["deleted"] == [added["id"]]


def test_a_timer_is_installed_only_with_consent(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("HOME", str(tmp_path))
    (tools := tmp_path / "bin").mkdir()
    for name in ("systemctl", "launchctl"):
        (tools / name).write_text(f'#!/bin/sh\necho "$@" >> "{tmp_path}/calls"\n')
        (tools / name).chmod(0o700)
    monkeypatch.setenv("PATH", str(tools))
    assert "assistant-watches" in cli("watch", "schedule").out and not (tmp_path / "calls").exists()
    assert cli("watch", "schedule", "--yes", "--json").json["installed"]
    assert "assistant-watches" in (tmp_path / "calls").read_text() and list(
        tmp_path.rglob("assistant-watches.*")
    )
