"""The real server, on a scripted model and a loopback web, in real Chromium."""

import os
import shutil
import socket
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

import pytest
from axe_playwright_python.async_playwright import Axe
from playwright.async_api import async_playwright, expect

from assistant.page.server import serving
from assistant.setup.choices import DECLINED, remember

expect.set_options(timeout=30_000)

OPENED = "The Tarn Bridge opened in 1932."
QUESTION = "When did the Tarn Bridge open?"


async def has_no_serious_fault(page):
    await page.wait_for_load_state()
    found = (await Axe().run(page)).response["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")] == []


@pytest.fixture
async def guard(world, encoders):
    remember("multilingual reranker", DECLINED)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with serving(world.services.settings, listener) as guard:
            yield guard


@pytest.fixture
def url(guard):
    """With its token."""
    return guard.url


@pytest.fixture
def origin(url):
    return url.partition("/?")[0]


@pytest.fixture
async def browser(encoders):
    remember("multilingual reranker", DECLINED)
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("TEST_BROWSER_REQUIRE") else pytest.skip)(
            "Chromium is not on the PATH"
        )
    async with AsyncExitStack() as stack:
        browser = await (await stack.enter_async_context(async_playwright())).chromium.launch(
            executable_path=chromium
        )
        stack.push_async_callback(browser.close)
        yield browser


@pytest.fixture
async def context(browser):
    return await browser.new_context(permissions=["clipboard-read", "clipboard-write"])


@dataclass
class User:
    page: Any

    async def ask(self, text, way=None):
        await self.page.wait_for_load_state()  # Until its script has come, Enter only starts a new line.
        if way:
            await self.page.get_by_label("How to answer").select_option(label=way)
        await self.page.get_by_label("Your message").fill(text)
        await self.page.get_by_label("Your message").press("Enter")

    async def press(self, name):
        await self.page.get_by_role("button", name=name).last.click()

    async def go(self, place):
        await self.page.get_by_role("navigation").get_by_role("link", name=place).first.click()
        await self.page.wait_for_load_state()

    async def sees(self, text, inside="main"):
        await expect(self.page.locator(inside).last).to_contain_text(text)

    async def waits(self):
        await expect(self.page.locator("[data-work]")).to_have_count(0)


@pytest.fixture
async def user(url, origin, context):
    """No script may fail, break the content policy or load anything from elsewhere."""
    page, faults = await context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on(
        "request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url)
    )
    await page.goto(url)
    yield User(page)
    assert faults == []
