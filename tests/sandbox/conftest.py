"""Docker is tested only at DOCKER_HOST, with an image that is there already: nothing is pulled."""

import asyncio
import functools
import os
from pathlib import Path

import pytest

from assistant.config import Settings
from assistant.core.errors import AssistantError
from assistant.sandbox.sandbox import Sandbox, detect_backend
from tests.sandbox.fake_modal import FakeModal

IMAGE = os.environ.get("TEST_SANDBOX_IMAGE") or Settings.model_fields["sandbox_image"].default


@functools.cache
def why_missing(backend):
    if backend == "docker" and not os.environ.get("DOCKER_HOST"):
        return "DOCKER_HOST is not set"
    settings = Settings(home=Path(), sandbox=backend, sandbox_image=IMAGE, offline=True)
    try:
        asyncio.run(detect_backend(settings))
    except AssistantError as error:
        return error.message
    return None


def require(backend):
    if reason := why_missing(backend):
        # CI names the backends that it provides, so that a broken one cannot pass as skipped.
        required = backend in os.environ.get("TEST_SANDBOX_REQUIRE", "").split(",")
        (pytest.fail if required else pytest.skip)(f"{backend} is not available: {reason}")


@pytest.fixture
def bubblewrap():
    require("bubblewrap")


@pytest.fixture
def docker():
    require("docker")


@pytest.fixture
def modal(bubblewrap, monkeypatch, settings):
    sdk = pytest.importorskip("modal", reason="modal is not available: its extra is not installed")
    fake = FakeModal(sdk, monkeypatch, settings)
    yield fake
    assert fake.running == 0


@pytest.fixture(params=["docker", "bubblewrap", "modal"])
def backend(request):
    request.getfixturevalue(request.param)
    return request.param


@pytest.fixture
async def new_sandbox(settings, tmp_path):
    made = []

    def make(backend, **changes):
        small = {"sandbox": backend, "sandbox_image": IMAGE, "sandbox_memory_mb": 128}
        made.append(Sandbox(settings.model_copy(update=small | changes), tmp_path / "outputs"))
        return made[-1]

    yield make
    for sandbox in made:
        await sandbox.aclose()


@pytest.fixture
def sandbox(backend, new_sandbox):
    return new_sandbox(backend)
