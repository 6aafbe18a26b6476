"""Calling a site's JSON interface, and leaving it alone for as long as it asks."""

import json
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from yarl import URL

from assistant.config import Settings
from assistant.core.errors import AssistantError
from assistant.web.reply import Reply


class Interface:
    def __init__(self, get: Callable[[URL, Mapping[str, str]], Awaitable[Reply]], settings: Settings) -> None:
        self.settings = settings
        self._get = get
        self._resting_until: dict[str, float] = {}

    async def call(
        self, url: URL, limit: str, accept: str = "application/json", refusals: tuple[int, ...] = (403, 429)
    ) -> Any:
        """Calls that name the same `limit` rest together. `refusals` are the statuses of a spent quota."""
        if time.monotonic() < self._resting_until.get(limit, 0):
            raise AssistantError("blocked", f"{url.host} asked for a pause")
        reply = await self._get(url, {"Accept": accept})
        if reply.status in refusals or reply.headers.get("X-RateLimit-Remaining") == "0":
            self.rest(limit, reply.pause)
        if reply.status != 200:
            raise AssistantError("page", f"{url.host} answered HTTP {reply.status}")
        return json.loads(reply.body)

    def rest(self, limit: str, seconds: float) -> None:
        self._resting_until[limit] = time.monotonic() + seconds
