"""The picture or recording behind an address that the user gave. It is downloaded, read, and not kept."""

import asyncio
import hashlib
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.config import Settings
from assistant.core.approval import Approver
from assistant.core.documents import Document
from assistant.core.events import Emit
from assistant.formats.limits import MB
from assistant.media.recordings import Recording
from assistant.media.speech_model import missing, offer

if TYPE_CHECKING:
    from assistant.web.episodes import Media
    from assistant.web.fetch import Fetcher

_PICTURE_BYTES, _RECORDING_BYTES = 30 * MB, 1000 * MB


@dataclass
class MediaReader:
    """What `Fetcher.fetch` calls for one. With no `home`, a transcription that is stopped cannot go on later."""

    fetcher: "Fetcher"
    settings: Settings
    home: Path | None
    approve: Approver
    emit: Emit

    async def __call__(self, media: "Media") -> Document:
        from assistant.formats.read import parse

        if not (media.is_picture or await offer(self.settings, self.approve, self.emit)):
            raise missing(self.settings)
        with tempfile.TemporaryDirectory(prefix="assistant-", ignore_cleanup_errors=True) as folder:
            file, limit = Path(folder, "download"), _PICTURE_BYTES if media.is_picture else _RECORDING_BYTES
            await self.fetcher.save(media.url, file, limit, self.emit)
            if media.is_picture:
                return await asyncio.to_thread(parse, file.read_bytes(), str(media.url))
            digest = await asyncio.to_thread(_digest, file)
            recording = Recording(file, digest, self.home, self.settings, media.title or str(media.url))
            document = await recording.read(self.approve, self.emit)
        recording.discard()
        return replace(document, published=media.published, links=(str(media.url),))


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
