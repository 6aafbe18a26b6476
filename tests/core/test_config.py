import pytest

from assistant.config import load_settings
from assistant.core.errors import AssistantError


def write(home, data):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_bytes(data)


def test_a_flag_beats_the_environment_which_beats_the_file(home, monkeypatch):
    assert load_settings().model == "llama3.1"
    write(home, b'model = "file"\nollama_host = "file:1"')
    assert load_settings().model == "file"
    monkeypatch.setenv("ASSISTANT_MODEL", "environment")
    monkeypatch.setenv("OLLAMA_HOST", "environment:1")
    assert (load_settings().model, load_settings().ollama_host) == ("environment", "environment:1")
    assert load_settings(model="flag").model == "flag"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_file_reads_as_people_save_it(home, encoding, line_end):
    write(
        home,
        line_end.join(['instructions = "Grüße"', 'ASSISTANT_SEARCH = "wikipedia, ddgs"']).encode(encoding),
    )
    settings = load_settings()
    assert (settings.instructions, settings.search) == ("Grüße", ("wikipedia", "ddgs"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"model = llama", "line 1"),
        (b'modle = "x"', "Did you mean `model`"),
        (b"context = 5", "`context` in"),
    ],
)
def test_a_broken_file_names_the_cause(home, text, cause):
    write(home, text)
    with pytest.raises(AssistantError, match=cause):
        load_settings()


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("ASSISTANT_SEARCH", "gogle")
    with pytest.raises(AssistantError, match="ASSISTANT_SEARCH is not valid"):
        load_settings()
