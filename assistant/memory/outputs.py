"""The files of conversations: those that were attached on the page, and those that code wrote."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from assistant.core.errors import AssistantError

_UPLOADS = "attached"
_MAX_BYTES = 20_000_000


class Outputs:
    def __init__(self, home: Path | None) -> None:
        self._folder = home / "outputs" if home else None

    def files(self) -> list[Path]:
        return _files(self._folder) if self._folder and self._folder.is_dir() else []

    def of(self, conversation: str) -> list[Path]:
        return [file for folder in self._folders(conversation) for file in _files(folder)]

    def delete_folder(self, conversation: str) -> None:
        self.delete(self._folders(conversation))

    def delete(self, paths: Iterable[Path]) -> None:
        """The folders that this empties go too."""
        for path in paths:
            try:
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink(missing_ok=True)
            except OSError as error:
                raise AssistantError(
                    "home",
                    f"{path} could not be deleted: {error.strerror}. Delete it yourself, and try again.",
                ) from None
            with suppress(OSError):
                for folder in (up for up in path.parents if self._folder in up.parents):
                    folder.rmdir()

    def _folders(self, conversation: str) -> list[Path]:
        return [path for path in self._folder.glob("*") if path.name == conversation] if self._folder else []


def is_upload(file: Path) -> bool:
    """Whether it lies at outputs/CONVERSATION/attached/ID/NAME."""
    return file.parts[-5::2][:2] == ("outputs", _UPLOADS)


def text_of(file: Path) -> str:
    """Empty for a link, and for a file that is not plain text."""
    if file.is_symlink() or not file.is_file():
        return ""
    with file.open("rb") as stream:
        data = stream.read(_MAX_BYTES)
    return "" if b"\0" in data else data.decode(errors="replace")


def _files(path: Path) -> list[Path]:
    if path.is_symlink() or not path.is_dir():
        return [path]
    return [file for child in sorted(path.iterdir()) for file in _files(child)]
