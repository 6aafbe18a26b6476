"""The browsers that are signed in. Only a digest of each secret is kept, so the file lets nobody in."""

import hashlib
import json
import secrets
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from assistant.core.disk import close_to_others, make_private_folder, write_whole


@dataclass(frozen=True)
class Browser:
    """One that is `paired` comes over the network. Any other is on this machine."""

    id: str
    name: str
    paired: bool
    added: str


class Browsers:
    """The file is read each time, so that a revocation holds in every page that is running on this home."""

    def __init__(self, file: Path, *, saves: bool) -> None:
        self._file, self._saves = file, saves
        self._unsaved: list[Browser] = []

    def items(self) -> list[Browser]:
        return [*self._saved(), *self._unsaved]

    def holding(self, secret: str) -> Browser | None:
        id = _digest(secret)
        return next((browser for browser in self.items() if browser.id == id), None)

    def sign_in(self, name: str, *, paired: bool) -> str:
        """Returns the secret for the browser's cookie."""
        secret = secrets.token_urlsafe(32)
        browser = Browser(_digest(secret), name, paired, datetime.now(UTC).isoformat(timespec="seconds"))
        if self._saves:
            self._save([*self._saved(), browser])
        else:
            self._unsaved.append(browser)
        return secret

    def revoke(self, id: str) -> None:
        self._unsaved = [browser for browser in self._unsaved if browser.id != id]
        if any(browser.id == id for browser in self._saved()):
            self._save([browser for browser in self._saved() if browser.id != id])

    def _saved(self) -> list[Browser]:
        """A damaged file signs everybody out."""
        try:
            return [Browser(**entry) for entry in json.loads(self._file.read_bytes())]
        except (OSError, ValueError, TypeError):
            return []

    def _save(self, browsers: list[Browser]) -> None:
        make_private_folder(self._file.parent)
        write_whole(self._file, json.dumps([asdict(browser) for browser in browsers]).encode())
        close_to_others(self._file)


def name_of(user_agent: str) -> str:
    """A label for the list, such as "Safari on iPhone". Each browser also names those that it descends from."""
    programs = {
        "Edg": "Edge",
        "Firefox": "Firefox",
        "FxiOS": "Firefox",
        "Chrome": "Chrome",
        "CriOS": "Chrome",
    }
    program = next(
        (name for mark, name in (programs | {"Safari": "Safari"}).items() if mark in user_agent), ""
    )
    systems = ("iPhone", "iPad", "Android", "Windows", "Mac", "Linux")
    system = next((name for name in systems if name in user_agent), "")
    return " on ".join(filter(None, [program or "A browser", system]))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
