import pytest

from tests.sandbox.conftest import require


@pytest.fixture
def sandboxed(monkeypatch):
    require("bubblewrap")
    monkeypatch.setenv("ASSISTANT_SANDBOX", "bubblewrap")


def test_output_and_the_last_value_are_printed(cli, sandboxed):
    done = cli("run", "-", stdin=b"print('hi')\n6 * 7")
    assert (done.status, done.out) == (0, "hi\n42\n")


def test_failing_code_still_prints_the_run_object(cli, sandboxed):
    done = cli("run", "1 / 0", "--json")
    assert (done.status, done.json["success"], done.json["backend"]) == (1, False, "bubblewrap")
    assert "ZeroDivisionError" in done.json["error"]


def test_code_never_runs_without_a_sandbox(cli, monkeypatch):
    monkeypatch.setenv("ASSISTANT_SANDBOX", "off")
    done = cli("run", "1", "--json")
    assert (done.status, done.json["error"]["code"]) == (1, "sandbox")


@pytest.mark.parametrize(("flags", "status"), [([], "declined"), (["--yes"], "complete")])
def test_the_models_code_runs_only_with_approval(cli, model, sandboxed, tmp_path, flags, status):
    (tmp_path / "sales.csv").write_text("total\n4000\n321\n")
    model.say("```python\nprint(sum(map(int, open('sales.csv').read().split()[1:])))\n```")
    answer = cli(
        "ask", "Add them up", "--mode", "compute", "--file", tmp_path / "sales.csv", "--json", *flags
    ).json
    assert answer["status"] == status and ("4321" in answer["answer"]) == bool(flags)
