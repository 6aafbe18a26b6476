"""Asking, and asking again."""

import socket

from playwright.async_api import expect

from assistant.app.recording import past_turns
from assistant.page.server import serving
from tests.fakes import Say
from tests.formats.samples import pdf
from tests.page.conftest import OPENED, QUESTION, User, has_no_serious_fault

OUTLINE = {
    "title": "Bridge",
    "words": 0,
    "compares": [],
    "sections": [{"heading": "Cost", "question": "Cost?"}],
}


def requests_of(world):
    [conversation] = world.services.conversations.items()
    return [turn.request for turn in past_turns(world.services, conversation.id)]


async def test_an_example_is_asked_then_copied_recalled_and_edited(user, world):
    page, box = user.page, user.page.get_by_label("Your message")
    await has_no_serious_fault(page)
    await user.press("always searches the web")
    await expect(box).to_have_value("What is new in the latest Python release?")
    await expect(page.get_by_label("How to answer")).to_have_value("search")
    confirming = "box => box.dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter', keyCode: 229, cancelable: true}))"
    assert await box.evaluate(confirming), "the Enter that confirms a composition is left to the input method"
    await user.press("Scope")
    await page.get_by_label("Only these sites").fill("127.0.0.1")
    await user.press("Scope")
    await expect(page.get_by_role("button", name="Scope: 127.0.0.1")).to_be_visible()
    world.model.say(OPENED)
    await user.ask(QUESTION)
    await user.press("Copy the answer")
    await user.sees("Copied")
    copied = await page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("The Tarn Bridge opened in 1932 [1]") and f"<{world.bridge}>" in copied

    await box.press("ArrowUp")
    await expect(box).to_have_value(QUESTION)
    await box.press("Escape")
    await expect(box).to_have_value("")
    await page.get_by_label("How to answer").select_option("chat")
    await user.press("Edit the question")
    await user.ask("Who designed the Tarn Bridge?")
    await expect(page.locator(".turn")).to_have_count(2)
    await user.waits()
    first, edited = requests_of(world)
    assert (edited.text, edited.mode, edited.within) == (
        "Who designed the Tarn Bridge?",
        "search",
        first.within,
    )

    await page.reload()
    await page.locator("summary").first.click()
    await expect(page.locator(".status li").first).to_contain_text(f"Look up: {QUESTION}")

    await page.set_viewport_size({"width": 375, "height": 553})
    await page.get_by_role("link", name="Supported by source").first.click()
    await expect(page.locator("aside mark")).to_be_in_viewport()
    assert (await page.locator("aside").bounding_box())["height"] == 553
    for _ in range(6):
        await page.keyboard.press("Shift+Tab")
        await expect(page.locator("main :focus, header :focus")).to_have_count(0)
    await page.go_back()
    await expect(page.locator("aside")).to_be_hidden()
    await expect(page.get_by_role("link", name="Supported by source").first).to_be_focused()


async def test_a_failed_turn_keeps_its_reason_and_is_tried_again_as_it_was_after_a_restart(
    world, encoders, context
):
    user = User(await context.new_page())
    world.model.respond = lambda request: Say("the runner has gone", status=400)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        async with serving(world.services.settings, listener) as guard:
            await user.page.goto(guard.url)
            await user.press("Scope")
            await user.page.get_by_label("Only these sites").fill("127.0.0.1")
            await user.ask("The Tarn Bridge", "Report")
            await user.sees("the runner has gone", ".error")
    with socket.create_server(("127.0.0.1", port)) as listener:
        async with serving(world.services.settings, listener):
            await user.page.reload()
            await user.sees("the runner has gone", ".error")
            await user.sees("Look up: The Tarn Bridge", ".status")
            other = User(await context.new_page())
            await other.page.goto(user.page.url)
            await other.ask("Another tab's question", "Chat")
            await expect(other.page.locator(".turn .error")).to_have_count(2)
            await user.press("Try again")
            await expect(user.page.locator(".turn .error")).to_have_count(2)
    first, _, again = requests_of(world)
    assert again == first and (first.strategy, first.within.sites) == ("report", ("127.0.0.1",))


