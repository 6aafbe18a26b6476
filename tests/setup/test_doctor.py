import json

import pytest

from assistant.cli.program import execute
from assistant.config import DEFAULT_EMBED_MODEL, load_settings
from tests.setup.fake_ollama import write_program
from tests.web.site import Site


@pytest.fixture(autouse=True)
def site(monkeypatch):
    with Site() as site:
        for name, value in (site.environment | {"ASSISTANT_SANDBOX": "off"}).items():
            monkeypatch.setenv(name, value)
        yield site


@pytest.fixture
def checks(capsys):
    def run(*arguments, status):
        assert execute([*arguments, "--json"]) == status
        return {check["name"]: check for check in json.loads(capsys.readouterr().out)["checks"]}

    return run


def test_doctor_installs_nothing_and_setup_fixes_what_it_names(ollama, checks, site):
    assert "assistant setup" in checks("doctor", "--yes", status=1)["Chat model"]["fix"]
    assert not ollama.pulls
    assert all(check["ok"] for check in checks("setup", "--yes", status=0).values())
    assert site.queries == ["weather"]


def test_optional_parts_only_warn(ollama, hub, site, capsys):
    ollama.add("llama3.1")
    hub.has_reranker = False
    site.serve("/search", "", status=403)
    assert execute(["doctor"]) == 0
    warned = [line.split()[1] for line in capsys.readouterr().out.splitlines() if line.startswith("warn")]
    assert warned == ["Embedding", "Reranker", "Web"]


def test_no_ollama_offline(no_ollama, checks, site):
    assert "assistant setup --yes" in checks("doctor", "--offline", status=1)["Ollama"]["fix"]
    assert not site.requests


def test_an_embedding_model_cannot_chat(ollama, checks):
    ollama.add(DEFAULT_EMBED_MODEL)
    assert not checks("doctor", "--model", DEFAULT_EMBED_MODEL, status=1)["Chat model"]["ok"]


@pytest.mark.parametrize(("file", "check"), [("config.toml", "Settings"), ("assistant.db", "Home folder")])
def test_a_broken_file_is_named(ollama, checks, home, file, check):
    home.mkdir()
    (home / file).write_text("not what it should be " * 20)
    assert file in checks("doctor", status=1)[check]["detail"]


@pytest.mark.parametrize("other_server", [False, True])
def test_the_chat_model_is_really_called(ollama, checks, monkeypatch, other_server):
    ollama.add("llama3.1")
    if other_server:
        monkeypatch.setenv("ASSISTANT_BASE_URL", f"http://{ollama.host}/v1")
    assert "text, JSON" in checks("doctor", status=0)["Chat model"]["detail"]
    ollama.reply = ""
    assert "no whole reply" in checks("doctor", status=1)["Chat model"]["detail"]


def test_a_damaged_database_is_replaced_only_with_consent_and_is_kept(ollama, checks, home):
    ollama.add("llama3.1")
    home.mkdir()
    (home / "assistant.db").write_text("rubbish" * 200)
    assert "doctor --yes" in checks("doctor", status=1)["Home folder"]["fix"]
    assert checks("doctor", "--yes", "--offline", status=0)["Home folder"]["ok"]
    assert [file.read_text() for file in home.glob("assistant.damaged-*.db")] == ["rubbish" * 200]


@pytest.mark.parametrize(
    ("version", "thinks", "warning"),
    [
        ("0.31.1", True, "schema"),
        ("0.24.0", False, "twice as fast"),
        ("0.31.1", False, ""),
        ("0.31.2", True, ""),
    ],
)
def test_an_old_ollama_is_named_where_it_matters(ollama, checks, version, thinks, warning):
    ollama.add("llama3.1", capabilities=["completion", "thinking"] if thinks else ["completion"])
    ollama.version = version
    check = checks("doctor", status=0).get("Ollama's version")
    assert warning in check["detail"] if warning else check is None


@pytest.mark.parametrize(
    ("percent", "warning"), [(0, "(RTX 3060, 12288 MiB) unused"), (60, "Only 60%"), (100, "")]
)
def test_an_unused_gpu_is_named(ollama, checks, tmp_path, monkeypatch, percent, warning):
    write_program(tmp_path / "bin", "echo RTX 3060, 12288 MiB")
    (tmp_path / "bin/ollama").rename(tmp_path / "bin/nvidia-smi")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    ollama.add("llama3.1")
    ollama.percent_on_gpu = percent
    check = checks("doctor", status=0).get("GPU")
    assert (warning in check["detail"] and check["fix"]) if warning else check is None


def test_setup_saves_a_named_model(ollama, checks):
    checks("setup", "--model", "qwen3", "--yes", status=0)
    assert load_settings().model == "qwen3"
