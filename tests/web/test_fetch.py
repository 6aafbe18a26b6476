import asyncio
import gzip

import pytest

from assistant.config import Settings
from assistant.core.errors import AssistantError
from assistant.web.fetch import PAGE_BYTES, PAGE_CHARACTERS, Fetcher
from tests.formats.samples import pdf


async def failure(fetcher, url, **options):
    with pytest.raises(AssistantError) as raised:
        await fetcher.fetch(url, **options)
    return raised.value


async def test_bad_pages_do_not_spoil_good_ones(site, fetcher, dead_url):
    site.route("/reset", lambda handler: handler.connection.close())
    urls = [
        site.article(
            "/good", "Bridge", "It opened in 1932.", headers={"Content-Security-Policy": "x" * 20_000}
        ),
        site.serve("/paper", pdf("The arch is 503 m."), content_type="application/octet-stream"),
        site.serve("/forbidden", "No", status=403),
        site.serve("/shell", "<div id=app></div><script src=a.js></script>"),
        site.redirect("/loop", "/loop"),
        site.serve("/film", "x", content_type="video/mp4"),
        site.serve("/garbled", "not gzip", headers={"Content-Encoding": "gzip"}),
        site.url + "/reset",
        dead_url,
    ]
    page, paper, *errors = await asyncio.gather(
        *(fetcher.fetch(url, seconds=60) for url in urls),
        fetcher.fetch(site.endless("/endless"), seconds=0.3),
        return_exceptions=True,
    )
    assert page.document.text == "# Bridge\n\nIt opened in 1932."
    assert paper.document.text == "The arch is 503 m."
    reasons = ["403", "JavaScript", "redirects", "video", "broken", "broken", "not be reached", "longer than"]
    for error, reason in zip(errors, reasons, strict=True):
        assert reason in error.message


async def test_a_redirect_keeps_the_address_asked_for_and_resolves_links_from_the_last(site, fetcher):
    site.serve("/new/page", "<p>A page that has moved, with one <a href=next>link</a> in it.</p>")
    document = (await fetcher.fetch(url := site.redirect("/old", "/new/page"))).document
    assert (document.url, document.links) == (url, (f"{site.url}/new/next",))


async def test_the_cap_counts_decompressed_bytes(site, fetcher):
    url = site.serve("/bomb", gzip.compress(b" " * (PAGE_BYTES + 1)), headers={"Content-Encoding": "gzip"})
    assert (await failure(fetcher, url)).code == "too_large"


async def test_a_huge_page_is_cut_with_a_notice(site, fetcher):
    url = site.serve("/big", f"<p>{'word ' * 1000}</p>" * 1000)
    document = (await fetcher.fetch(url, seconds=60)).document
    assert len(document.text) == PAGE_CHARACTERS
    assert "Only the first" in document.notices[0]


async def test_an_unchanged_page_is_not_sent_again(site, fetcher):
    date = "Tue, 05 Mar 2024 10:00:00 GMT"
    url = site.article("/a", "A", "Text.", headers={"ETag": '"1"', "Last-Modified": date})
    first = await fetcher.fetch(url)
    assert await fetcher.fetch(url, etag=first.etag, last_modified=first.last_modified) is None
    assert site.requests[-1].headers["If-Modified-Since"] == date
    assert await fetcher.fetch(url, etag='"0"') == first


async def test_offline_sends_nothing(site, connect):
    assert (await failure(connect(offline=True)[1], site.url)).code == "offline"
    assert site.requests == []


async def test_every_hop_is_checked(site, other_site, connect):
    _, fetcher = connect(allow_hosts=site.url)
    for target in (other_site.url, "gopher://news.example/"):
        assert (await failure(fetcher, site.redirect("/out", target))).code == "refused"
    assert other_site.requests == []


async def test_a_name_is_checked_by_what_it_resolves_to(site, connect, every_name_is_loopback):
    url = site.article("/a", "A", "Text.").replace("127.0.0.1", "news.example")
    assert "ASSISTANT_ALLOW_HOSTS" in (await failure(connect(allow_hosts=())[1], url)).message
    assert site.requests == []
    assert (await connect(allow_hosts="news.example")[1].fetch(url)).document.title == "A"


async def test_the_search_server_is_exempt_for_searches_only(site, connect, every_name_is_loopback):
    _, fetcher = connect(allow_hosts=())
    url = site.url.replace("127.0.0.1", "search.example") + "/search"
    assert (await fetcher.ask_engine(url, {}, {})).status == 200
    assert (await failure(fetcher, url)).code == "refused"


async def test_proxy_variables_are_honoured(site, other_site, fetcher, monkeypatch):
    url = site.article("/a", "Direct", "Text.")
    other_site.article("/a", "Proxied", "Text.")
    monkeypatch.setenv("HTTP_PROXY", other_site.url.replace("//", "//me:pw@"))
    assert (await fetcher.fetch(url)).document.title == "Proxied"
    assert other_site.requests[0].target == url
    assert other_site.requests[0].headers["Proxy-Authorization"]
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert (await fetcher.fetch(url)).document.title == "Direct"


async def test_a_proxy_does_not_lift_the_policy(
    site, other_site, connect, monkeypatch, every_name_is_loopback
):
    monkeypatch.setenv("HTTP_PROXY", other_site.url)
    for url in (site.url, site.url.replace("127.0.0.1", "news.example")):
        assert (await failure(connect(allow_hosts=())[1], url)).code == "refused"
    assert other_site.requests == []


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_an_unusable_proxy_is_named_and_never_bypassed(site, fetcher, dead_url, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", dead_url.replace("http://", f"{scheme}://me:secret@"))
    message = (await failure(fetcher, site.url)).message
    assert "HTTP_PROXY" in message
    assert "secret" not in message
    assert site.requests == []


async def test_a_page_that_forwards_is_followed(site, fetcher):
    def page(path, order):
        return site.serve(path, f'<head><meta http-equiv="Refresh" content="{order}"></head><p>Old.</p>')

    site.serve("/new", "<p>New.</p>")
    urls = [page("/a", "0; URL='new'"), site.serve("/b", "<p>Old.</p>", headers={"Refresh": "2;url=/new"})]
    urls += [page("/timeout", "900;url=/new"), page("/live", "5;url=/live"), page("/app", "0;url=app:open")]
    assert [(await fetcher.fetch(url)).document.text for url in urls] == ["New."] * 2 + ["Old."] * 3


async def test_forwarding_obeys_the_rules_for_addresses(site, home):
    other = site.serve("/inner", "<p>Inner.</p>").replace("127.0.0.1", "localhost")
    url = site.serve("/outer", f'<meta http-equiv="refresh" content="0;url={other}">')
    fetcher = Fetcher(Settings(allow_hosts=["127.0.0.1"]))
    await failure(fetcher, url)
    await fetcher.aclose()
    assert [request.path for request in site.requests] == ["/outer"]


async def test_a_page_cut_short_says_so_and_is_fetched_whole_next_time(site, fetcher):
    packed = gzip.compress(f"<html><body><p>{list(range(5000))}</p></body></html>".encode())
    url = site.serve("/cut", packed[: len(packed) // 2], headers={"Content-Encoding": "gzip", "ETag": '"1"'})
    fetched = await fetcher.fetch(url)
    assert "breaks off" in fetched.document.notices[0] and fetched.etag is None
