import base64
import io

import pytest
from PIL import Image

from tests.fakes import Say, schema_of
from tests.media.samples import printed, saved


def shown(world):
    *_, written = (request for request in world.model.requests if not schema_of(request))
    contents = [message["content"] for message in written["messages"]]
    urls = [p["image_url"]["url"] for parts in contents if isinstance(parts, list) for p in parts[:-1]]
    return [Image.open(io.BytesIO(base64.b64decode(url.partition("base64,")[2]))) for url in urls]


@pytest.fixture
def letter(tmp_path):
    printed().save(tmp_path / "letter.png")
    return tmp_path / "letter.png"


async def test_a_model_that_cannot_see_gets_the_text_alone(world, letter):
    world.model.say("It showed 4071 units.")
    answer = await world.ask("What did the meter show?", files=[letter])
    assert "4071" in world.model.last_prompt and not shown(world)
    assert answer.sources[0].url == letter.as_uri()


async def test_a_picture_s_private_words_are_not_searched_for(world, letter):
    world.model.route({"web": "meter 4071 units"})
    await world.ask("Is that a lot?", files=[letter])
    assert not any("4071" in query for query in world.site.queries)


async def test_a_picture_s_address_is_read(world):
    url = world.site.serve("/letter", saved(printed(), "PNG"), content_type="image/png")
    assert "4071" in (await world.services.read(url)).text


async def test_a_picture_with_no_words_needs_a_model_that_sees(world, tmp_path):
    Image.new("RGB", (1600, 400), "red").save(photo := tmp_path / "photo.jpg")
    assert "no text" in (await world.turn("What colour is it?", files=[photo])).error.message
    world.model.sees = True
    world.restart()
    await world.ask("What colour is it?", files=[photo])
    (picture,) = shown(world)
    assert picture.size == (1024, 256) and picture.getpixel((9, 9))[0] > 240


@pytest.mark.parametrize("found_by_the_writer", [False, True])
async def test_only_the_page_with_the_chart_is_shown(world, tmp_path, found_by_the_writer):
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    with PdfPages(report := tmp_path / "report.pdf") as pdf:
        words, chart = Figure((6, 3)), Figure((4, 4))
        words.text(0.1, 0.5, "Sales are counted each quarter.")
        chart.subplots().bar(["Spring", "Summer"], [3, 5]), chart.suptitle("Sales by season")
        pdf.savefig(words), pdf.savefig(chart)
    world.model.sees, world.model.capable, world.model.window = True, found_by_the_writer, 16_384
    world.restart()
    if found_by_the_writer:
        world.services.library.places.add(str(report), "file")
        world.model.route()
        world.model.say(Say(calls=[("search_library", {"query": "sales by season"})]))
    await world.ask("Which season had most sales?", files=[] if found_by_the_writer else [report])
    assert [picture.size for picture in shown(world)] == [(1024, 1024)]
