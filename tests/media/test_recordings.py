import asyncio
import io
import json
import random
from contextlib import suppress

import pytest

from assistant.core.approval import Approval
from assistant.core.errors import AssistantError
from assistant.core.events import Progress, ignore
from assistant.formats import limits
from assistant.library.importing import add_to_library, sync_library
from assistant.media.sound import RATE, open_sound
from tests.fakes import grant
from tests.media.samples import MEETING, encoded, spoken

PLACE = "The new greenhouse will be built behind the school."


def saved_in(home):
    return b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file()).lower()


async def add(world, target, approve=grant):
    own = world.services
    return await add_to_library(own.library, own.vectors, own.fetcher, [str(target)], ignore, approve=approve)


async def test_a_recording_is_cited_by_its_time_heard_once_and_erased(
    world, meeting, downloads, windows, home
):
    world.restart(session={"approve": grant})
    world.model.say(PLACE)
    answer = await world.ask("Where will the greenhouse stand?", files=[meeting])
    (cited,) = [source for source in answer.to_json()["sources"] if "school" in source["text"]]
    assert abs(cited["seconds"] - 42) <= 2
    assert downloads == ["speech model"]
    assert any(event.total == 48 and event.done for event in world.seen(Progress))

    windows.clear()
    world.restart()
    world.session.conversation = answer.conversation
    world.model.route("my_files")
    await world.ask("And when do we meet?")
    assert "March" in world.model.last_prompt and not windows

    assert b"monday" in saved_in(home)
    eraser = world.services.eraser
    await eraser.erase(eraser.plan_conversation(answer.conversation), grant)
    assert b"monday" not in saved_in(home)


async def test_a_stopped_transcription_goes_on_where_it_was(world, meeting, windows, home):
    def stop_half_way(event):
        if isinstance(event, Progress) and (event.done or 0) > 30:
            reading.cancel()

    reading = asyncio.create_task(world.services.read(str(meeting), stop_half_way, grant))
    with suppress(asyncio.CancelledError):
        await reading
    world.restart()
    events = []
    text = (await world.services.read(str(meeting), events.append)).text
    assert events[0].done > 10
    assert (text.count("Welcome"), text.count("March"), text.count("school")) == (1, 1, 1)
    assert b"march" not in saved_in(home)


async def test_incognito_saves_no_transcript(world, meeting, downloads, home):
    (short := meeting.with_name("short.mp3")).write_bytes(encoded(meeting, "mp3", "mp3"))
    world.restart(incognito=True, session={"approve": grant})
    await world.ask("What is this?", files=[short])
    assert "weekly meeting" in world.model.last_prompt
    assert not home.exists()


async def test_a_folder_asks_once_and_its_recordings_wait_for_a_yes(world, meeting, downloads, home):
    folder, asked = meeting.parent, []
    (folder / "a.m4a").write_bytes(encoded(meeting, "mp4", "aac"))
    (folder / "b.webm").write_bytes(encoded(meeting, "webm", "libopus"))
    (folder / "note.md").write_text("The key is under the mat.")
    meeting.unlink()

    async def decline(request):
        asked.append(request.kind)
        return Approval(granted=False)

    report = await add(world, folder, decline)
    assert (asked, len(report.added), report.failed) == (["download"], 1, [])
    assert report.remarks() == ["Left out: 2 that need the speech model."]
    own = world.services
    assert len((await sync_library(own.library, own.vectors, ignore, grant)).added) == 2
    assert len(own.library.lexical("weekly meeting", 5)) == 2
    await own.eraser.erase(own.eraser.plan_removal([str(folder)]), grant)
    assert b"weekly" not in saved_in(home)


