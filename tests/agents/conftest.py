import pytest

from assistant.agents.registry import STRATEGIES


@pytest.fixture(params=STRATEGIES)
def strategy(request, encoders):
    if request.param == "code":
        request.getfixturevalue("bubblewrap")
    return request.param
