import pytest


@pytest.fixture
def draft(site, tmp_path):
    path = tmp_path / "my draft.md"
    path.write_bytes(f"The Harbour Bridge [opened in 1932]({site.url}/bridge).\r\n".encode("utf-16"))
    return path


def test_a_draft_is_audited_and_saved(cli, site, draft, tmp_path):
    result = cli("check", draft, "--citations", "--output", tmp_path / "marked.html", "--json").json
    [claim] = result["claims"]
    assert (result["grounded"], claim["cited"], claim["source_state"]) == (True, f"{site.url}/bridge", "read")
    assert "opened in 1932" in (tmp_path / "marked.html").read_text("utf-8")
    assert "1 sentence checked: 1 supported." in cli("check", "--citations", stdin=draft.read_bytes()).out


@pytest.mark.parametrize(
    ("output", "message"),
    [("my draft.md", "the draft itself"), ("a.pdf", "must end in"), ("no/a.html", "folder")],
)
def test_a_bad_destination_is_refused_before_any_work(cli, site, draft, tmp_path, output, message):
    refused = cli("check", draft, "--citations", "--yes", "--output", tmp_path / output)
    assert (refused.status, site.requests) == (2, [])
    assert message in refused.err
