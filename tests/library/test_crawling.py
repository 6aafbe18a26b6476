import asyncio
import gzip
import threading

import pytest

from assistant.core.answers import Answer, Source
from assistant.core.documents import Document, Hit
from assistant.core.errors import UsageError
from assistant.core.events import Notice, Progress, ignore
from assistant.core.filter import Filter
from assistant.library.importing import add_to_library, sync_library
from assistant.library.sites import entries, list_sites
from assistant.retrieve.pages import read_page
from assistant.web import visitor
from assistant.web.fetch import Fetcher
from tests.formats.samples import pdf
from tests.store.support import Home, erase, start
from tests.web.site import Site


class Manual(Site):
    """Pages under /docs/, whose links are all in the menu."""

    def page(self, name, *links, text=None, head="", etag=True):
        text = text or f"The chapter on {name or 'everything'} explains how the pump is serviced."
        menu = "".join(f'<a href="{link}">Go</a>' for link in links)
        body = f"<html><head><title>{name}</title>{head}</head><body><nav>{menu}</nav><main><p>{text}</p></main></body></html>"
        return self.serve(f"/docs/{name}", body, headers={"ETag": f'"{hash(body)}"'} if etag else None)

    def asked(self, path):
        return [request for request in self.requests if request.path == path]


@pytest.fixture
def web():
    with Manual() as site:
        yield site


@pytest.fixture
def own(web):
    with Home(allow_hosts=web.url) as home:
        yield home


async def crawl(home, web, path="/docs/", emit=ignore, **options):
    fetcher = Fetcher(home.settings)
    return await add_to_library(
        home.library, home.vectors, fetcher, [web.url + path], emit, crawl=True, **options
    )


async def sync(home, emit=ignore):
    return await sync_library(home.library, home.vectors, emit)


def held(home):
    return sorted(item.url.partition("/docs/")[2] for item in home.library.items())


def three_chapters(web, **options):
    web.page("", "a", "b", "c", **options)
    for name in "abc":
        web.page(name, **options)


async def test_it_stays_under_the_address_and_reads_linked_pdfs(own, web):
    outside = [
        "/blog",
        "/docs-old/a",
        "../up",
        "..%2Fup",
        "%2e%2e/up",
        "mailto:a@b.test",
        "http://[",
        "logo.png",
    ]
    web.page("", "deep/a", "guide.pdf", "absent", *outside)
    web.page("deep/a", "b", text="Otters swim in the weir.")
    web.page("deep/b")
    web.serve("/docs/guide.pdf", pdf("Comets orbit the sun."), content_type="application/pdf")
    events = []
    report = await crawl(own, web, emit=events.append)
    assert held(own) == ["", "deep/a", "deep/b", "guide.pdf"]
    assert (len(report.added), report.failed, report.left_out) == (4, [], {"not found": 1})
    elsewhere = {request.path for request in web.requests if not request.path.startswith("/docs/")}
    assert elsewhere == {"/robots.txt", "/sitemap.xml", "/llms.txt"}
    assert not [r for r in web.requests if "up" in r.path or "logo" in r.path]
    [site] = entries(own.library)
    assert (site.url, site.pages, site.state) == (web.url + "/docs/", 4, "complete")
    assert site.id not in {item.id for item in own.library.items()}
    assert own.library.lexical("otters", 1, within=Filter(("127.0.0.1",)))[0].url.endswith("deep/a")
    assert own.vectors.pending() == 0
    assert any(isinstance(e, Progress) and (e.done, e.total) == (4, 4) for e in events)


async def test_pages_outlast_a_full_cache(web):
    three_chapters(web)
    with Home(allow_hosts=web.url, web_cache_mb=1) as home:
        await crawl(home, web)
        for name in "xy":
            home.keep(name, "Filler words. " * 20_000, "web")
        assert list_sites(home.library)[0].pages == 4


@pytest.mark.parametrize("etag", [True, False])
async def test_a_page_is_stored_once_and_a_sync_changes_nothing(own, web, etag):
    links = ["print", "a#top", "a?utm_source=x", "a?session=7", "index.html", "old", "b", "c", "one", "two"]
    web.page("", *links, etag=etag)
    web.routes["/docs/index.html"] = web.routes["/docs/"]
    web.page("a", etag=etag)
    web.serve("/docs/old", "", status=301, headers={"Location": "a"})
    for name, canonical in {"print": "a", "b": "./", "c": "absent", "one": "two", "two": "one"}.items():
        web.page(name, head=f'<link rel="canonical" href="{canonical}">', etag=etag)
    await crawl(own, web)
    assert held(own) == ["", "a", "b", "c", "two"]
    report = await sync(own)
    assert (report.added, report.changed, report.removed, len(report.unchanged)) == ([], [], [], 5)


