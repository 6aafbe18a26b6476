import socket
from io import BytesIO
from urllib.parse import urljoin

import pytest
from playwright.async_api import expect
from pypdf import PdfWriter

from assistant.core.answers import Answer
from assistant.page.server import serving
from tests.fakes import Say
from tests.formats.samples import pdf
from tests.page.conftest import OPENED, QUESTION, User, has_no_serious_fault
from tests.tables.invoices import AMOUNT, reader, write


async def test_ask_see_why_follow_up_and_save(user, world):
    page = user.page
    world.model.say(f"{OPENED} It was painted green by the king.")
    await user.ask(QUESTION)
    await user.sees("1 of 2 claims confirmed")
    await expect(page.locator(".doubted")).to_have_text("It was painted green by the king")
    await page.get_by_role("link", name="Supported by source 1").press("Enter")
    await expect(page.locator("aside mark")).to_have_text(OPENED)
    for scheme in ("light", "dark"):
        await page.emulate_media(color_scheme=scheme)
        await has_no_serious_fault(page)
    await page.keyboard.press("Escape")
    await expect(page.get_by_role("link", name="Supported by source 1")).to_be_focused()
    async with page.expect_download() as download:
        await page.get_by_role("link", name=".md").click()
    assert "1932 [1]" in (await (await download.value).path()).read_text("utf-8")

    world.model.say("Run:\n\n```sh\necho 1932\n```")
    await user.ask("As a command?", "Chat")
    await page.locator(".listing").get_by_role("button", name="Copy").click()
    await user.sees("Copied")
    assert await page.evaluate("navigator.clipboard.readText()") == "echo 1932"
    [saved] = world.services.conversations.items()
    assert (saved.turns, page.url.rpartition("/")[2]) == (2, saved.id)


async def test_a_running_turn_outlives_its_tab_and_can_be_stopped_and_tried_again(user, world, context):
    world.model.say(Say(["Once upon a time ", ""], endless=True), "The end.")
    await user.ask("A story", "Chat")
    await user.sees("Once upon a time")
    address = user.page.url
    await user.page.close()
    again = User(await context.new_page())
    await again.page.goto(address)
    await again.sees("Once upon a time")
    await again.ask("Too early")
    await again.sees("still answering")
    await expect(again.page.get_by_label("Your message")).to_have_value("Too early")
    await again.press("Stop")
    await again.sees("Stopped")
    await again.press("Try again")
    await again.sees("The end.", ".turn")


async def test_a_dropped_pdf_opens_at_its_page_and_goes_with_its_conversation(user, world, home):
    page, rent = user.page, "The rent is 940 pounds a month."
    titled = PdfWriter(clone_from=BytesIO(pdf("A cover page with a title.", rent)))
    titled.add_metadata({"/Title": "0001065280-16-000047"})
    titled.write(file := BytesIO())
    dropped = await page.evaluate_handle(
        "bytes => { const d = new DataTransfer(); d.items.add(new File([new Uint8Array(bytes)], '../lease.pdf')); return d }",
        list(file.getvalue()),
    )
    await page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    world.model.say(rent)
    await user.ask("How much is the rent?")
    await user.sees("Try again")
    await page.get_by_role("link", name="Supported by source").click()
    await expect(page.locator("aside img")).not_to_have_js_property("naturalWidth", 0)
    link = page.get_by_role("link", name="Open lease.pdf")
    assert (await link.get_attribute("href")).endswith("#page=2")
    opened = await page.request.get(urljoin(page.url, await link.get_attribute("href")))
    assert opened.headers["content-security-policy"] == "frame-ancestors 'none'"
    await user.sees("lease.pdf", ".sources")
    assert len(list(home.rglob("lease.pdf"))) == 1
    await user.go("History")
    await user.press("Rename")
    await page.get_by_label("New title").fill("The flat")
    await page.keyboard.press("Enter")
    await user.press("Delete The flat")
    await page.locator(".question").get_by_role("button", name="Delete").click()
    await user.sees("There are no conversations yet")
    assert not list(home.rglob("lease.pdf"))


