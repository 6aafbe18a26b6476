"""Completions, their chunks and errors, in OpenAI's form."""

import json
import os
import time
from typing import Any, Self

from aiohttp import web

from assistant.core.answers import Answer
from assistant.core.errors import AssistantError, UsageError

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_RETRY_SECONDS = 10


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        kind = "server_error" if status >= 500 else _TYPES.get(status, "invalid_request_error")
        self.body = {"error": {"message": message, "type": kind, "param": param, "code": code}}

    @classmethod
    def of(cls, error: AssistantError) -> Self:
        status = 400 if isinstance(error, UsageError) else 500 if error.code == "internal" else 502
        return cls(status, error.code, str(error))

    def response(self) -> web.Response:
        # OpenAI's clients would otherwise repeat a failed turn twice before they show why it failed.
        advice = {"Retry-After": str(_RETRY_SECONDS)} if self.status == 429 else {"X-Should-Retry": "false"}
        return web.json_response(self.body, status=self.status, headers=advice)


class Completion:
    """One reply, whole or in chunks."""

    def __init__(self, model: str) -> None:
        self._head = {"id": f"chatcmpl-{os.urandom(12).hex()}", "created": int(time.time()), "model": model}

    def whole(self, message: dict[str, Any], answer: Answer) -> dict[str, Any]:
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": _reason(answer)}
        return self._head | {"object": "chat.completion", "choices": [choice], "usage": _usage(answer)}

    def chunk(self, **delta: Any) -> bytes:
        return self._chunk(choices=[{"index": 0, "delta": delta, "finish_reason": None}])

    def last_chunks(self, answer: Answer, with_usage: bool) -> bytes:
        end = self._chunk(choices=[{"index": 0, "delta": {}, "finish_reason": _reason(answer)}])
        usage = self._chunk(choices=[], usage=_usage(answer)) if with_usage else b""
        return end + usage + b"data: [DONE]\n\n"

    def _chunk(self, **fields: Any) -> bytes:
        return server_event(self._head | {"object": "chat.completion.chunk", **fields})


def server_event(data: dict[str, Any]) -> bytes:
    # In ASCII, because some clients end a line at U+2028.
    return f"data: {json.dumps(data)}\n\n".encode()


def _reason(answer: Answer) -> str:
    return "length" if answer.status == "limited" else "stop"


def _usage(answer: Answer) -> dict[str, int]:
    read, written = answer.usage.prompt_tokens, answer.usage.completion_tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
