"""The code that lets one device in, once."""

import hmac
import secrets
import time
from collections.abc import Callable

from aiohttp import web

CODE_SECONDS = 600
WRONG_CODES, PAUSE_SECONDS = 5, 60
_LETTERS = "ABCDEFGHJKMNPQRSTVWXYZ23456789"  # None that is easily taken for another.
_LENGTH = 12


class Pairing:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._code, self._expires = "", 0.0
        self._wrong: list[tuple[str, float]] = []

    @property
    def code(self) -> str:
        """In groups, for typing. Empty once it has been used or has expired."""
        if self._clock() >= self._expires:
            return ""
        return "-".join(self._code[at : at + 4] for at in range(0, len(self._code), 4))

    def renew(self) -> None:
        self._code = "".join(secrets.choice(_LETTERS) for _ in range(_LENGTH))
        self._expires = self._clock() + CODE_SECONDS

    def redeem(self, given: str, sender: str) -> None:
        """Use the code up, or raise. A sender who has been wrong too often is refused even the right one."""
        now = self._clock()
        self._wrong = [(who, when) for who, when in self._wrong if now - when < PAUSE_SECONDS]
        if sum(who == sender for who, _ in self._wrong) >= WRONG_CODES:
            raise web.HTTPTooManyRequests(
                text="Too many wrong codes. Wait a minute, and try again.",
                headers={"Retry-After": str(PAUSE_SECONDS)},
            )
        typed = "".join(given.upper().replace("-", "").split()).encode(errors="replace")
        if not (self.code and hmac.compare_digest(typed, self._code.encode())):
            self._wrong.append((sender, now))
            raise web.HTTPUnauthorized(text="That code is wrong, used or too old. Make another in Settings.")
        self._code = ""
