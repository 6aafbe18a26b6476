"""A whole site, from the command line and from Python."""

import pytest

from assistant import Assistant, AssistantError


@pytest.fixture
def manual(site):
    site.serve(
        "/docs/", '<html><title>Pumps</title><p>All about pumps and <a href="seals">seals</a>.</p></html>'
    )
    site.article("/docs/seals", "Seals", "The seal of the pump is made of cork.")
    return site.url + "/docs/"


def test_a_site_is_added_searched_offline_synced_and_removed(cli, site, manual):
    assert cli("library", "add", manual, "--crawl", "--json").json["added"] == 2
    [item] = cli("library", "list", "--json").json["items"]
    assert (item["url"], item["title"], item["pages"], item["state"]) == (manual, "Pumps", 2, "complete")
    assert manual + "seals" in cli("library", "show", item["id"]).out
    site.article("/docs/seals", "Seals", "The seal of the pump is made of rubber.")
    assert cli("library", "sync", "--json").json["changed"] == 1
    site.requests.clear()
    assert "rubber" in cli("search", "seal of the pump", "--site", "127.0.0.1", "--offline").out
    assert site.requests == []
    assert cli("library", "remove", manual, "--json").json["deleted"] == [item["id"]]
    assert cli("library", "list", "--json").json["items"] == []


def test_flags_that_make_no_sense_are_refused(cli, site, manual):
    for arguments in (
        [manual, "--max-pages", 5],
        [manual, "--crawl", "--max-pages", -1],
        ["./a.md", "--crawl"],
    ):
        assert cli("library", "add", *arguments).status == 2
    assert site.requests == []


async def test_from_python(site, manual):
    async with Assistant() as assistant:
        assert (await assistant.add_site(manual, max_pages=1)).added == [manual]
        assert (await assistant.sync()).unchanged == [manual]
        with pytest.raises(AssistantError, match="HTTP 404"):
            await assistant.add_site(site.url + "/absent/")
