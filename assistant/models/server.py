"""The connection to the chat server, kept for the life of the process."""

import asyncio
import json
import ssl
import time
from collections.abc import Awaitable, Callable
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from assistant.config import Settings
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Progress
from assistant.core.retry import retry_after
from assistant.models.dialect import Dialect, Request
from assistant.models.imports import import_clients
from assistant.models.ollama import is_nearby, ollama_url
from assistant.models.profile import server_refusal, server_unreachable
from assistant.models.received import ReceivedReply
from assistant.models.speeds import record_call

if TYPE_CHECKING:
    import openai

RETRIES = 4
_BUSY = (429, 502, 503, 529)

Send = Callable[["openai.AsyncOpenAI", Request], Awaitable[Any]]


async def send_plain(client: "openai.AsyncOpenAI", request: Request) -> Any:
    return await client.chat.completions.create(**request)


class ChatServer:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._client: openai.AsyncOpenAI | None = None
        self._last_prompt: str | None = None
        self._new_share = self._sent_at = 0.0

    @cached_property
    def dialect(self) -> Dialect:
        return Dialect(self.settings)

    async def client(self) -> "openai.AsyncOpenAI":
        if self._client is None:
            self._client = await asyncio.to_thread(self._connect)
        return self._client

    async def aclose(self) -> None:
        if self._client is not None:
            await self._client.close()
            self._client = None

    async def send(self, request: Request, deadline: float, emit: Emit, send: Send) -> tuple[Request, Any]:
        """What was sent in the end, and the stream or completion. A busy server is waited for."""
        client = await self.client()
        import openai

        trying: frozenset[str] = frozenset()
        waits = 0
        while True:
            sent = self.dialect.phrase(request, trying)
            self._sent_at = time.monotonic()
            try:
                response = await send(client, sent)
            except openai.APIStatusError as error:
                failure = self.explain(error)
                if error.status_code in _BUSY and error.code != "insufficient_quota" and waits < RETRIES:
                    await _wait(retry_after(error.response.headers, 2.0**waits), deadline, emit)
                    waits += 1
                    continue
                fallback = self.dialect.fallback(sent, trying, error.status_code, str(error.body))
                if failure.code == "no_tools" or not fallback:
                    raise failure from None
                trying |= {fallback}
            except openai.APIError as error:
                raise self.explain(error) from None
            else:
                self.dialect.learn(*trying)
                self._compare_with_last(sent)
                return sent, response

    def record_speeds(self, received: ReceivedReply) -> None:
        """Note the speeds of the call that was last sent."""
        usage = received.usage
        if (
            not (usage and received.began) or received.reasoned or received.calls
        ):  # those come late, and all at once
            return
        read, details = usage.prompt_tokens or 0, usage.prompt_tokens_details
        cached = details.cached_tokens if details else None
        new = read * self._new_share if cached is None else read - cached
        record_call(self.settings, "reading", new, received.began - self._sent_at)
        if received.pieces > 1:
            record_call(
                self.settings, "writing", (usage.completion_tokens or 0) - 1, received.ended - received.began
            )

    def _compare_with_last(self, sent: Request) -> None:
        """For a server that does not count its cached tokens. What it held before our first call is unknown."""
        prompt = json.dumps([sent.get("tools"), sent["messages"]], ensure_ascii=False)
        shared = sum(takewhile(bool, map(str.__eq__, prompt, self._last_prompt or prompt)))
        self._last_prompt, self._new_share = prompt, 1 - shared / len(prompt)

    def explain(self, error: Exception) -> AssistantError:
        import openai

        if isinstance(error, openai.APIConnectionError):
            return server_unreachable(self.settings)
        body = getattr(error, "body", None)
        reason = body.get("message") if isinstance(body, dict) else None
        status = getattr(error, "status_code", 500)
        return server_refusal(self.settings, status, str(reason or error) or "its reply broke off")

    def _connect(self) -> "openai.AsyncOpenAI":
        import_clients()
        import openai

        url = self.settings.base_url or f"{ollama_url(self.settings)}/v1"
        # A slow machine may read for minutes before its first word, so the turn's budget is the limit.
        patient = openai.Timeout(None, connect=3)
        through_proxy = bool(self.settings.base_url) and not is_nearby(url)
        # Loading the trusted roots is slow, and a local server has no use for them.
        plain = url.startswith("http://") and not through_proxy
        return openai.AsyncOpenAI(
            base_url=url,
            api_key=self.settings.api_key or "unused",
            max_retries=0,
            timeout=patient,
            http_client=openai.DefaultAsyncHttpxClient(
                trust_env=through_proxy, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else True
            ),
        )


async def _wait(seconds: float, deadline: float, emit: Emit) -> None:
    if time.monotonic() + seconds > deadline:
        raise AssistantError(
            "model_server",
            f"The model server is busy, and asks for a wait of {seconds:.0f} s. Try again then.",
        )
    emit(Progress(f"The model server is busy; trying again in {seconds:.0f} s"))
    await asyncio.sleep(seconds)
