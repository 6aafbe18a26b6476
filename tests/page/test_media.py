"""A picture is pasted, a recording attached and a message dictated, and each citation is followed."""

import base64
import io
import re

import pytest
from PIL import Image, ImageChops
from playwright.async_api import expect

from tests.media.conftest import _meeting, downloads, meeting  # noqa: F401
from tests.media.samples import encoded, printed, saved

PASTE = """data => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([Uint8Array.from(atob(data), c => c.charCodeAt(0))], "image.png"));
    document.querySelector("textarea").dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
}"""
MICROPHONE = """data => {
    navigator.mediaDevices.getUserMedia = async () => {
        const room = new AudioContext(), voice = room.createBufferSource(), heard = room.createMediaStreamDestination();
        voice.buffer = await room.decodeAudioData(Uint8Array.from(atob(data), c => c.charCodeAt(0)).buffer);
        voice.connect(heard);
        voice.onended = () => document.body.dataset.spoken = "";
        voice.start(room.currentTime + 0.3);
        return heard.stream;
    };
}"""


async def test_a_pasted_picture_opens_with_its_words_marked(user, world):
    await user.page.evaluate(PASTE, base64.b64encode(saved(printed(), "PNG")).decode())
    await expect(user.page.get_by_role("button", name="Take off pasted")).to_be_visible()
    world.model.say("It showed 4071 units.")
    await user.ask("What did the meter show?")
    await user.sees("4071")
    await user.waits()
    await user.page.locator("[data-source]").first.click()
    address = await user.page.locator(".excerpt img").evaluate("img => img.decode().then(() => img.src)")
    shown = Image.open(io.BytesIO(await (await user.page.request.get(address)).body()))
    red, _, blue = shown.split()
    _, top, right, _ = ImageChops.subtract(red, blue).point(lambda level: level > 60).getbbox()
    assert top > 70 and right < 360


@pytest.mark.usefixtures("downloads")
@pytest.mark.parametrize(
    ("name", "kind", "codec", "start"), [("a.mp3", "mp3", "mp3", 12), ("a.wma", "asf", "mp2", 0)]
)
async def test_a_recording_plays_from_the_cited_time(user, world, meeting, name, kind, codec, start):  # noqa: F811
    """One that the browser cannot play is sent as a clip, which begins at that time."""
    (file := meeting.with_name(name)).write_bytes(encoded(meeting, kind, codec, 19))
    await user.page.locator("[name=files]").set_input_files(file)
    world.model.say("We will meet again on the first Monday in March.")
    await user.ask("When do we meet?")
    await user.press("Download")
    await expect(user.page.locator("main")).to_contain_text("first Monday", timeout=100_000)
    await user.waits()
    await user.page.locator("[data-source]").first.click()
    await expect(player := user.page.locator("audio")).to_have_js_property("readyState", 4)
    await expect(player).to_have_attribute("aria-label", re.compile(f"{name}, at 0:1[34]"))
    first, length = await player.evaluate(
        "a => [a.played.length ? a.played.start(0) : a.currentTime, a.duration]"
    )
    assert start <= first <= start + 2 and 4 < length - first < 7


@pytest.mark.usefixtures("downloads")
async def test_dictation_asks_for_its_model_and_fills_the_box(user, meeting):  # noqa: F811
    questions = []
    user.page.on("dialog", lambda dialog: questions.append(dialog.message) or dialog.accept())
    await user.page.evaluate(MICROPHONE, base64.b64encode(encoded(meeting, "mp3", "mp3")).decode())
    await user.page.get_by_label("Your message").fill("Say:")
    await user.press("Dictate")
    await user.page.wait_for_selector("body[data-spoken]")
    await user.press("Stop dictating")
    await expect(user.page.get_by_label("Your message")).to_have_value(
        re.compile("^Say: Welcome"), timeout=100_000
    )
    assert "293 MB" in questions[0]
