"""A video's captions, through the interface of YouTube's own app. Its page gives them only to a browser that passes a test."""

import re
from html import unescape
from typing import Any

from yarl import URL

from assistant.core.documents import Document
from assistant.core.errors import WalledPageError
from assistant.text.plain import one_line
from assistant.web.detached import detached
from assistant.web.policy import web_url
from assistant.web.sites.interface import Interface

PLAYER = "https://www.youtube.com/youtubei/v1/player"
_CLIENT = {"clientName": "ANDROID", "clientVersion": "20.10.38"}
_HOST = re.compile(r"(?:www\.|m\.|music\.)?youtube(?:-nocookie)?\.com")
_PATH = re.compile(r"/(?:shorts|live|embed|v)/([^/]+)/?")
_VIDEO = re.compile(r"[\w-]{11}", re.ASCII)


def video_of(url: URL) -> str | None:
    if url.host == "youtu.be":
        name = url.path.strip("/")
    elif _HOST.fullmatch(url.host or ""):
        name = path[1] if (path := _PATH.fullmatch(url.path)) else url.query.get("v", "")
    else:
        return None
    return name if _VIDEO.fullmatch(name) else None


async def read(url: URL, interface: Interface) -> Document | None:
    if not (video := video_of(url)):
        return None
    from assistant.formats.text import visible

    player = await interface.call(
        URL(PLAYER), "youtube", body={"context": {"client": _CLIENT}, "videoId": video}
    )
    if (status := player["playabilityStatus"])["status"] != "OK":
        reason = one_line(status.get("reason") or status["status"], 120).rstrip(".")
        raise WalledPageError(f"YouTube does not give out this video ({reason})")
    details = player["videoDetails"]
    title, about = one_line(visible(details["title"])), visible(details.get("shortDescription", ""))
    opening = f"# {title}\n\nA video by {one_line(visible(details.get('author', '')))}.\n\n{about}".strip()
    tracks = player.get("captions", {}).get("playerCaptionsTracklistRenderer", {}).get("captionTracks")
    if not tracks:
        notice = "The video has no captions, so only its description was read."
        return Document(str(url), title, opening, notices=(notice,))
    track = _best(tracks)
    captions = await interface.get(web_url(track["baseUrl"]).without_query_params("fmt"), "youtube")
    if not (said := await detached(lambda: _transcript(captions))):
        raise WalledPageError("YouTube withheld the video's captions")
    notices = ("The captions are automatic, and may hold misheard words.",) if _is_automatic(track) else ()
    return Document(str(url), title, f"{opening}\n\n{said}", notices=notices)


def _best(tracks: list[dict[str, Any]]) -> dict[str, Any]:
    """In the language that is spoken, which is that of the automatic captions, and by a person if there are such."""
    spoken = next(filter(_is_automatic, tracks), tracks[0])["languageCode"].partition("-")[0]
    return min(tracks, key=lambda t: (t["languageCode"].partition("-")[0] != spoken, _is_automatic(t)))


def _is_automatic(track: dict[str, Any]) -> bool:
    return bool(track.get("kind") == "asr")


def _transcript(captions: bytes) -> str:
    from lxml import etree

    from assistant.formats.transcript import Cue, transcript

    root = etree.fromstring(
        captions.strip() or b"<none/>", etree.XMLParser(resolve_entities=False, recover=True)
    )
    lines = list(root.iter("text"))
    starts = [float(line.get("start")) for line in lines]
    # An automatic caption stays on the screen while the next one is spoken.
    return transcript(
        Cue(start, min(start + float(line.get("dur", 0)), following), _plain(line.text or ""))
        for line, start, following in zip(lines, starts, [*starts[1:], float("inf")], strict=False)
    )


def _plain(caption: str) -> str:
    """It is HTML, within the XML."""
    return unescape(re.sub(r"</?(?:font|[biu])\b[^<>]*>", "", caption))
