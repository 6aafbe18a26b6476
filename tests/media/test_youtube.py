"""The test's own site plays YouTube's player interface."""

import json

import pytest
from yarl import URL

from assistant.core.errors import WalledPageError
from assistant.library.chunking import chunk
from assistant.web.sites import youtube

CAPTIONS = """<?xml version="1.0"?><transcript><text start="0.4" dur="9">It&amp;#39;s a lecture on &lt;i&gt;tides&lt;/i&gt;.</text>
<text start="872.2" dur="3">The moon</text><text start="873" dur="3">pulls the sea.</text></transcript>"""


@pytest.fixture
def video(site, monkeypatch, every_name_is_loopback):
    monkeypatch.setattr(youtube, "PLAYER", f"{site.url}/player")

    def offer(*tracks, status="OK"):
        def player(handler):
            assert json.loads(handler.posted)["videoId"] == "abcdefghijk"
            listed = [
                {"baseUrl": f"{site.url}/{at}?v=1&fmt=srv3", **track} for at, track in enumerate(tracks)
            ]
            reply = {
                "playabilityStatus": {"status": status, "reason": "This video is private"},
                "videoDetails": {"title": "Tides", "author": "Sea School", "shortDescription": "Part one."},
                "captions": {"playerCaptionsTracklistRenderer": {"captionTracks": listed}},
            }
            handler.reply(json.dumps(reply), 200, "application/json")

        site.route("/player", player)
        return site.url.replace("127.0.0.1", "www.youtube.com") + "/watch?v=abcdefghijk"

    return offer


async def test_a_person_s_captions_in_the_spoken_language_are_read_with_their_times(site, fetcher, video):
    site.serve("/2", CAPTIONS, content_type="text/xml")
    url = video({"languageCode": "ar"}, {"languageCode": "en", "kind": "asr"}, {"languageCode": "en-GB"})
    document = (await fetcher.fetch(url)).document
    assert [(passage.heading, passage.text) for passage in chunk(document)[1:]] == [
        ("▶ 0:00", "It's a lecture on tides."),
        ("▶ 14:32", "The moon pulls the sea."),
    ]
    assert (document.title, document.notices, site.requests[-1].query) == ("Tides", (), {"v": "1"})


async def test_what_is_missing_is_said(site, fetcher, video):
    assert "no captions" in (await fetcher.fetch(video())).document.notices[0]
    with pytest.raises(WalledPageError, match="is private"):
        await fetcher.fetch(video(status="LOGIN_REQUIRED"))
    site.serve("/0", "")
    with pytest.raises(WalledPageError, match="withheld"):
        await fetcher.fetch(video({"languageCode": "en"}))


def test_the_forms_of_a_video_s_address():
    for address in (
        "youtu.be/abcdefghijk?t=4",
        "m.youtube.com/shorts/abcdefghijk",
        "youtube.com/watch?v=abcdefghijk",
    ):
        assert youtube.video_of(URL(f"https://{address}")) == "abcdefghijk"
    for address in ("youtube.com/@school", "notyoutube.com/watch?v=abcdefghijk"):
        assert youtube.video_of(URL(f"https://{address}")) is None
