import click
import pytest

from assistant.cli.program import program


def leaves(group):
    for command in group.commands.values():
        yield from leaves(command) if isinstance(command, click.Group) else [command]


def test_every_command_takes_the_common_flags():
    for command in leaves(program):
        flags = {flag for parameter in command.params for flag in parameter.opts}
        assert flags >= {"--json", "--yes", "--offline", "--model", "--home"}, command.name


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["nonsense"],
        ["library"],
        ["ask"],
        ["ask", "  "],
        ["ask", "hi", "--mode", "loud"],
        ["ask", "hi", "--file", "absent.txt"],
        ["ask", "hi", "--continue", "--conversation", "a"],
        ["run", ""],
        ["setup", "--small", "--model", "x"],
    ],
    ids=" ".join,
)
def test_wrong_usage_is_one_line_or_one_object(cli, arguments):
    plain, as_json = cli(*arguments), cli(*arguments, "--json")
    assert (plain.status, plain.out, len(plain.err.splitlines())) == (2, "", 1)
    assert (as_json.status, as_json.json["error"]["code"]) == (2, "usage")


def test_a_missing_model_names_the_fix(cli):
    done = cli("ask", "hi", "--model", "absent")
    assert done.status == 1 and "`assistant setup --yes --model absent`" in done.err and "fake" in done.err


def test_a_broken_config_names_the_file(cli, home):
    home.mkdir()
    (home / "config.toml").write_text("model = ")
    done = cli("history", "list", "--json")
    assert done.status == 1 and "config.toml" in done.json["error"]["message"]


def test_a_home_that_cannot_be_made_is_named(cli, tmp_path):
    (tmp_path / "file").touch()
    done = cli("ask", "hi", "--home", tmp_path / "file" / "home")
    assert done.status == 1 and str(tmp_path / "file") in done.err and "bug" not in done.err


def test_flags_also_work_before_the_command(cli, tmp_path):
    cli("--home", tmp_path / "other", "memory", "add", "I like tea")
    assert cli("memory", "list", "--json").json == {"items": []}
    assert cli("--json", "memory", "list", "--home", tmp_path / "other").json["items"]


def test_version_and_completion(cli, monkeypatch):
    assert cli("--version").out.startswith("assistant 0.")
    assert "_ASSISTANT_COMPLETE=zsh_complete" in cli("completion", "zsh").out
    monkeypatch.setenv("_ASSISTANT_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "assistant ask --mode li")
    monkeypatch.setenv("COMP_CWORD", "3")
    assert cli().out.strip() == "plain,library"