async def test_attachments_add_up_outlive_a_reload_and_a_damaged_one_is_left_out(user, world, home):
    page, rent = user.page, "The rent is 940 pounds a month."
    for name, content in (("lease.pdf", pdf(rent)), ("torn.pdf", b"%PDF-1.7 torn"), ("wrong.txt", b"No.")):
        await page.get_by_label("Attach").set_input_files({"name": name, "mimeType": "", "buffer": content})
    await user.press("Take off wrong.txt")
    await page.reload()
    await expect(page.locator("[data-files] .badge")).to_have_text(["lease.pdf×", "torn.pdf×"])
    world.model.say(rent)
    await user.ask("How much is the rent?")
    await user.sees("matches its source")
    await user.sees("torn.pdf was left out", ".notices")
    await expect(page.locator("[data-files] .badge")).to_have_count(0)
    assert str(home) not in await page.inner_text("main")

    await page.goto(page.url.partition("/c/")[0])
    await page.get_by_label("Attach").set_input_files(
        {"name": "torn.pdf", "mimeType": "", "buffer": b"%PDF-"}
    )
    await user.ask("And this one?")
    await user.sees("torn.pdf", ".error")
    assert str(home) not in await page.inner_text("main")


async def test_a_file_that_the_form_carries_itself_is_attached(user, world):
    world.model.say(rent := "The rent is 940 pounds a month.")
    await user.page.evaluate(
        """async rent => {
            const form = document.getElementById("ask"), body = new FormData();
            body.set("text", "How much is the rent?");
            body.set("files", new File([rent], "lease.txt"));
            await fetch(form.action, {method: "POST", body});
            location = form.dataset.address;
        }""",
        rent,
    )
    await user.sees("matches its source")
    await user.sees("lease.txt")


async def test_an_edited_outline_outlives_a_reload_esc_and_too_many_sections(user, world):
    page, box = user.page, user.page.locator(".question textarea")
    world.model.route("web", "about_me", shape="report")
    world.model.about_memory["Statement"] = {"said": "The Tarn Bridge", "kind": "health"}
    world.model.say(OUTLINE, OPENED)
    await user.ask("The Tarn Bridge")
    await expect(page.locator(".status .done")).to_have_text("Look up: The Tarn Bridge")
    await box.fill("\n".join(f"Part {n}: What happened in {1920 + n}?" for n in range(13)))
    await box.press("Escape")
    await page.reload()
    await user.press("Write")
    await user.sees("at most 12 sections")
    await expect(page.locator(".question")).to_contain_text("Part 12")
    await has_no_serious_fault(page)
    await box.fill(f"# The bridge\nOpening: {QUESTION}")
    await user.press("Write")
    await expect(page.get_by_role("heading", name="Opening")).to_be_visible()
    await user.waits()
    assert world.services.facts.items() == []


async def test_private_words_are_marked_and_one_key_sends_them(user, world):
    world.model.redact = lambda query: {"private": ["Ottoline Vane"], "search": "Ottoline Vane reviews"}
    await user.ask("Is my plumber Ottoline Vane any good?")
    await expect(user.page.locator(".question mark")).to_have_text(["Ottoline", "Vane"])
    await user.page.get_by_role("button", name="No", exact=True).click()
    await user.sees("was not searched for")
    assert "Ottoline" not in str(world.site.queries)
    await user.press("Try again")
    await expect(user.page.get_by_role("button", name="Send")).to_be_focused()
    await user.page.keyboard.press("Enter")
    await user.waits()
    assert "Ottoline" in str(world.site.queries)


async def test_a_question_about_a_fact_holds_up_no_answer(user, world):
    world.model.route({"about_me": "I am vegetarian"}, shape="chat")
    world.model.about_memory["Statement"] = {"said": "I am vegetarian", "kind": "health"}
    await user.ask("I am vegetarian, what can I cook?")
    await user.sees("Try again", ".turn")
    await user.sees("I am vegetarian", ".question")
    await user.ask("hello")
    await expect(user.page.locator(".turn .actions")).to_have_count(2)
    await user.press("Yes, with a note")
    await user.press("Take it back")
    await user.sees("Took back", "#jobs")
    assert world.services.facts.items() == []
