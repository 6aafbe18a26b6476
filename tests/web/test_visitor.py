import time
from email.utils import formatdate

import pytest
from yarl import URL

from assistant.core.events import Notice
from assistant.core.retry import retry_after
from assistant.web.links import scope_of
from assistant.web.visitor import SiteAwayError, Visitor


async def listed(site, fetcher):
    events, start = [], URL(site.url)
    visitor = Visitor(fetcher, events.append, 0, start)
    pages = [page async for some in visitor.listed(start, scope_of(start)) for page in some]
    return pages, [event.text for event in events if isinstance(event, Notice)]


def sitemap(*urls, padding=0):
    return f"<urlset>{(' ' * 999 + '<x/>') * padding}{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"


async def test_a_large_sitemap_on_another_host_gives_the_site_s_own_pages(site, other_site, fetcher):
    body = sitemap(f"{site.url}/weirs", f"{other_site.url}/theirs", padding=11_000)
    site.serve("/robots.txt", f"Sitemap: {other_site.serve('/map.xml', body, content_type='text/xml')}")
    assert await listed(site, fetcher) == ([f"{site.url}/weirs"], [])


async def test_a_named_sitemap_that_fails_is_reported_and_stops_nothing(site, fetcher, dead_url):
    site.serve("/robots.txt", f"Sitemap: {dead_url}/a.xml\nSitemap: {site.url}/gone.xml")
    site.serve("/sitemap.xml", sitemap(f"{site.url}/weirs"))
    pages, notices = await listed(site, fetcher)
    assert pages == [f"{site.url}/weirs"]
    assert ["a.xml" in notices[0], "gone.xml" in notices[1], len(notices)] == [True, True, 2]


async def test_a_pause_may_be_given_as_a_date(site, fetcher):
    url = site.serve(
        "/a", "", status=429, headers={"Retry-After": formatdate(time.time() + 7200, usegmt=True)}
    )
    with pytest.raises(SiteAwayError, match="120 minutes"):
        await Visitor(fetcher, print, 0, URL(url)).get(URL(url), {})


@pytest.mark.parametrize(
    ("told", "seconds"), [("1.5", 1.5), ("Sun Nov  6 08:49:37 1994", 0), ("soon", 9), ("inf", 9), ("-3", 0)]
)
def test_what_a_server_may_write_for_a_pause(told, seconds):
    assert retry_after({"Retry-After": told}, 9) == seconds