async def test_sitemaps_and_llms_txt_name_pages_that_nothing_links_to(own, web):
    def sitemap(outer, inner, *paths):
        listed = "".join(f"<{inner}><loc> {web.url}{path} </loc></{inner}>" for path in paths)
        return f'<?xml version="1.0"?><{outer} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{listed}</{outer}>'

    for name in ("", "a", "b", "a.md"):
        web.page(name)
    web.serve("/robots.txt", f"Sitemap: {web.url}/maps.xml", content_type="text/plain")
    web.serve("/maps.xml", sitemap("sitemapindex", "sitemap", "/maps.xml", "/one.xml.gz"))
    web.serve("/one.xml.gz", gzip.compress(sitemap("urlset", "url", "/docs/a", "/blog").encode()))
    web.serve("/docs/llms.txt", "# Pumps\n- [A](a.md): one\n- [B](b): two", content_type="text/plain")
    await crawl(own, web)
    assert held(own) == ["", "a", "b"]
    assert not web.asked("/blog")


async def test_robots_txt_holds_for_links_and_redirects(own, web):
    web.page("", "a", "b.cgi", "hop")
    web.page("a")
    web.redirect("/docs/hop", "secret/x")
    web.serve(
        "/robots.txt", "User-agent: *\nDisallow: /docs/secret/\nDisallow: /*.cgi$", content_type="text/plain"
    )
    assert (await crawl(own, web)).left_out == {"barred by robots.txt": 2}
    assert not web.asked("/docs/secret/x") + web.asked("/docs/b.cgi")


@pytest.mark.parametrize(
    ("rules", "status", "why"),
    [("User-agent: assistant\nDisallow: /", 200, "robots.txt"), ("", 500, "HTTP 500")],
)
async def test_a_site_that_cannot_be_read_leaves_no_entry(own, web, rules, status, why):
    web.page("")
    web.serve("/robots.txt", rules, status=status, content_type="text/plain")
    [(_, reason)] = (await crawl(own, web)).failed
    assert why in reason
    assert (entries(own.library), len(web.requests)) == ([], 1)


async def test_no_redirect_or_sitemap_leads_past_the_guard(own, web):
    with Manual() as other:
        web.page("", "hop")
        web.redirect("/docs/hop", other.page(""))
        web.redirect("/sitemap.xml", other.url + "/sitemap.xml")
        web.serve("/robots.txt", f"Sitemap: {other.url}/map.xml", content_type="text/plain")
        assert (await crawl(own, web)).left_out == {"leading elsewhere": 1}
        assert other.url in (await crawl(own, web, "/docs/hop")).failed[0][1]
        assert "private address" in (await crawl(own, other)).failed[0][1]
        assert other.requests == []


async def test_a_start_that_has_moved_is_read_at_its_new_place_but_never_widened(own, web):
    three_chapters(web)
    web.serve("/docs/old/", "", status=301, headers={"Location": "/docs/"})
    assert "add that address" in (await crawl(own, web, "/docs/old/")).failed[0][1]
    web.serve("/guide/", "", status=301, headers={"Location": "/docs/"})
    assert (await crawl(own, web, "/guide/")).failed == []
    assert [site.url.rstrip("/") for site in entries(own.library)] == [web.url + "/docs"]


