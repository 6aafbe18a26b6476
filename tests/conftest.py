"""Every test gets its own home and cache, and none of the developer's settings."""

import os
import signal

import pytest
from hypothesis import settings as hypothesis_settings

from assistant.config import load_settings
from assistant.core.errors import AssistantError
from assistant.models.encoders import ENTAILMENT, RERANKER
from assistant.sandbox.sandbox import detect_backend

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=100, database=None
)
hypothesis_settings.load_profile("seeded")

# A background job ignores Ctrl+C, and so would every child that a test sends it to.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Found now, before any test is given a cache of its own.
INSTALLED_ENCODERS = {model: model.folder() for model in (RERANKER, ENTAILMENT) if model.installed()}


@pytest.fixture(autouse=True)
def home(tmp_path, tmp_path_factory, monkeypatch):
    # Chroma's process is started by many tests, and would otherwise be compiled for each.
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "bytecode"))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    for name in list(os.environ):
        if name.startswith(("ASSISTANT_", "OLLAMA_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ASSISTANT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("ASSISTANT_KEEP_WARM", "0")  # no test leaves a server behind
    monkeypatch.setenv("ASSISTANT_NOTIFY", "off")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "home"


@pytest.fixture
def settings(home):
    return load_settings()


@pytest.fixture
def encoders(home):
    """The real reranker and entailment model, as `assistant setup` installed them."""
    if len(INSTALLED_ENCODERS) < 2:
        give_up = pytest.fail if os.environ.get("TEST_ENCODERS_REQUIRE") else pytest.skip
        give_up("the encoders are not installed; `assistant setup` gets them")
    for model, installed in INSTALLED_ENCODERS.items():
        if not model.folder().exists():
            model.folder().parent.mkdir(parents=True, exist_ok=True)
            model.folder().symlink_to(installed)


@pytest.fixture
async def world(home):
    """The whole assistant between a scripted model and a loopback web."""
    from tests.world import World

    async with World() as world:
        yield world


@pytest.fixture
async def bubblewrap():
    try:
        await detect_backend(load_settings(sandbox="bubblewrap"))
    except AssistantError:
        pytest.skip("bubblewrap is not available")
