"""The library, history, spaces, memory and settings."""

import asyncio
import json
import threading

import pytest
from playwright.async_api import expect

from assistant.app.adding import site_address
from assistant.config import load_settings
from assistant.core.answers import Answer
from tests import fakes
from tests.page.conftest import OPENED, QUESTION, has_no_serious_fault


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("example.org/guide", "https://example.org/guide"),
        ("localhost:8000/a", "http://localhost:8000/a"),
        ("http://example.org", "http://example.org"),
        ("~/notes.d", "~/notes.d"),
        ("The Python docs", "The Python docs"),
        ("[", "["),
    ],
)
def test_a_site_needs_no_scheme(typed, address):
    assert site_address(typed) == address


async def test_a_site_and_a_folder_are_added_searched_and_picked_for_a_space(user, world, tmp_path):
    page, box = user.page, user.page.get_by_label("A file, a folder")
    (folder := tmp_path / "house").mkdir()
    manual = (f"Part {n}. The boiler has valve {n}. " + "It is turned by hand. " * 30 for n in range(220))
    (folder / "manual.txt").write_text("\n\n".join(manual))
    (folder / "receipt.txt").write_text("Paid the plumber for the pipes, the taps and the boiler.")
    guide = world.site.article("/guide/", "Guide", OPENED)
    await user.go("Library")
    await box.fill(guide.removeprefix("http://"))
    await user.press("Add")
    await user.sees("There is no file or folder")
    await page.get_by_label("The whole site").check()
    await user.press("Add")
    await user.sees("site · 1 page", "#list")
    await box.fill(str(folder))
    await user.press("Add")
    await user.sees("receipt.txt", "#list")
    await page.get_by_label("Search the library").fill("boiler")
    await user.press("Search")
    await expect(page.locator("#list > li > div > a")).to_have_text(["manual.txt", "receipt.txt"])
    await expect(page.locator("#list li").last.locator("mark")).to_have_text("boiler")

    await user.go("Spaces")
    await page.get_by_label("Name").fill("House")
    await page.get_by_label(str(folder)).check()
    await page.get_by_label("127.0.0.1").check()
    await page.get_by_label("Other sites").fill("The Python docs")
    await user.press("Make the space")
    await user.sees("“The” is not a site")
    await page.get_by_label("Other sites").fill("")
    await user.press("Make the space")
    await user.sees(f"{folder} · 127.0.0.1", "#list")
    await has_no_serious_fault(page)


async def test_a_sheet_answer_opens_its_rows_and_its_query_wraps(user, world):
    page, sheet = user.page, b"Item,Cost\nRoof,3000.50\nDoor,750.34\nGate,9\n"
    await page.set_viewport_size({"width": 375, "height": 700})
    await page.get_by_label("Attach").set_input_files({"name": "costs.csv", "mimeType": "", "buffer": sheet})
    world.model.route("sheet")
    world.model.say(
        {"sql": "SELECT SUM(cost) AS total FROM costs WHERE item IN ('Roof', 'Door') AND cost IS NOT NULL"}
    )
    await user.ask("What did it all cost?")
    await user.sees("Try again")
    assert await page.locator("pre").evaluate("pre => pre.scrollWidth <= pre.clientWidth")
    await page.locator(".answer a.mark").first.click()
    await user.sees("3,750.84", "aside")
    await expect(page.locator("aside td")).to_have_text(["Roof", "3,000.50", "Door", "750.34"])
    await expect(page.locator("aside .excerpt")).not_to_contain_text("**")


async def test_renaming_and_deleting_keep_the_search_and_the_place(user, world, origin):
    page, saved = user.page, world.services.conversations
    with world.services.store.transaction():
        for n in range(130):
            saved.create(f"Bridge {n:03}")
        saved.create("Tunnel")
    await page.goto(f"{origin}/history?find=Bridge")
    await page.evaluate("scrollTo(0, 1e6)")
    await user.press("Rename Bridge 010")
    await page.keyboard.type("Old ")
    await page.keyboard.press("Enter")
    await expect(page.locator("#list").get_by_role("link", name="Old Bridge 010")).to_be_in_viewport()
    await expect(page.get_by_role("button", name="Rename Old Bridge 010")).to_be_focused()
    await user.press("Delete Bridge 011")
    await page.locator(".question").get_by_role("button", name="Delete").click()
    await expect(page.locator("#list > li")).to_have_count(129)
    await expect(page.locator("#list").get_by_role("link", name="Old Bridge 010")).to_be_in_viewport()


async def test_checking_the_sources_again_shows_its_result_in_view(user, world, origin):
    world.model.say(OPENED)
    answer, saved = await world.ask(QUESTION), world.services.conversations
    for n in range(8):
        last = answer if n == 7 else Answer("A line.\n\n" * 9)
        saved.finish_turn(saved.begin_turn(answer.conversation, f"Question {n}"), last, private=False)
    await user.page.goto(f"{origin}/c/{answer.conversation}")
    await user.press("Check the sources again")
    await expect(user.page.get_by_text("The sources still say this.").first).to_be_in_viewport()
    await expect(user.page.get_by_role("heading", name="Question 7")).to_be_in_viewport()


async def test_an_edited_fact_is_restored_as_the_one_current_value(user, world):
    fact = world.services.facts.add("I live in York", source="a test").fact
    world.services.facts.edit(fact.id, "I live in Hull")
    await user.go("Memory")
    await user.press("Restore I live in York")
    await expect(user.page.locator("#list s")).to_have_text("I live in Hull")
    assert [fact.text for fact in world.services.facts.items()] == ["I live in York"]


async def test_models_are_switched_and_fetched_and_settings_are_saved(user, world, monkeypatch):
    page, go_on, others = user.page, threading.Event(), fakes.Handler.do_POST

    def do_POST(handler):
        if handler.path != "/api/pull":
            return others(handler)
        handler.rfile.read(int(handler.headers["Content-Length"]))
        handler.send_response(200)
        handler.end_headers()
        layer = {"status": "pulling", "digest": "a", "total": 100, "completed": 40}
        handler.wfile.write(json.dumps(layer).encode() + b"\n")
        go_on.wait(60)
        world.model.models.append("new:latest")
        return handler.wfile.write(b'{"status": "success"}\n')

    monkeypatch.setattr(fakes.Handler, "do_POST", do_POST)
    world.model.models.append("other:latest")
    await user.go("Settings")
    await user.press("Use other")
    await user.sees("other", "#model")
    await page.get_by_label("Another model").fill("new")
    await user.press("Get it")
    await page.get_by_role("button", name="Download").click()
    await expect(page.get_by_role("progressbar")).to_have_attribute("value", "40")
    go_on.set()
    await user.sees("new", "#model")

    await page.get_by_label("SearXNG's address").fill("nowhere")
    await user.press("Save")
    await user.sees("must start with http")
    await page.get_by_label("SearXNG's address").fill(world.site.url)
    await page.get_by_label("Instructions").fill("Answer like a sailor.")
    await page.get_by_label("Use and keep memories").uncheck()
    await user.press("Save")
    await user.sees("memory off", "#model")
    saved = await asyncio.to_thread(load_settings)
    assert (saved.model, saved.instructions, saved.memory) == ("new", "Answer like a sailor.", False)

    await user.go("Memory")
    await page.get_by_label("A fact to remember").fill("I live in York")
    await user.press("Remember")
    await user.sees("Memory is off, so no answer will use it", "#jobs")
    await user.go("New conversation")
    await user.ask("hello")
    await user.sees("Try again")
    assert "like a sailor" in world.model.last_prompt and "new" in world.model.requests[-1]["model"]
