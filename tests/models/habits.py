"""A chat server on loopback, to which a test gives the habits of a real one."""

import json
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer

from assistant.config import load_settings
from assistant.core.budget import Budget
from assistant.models.model import Model
from assistant.models.profile import Profile
from assistant.models.server import ChatServer


def refusal(message, status=400, headers=None, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status, headers=headers)


class Habits:
    """Sends `pieces`, a token each. `check` may return a refusal; `stall` is awaited after the first."""

    def __init__(self):
        self.pieces = [{"content": "Paris"}]
        self.check = lambda request: None
        self.stall = self.usage = None
        self.requests, self.events, self._clients = [], [], []

    def model(self, seconds=60, thinks=False):
        """As a new process would have it."""
        server = ChatServer(load_settings(base_url=self.url, model="any"))
        self._clients.append(server)
        return Model(server, Profile("any", thinks=thinks), Budget(24, 100_000, seconds), self.events.append)

    async def handle(self, http):
        self.requests.append(request := await http.json())
        if (refused := self.check(request)) is not None:
            return refused
        pieces = self.pieces[: request.get("max_tokens") or request["max_completion_tokens"]]
        finish = "stop" if pieces == self.pieces else "length"
        if not request.get("stream"):
            message = {key: "".join(p.get(key, "") for p in pieces) for key in ("content", "reasoning")}
            return web.json_response({"choices": [{"message": message, "finish_reason": finish}]})
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(http)
        for choice in [*({"delta": piece} for piece in pieces), {"delta": {}, "finish_reason": finish}]:
            await response.write(
                f"data: {json.dumps({'choices': [choice], 'usage': self.usage})}\n\n".encode()
            )
            if self.stall:
                await self.stall.wait()
        return response

    @asynccontextmanager
    async def serving(self):
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self.handle)
        async with TestServer(app) as server:
            self.url = str(server.make_url("/v1"))
            yield self
            if self.stall:
                self.stall.set()
            for client in self._clients:
                await client.aclose()
