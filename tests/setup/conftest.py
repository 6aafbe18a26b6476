import socket
from types import SimpleNamespace

import huggingface_hub
import pytest
import rattler

from assistant.models.encoders import ENTAILMENT, MULTILINGUAL_RERANKER, RERANKER
from tests.setup.fake_ollama import FakeOllama, write_program
from tests.setup.weights import write_weights


@pytest.fixture
def ollama(monkeypatch):
    server = FakeOllama().start()
    monkeypatch.setenv("OLLAMA_HOST", server.host)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def no_ollama(monkeypatch, tmp_path):
    """Nothing listens at OLLAMA_HOST, and PATH is one empty folder, which is returned."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{free.getsockname()[1]}")
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "bin"


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """Stands in for Hugging Face. Each encoder starts out installed."""
    state = SimpleNamespace(downloads=[], reachable=True, has_reranker=True, has_entailment=True)

    def download(name):
        state.downloads.append(name)
        if not state.reachable:
            raise OSError("no route to the hub")

    def snapshot(repository, *, allow_patterns, tqdm_class):
        download(repository)
        with tqdm_class(total=2_000_000, unit="B", mininterval=0) as bar:
            bar.update(2_000_000)
        return write_weights(tmp_path / "snapshot")

    def install(emit):
        download("reranker")
        state.has_reranker = True

    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot)
    monkeypatch.setattr(RERANKER, "install", install)
    monkeypatch.setattr(RERANKER, "installed", lambda: state.has_reranker)
    monkeypatch.setattr(ENTAILMENT, "install", lambda emit: download("entailment model"))
    monkeypatch.setattr(ENTAILMENT, "installed", lambda: state.has_entailment)
    monkeypatch.setattr(MULTILINGUAL_RERANKER, "installed", lambda: True)
    return state


@pytest.fixture(autouse=True)
def conda_forge(monkeypatch):
    """Installs a stand-in for Ollama, of the `version` that is newest."""
    channel = SimpleNamespace(name=SimpleNamespace(normalized="ollama"), version="0.24.0", installs=0)

    async def solve(channels, packages, **options):
        return [channel]

    async def install(records, prefix, *args, **options):
        channel.installs += 1
        write_program(prefix / "bin")

    monkeypatch.setattr(rattler, "solve", solve)
    monkeypatch.setattr(rattler, "install", install)
    return channel
