import os
import shutil

import pytest

from assistant.config import Settings
from assistant.media.speech_model import speech_model
from assistant.web.browser import find_browser
from tests.media.samples import MEETING, spoken
from tests.web.conftest import connect, every_name_is_loopback, fetcher, other_site, site  # noqa: F401

_DEFAULTS = Settings.model_construct()
# Found now, before any test is given a cache of its own.
_MODEL = speech_model(_DEFAULTS)
_INSTALLED = _MODEL.folder() if _MODEL.installed() else None


def _give_up(requirement, reason):
    (pytest.fail if os.environ.get(requirement) else pytest.skip)(reason)


@pytest.fixture(scope="session")
def _meeting(tmp_path_factory):
    if not shutil.which("espeak-ng"):
        _give_up("TEST_ENCODERS_REQUIRE", "espeak-ng is not on the PATH")
    return spoken(tmp_path_factory.mktemp("speech") / "meeting.wav", MEETING, 48)


@pytest.fixture
def meeting(_meeting, tmp_path):
    (tmp_path / "files").mkdir()
    return tmp_path / "files" / shutil.copy(_meeting, tmp_path / "files")


@pytest.fixture
def downloads(home, monkeypatch):
    """Downloading the speech model gives the real one, as it is installed on this machine. Lists each download."""
    if not _INSTALLED:
        _give_up("TEST_ENCODERS_REQUIRE", "the speech model is not installed; reading a recording offers it")
    made = []

    def install(emit):
        _MODEL.folder().parent.mkdir(parents=True, exist_ok=True)
        _MODEL.folder().symlink_to(_INSTALLED)
        made.append(_MODEL.name)

    monkeypatch.setattr(_MODEL, "install", install)
    return made


@pytest.fixture
def windows(downloads, monkeypatch):
    """Lists the windows of sound that the model is given."""
    from assistant.media.whisper import Whisper

    given, hear = [], Whisper.hear
    monkeypatch.setattr(Whisper, "hear", lambda *all: given.append(len(all[1])) or hear(*all))
    return given


@pytest.fixture
def browser():
    if not find_browser(_DEFAULTS):
        _give_up("TEST_BROWSER_REQUIRE", "Chromium is not on the PATH")
