import re

import aiohttp
import pytest
from playwright.async_api import expect

from assistant.core.answers import Answer, Source
from assistant.core.documents import Document
from assistant.page.guard import UPLOAD_BYTES
from assistant.page.server import SCREENS

ROUTES = [
    (route.method, re.sub(r":[^}]*", "", route.path).format(id="1", n="1", suffix=".md"))
    for module in SCREENS
    for route in module.routes
] + [("GET", "/static/page.js")]


@pytest.fixture
async def client(url, origin):
    async with aiohttp.ClientSession(origin, cookie_jar=aiohttp.CookieJar(unsafe=True)) as client:
        yield client


async def enter(client, url):
    return await client.get("/?" + url.partition("?")[2], allow_redirects=False)


async def test_nothing_is_served_without_the_token(client, url, origin):
    for method, path in ROUTES:
        reply = await client.request(method, f"{path}?token=wrong&key=é", headers={"Origin": origin})
        assert reply.status == 401, path
    entered = await enter(client, url)
    assert entered.headers["Location"] == "/"
    assert "HttpOnly" in entered.headers["Set-Cookie"] and "SameSite=Lax" in entered.headers["Set-Cookie"]
    assert (await client.get("/")).headers["Content-Security-Policy"].startswith("default-src 'none'")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"},
    ],
)
async def test_another_site_is_refused_on_every_route_even_with_the_cookie(client, url, headers):
    await enter(client, url)
    for method, path in ROUTES:
        assert (await client.request(method, path, headers=headers)).status == 403, path
    assert (await client.post("/memory/add", data={"text": "no origin"})).status == 403


async def test_empty_forms_and_unknown_ids_get_a_plain_refusal(client, url, origin):
    await enter(client, url)
    for method, path in [*ROUTES, ("GET", "/library?from=²"), ("GET", "/static/..%2fguard.py")]:
        reply = await client.request(method, path, headers={"Origin": origin}, allow_redirects=False)
        assert reply.status < 500 and "Guard" not in await reply.text(), path


async def test_a_new_space_never_replaces_one_of_its_name(client, url, origin, world):
    await enter(client, url)
    await world.services.save_space("flat", None, ["example.org"], None, print)
    reply = await client.post("/spaces/save", data={"name": "Flat", "new": "yes"}, headers={"Origin": origin})
    assert (reply.status, list(world.services.spaces.get("flat").sites)) == (400, ["example.org"])


async def test_trying_a_saved_private_turn_again_sends_nothing(user, origin, world):
    answer = await world.ask("What are the side effects of sertraline?", mode="library")
    await user.page.goto(f"{origin}/c/{answer.conversation}")
    await user.press("Try again")
    await expect(user.page.locator(".turn")).to_have_count(2)
    await user.waits()
    assert world.site.requests == []


async def test_too_much_is_refused_before_it_is_sent(client, url, origin):
    await enter(client, url)
    headers = {
        "Origin": origin,
        "Content-Type": "multipart/form-data; boundary=x",
        "Content-Length": str(UPLOAD_BYTES + 1),
    }
    reply = await client.post("/c/a/ask", data=b"--x", headers=headers)
    assert reply.status == 413 and "100 MB" in await reply.text()


async def test_only_kept_files_open_and_none_can_run(client, url, origin, world, tmp_path):
    await enter(client, url)
    (kept := tmp_path / "kept.svg").write_text("<svg><script>1</script></svg>")
    (other := tmp_path / "other.txt").write_text("not for the page")
    id = world.services.library.keep(Document(kept.as_uri(), "kept", "A drawing."), "document")
    reply = await client.get(f"/library/{id}/file")
    assert (
        reply.headers["Content-Disposition"].startswith("attachment")
        and reply.content_type == "application/octet-stream"
    )
    saved = world.services.conversations
    turn = saved.begin_turn(conversation := saved.create("x"), "x")
    saved.finish_turn(
        turn, Answer(f"Saved {other}", sources=[Source(1, other.as_uri(), "t", "t")]), private=True
    )
    for path in ("sources/1/file", "sources/1/page.png", "outputs/0"):
        assert (await client.get(f"/answers/{conversation}-{turn}/{path}")).status == 404
    for path, form in (
        ("/check", {"text": "It is.", "against": other}),
        ("/c/a/ask", {"text": "What?", "paths": other}),
    ):
        reply = await client.post(path, data={k: str(v) for k, v in form.items()}, headers={"Origin": origin})
        assert "not in the library" in await reply.text()


async def test_a_link_from_elsewhere_only_fills_in_the_box(user, origin, world):
    form = f'<form method="post" action="{origin}/c/a/ask"><button name="text" value="x">Send</button></form>'
    elsewhere = world.site.serve("/elsewhere", f'<a href="{origin}/?q=bridge">Ask</a>{form}')
    await user.page.goto(elsewhere)
    await user.page.get_by_role("link").click()
    await expect(user.page.get_by_label("Your message")).to_have_value("bridge")
    await user.page.goto(elsewhere)
    await user.press("Send")
    await user.sees("Other sites may not use this page.", "body")
    assert world.services.conversations.items() == []


async def test_the_address_bar_searches_and_does_nothing_else(user, origin, world):
    description = await user.page.locator("link[rel=search]").get_attribute("href")
    async with aiohttp.request("GET", origin + description) as reply:
        assert f"{origin}/?q={{searchTerms}}" in await reply.text()
    world.model.route({"remember": "I like bridges"})
    await user.page.goto(f"{origin}/?q=Remember that I like bridges")
    await user.sees("Try again")
    assert "/c/" in user.page.url and world.site.queries and world.services.facts.items() == []


async def test_text_stays_text(user, world):
    markup = '<img src="http://pictures.example/a.png" onerror="document.title=1">'
    world.model.say(f"{markup} ![x](http://pictures.example/b.png) [go](javascript:alert(1)) [here](/?q=x)")
    await user.ask(markup, "Chat")
    await user.sees("Try again")
    await user.sees(markup, ".answer")
    await expect(user.page.locator(".turn img, .answer a:not([href^=http])")).to_have_count(0)
    await user.go("History")
    await user.sees(markup[:40], "#list")
