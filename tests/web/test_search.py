import asyncio
import json
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.config import load_settings
from assistant.core.documents import Hit
from assistant.core.errors import AssistantError
from assistant.core.events import Notice, Searched, ignore
from assistant.web.providers import brave, wikipedia
from assistant.web.providers.searxng import literal_query
from assistant.web.region import region_of
from assistant.web.search import search

# Loaded by the worker's interpreter: the real ddgs runs, but each of its requests goes to the test's site.
TO_LOOPBACK = """
from ddgs.http_client import HttpClient
send = HttpClient.request
engine = lambda url: url.split("/")[2].split(".")[-2]
HttpClient.request = lambda self, method, url, **_: send(self, "GET", "{site}/" + engine(url))
"""
DUCKDUCKGO = '<div class="result__body"><h2>Bridge</h2><a href="https://a.example/">Opened 1932.</a></div>'


@pytest.fixture(autouse=True)
def local_providers(site, monkeypatch):
    monkeypatch.setattr(wikipedia, "SITE", site.url + "/{language}")
    monkeypatch.setattr(brave, "ENDPOINT", site.url + "/brave")
    monkeypatch.setenv("LC_ALL", "de_AT.UTF-8")


@pytest.fixture
def local_ddgs(site, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(TO_LOOPBACK.format(site=site.url))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("HTTPS_PROXY", site.url)
    monkeypatch.setattr("assistant.web.search.PROVIDER_SECONDS", 60)

    def engines_answer(body, status):
        for engine in ("duckduckgo", "brave", "mojeek", "startpage", "yahoo"):
            site.serve(f"/{engine}", body, status=status)

    return engines_answer


async def failure(settings, fetcher):
    with pytest.raises(AssistantError) as raised:
        await search(settings, fetcher, "bridge", ignore)
    return raised.value


async def test_searxng_needs_no_allowed_host_and_gets_the_query_as_text(site, connect):
    url = site.article("/a", "Bridge", "Opened 1932.", published="2020-01-02T10:00:00")
    events = []
    hits = await search(*connect(allow_hosts=()), "!!g bridge & C++ #1", events.append)
    assert hits == [Hit(url, "Bridge", "2020-01-02", "Opened 1932.")]
    assert events == [Searched("!!g bridge & C++ #1", "searxng", 1)]
    assert site.requests[0].query == {"q": "g bridge & C++ #1", "format": "json", "language": "de-AT"}


@given(st.text("!:< ab\t"))
def test_no_word_reaches_searxng_as_syntax(query):
    assert not any(word[0] in "!:<" for word in literal_query(query).split())


async def test_nothing_found_is_not_a_failure(connect):
    assert await search(*connect(), "bridge", ignore) == []


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (202, "<p>Are you human?</p>"),
        (200, "<p>Are you human?</p>"),
        (429, ""),
        (403, ""),
        (200, '{"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]}'),
    ],
)
async def test_a_blocked_provider_gives_way_to_the_next(site, connect, status, body):
    site.serve("/search", body, status=status)
    assert (await failure(*connect())).code == "blocked"

    result = {"title": "Große Brücke", "snippet": '<span class="searchmatch">Bridge</span> &amp; road'}
    site.serve("/de/w/api.php", json.dumps({"query": {"search": [result]}}))
    events = []
    hits = await search(*connect(search="searxng,wikipedia"), "What is the bridge?", events.append)
    assert hits == [Hit(f"{site.url}/de/wiki/Gro%C3%9Fe_Br%C3%BCcke", "Große Brücke", None, "Bridge & road")]
    assert site.requests[-1].query["srsearch"] == "bridge"
    assert ["blocked" in event.text for event in events if isinstance(event, Notice)] == [True]


async def test_rubbish_and_duplicate_results_are_dropped(site, connect):
    good = {"url": "https://a.example/", "title": "\x1b[31m[PDF] A", "content": 5, "publishedDate": []}
    results = [None, {"url": 1}, {"url": "javascript:x"}, good, {"url": "https://a.example/#again"}]
    site.serve("/search", json.dumps({"results": results}))
    assert await search(*connect(), "bridge", ignore) == [Hit("https://a.example/", "[PDF] A")]


