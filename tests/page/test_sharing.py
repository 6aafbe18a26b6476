"""Staying signed in, and pairing. The "home network" is a second port on loopback."""

import socket
import ssl
from contextlib import asynccontextmanager

import aiohttp
import pytest
from aiohttp import web
from playwright.async_api import expect

from assistant.core.errors import UsageError
from assistant.page.network import home_address
from assistant.page.pairing import CODE_SECONDS, PAUSE_SECONDS, WRONG_CODES, Pairing
from assistant.page.server import serving
from tests.fakes import Say
from tests.page.conftest import User, has_no_serious_fault
from tests.page.test_guard import ROUTES


@asynccontextmanager
async def shared(world, ports=(0, 0), **options):
    with (
        socket.create_server(("127.0.0.1", ports[0])) as own,
        socket.create_server(("127.0.0.1", ports[1])) as network,
    ):
        async with serving(world.services.settings, own, network, **options) as guard:
            yield guard


def device(guard, **options):
    """It trusts the page's issuer and no other, as a phone that has installed it."""
    trust = ssl.create_default_context(cadata=guard.share.issuer.decode())
    trust.verify_flags |= ssl.VERIFY_X509_STRICT
    jar, connector = aiohttp.CookieJar(unsafe=True), aiohttp.TCPConnector(ssl=trust)
    return aiohttp.ClientSession(
        f"https://{guard.share.host}", cookie_jar=jar, connector=connector, **options
    )


async def test_a_phone_is_paired_once_outlives_a_restart_and_is_revoked(world, encoders, browser):
    owner = User(await (await browser.new_context()).new_page())
    small = await browser.new_context(ignore_https_errors=True, viewport={"width": 375, "height": 553})
    phone = User(await small.new_page())
    async with shared(world) as guard:
        ports, address = (guard.port, int(guard.share.host.partition(":")[2])), f"https://{guard.share.host}"
        await owner.page.goto(guard.ticket_url())
        await owner.go("Settings")
        await expect(owner.page.locator(".pairing svg")).to_be_visible()
        await has_no_serious_fault(owner.page)
        await phone.page.goto(address)
        await phone.page.get_by_label("Pairing code").fill("AAAA")
        await phone.press("Pair")
        await phone.sees("That code is wrong")
        await has_no_serious_fault(phone.page)
        await phone.page.get_by_label("Pairing code").fill(
            (await owner.page.inner_text(".pairing code")).lower()
        )
        await phone.press("Pair")
        await phone.sees("What would you like to know?")
        fingerprint = guard.share.fingerprint

    async with shared(world, ports) as guard:
        assert guard.share.fingerprint == fingerprint
        await owner.page.goto(f"http://127.0.0.1:{guard.port}/?q=When did the Tarn Bridge open?")
        await owner.sees("Try again")
        world.model.say(Say(["Once more ", ""], endless=True))
        await phone.page.reload()
        await phone.ask("A story", "Chat")
        await phone.sees("Once more")
        await owner.go("Settings")
        await owner.press(", paired")
        await expect(owner.page.locator("#devices li")).to_have_count(1)
        await phone.sees("does not answer")  # Its stream has been ended too.
        await phone.page.reload()
        await phone.sees("not paired")


async def test_nothing_but_the_code_opens_the_network_and_it_works_once(world, home):
    async with shared(world) as guard, device(guard) as first, device(guard) as second:
        origin, code = {"Origin": f"https://{guard.share.host}"}, guard.share.pairing.code
        for method, path in ROUTES:
            assert (await first.request(method, f"{path}?token={guard.token}", headers=origin)).status == 401
        name = f"assistant-{guard.share.host.partition(':')[2]}"
        local = guard.browsers.sign_in("The owner's", paired=False)
        assert (await first.get("/", headers={"Cookie": f"{name}={local}"})).status == 401
        manifest = await (await first.get("/static/manifest.json")).json()
        assert (await first.get(manifest["icons"][0]["src"])).content_type == "image/png"

        assert (await first.get(f"/pair?code={code}", headers={"Sec-Purpose": "prefetch"})).status == 401
        paired = await first.get(f"/pair?code={code}", allow_redirects=False)
        cookie = paired.cookies[name]
        assert cookie["secure"] and cookie["httponly"] and int(cookie["max-age"]) > 86400
        assert (await first.get("/")).status == 200
        assert (await second.get(f"/pair?code={code}")).status == 401
        assert cookie.value not in (home / "page" / "browsers.json").read_text()
        assert all(file.stat().st_mode & 0o077 == 0 for file in (home / "page").iterdir())

        guard.share.pairing.renew()
        assert guard.share.pairing.code not in await (await first.get("/settings")).text()
        assert (await first.post("/devices/pair", headers=origin)).status == 400
        assert (await first.get("/", headers={"Host": "rebound.example"})).status == 403
        assert (await first.post("/library/sync", headers={"Origin": "https://127.0.0.1:1"})).status == 403

        tries = [(await second.get("/pair?code=é")).status for _ in range(WRONG_CODES)]
        assert tries == [401] * (WRONG_CODES - 1) + [429]
        assert (await second.get(f"/pair?code={guard.share.pairing.code}")).status == 429


def test_a_pause_ends_and_a_code_expires():
    now = [0.0]
    (pairing := Pairing(lambda: now[0])).renew()
    for _ in range(WRONG_CODES):
        with pytest.raises(web.HTTPUnauthorized):
            pairing.redeem("", "phone")
    now[0] += PAUSE_SECONDS
    pairing.redeem(pairing.code, "phone")
    with pytest.raises(web.HTTPUnauthorized):
        pairing.redeem("", "phone")
    pairing.renew()
    code, now[0] = pairing.code, now[0] + CODE_SECONDS
    with pytest.raises(web.HTTPUnauthorized):
        pairing.redeem(code, "phone")


async def test_a_ticket_works_once_and_incognito_saves_no_browser(world, home):
    async with shared(world, incognito=True) as guard:
        ticket = guard.ticket_url()
        for status in (303, 401):
            async with aiohttp.request("GET", ticket, allow_redirects=False) as reply:
                assert reply.status == status
        assert len(guard.browsers.items()) == 1
    assert not home.exists()


@pytest.mark.parametrize("address", ["0.0.0.0", "8.8.8.8", "example.org", "::1"])
def test_only_a_private_address_is_shared_on(address):
    with pytest.raises(UsageError, match="not a private"):
        home_address(address)
