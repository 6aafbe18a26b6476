"""Reading one file of any kind, for a message or a command, without adding it to the library."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from assistant.core.approval import Approver
from assistant.core.documents import Document
from assistant.core.events import Emit, Progress
from assistant.formats.kinds import RECORDINGS
from assistant.library.identity import digest, signature
from assistant.library.library import Library
from assistant.text.plain import one_line


async def read_any(
    file: Path, open_library: Callable[[], Library], approve: Approver, emit: Emit, *, again: bool
) -> Document:
    """With `again`, a recording's transcript stays in the home for later messages, until it is erased."""
    from assistant.formats.read import naming, read_file, regular

    if file.suffix.lower() not in RECORDINGS:
        emit(Progress(f"Reading {one_line(file.name)}"))
        return await asyncio.to_thread(read_file, file)
    from assistant.media.recordings import Recording

    with naming(file):
        file, library = regular(file), open_library()
        content = await asyncio.to_thread(digest, str(file), signature(file.stat()))
        held = library.places.file(str(file))
        if held and held.document and held.digest == content:
            return library.document(held.document)
        recording = Recording(file, content, library.store.home_to_write, library.settings)
        document = await recording.read(approve, emit)
    if not again:
        recording.discard()
    return document