async def test_each_failure_has_its_code(site, connect, dead_url, monkeypatch):
    assert (await failure(*connect(offline=True))).code == "offline"
    assert (await failure(*connect(searxng_url=dead_url))).code == "network"
    assert (await failure(*connect(searxng_url=None, search="searxng,brave"))).code == "config"
    assert (await failure(*connect(region="Britain"))).code == "config"
    assert site.requests == []
    site.endless("/search")
    monkeypatch.setattr("assistant.web.search.PROVIDER_SECONDS", 0.1)
    assert "no reply" in (await failure(*connect())).message


async def test_brave_sends_its_key_to_brave_alone(site, other_site, connect):
    result = {
        "url": "https://a.example/",
        "title": "A",
        "description": "<b>Bridge</b>",
        "page_age": "2024-03-05",
    }
    site.serve("/brave", json.dumps({"web": {"results": [result]}}))
    client = connect(search="brave", brave_key="key")
    assert await search(*client, "bridge", ignore) == [Hit("https://a.example/", "A", "2024-03-05", "Bridge")]
    assert (site.requests[0].headers["X-Subscription-Token"], site.requests[0].query["country"]) == (
        "key",
        "AT",
    )
    site.redirect("/brave", other_site.url)
    await failure(*client)
    assert other_site.requests == []


@pytest.mark.parametrize(("region", "tag"), [(None, "de-AT"), ("en_gb", "en-GB"), ("zh-Hans-CN", "zh-CN")])
def test_the_region_is_the_setting_or_the_locale(region, tag):
    assert region_of(load_settings(region=region)).tag == tag


@pytest.mark.parametrize(
    ("name", "tag"), [("en-US",) * 2, ("pt-BR",) * 2, ("es-MX",) * 2, ("zh-Hans-CN", "zh-CN")]
)
def test_windows_is_asked_for_its_locale(monkeypatch, name, tag):
    def fill(buffer, length):
        buffer.value = name

    for variable in ("LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(variable, raising=False)
    windows = SimpleNamespace(kernel32=SimpleNamespace(GetUserDefaultLocaleName=fill))
    monkeypatch.setattr("ctypes.windll", windows, raising=False)
    monkeypatch.setattr("assistant.web.region.sys", SimpleNamespace(platform="win32"))
    assert region_of(load_settings()).tag == tag


async def test_by_default_wikipedia_answers_when_the_engines_refuse(site, connect, local_ddgs):
    local_ddgs("<p>Are you human?</p>", 202)
    site.serve("/de/w/api.php", json.dumps({"query": {"search": [{"title": "Steg"}]}}))
    [hit] = await search(*connect(search=load_settings().search), "bridge", ignore)
    assert hit.url == f"{site.url}/de/wiki/Steg"


async def test_ddgs_keeps_results_beside_a_stuck_engine_and_a_blocked_one(site, connect, local_ddgs):
    local_ddgs(DUCKDUCKGO, 200)
    site.endless("/mojeek")
    site.serve("/brave", "", status=429)
    hits = await search(*connect(search="ddgs"), "bridge", ignore)
    assert hits == [Hit("https://a.example/", "Bridge", None, "Opened 1932.")]


@pytest.mark.parametrize("status", [200, 202])
async def test_ddgs_reports_a_challenge_as_a_block(connect, local_ddgs, status):
    local_ddgs("<p>Are you human?</p>", status)
    error = await failure(*connect(search="ddgs"))
    assert (error.code, "probably" in error.message) == ("blocked", status == 200)


async def test_a_block_is_not_hidden_by_a_provider_that_has_nothing(site, connect):
    site.serve("/search", "", status=429)
    site.serve("/de/w/api.php", '{"query": {"search": []}}')
    assert (await failure(*connect(search="searxng,wikipedia"))).code == "blocked"


async def test_ddgs_reports_a_dead_network(connect, local_ddgs, dead_url, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", dead_url)
    assert (await failure(*connect(search="ddgs"))).code == "network"


async def test_cancelling_a_stuck_ddgs_search_leaves_nothing_running(site, connect, local_ddgs):
    site.endless("/duckduckgo")
    before = set(psutil.Process().children())
    task = asyncio.create_task(search(*connect(search="ddgs"), "bridge", ignore))
    while not site.requests and not task.done():
        await asyncio.sleep(0.02)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert set(psutil.Process().children()) <= before


async def test_wikipedia_s_limit_names_the_setting_that_lifts_it(site, connect):
    site.serve("/de/w/api.php", "", status=429)
    with pytest.raises(AssistantError, match="`contact`"):
        await search(*connect(search="wikipedia"), "bridge", ignore)