async def test_a_podcast_is_read_from_its_audio_and_only_when_it_is_given(world, meeting, windows):
    site, fetcher = world.site, world.services.fetcher
    site.serve("/7.mp3", encoded(meeting, "mp3", "mp3"), content_type="audio/mpeg")
    site.redirect("/counted/7", "/7.mp3")
    declared = json.dumps({"@type": "PodcastEpisode", "associatedMedia": {"contentUrl": "/counted/7"}})
    page = site.serve(
        "/7", f'<title>Seven</title><script type="application/ld+json">{declared}</script><p>Notes.'
    )
    assert (await world.services.research.open(page, ignore))[0].text == "Notes." and not windows

    episode = await world.services.read(page, approve=grant)
    assert (episode.title, episode.url) == ("Seven", page) and "weekly meeting" in episode.text
    windows.clear()
    assert await fetcher.fetch(page, etag=world.services.library.lookup(page).etag) is None
    assert (await add(world, page)).added == [page] and not windows

    items = "".join(
        f'<item><title>{name}</title><pubDate>{day} 2025 10:00:00 GMT</pubDate><enclosure type="audio/mpeg" url="/{name}.mp3"/></item>'
        for name, day in (("6", "Mon, 03 Mar"), ("7", "Mon, 10 Mar"))
    )
    feed = site.serve(
        "/feed", f'<?xml version="1.0"?><rss><channel>{items}</channel></rss>', content_type="text/xml"
    )
    newest = await world.services.read(feed)
    assert (newest.title, newest.published) == ("7", "2025-03-10") and "weekly meeting" in newest.text


async def test_an_episode_at_a_private_address_is_refused(world, other_site, downloads):
    world.restart(allow_hosts=world.site.url)
    page = world.site.serve("/7", f'<meta property="og:audio" content="{other_site.url}/7.mp3"><p>Notes.')
    with pytest.raises(AssistantError, match="private address"):
        await world.services.read(page, approve=grant)
    assert not other_site.requests


async def test_what_is_no_recording_is_refused_before_any_download(world, meeting, downloads, monkeypatch):
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{world.site.url}/a.ts\n#EXT-X-ENDLIST\n"
    for content in (b"", b"not sound" * 99, playlist.encode(), b"ffconcat version 1.0\nfile meeting.wav\n"):
        (bad := meeting.with_name("bad.mp4")).write_bytes(content)
        with pytest.raises(AssistantError, match=r"bad\.mp4: it is a damaged recording"):
            await world.services.read(str(bad), approve=grant)
    monkeypatch.setattr(limits, "RECORDING_HOURS", 0.01)
    with pytest.raises(AssistantError, match="hours of sound"):
        await world.services.read(str(meeting), approve=grant)
    assert not downloads and not world.site.requests


async def test_what_follows_a_long_pause_near_the_end_is_heard(world, meeting, downloads):
    spoken(meeting, {2: MEETING[0], 20: MEETING[14]}, 25)
    assert "March" in (await world.services.read(str(meeting), approve=grant)).text


async def test_silence_gives_no_invented_words(world, meeting, downloads):
    content = meeting.read_bytes()
    meeting.write_bytes(content[:44] + bytes(len(content) - 44))
    with pytest.raises(AssistantError, match="no speech"):
        await world.services.read(str(meeting), approve=grant)


def test_a_stretch_is_the_same_however_it_is_reached(meeting):
    with meeting.open("rb") as one, meeting.open("rb") as other, open_sound(one) as a, open_sound(other) as b:
        a.between(0, 30)
        assert (a.between(14.5, 44.5) == b.between(14.5, 44.5)).all()
        assert abs(len(a.between(40, 70)) - 8 * RATE) < 100


@pytest.mark.parametrize(
    ("kind", "codec"), [("mp3", "mp3"), ("mp4", "aac"), ("webm", "libopus"), ("flac", "flac")]
)
def test_damage_gives_sound_or_a_refusal(meeting, kind, codec):
    whole, chance, outcomes = encoded(meeting, kind, codec, 1), random.Random(1), set()
    for _ in range(30):
        data = bytearray(whole[: chance.choice([len(whole), chance.randrange(len(whole))])])
        for _ in range(8):
            data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            with open_sound(io.BytesIO(data)) as sound:
                outcomes.add(len(sound.between(0, 30)) > 0)
        except AssistantError as refusal:
            assert refusal.code in ("damaged", "empty", "too_large")
    assert outcomes == {True}
