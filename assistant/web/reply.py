"""What a server sent back."""

import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from yarl import URL

from assistant.core.retry import retry_after

_REST_SECONDS = 60


@dataclass(frozen=True)
class Reply:
    """Of a page, `body` is read only when the status is 200, and not for a picture or a recording."""

    url: URL
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def pause(self) -> float:
        """The seconds for which a server that has refused should be left alone."""
        otherwise: float = _REST_SECONDS
        if (reset := self.headers.get("X-RateLimit-Reset", "")).isdecimal():
            # GitHub gives a moment, and OpenAlex the seconds until then.
            otherwise = float(reset) - time.time() if float(reset) > 1e9 else float(reset)
        return retry_after(self.headers, otherwise)


# Makes a guarded request from a method, an address, headers and a body.
Send = Callable[[str, URL, Mapping[str, str], bytes | None], Awaitable[Reply]]
