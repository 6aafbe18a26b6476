import docx
from playwright.async_api import expect

from tests.page.conftest import has_no_serious_fault


async def test_a_draft_is_audited_and_saved_with_comments(user, world, tmp_path):
    draft = tmp_path / "draft.md"
    draft.write_text(
        f"The Tarn Bridge [opened in 1932]({world.bridge}). It is [painted red]({world.site.url}/gone).\n\n"
        "<img src=x onerror=alert(1)>"
    )
    await user.go("Audit a draft")
    await user.press("Audit")
    await user.sees("Give one draft", "body")
    await user.page.get_by_label("Attach the draft").set_input_files(draft)
    await user.sees("draft.md")
    await user.press("Audit")
    await user.sees("1 source dead, 1 supported")
    await expect(user.page.locator("main img")).to_have_count(0)
    await has_no_serious_fault(user.page)
    assert sorted(request.path for request in world.site.requests) == ["/bridge", "/gone"]
    async with user.page.expect_download() as saving:
        await user.page.get_by_role("link", name=".docx").click()
    comments = [comment.text for comment in docx.Document(str(await (await saving.value).path())).comments]
    assert any(text.startswith("Source dead") for text in comments)
