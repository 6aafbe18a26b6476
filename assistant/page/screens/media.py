"""Pictures and recordings on the page: showing the one behind a citation, and taking dictation."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from aiohttp import web

from assistant.core.answers import Source
from assistant.core.approval import Approval, ApprovalRequest
from assistant.core.errors import AssistantError
from assistant.core.events import ignore
from assistant.formats.kinds import PICTURES, RECORDINGS, VIDEOS
from assistant.media import speech_model
from assistant.media.recordings import dictated
from assistant.page.hub import HUB, Hub
from assistant.web.episodes import MARK

routes = web.RouteTableDef()
# Browsers tell one container from another by its content, once they are told that it is sound or film.
PLAYED = {suffix: "video/mp4" if suffix in VIDEOS else "audio/mpeg" for suffix in RECORDINGS} | {
    ".webm": "video/webm",
    ".wav": "audio/wav",
    ".flac": "audio/flac",
    ".m4a": "audio/mp4",
    **dict.fromkeys((".ogg", ".oga", ".opus"), "audio/ogg"),
}


def view_of(file: Path | None, cited: Source) -> str:
    """How the file is shown above its text: as a "page", "picture", "audio" or "video". Empty if it is not."""
    suffix = file.suffix.lower() if file else ""
    if suffix in RECORDINGS:
        return PLAYED[suffix].partition("/")[0]
    return "picture" if suffix in PICTURES else "page" if suffix == ".pdf" and cited.page else ""


def episode_of(hub: Hub, cited: Source) -> str | None:
    """The address of a podcast's own audio at the cited time, which its page or feed cannot play from. This blocks."""
    pages = hub.services.research.pages
    held = pages.lookup(cited.url) if cited.seconds is not None else None
    if not (held and (held.etag or "").startswith(MARK)):
        return None
    return f"{pages.document(held.id).links[0]}#t={cited.seconds}"


def marked_picture(file: Path, cited: Source, quotes: Sequence[str]) -> web.Response:
    """Made anew each time, so that no copy outlives an erasure. This blocks."""
    from assistant.formats import picture

    page = picture.marked_and_upright(picture.page(file.read_bytes(), cited.page), quotes)
    return web.Response(body=picture.as_jpeg(page), content_type="image/jpeg")


def clip(file: Path, cited: Source) -> web.Response:
    """For a recording that the browser cannot play: its sound from the cited time on. This blocks."""
    from assistant.media.sound import as_wav

    return web.Response(body=as_wav(file, cited.seconds or 0), content_type="audio/wav")


@routes.post("/dictation/ready")
async def ready(request: web.Request) -> web.Response:
    """Gives the `question` to put to the user if the speech model is missing. `agreed` in the query answers it."""
    hub, asked = request.app[HUB], []

    async def approve(download: ApprovalRequest) -> Approval:
        asked.append(download.text)
        return Approval(granted=hub.yes or "agreed" in request.query)

    if await speech_model.offer(hub.services.settings, approve, ignore):
        return web.json_response({"question": None})
    if not asked:
        raise AssistantError(
            "offline", "Dictation needs the speech model, which cannot be downloaded offline."
        )
    return web.json_response({"question": f"Download this?\n\n{asked[0]}"})


@routes.post("/dictation")
async def dictation(request: web.Request) -> web.Response:
    """The sound is held in memory alone."""
    try:
        said = await asyncio.to_thread(dictated, await request.read(), request.app[HUB].services.settings)
    except AssistantError as error:
        raise AssistantError(error.code, f"The dictation failed: {error.message}") from None
    return web.json_response({"text": said})
