"""A whole site in the chat."""

import threading

from assistant.library.sites import list_sites


async def test_a_site_is_read_beside_questions_until_offline_and_then_synced_and_removed(launch, model, site):
    site.serve(
        "/docs/", '<html><p>All about pumps, <a href="a">seals</a> and <a href="b">valves</a>.</p></html>'
    )
    site.article("/docs/a", "Seals", "The seal is made of cork.")
    site.article("/docs/b", "Valves", "The valve is made of brass.")
    release, page = threading.Event(), site.routes["/docs/a"]
    site.route("/docs/a", lambda handler: (release.wait(60), page(handler)))
    async with launch() as user:
        await user.send(f"/add {site.url}/docs/ --crawl --max-pages 9")
        await user.until(lambda: any(request.path == "/docs/a" for request in site.requests))
        await user.ask("/chat hello")
        await user.send("/offline on")
        await user.sees("Stopped, since offline")
        release.set()
        [kept] = list_sites(user.chat.services.library)
        assert (kept.summary, kept.max_pages) == ("1 page, unfinished", 9)

        await user.send("/offline off")
        await user.send("/library")
        await user.sees("Site read")
        await user.press("s")
        await user.sees("3 pages")
        await user.press("d")
        await user.choose("yes")
        await user.sees("The library is empty")
