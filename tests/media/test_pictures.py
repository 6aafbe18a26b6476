import random
import struct
import zlib

import pytest
from PIL import Image, ImageChops

from assistant.core.errors import AssistantError
from assistant.formats import picture
from assistant.formats.read import parse
from tests.media.samples import LETTER, printed, saved


def text_of(data, name="a.png"):
    return " ".join(parse(data, f"file:///{name}").text.split())


@pytest.mark.parametrize("degrees", [90, 184])
def test_a_photo_is_read_in_order_however_it_lies(degrees):
    turned = printed().rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert text_of(saved(turned, "JPEG", quality=90), "a.jpg") == " ".join(LETTER)


def test_a_phone_s_photo_is_shown_upright_and_without_its_details():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Camera Maker"
    for kind in ("JPEG", "HEIF"):
        upright = picture.page(data := saved(printed().rotate(90, expand=True), kind, exif=exif.tobytes()))
        assert upright.size == (700, 300)
        assert b"Camera Maker" not in picture.as_jpeg(upright)
    assert "4071" in text_of(data, "IMG_1.HEIC")


def test_letters_on_a_transparent_ground_are_read_with_a_caution():
    document = parse(saved(printed(mode="RGBA", paper=(0, 0, 0, 0)), "PNG"), "file:///a.png")
    assert "4071" in document.text
    assert "misread" in document.notices[0]


def test_a_scanned_pdf_is_read():
    assert "4071" in text_of(saved(printed(), "PDF"), "a.pdf")


def test_a_long_screenshot_has_each_line_once():
    long = Image.new("RGB", (700, 2200), "white")
    long.paste(printed(), (0, 1735))  # Across the end of the first strip.
    assert text_of(saved(long, "PNG")) == " ".join(LETTER)


def test_only_the_quoted_words_are_marked_and_shown_upright():
    plain = printed()
    marked = picture.marked_and_upright(plain.rotate(90, expand=True), ["It showed 4071 units."])
    left, top, right, bottom = ImageChops.difference(plain, marked).getbbox()
    assert left < 40 and 270 < right < 360 and top > 72 and bottom < 130


def test_a_huge_picture_is_refused_from_its_header():
    data = bytearray(saved(Image.new("L", (1, 1)), "PNG"))
    for side in (12_000, 50_000):
        data[16:24] = struct.pack(">II", side, side)
        data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
        with pytest.raises(AssistantError, match="million pixels"):
            text_of(bytes(data))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "HEIF", "TIFF", "WEBP", "GIF", "BMP", "AVIF"])
def test_damage_gives_a_picture_or_a_refusal(kind):
    whole, chance = saved(printed(size=(90, 70)), kind), random.Random(1)
    with pytest.raises(AssistantError, match="damaged"):
        picture.page(whole[:40])
    for _ in range(40):
        data = bytearray(whole)
        for _ in range(4):
            data[chance.randrange(min(len(data), 400))] = chance.randrange(256)
        try:
            assert picture.page(bytes(data)).mode == "RGB"
        except AssistantError as refusal:
            assert refusal.code in ("damaged", "too_large")
