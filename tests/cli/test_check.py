import pytest

from assistant.app.checking import MOST_CHARACTERS, MOST_SEARCHES
from assistant.cli.terminal import print_cited
from assistant.core.answers import Claim, Source

NOTE = "Rents in Wexmoor rose last year. The quince was planted in 2011."


@pytest.fixture
def note(tmp_path):
    (tmp_path / "note.txt").write_text(NOTE)
    return tmp_path / "note.txt"


def test_three_verdicts_against_a_file_with_nothing_sent(cli, encoders, note, site, model, home):
    text = "The quince dates from 2011. Rents in Wexmoor fell last year. Otters eat fish."
    found = cli("check", text, "--file", note, "--json").json
    assert [claim["verdict"] for claim in found["claims"]] == ["supported", "contradicted", "unsupported"]
    assert (found["grounded"], found["notices"], len(found["sources"])) == (False, [], 1)
    assert (site.requests, model.requests, home.exists()) == ([], [], False)
    shown = cli("check", text, "--file", note).out
    assert "    “The quince was planted in 2011.”" in shown
    assert (
        "✗ Contradicted: Rents in Wexmoor fell last year. [1] says: “Rents in Wexmoor rose last year.”"
        in shown
    )


def test_piped_text_is_searched_for_only_until_it_is_decided(cli, encoders, site):
    text = b"The Harbour Bridge opened in 1932. It carries trains and cars."
    found = cli("check", "--json", stdin=text).json
    assert (found["grounded"], found["queries"]) == (True, ["The Harbour Bridge opened in 1932."])
    assert found["sources"][0]["url"] == f"{site.url}/bridge"


LETTER = b"My tenant Petra Lindqvist owes rent for 9 Alder Walk. The Harbour Bridge opened in 1932."


def test_a_text_s_particulars_are_not_searched_for(cli, encoders, site, model):
    model.redact = lambda query: {
        "private": ["Petra Lindqvist", "9 Alder Walk"],
        "search": "tenant owes rent",
    }
    found = cli("check", "--json", stdin=LETTER).json
    assert found["sent"] == site.queries == ["tenant owes rent", "The Harbour Bridge opened in 1932."]


@pytest.mark.parametrize("flags", [[], ["--yes"]])
def test_with_no_chat_model_a_text_is_searched_for_only_if_the_user_agrees(cli, encoders, site, model, flags):
    model.close()
    found = cli("check", "--json", *flags, stdin=LETTER).json
    assert (bool(site.queries), found["claims"][1]["supported"]) == (bool(flags), bool(flags))
    assert any("not searched for" in notice for notice in found["notices"]) != bool(flags)


def test_a_second_opinion_is_asked_for_by_its_flag(cli, encoders, note, model):
    judgement = {"n": 1, "why": "", "quotes": ["planted in 2011"], "sums": ["2011 + 10"], "verdict": "right"}
    model.opinion = {"statements": [judgement], "answered": True}
    asked = ("check", "The tree turned ten in 2021.", "--file", note, "--json")
    assert not cli(*asked).json["grounded"] and not model.requests
    assert cli(*asked, "--second-opinion").json["grounded"]


def test_a_command_is_shown_with_its_manual_s_lines(cli, tmp_path):
    (manual := tmp_path / "mop.md").write_text("# mop\n\n-w, --wet\n: Use water. It is cold.\n")
    shown = cli("check", "Clean it:\n```sh\nmop -w hall\n```", "--file", manual).out
    assert "“-w, --wet: Use water.”" in shown and "In the manual" in shown and "unverified" not in shown


def test_searches_are_limited(cli):
    found = cli("check", " ".join(f"The Harbour Bridge has {n} owls." for n in range(20, 32)), "--json").json
    assert (len(found["queries"]), len(found["claims"])) == (MOST_SEARCHES, 12)
    assert any("searches" in notice for notice in found["notices"])


def test_piped_input_beside_a_text_is_its_source(cli, site):
    filler = "".join(f"Plot {n} holds nothing of note.\n\n" for n in range(2000))
    found = cli("check", "The quince was planted in 2011.", "--json", stdin=f"{filler}{NOTE}".encode()).json
    assert found["grounded"] and len(found["sources"][0]["text"]) < 6000
    assert site.requests == []


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "empty"),
        (["x" * (MOST_CHARACTERS + 1)], 2, "in parts"),
        (["A.", "--file", "absent.txt"], 1, "absent"),
    ],
)
def test_bad_input_names_its_cause(cli, arguments, status, cause):
    done = cli("check", *arguments)
    assert (done.status, cause in done.err) == (status, True)


def test_a_terminal_gets_each_pages_own_quote(capsys):
    sources = [
        Source(1, "http://a.test", "A", "Ana built it."),
        Source(2, "http://b.test", "B", "Ana is Danish."),
    ]
    claim = Claim("A Dane built it.", [1, 2], True, "Ana built it.\nAna is Danish.", verdict="supported")
    print_cited("A Dane built it [1][2].", sources, False, [claim])
    shown = [line.strip() for line in capsys.readouterr().out.splitlines()]
    assert shown[2:] == [
        "[1] A",
        "http://a.test",
        "“Ana built it.”",
        "[2] B",
        "http://b.test",
        "“Ana is Danish.”",
    ]
