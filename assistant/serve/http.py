"""An OpenAI-compatible server over the same pipeline, for chat windows and editors."""

import socket
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from assistant.config import Settings
from assistant.core.errors import AssistantError, as_failure
from assistant.serve import completions
from assistant.serve.access import guard
from assistant.serve.isolation import isolated_services
from assistant.serve.replies import Refusal
from assistant.serve.requests import MODELS, known_model
from assistant.serve.turn_queue import TurnQueue


@asynccontextmanager
async def serving(
    settings: Settings, listener: socket.socket, *, key: str | None = None, documents: bool = False
) -> AsyncIterator[None]:
    """Answers on `listener` until the block is left. A turn is cancelled then, or when its client leaves."""
    async with aclosing(isolated_services(settings, documents)) as services:
        with suppress(AssistantError):  # If its cause matters, the first turn reports it.
            await services.warm()
        app = web.Application(middlewares=[_explaining, guard(key)])
        app[completions.QUEUE] = TurnQueue(services)
        app.router.add_get("/v1/models", _models)
        app.router.add_get("/v1/models/{name}", _model)
        app.router.add_post("/v1/chat/completions", completions.complete)
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            yield
        finally:
            await runner.cleanup()


async def _models(request: web.Request) -> web.Response:
    return web.json_response({"object": "list", "data": [_described(name) for name in MODELS]})


async def _model(request: web.Request) -> web.Response:
    return web.json_response(_described(known_model(request.match_info["name"])))


def _described(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "assistant"}


@web.middleware
async def _explaining(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as refusal:
        return refusal.response()
    except web.HTTPException as error:
        routes = "The routes are GET /v1/models and POST /v1/chat/completions."
        return Refusal(error.status, "route", f"{error.reason}. {routes}").response()
    except Exception as error:
        return Refusal.of(as_failure(error)).response()
