from playwright.async_api import expect

from assistant.core.answers import NONE_CONFIRMED
from tests.page.conftest import OPENED, QUESTION, has_no_serious_fault

LEASE = b"The garage is let by the year, and the charge for it comes to 465 pounds."
TEXT = "Dear Una,\n\n    The garage is 456 pounds, heating included.\nIt is let by the year."


async def test_a_wrong_figure_opens_the_right_one_and_a_second_check_keeps_its_file(user, world):
    page = user.page
    await user.go("Check a text")
    await page.get_by_label("The text").fill(TEXT)
    await page.get_by_label("Attach a source").set_input_files(
        {"name": "lease.txt", "mimeType": "", "buffer": LEASE}
    )
    await user.sees("lease.txt")
    await user.press("Check")
    await page.locator(".answer a.mark:not(.supported)").click()
    await expect(page.locator("aside mark")).to_contain_text("465 pounds")
    await expect(page.locator(".answer pre")).to_have_count(0)
    assert (
        "\n\n\u00a0\u00a0\u00a0\u00a0The garage" in (shown := await page.inner_text(".answer"))
        and "\nIt is let" in shown
    )
    for suffix in (".md", ".html"):
        link = await page.get_by_role("link", name=suffix, exact=True).evaluate("link => link.href")
        saved = await page.evaluate("async link => (await fetch(link)).text()", link)
        assert "465 pounds" in saved and "file:" not in saved and "attached:" not in saved

    await page.get_by_label("The text").fill(LEASE.decode())
    await user.press("Check")
    await user.sees("Its claim matches its source")
    await expect(page.get_by_role("checkbox", name="lease.txt")).to_be_checked()
    assert world.site.queries == []


async def test_the_quote_against_a_sentence_has_no_tick(user, world):
    world.model.say("The Tarn Bridge opened in 1934. It was designed by Edith Marlow.")
    await user.ask(QUESTION)
    await user.page.locator(".answer blockquote a.contradicted").click()
    await expect(user.page.locator("aside mark")).to_have_text(OPENED)
    await expect(user.page.locator(".answer .mark.supported")).to_have_count(1)


async def test_a_letter_is_clean_with_its_checks_under_it(user, world):
    world.model.route("web", shape="message")
    world.model.say(f"Dear Una,\n\n{OPENED} It has 14 towers.")
    await user.ask("Write to Una about the Tarn Bridge")
    await expect(user.page.get_by_role("list", name="Checks")).to_contain_text("It has 14 towers.")
    await expect(user.page.locator(".answer .mark")).to_have_count(0)
    await expect(user.page.get_by_text(NONE_CONFIRMED)).to_have_count(0)
    await has_no_serious_fault(user.page)
