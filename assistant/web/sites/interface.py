"""Calling a site's JSON interface, and leaving it alone for as long as it asks."""

import json
import time
from typing import Any

from yarl import URL

from assistant.config import Settings
from assistant.core.errors import AssistantError
from assistant.web.reply import Send


class Interface:
    def __init__(self, send: Send, settings: Settings) -> None:
        self.settings = settings
        self._send = send
        self._resting_until: dict[str, float] = {}

    async def call(self, url: URL, limit: str, *arguments: Any, **options: Any) -> Any:
        """Like `get`, for a reply in JSON."""
        return json.loads(await self.get(url, limit, *arguments, **options))

    async def get(
        self,
        url: URL,
        limit: str,
        accept: str = "application/json",
        refusals: tuple[int, ...] = (403, 429),
        body: object = None,
    ) -> bytes:
        """Calls that name the same `limit` rest together. `refusals` are the statuses of a spent quota.

        A `body` is posted as JSON.
        """
        if time.monotonic() < self._resting_until.get(limit, 0):
            raise AssistantError("blocked", f"{url.host} asked for a pause")
        if body is None:
            reply = await self._send("GET", url, {"Accept": accept}, None)
        else:
            reply = await self._send("POST", url, {"Content-Type": accept}, json.dumps(body).encode())
        if reply.status in refusals or reply.headers.get("X-RateLimit-Remaining") == "0":
            self.rest(limit, reply.pause)
        if reply.status != 200:
            raise AssistantError("page", f"{url.host} answered HTTP {reply.status}")
        return reply.body

    def rest(self, limit: str, seconds: float) -> None:
        self._resting_until[limit] = time.monotonic() + seconds
