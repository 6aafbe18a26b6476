import json

import pytest

from assistant.app.errands import _holds
from assistant.cli.program import execute
from tests.fakes import FakeModel, Say
from tests.web.site import Site


@pytest.fixture
def model(monkeypatch, hub):
    hub.has_reranker = hub.has_entailment = False
    monkeypatch.setattr("assistant.models.encoders.MULTILINGUAL_RERANKER.installed", lambda: False)
    with FakeModel() as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        yield model


def test_the_errands_go_through_the_turn_and_touch_neither_the_web_nor_the_home(
    model, monkeypatch, capsys, home
):
    model.respond = lambda request: request["messages"][-1]["content"]  # It repeats its sources.
    with Site() as site:
        for name, value in (site.environment | {"HTTPS_PROXY": site.url}).items():
            monkeypatch.setenv(name, value)
        assert execute(["doctor", "--trial", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    right = {errand["name"]: errand["right"] for errand in result["errands"]}
    assert right["A fact, beside a near miss"] and right["A fact in a file"] and not right["A sum"]
    assert (result["capable"], result["right"], result["cases"]) == (False, sum(right.values()), 12)
    assert not site.requests and not home.exists()


def test_a_server_that_fails_gives_no_score(model, capsys):
    model.route(Say("out of memory", status=500))
    assert execute(["doctor", "--trial", "--json"]) == 1
    assert "out of memory" in json.loads(capsys.readouterr().out)["error"]["message"]


@pytest.mark.parametrize(
    ("answer", "wanted", "holds"),
    [
        ("£1,190 [1].", "1190", True),
        ("That is £71.00.", "71", True),
        ("That is £71.50.", "71", False),
        ("It was in 1971.", "71", False),
        ("See the page [18].", "18", False),
        ("packrat --into site.pr", "--into", True),
    ],
)
def test_a_figure_counts_only_whole(answer, wanted, holds):
    assert _holds(answer, wanted) is holds
