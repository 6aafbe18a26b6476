"""An OpenAI-compatible server over the same pipeline, for chat windows and editors."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from assistant.config import Settings
from assistant.core.errors import AssistantError, as_failure
from assistant.serve.access import Guard
from assistant.serve.completions import Completions
from assistant.serve.isolation import isolated_services
from assistant.serve.replies import Refusal
from assistant.serve.requests import MODELS, known_model
from assistant.serve.turn_queue import TurnQueue


def application(queue: TurnQueue, key: str | None) -> Starlette:
    routes = [
        Route("/v1/models", _models),
        Route("/v1/models/{name}", _model),
        Route("/v1/chat/completions", Completions(queue), methods=["POST"]),
    ]
    handlers: dict[Any, Callable[..., Any]] = dict.fromkeys((Refusal, HTTPException, Exception), _error)
    return Starlette(routes=routes, middleware=[Middleware(Guard, key)], exception_handlers=handlers)


async def _models(request: Request) -> JSONResponse:
    return JSONResponse({"object": "list", "data": [_described(name) for name in MODELS]})


async def _model(request: Request) -> JSONResponse:
    return JSONResponse(_described(known_model(request.path_params["name"])))


def _described(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "assistant"}


async def _error(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        routes = "The routes are GET /v1/models and POST /v1/chat/completions."
        error = Refusal(error.status_code, "route", f"{error.detail}. {routes}")
    return (error if isinstance(error, Refusal) else Refusal.of(as_failure(error))).response()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the command line's to handle."""
        yield


@asynccontextmanager
async def serving(
    settings: Settings, listener: socket.socket, *, key: str | None = None, documents: bool = False
) -> AsyncIterator[asyncio.Future[None]]:
    """Answers on `listener` until the block is left. Turns that are running then are cancelled."""
    async with aclosing(isolated_services(settings, documents)) as services:
        queue = TurnQueue(services)
        with suppress(AssistantError):  # If its cause matters, the first turn reports it.
            await services.warm()
        config = uvicorn.Config(
            application(queue, key),
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=0,
        )
        server = _Server(config)
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield asyncio.shield(running)
        finally:
            server.should_exit = True
            for connection in list(server.server_state.connections):
                connection.transport.abort()
            await asyncio.wait([running, *server.server_state.tasks])
