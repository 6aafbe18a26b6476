"""Files on their way in and out. Names and sizes that come from the sandbox are not trusted."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from assistant.core.disk import make_private_folder, write_whole
from assistant.core.errors import AssistantError
from assistant.sandbox.launcher import MEGABYTE
from assistant.sandbox.protocol import FilePart
from assistant.text.plain import one_line, printable

MAX_FILES = 100
_MAX_NOTICES = 5
_CHUNK_BYTES = 1 << 18
# Hidden names are refused with "..": a .git or .envrc from the sandbox could run commands later.
_UNSAFE_PART = re.compile(r'^$|^\.|[\\:*?"<>|\t\n]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE)


def read_inputs(paths: Sequence[Path], names: Mapping[Path, str], limit: int) -> dict[str, bytes]:
    """Contents by the name that the code sees: a file's own, unless `names` gives another."""
    contents: dict[str, bytes] = {}
    for path in dict.fromkeys(paths):
        if not path.is_file():
            raise AssistantError("file", f"{path} is not a file. Check the path.")
        if (name := names.get(path, path.name)) in contents:
            raise AssistantError("file", f"Two files are named {name}. Rename one of them.")
        if path.stat().st_size + sum(map(len, contents.values())) > limit:
            raise AssistantError(
                "file", f"{path} does not fit the sandbox's {limit // MEGABYTE} MB. Raise sandbox_memory_mb."
            )
        try:
            contents[name] = path.read_bytes()
        except OSError as error:
            raise AssistantError(
                "file", f"{path} cannot be read: {error.strerror}. Check its permissions."
            ) from None
    return contents


def file_requests(contents: dict[str, bytes]) -> Iterator[dict[str, Any]]:
    for name, content in contents.items():
        for offset in range(0, max(len(content), 1), _CHUNK_BYTES):
            data = base64.b64encode(content[offset : offset + _CHUNK_BYTES]).decode()
            yield {"kind": "file", "name": name, "data": data, "first": offset == 0}


class Collector:
    """Writes the files of one run into the outputs folder, each once all of it has arrived."""

    def __init__(self, folder: Path, limit: int) -> None:
        self._folder = folder
        self._room = limit
        self._current: Path | None = None
        self._content = bytearray()
        self.files: list[Path] = []
        self.notices: list[str] = []

    def add(self, part: FilePart) -> None:
        try:
            if part.first:
                self._current, self._content = None, bytearray()
                self._current = self._begin(part)
            if self._current and len(part.data) <= self._room:
                self._room -= len(part.data)
                self._content += part.data
                if len(self._content) >= part.size:
                    make_private_folder(self._current.parent)
                    write_whole(self._current, self._content)
                    self.files.append(self._current)
                    self._current, self._content = None, bytearray()
        except OSError as error:
            self._current = None
            self.refuse(part.name, error.strerror or "it could not be written")

    def refuse(self, name: str, reason: str) -> None:
        if len(self.notices) < _MAX_NOTICES:
            self.notices.append(f"`{one_line(name, 80)}` was not copied out of the sandbox: {reason}.")

    def _begin(self, part: FilePart) -> Path | None:
        steps = part.name.split("/")
        path = self._folder.joinpath(*steps)
        if printable(part.name) != part.name or any(map(_UNSAFE_PART.search, steps)):
            self.refuse(part.name, "its name is hidden or unsafe")
        elif any(self._folder.joinpath(*steps[: depth + 1]).is_symlink() for depth in range(len(steps))):
            self.refuse(part.name, "a link is in its place")
        elif len(self.files) >= MAX_FILES or part.size > self._room:
            self.refuse(part.name, "the run wrote too many files, or too much")
        else:
            return path
        return None