async def test_a_folder_is_added_tabulated_sorted_and_removed(user, world, tmp_path):
    page, folder = user.page, write(tmp_path / "invoices")
    await user.go("Library")
    await user.sees("Add a folder above")
    await page.get_by_label("A file, a folder").fill(f'"{folder}"')
    await user.press("Add")
    await user.sees("cedar.txt", "#list")
    await has_no_serious_fault(page)
    await user.go("New conversation")
    world.model.respond = reader(AMOUNT)
    await user.ask("What do the invoices come to?", "Each document")
    await user.sees("£2,230.50")
    await user.press("Amount")
    await expect(page.locator("td:first-child")).to_have_text(["birch.txt", "cedar.txt", "alder.txt"])
    await page.locator("td a").first.click()
    await expect(page.locator("aside mark")).to_have_text("The total is £80.")
    await page.set_viewport_size({"width": 375, "height": 700})
    assert await page.evaluate("document.documentElement.scrollWidth") <= 375
    await has_no_serious_fault(page)
    await user.press("Close")
    await user.press("Menu")
    await user.go("Library")
    await user.press(f"Remove {folder}")
    await user.sees("Your own files are not touched")
    await page.keyboard.press("Escape")
    await expect(page.locator(".question")).to_have_count(0)
    await user.press(f"Remove {folder}")
    await user.sees("Your own files are not touched")
    await page.reload()
    await expect(page.locator(".question")).to_have_count(0)
    await user.press(f"Remove {folder}")
    await expect(page.locator(".question").get_by_role("checkbox")).not_to_be_checked()
    await has_no_serious_fault(page)
    await page.locator(".question").get_by_role("button", name="Delete").click()
    await user.sees("Add a folder above")
    assert len(list(folder.iterdir())) == 3 and len(world.services.conversations.items()) == 1


async def test_a_text_is_checked_claim_by_claim(user, world):
    await user.go("Check a text")
    await user.page.get_by_label("The text").fill(
        "The Tarn Bridge opened in 1934. It was designed by Edith Marlow."
    )
    await user.page.get_by_label("Its sources").fill(world.bridge)
    await user.press("Check")
    await user.sees("1 of 2 claims confirmed")
    await user.page.get_by_role("link", name="Contradicted").click()
    await expect(user.page.locator("aside mark")).to_have_text(OPENED)
    await has_no_serious_fault(user.page)


async def test_memories_spaces_and_watches_are_looked_after(user, world):
    page = user.page
    await user.go("Memory")
    await page.get_by_label("A fact to remember").fill("I live in York")
    await user.press("Remember")
    await user.press("Edit I live in York")
    await page.get_by_label("New wording").fill("I live in Hull")
    await page.keyboard.press("Enter")
    await user.press("Forget I live in Hull")
    await expect(page.locator(".question")).to_be_visible()
    await has_no_serious_fault(page)
    await page.locator(".question").get_by_role("button", name="Delete").click()
    await user.sees("Nothing is remembered")

    await user.go("Spaces")
    await page.get_by_label("Name").fill("Bridges")
    await page.get_by_label("Instructions").fill("Think like an engineer.")
    await user.press("Make the space")
    await page.locator("#list").get_by_role("link", name="Bridges").click()
    await user.ask(QUESTION)
    await user.sees("Try again")
    assert "Think like an engineer." in world.model.last_prompt

    await user.go("Watches")
    world.model.say(OPENED, later := OPENED.replace("1932", "1934"))
    await page.get_by_label("A question to watch").fill(QUESTION)
    await page.keyboard.press("Enter")
    await user.sees(QUESTION, "#list")
    world.site.article("/bridge", "Tarn Bridge", later)
    await user.press("Look again")
    await user.sees("1 unread", "nav")
    await has_no_serious_fault(page)
    await page.locator("#list").get_by_role("link").click()
    await user.sees(f"Changed: {later}")
    await expect(page.locator("nav")).not_to_contain_text("unread")
    await user.go("Watches")
    await user.press(f"Remove {QUESTION}")
    await expect(page.locator(".question")).to_be_visible()
    assert len(world.services.watches.items()) == 1
    await page.locator(".question").get_by_role("button", name="Delete").click()
    await user.sees("Nothing is watched")


async def test_a_long_conversation_comes_a_stretch_at_a_time(user, world, origin):
    saved = world.services.conversations
    conversation = saved.create("Long")
    for n in range(45):
        saved.finish_turn(
            saved.begin_turn(conversation, f"Question {n}"), Answer(f"Answer {n}"), private=False
        )
    await user.page.goto(f"{origin}/c/{conversation}")
    for shown in (20, 40):
        await expect(user.page.locator(".turn")).to_have_count(shown)
        await user.page.evaluate("scrollTo(0, 0)")
    await expect(user.page.locator(".turn h2")).to_have_text([f"Question {n}" for n in range(45)])


@pytest.mark.usefixtures("encoders")
async def test_with_no_model_the_page_offers_one_and_goes_on_when_it_is_there(world, context):
    installed, world.model.models = world.model.models, []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with serving(world.services.settings, listener) as guard:
            user = User(await context.new_page())
            await user.page.goto(guard.url)
            await user.sees("fake", ".question")
            await user.page.get_by_role("button", name="No", exact=True).click()
            await user.sees("No model answers yet")
            world.model.models = installed
            await user.press("Try again")
            await user.ask("hello")
            await user.sees("Hello.", ".turn")
