"""Every name resolves to the test's own site, which plays both the pages and their interfaces."""

import json

import pytest

from assistant.core.errors import WalledPageError
from assistant.web.sites import github, stackexchange

QUESTION = {
    "title": "Why &quot;None&quot;?",
    "body": "<p>It prints <code>None</code>.",
    "last_activity_date": 1e9,
}


@pytest.fixture(autouse=True)
def local_interfaces(site, monkeypatch, every_name_is_loopback):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(github, "API", site.url)
    monkeypatch.setattr(stackexchange, "API", site.url)


def on(site, host, path):
    return site.url.replace("127.0.0.1", host) + path


def answer(name, body, **more):
    return {"owner": {"display_name": name}, "body": body, "score": 3, "creation_date": 0, **more}


async def test_wikipedia_is_read_by_its_interface_and_alone_is_told_the_contact(site, connect):
    html = '<body class="mw-parser-output"><section><p>A band.<sup class="mw-ref">[1]</sup></p></section>'
    page = {"title": "AC/DC", "html": html, "latest": {"timestamp": "2026-02-03T04:05:06Z"}}
    site.serve("/w/rest.php/v1/page/AC%2FDC/with_html", json.dumps(page))
    fetcher, url = connect(contact="me@a.example")[1], on(site, "en.m.wikipedia.org", "/wiki/AC/DC")
    read = (await fetcher.fetch(url)).document
    assert (read.url, read.text, read.published) == (url, "# AC/DC\n\nA band.", "2026-02-03")
    await fetcher.fetch(site.article("/other", "Other", "Text."))
    assert [request.headers["User-Agent"] for request in site.requests] == [
        "assistant/0.1 (terminal search assistant; me@a.example)",
        "assistant/0.1 (terminal search assistant)",
    ]


async def test_a_question_comes_with_its_answers_and_a_backoff_is_obeyed(site, fetcher):
    answers = [answer("Al", "<p>Copy it."), answer("Bo", "<pre>if x:\n    y()</pre>", is_accepted=True)]
    site.serve("/answers/9", json.dumps({"items": [{"question_id": 7}]}))
    site.serve("/questions/7", json.dumps({"items": [QUESTION], "backoff": 30}))
    site.serve("/questions/7/answers", json.dumps({"items": answers}))
    read = (await fetcher.fetch(on(site, "unix.stackexchange.com", "/a/9"))).document
    assert read.text.split("\n\n") == [
        '# Why "None"?',
        "## Question",
        "It prints `None`.",
        "## Accepted answer by Bo (score 3, 1970-01-01)",
        "```\nif x:\n    y()\n```",
        "## Answer by Al (score 3, 1970-01-01)",
        "Copy it.",
    ]
    assert (read.published, site.requests[0].query["site"]) == ("2001-09-09", "unix.stackexchange.com")
    site.serve("/questions/7/why", "", status=403)
    with pytest.raises(WalledPageError):
        await fetcher.fetch(on(site, "stackoverflow.com", "/questions/7/why"))
    assert [request.path for request in site.requests].count("/questions/7") == 1


async def test_a_long_issue_is_read_at_both_ends(site, fetcher):
    post = {"user": None, "created_at": "2025-01-02T00:00:00Z", "body_html": "<p>It hangs."}
    issue = post | {"title": "Hang", "state": "closed", "comments": 250, "updated_at": "2025-06-07T00:00:00Z"}
    site.serve("/repos/o/r/issues/5", json.dumps(issue))
    site.route(
        "/repos/o/r/issues/5/comments",
        lambda handler: handler.reply(
            json.dumps([post | {"body_html": f"Page {handler.seen.query['page']}."}])
        ),
    )
    read = (await fetcher.fetch(on(site, "github.com", "/o/r/issues/5"))).document
    assert read.text.split("\n\n")[2::2] == ["It hangs.", "Page 1.", "Page 3."]
    assert "now closed" in read.text and read.notices and read.published == "2025-06-07"


@pytest.mark.parametrize(("body", "status", "calls"), [("", 429, 1), ("[]", 200, 2), ("<p>", 200, 2)])
async def test_the_page_is_read_when_its_interface_fails(site, fetcher, body, status, calls):
    site.serve("/repos/o/r/issues/5", body, status=status, headers={"Retry-After": "60"})
    site.article("/o/r/issues/5", "Hang", "It hangs.")
    for _ in range(2):
        assert "It hangs." in (await fetcher.fetch(on(site, "github.com", "/o/r/issues/5"))).document.text
    assert sum(request.path.startswith("/repos") for request in site.requests) == calls


async def test_with_no_contact_an_article_spends_nothing_of_wikipedia_s_quota(site, fetcher):
    site.article("/wiki/Weir", "Weir", "A weir is a low dam.")
    read = (await fetcher.fetch(on(site, "en.wikipedia.org", "/wiki/Weir"))).document
    assert "low dam" in read.text
    assert [request.path for request in site.requests] == ["/wiki/Weir"]
