import pytest

from assistant.models.encoders import MULTILINGUAL_ENTAILMENT
from assistant.verify.verifier import Verifier

# Found now, before any test is given a cache of its own.
MULTILINGUAL = MULTILINGUAL_ENTAILMENT.folder()


class Shared(Verifier):
    """Each test has its own cache folder, and need not load the same model from it again."""

    opened = {}  # noqa: RUF012

    def open(self, folder):
        if folder.name not in self.opened:
            self.opened[folder.name] = super().open(folder)
        return self.opened[folder.name]


@pytest.fixture
def verifier(encoders):
    return Shared()


@pytest.fixture
def multilingual(encoders):
    if not MULTILINGUAL.exists():
        pytest.skip(
            "the multilingual model is not installed; `assistant check --yes` of a German text gets it"
        )
    MULTILINGUAL_ENTAILMENT.folder().symlink_to(MULTILINGUAL)
