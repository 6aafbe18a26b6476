import pytest

from assistant.models.encoders import MULTILINGUAL_ENTAILMENT
from assistant.verify.marking import annotate, mark
from assistant.verify.review import review
from assistant.verify.verifier import Verifier

# Found now, before any test is given a cache of its own.
MULTILINGUAL = MULTILINGUAL_ENTAILMENT.folder()


def marked(text, grounds, verifier):
    return mark(review(text, grounds, verifier), verifier)


def annotated(text, grounds, verifier, numbers=None, **options):
    return annotate(review(text, grounds, verifier, **options), verifier, numbers)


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