async def test_it_waits_as_told_and_longer_after_each_429(own, web, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(visitor.asyncio, "sleep", lambda seconds: waits.append(round(seconds)) or sleep(0))
    three_chapters(web)
    web.serve("/robots.txt", "User-agent: *\nCrawl-delay: 1", content_type="text/plain")
    refusals, page = [{}, {"Retry-After": "90"}], web.routes["/docs/a"]
    web.route("/docs/a", lambda h: h.reply("", 429, headers=refusals.pop()) if refusals else page(h))
    assert len((await crawl(own, web)).added) == 4
    assert min(waits[1:]) >= 1
    assert waits[-4] == 90
    assert min(waits[-3:]) >= 4

    web.serve("/docs/a", "", status=429, headers={"Retry-After": "3600"})
    web.requests.clear()
    assert "60 minutes" in (await sync(own)).failed[0][1]
    assert web.requests[-1].path == "/docs/a"


@pytest.mark.parametrize("text", ["Events of month {}.", "No events."])
async def test_an_endless_calendar_ends_with_a_notice(own, web, text):
    def calendar(handler):
        month = int(handler.seen.query.get("m", 0))
        handler.reply(f'<html><nav><a href="?m={month + 1}">Next</a></nav><p>{text.format(month)}</p></html>')

    web.page("", "calendar?m=1", "a")
    web.page("a", "b")
    web.page("b")
    web.route("/docs/calendar", calendar)
    events = []
    await crawl(own, web, emit=events.append, max_pages=5)
    assert held(own)[:4] == ["", "a", "b", "calendar?m=1"]
    assert len(held(own)) <= 5
    assert len(web.requests) <= 120
    assert any(isinstance(e, Notice) and "limit of 5 pages" in e.text for e in events)
    assert list_sites(own.library)[0].state == "limited"


async def test_the_limit_is_kept_until_it_is_raised(own, web):
    three_chapters(web)
    await crawl(own, web, max_pages=2)
    await sync(own)
    await crawl(own, web, "/docs/")
    assert held(own) == ["", "a"]
    assert len((await crawl(own, web, max_pages=4)).added) == 2
    assert [site.state for site in list_sites(own.library)] == ["complete"]
    with pytest.raises(UsageError):
        await crawl(own, web, max_pages=0)


async def test_a_sync_asks_what_has_changed(own, web):
    web.page("", "a", "b", "c", "moved", "locked")
    for name in ("a", "b", "c", "moved", "locked"):
        web.page(name)
    await crawl(own, web)
    web.page("a", "new", text="The seal is now made of cork.")
    web.page("new")
    del web.routes["/docs/b"]
    web.routes["/docs/here"] = web.routes["/docs/moved"]
    web.serve("/docs/moved", "", status=301, headers={"Location": "here"})
    web.redirect("/docs/locked", "/login")
    web.requests.clear()
    report = await sync(own)
    assert held(own) == ["", "a", "c", "here", "locked", "new"]
    assert [len(urls) for urls in (report.added, report.changed, report.removed, report.unchanged)] == [
        2,
        1,
        2,
        2,
    ]
    assert web.asked("/docs/c")[0].headers["If-None-Match"]
    assert own.library.lexical("cork", 1)


async def test_a_copy_takes_over_from_a_page_that_is_gone(own, web):
    three_chapters(web)
    web.routes["/docs/b"] = web.routes["/docs/a"]
    await crawl(own, web)
    del web.routes["/docs/a"]
    await sync(own)
    assert held(own) == ["", "b", "c"]


@pytest.mark.parametrize("how", ["closed", 403, 404, 500, 503, "placeholder", "apology", "parked", "sign-in"])
async def test_a_site_that_is_down_loses_nothing(own, web, how):
    three_chapters(web)
    await crawl(own, web)
    routes = dict(web.routes)
    for path in routes:
        if how == "apology":
            web.serve(path, "<html><p>We will be back soon, after some work on our servers.</p></html>")
        elif how in ("parked", "sign-in"):
            web.serve(path, "", status=301 if how == "parked" else 302, headers={"Location": "/parked"})
        else:
            web.serve(path, "", status=how if isinstance(how, int) else 404)
    if how == "placeholder":
        web.page("", text="This server works, and has no content yet.")
    if how == "closed":
        web.close()
    before = {item.url: own.library.document(item.id).text for item in own.library.items()}
    report = await sync(own)
    assert "keeps its 4 pages" in report.failed[-1][1]
    assert {item.url: own.library.document(item.id).text for item in own.library.items()} == before
    assert list_sites(own.library)[0].state == "unreachable"
    if how != "closed":
        web.routes = routes
        web.page("a", text="The seal is now made of cork.")
        report = await sync(own)
        assert (len(report.changed), report.failed, held(own)) == (1, [], ["", "a", "b", "c"])


@pytest.mark.parametrize("how", ["apology", "lost meanwhile"])
async def test_nor_when_some_of_it_still_answers(own, web, how):
    three_chapters(web)
    web.page("", "manual.pdf", "a", "b", "c", "parts.pdf")
    web.serve("/docs/manual.pdf", pdf("Comets orbit the sun."), content_type="application/pdf")
    web.serve("/docs/parts.pdf", pdf("The seal is made of rubber."), content_type="application/pdf")
    await crawl(own, web)
    before = {item.url: own.library.document(item.id).text for item in own.library.items()}
    if how == "apology":
        for name in ("", *"abc"):
            web.serve(
                f"/docs/{name}", "<html><p>We will be back soon, after some work on our servers.</p></html>"
            )
    else:
        web.route("/docs/a", lambda handler: (web.routes.clear(), handler.reply(b"", 404)))
    assert "keeps its 6 pages" in (await sync(own)).failed[-1][1]
    assert {item.url: own.library.document(item.id).text for item in own.library.items()} == before


async def test_an_apology_for_some_pages_keeps_them_and_lets_the_rest_change(own, web):
    three_chapters(web)
    await crawl(own, web)
    for name in "ac":
        web.serve(
            f"/docs/{name}", "<html><p>We will be back soon, after some work on our servers.</p></html>"
        )
    web.page("b", text="The seal is now made of cork.")
    report = await sync(own)
    assert sorted(url[-1] for url, _ in report.failed) == ["a", "c"] and report.changed == [
        f"{web.url}/docs/b"
    ]
    texts = " ".join(own.library.document(item.id).text for item in own.library.items())
    assert held(own) == ["", "a", "b", "c"] and "cork" in texts and "back soon" not in texts


async def test_most_pages_may_be_merged_into_one_by_their_canonical_link(own, web):
    web.page("", *"abcde")
    for name in "abcde":
        web.page(name)
    await crawl(own, web)
    for name in "abcde":
        web.page(name, text="One chapter now covers every pump.", head='<link rel="canonical" href="e">')
    assert (await sync(own)).failed == [] and held(own) == ["", "e"]


async def test_a_sync_follows_the_new_links_of_a_page_that_a_question_read_first(own, web):
    three_chapters(web)
    await crawl(own, web)
    web.page("a", "d")
    web.page("d")
    fetcher = Fetcher(own.settings)
    await read_page(own.library, fetcher, Hit(f"{web.url}/docs/a", ""), ignore, live=True)
    await fetcher.aclose()
    await sync(own)
    assert held(own) == ["", "a", "b", "c", "d"]


async def test_a_link_to_a_dead_twin_of_the_site_fails_alone(web):
    dead = web.url.replace("http:", "https:")
    three_chapters(web)
    web.page("", f"{dead}/docs/x", f"{dead}/docs/y", "a", "b", "c")
    web.serve("/robots.txt", f"Sitemap: {dead}/sitemap.xml", content_type="text/plain")
    with Home(allow_hosts="127.0.0.1") as own:
        report = await crawl(own, web)
        assert [url for url, _ in report.failed] == [f"{dead}/docs/x", f"{dead}/docs/y"]
        assert held(own) == ["", "a", "b", "c"] and list_sites(own.library)[0].state == "complete"


async def test_a_sync_mends_a_page_that_a_question_read_on_a_bad_day(own, web):
    three_chapters(web)
    await crawl(own, web)
    page = own.library.keep(Document(f"{web.url}/docs/a", "Sorry", "We will be back soon."), "web")
    await sync(own)
    assert "how the pump is serviced" in own.library.document(page).text


async def test_broken_pages_do_not_hold_up_the_rest(own, web):
    web.page("", *"1234a")
    web.page("a")
    for name in "1234":
        web.serve(f"/docs/{name}", "", status=500)
    assert len((await crawl(own, web)).failed) == 4
    assert held(own) == ["", "a"]


def stall(web, path):
    """Returns two events: the page has been asked for, and it may be sent."""
    reached, release, page = threading.Event(), threading.Event(), web.routes[path]
    web.route(path, lambda handler: (reached.set(), release.wait(60), page(handler)))
    return reached, release


async def test_it_goes_on_after_a_kill_and_a_question_does_not_wait(own, web):
    three_chapters(web, etag=False)
    reached, release = stall(web, "/docs/b")
    code = """
    import asyncio
    from assistant.library.importing import add_to_library
    home = Home(allow_hosts=sys.argv[1])
    asyncio.run(add_to_library(home.library, home.vectors, None, [sys.argv[1] + "/docs/"], id, crawl=True))
    """
    with start(code, web.url) as process:
        try:
            assert reached.wait(60)
            own.say(own.conversations.create("Pumps"), "How is the pump serviced?")
            assert len(own.library.lexical("pump", 5)) == 2
            assert "another assistant" in (await sync(own)).failed[0][1]
        finally:
            process.kill()
    release.set()
    assert list_sites(own.library)[0].summary == "2 pages, unfinished"
    assert len((await sync(own)).added) == 2
    assert len(web.asked("/docs/a")) == len(web.asked("/docs/")) == 1


async def test_a_site_that_is_removed_during_its_crawl_stays_removed(own, web):
    three_chapters(web)
    reached, release = stall(web, "/docs/b")
    task = asyncio.create_task(crawl(own, web))
    await asyncio.to_thread(reached.wait, 60)
    erase(own.eraser, "removal", [web.url + "/docs"])
    release.set()
    assert (await task).failed == []
    assert entries(own.library) == []


async def test_removal_erases_the_site_whole(own, web):
    three_chapters(web)
    url = web.page("a", text="The zanzibar valve opens at dawn.")
    await crawl(own, web)
    cited = Answer("At dawn [1].", sources=[Source(1, url, "a", "The zanzibar valve opens at dawn.")])
    own.say(own.conversations.create("Valves"), "When?", cited)
    del web.routes["/docs/a"]
    await sync(own)
    erase(own.eraser, "removal", [list_sites(own.library)[0].id])
    assert entries(own.library) == []
    assert own.files_holding("zanzibar") == own.files_holding("/docs/") == own.files_holding("pump") == []


async def test_a_removed_page_stays_out_and_a_shared_one_stays_in(own, web):
    web.page("", "a", "api/")
    web.page("a")
    web.page("api/")
    await crawl(own, web)
    await crawl(own, web, "/docs/api/")
    erase(own.eraser, "removal", [web.url + "/docs/a"])
    await sync(own)
    assert held(own) == ["", "api/"]
    erase(own.eraser, "removal", [web.url + "/docs/"])
    assert held(own) == ["api/"]


async def test_offline_nothing_is_asked(own, web):
    three_chapters(web)
    await crawl(own, web)
    web.requests.clear()
    with Home(allow_hosts=web.url, offline=True) as home:
        assert (await sync(home)).failed == []
        assert "offline" in (await crawl(home, web)).failed[0][1]
    assert web.requests == []


@pytest.mark.parametrize("public", [True, False])
async def test_only_a_private_site_makes_a_turn_private(world, web, public):
    services = world.services
    web.page("", text="The zanzibar valve of the pump opens at dawn.")
    await crawl(services, web)
    assert not list_sites(services.library)[0].public
    services.store.change("UPDATE sites SET public = ?", public)
    world.model.say("The zanzibar valve of the pump opens at dawn.")
    [source] = (await world.ask("When does the zanzibar valve open?")).sources
    assert (source.url, source.origin) == (web.url + "/docs/", "web" if public else "document")
    assert services.store.value("SELECT private FROM turns") == (not public)


def texts_of(home):
    return {item.url: home.library.document(item.id).text for item in home.library.items()}


@pytest.mark.parametrize("ending", ["Incident {n}7f{n}, at 09:1{n}.", "You asked for {name}."])
async def test_an_apology_that_differs_on_each_page_replaces_none(own, web, ending):
    three_chapters(web)
    await crawl(own, web)
    before = texts_of(own)
    for n, name in enumerate(("", *"abc")):
        web.page(name, text=f"Our servers are resting, so come back later. {ending.format(n=n, name=name)}")
    assert "keeps its 4 pages" in (await sync(own)).failed[-1][1]
    assert texts_of(own) == before


async def test_a_sync_that_is_cut_short_at_the_first_apology_loses_no_page(own, web):
    three_chapters(web)
    await crawl(own, web)
    before, routes = texts_of(own), dict(web.routes)
    web.page("", text="Our servers are resting, so come back later.")

    def stop(event):
        if isinstance(event, Progress) and event.done:
            raise KeyError

    with pytest.raises(KeyError):
        await sync(own, stop)
    assert texts_of(own) == before
    web.routes = routes
    assert (await sync(own)).failed == [] and texts_of(own) == before


async def test_pages_that_are_alike_may_all_change_and_all_be_rewritten(own, web):
    web.page("", *"abc")
    for texts in (
        [f"The berth costs {n} euros a night." for n in (1, 2, 3)],
        [f"The berth costs {n} euros a night." for n in (4, 5, 6)],
        ["Otters hunt in rivers.", "Comets circle our sun.", "Bread needs yeast to rise."],
    ):
        for name, text in zip("abc", texts, strict=True):
            web.page(name, text=text)
        assert (await crawl(own, web)).failed == []
        assert all(text in str(texts_of(own)) for text in texts)
