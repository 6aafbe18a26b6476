from playwright.async_api import expect


async def test_a_chart_is_shown_as_a_picture_and_outlives_a_reload(user, world):
    sheet = {"name": "rain.csv", "mimeType": "", "buffer": b"Month,Rain\nMay,40\nJune,1250\n"}
    await user.page.get_by_label("Attach").set_input_files(sheet)
    world.model.route("chart")
    world.model.say({"sql": "SELECT month, rain FROM rain", "kind": "pie", "title": "Rainfall"})
    await user.ask("Plot the rain")
    picture = user.page.locator("img.plot")
    await expect(picture).to_have_js_property("naturalWidth", 1170, timeout=60_000)
    await user.page.reload()
    await expect(picture).to_have_js_property("naturalWidth", 1170)
