"""The chat model as one turn uses it: every call is fitted to the window, announced and charged."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from assistant.core.budget import Budget, BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.events import Delta, Emit, Generated, Notice, Prompted, PromptPart
from assistant.models.dialect import DIRECT, REASONS, UNOPENED, Request
from assistant.models.loops import is_looping
from assistant.models.profile import Profile
from assistant.models.prompt import Part, count_tokens, fit, request_tokens
from assistant.models.reasoning import lacks_opening
from assistant.models.received import ReceivedReply
from assistant.models.server import ChatServer, Send, send_plain
from assistant.models.structured import Shape, StructuredCall
from assistant.text.plain import printable

Show = Callable[[str], Awaitable[str | None]]
_ESTIMATE_EXCESS = 1.3
# No real reply has so many characters a token, so a server that sends more ignores `max_tokens`.
_MOST_CHARACTERS_A_TOKEN = 10
# Past the turn's time limit, the final answer may take this long to start and as long to end, and pause this long.
_GRACE_SECONDS, _PAUSE_SECONDS = 120, 5


@dataclass(frozen=True)
class ToolCall:
    """`arguments` is left as the model wrote it when it is not a JSON object."""

    name: str
    arguments: dict[str, Any] | str


@dataclass(frozen=True)
class Reply:
    """`finish` is the server's finish reason: None when the stream broke off, "loop" when we stopped a loop."""

    text: str
    finish: str | None = "stop"
    calls: tuple[ToolCall, ...] = ()


class Model:
    def __init__(self, server: ChatServer, profile: Profile, budget: Budget, emit: Emit) -> None:
        self.profile = profile
        self.budget = budget
        self._server = server
        self._emit = emit
        if profile.always_thinks:
            server.dialect.learn(REASONS)

    async def write(
        self,
        purpose: str,
        parts: Sequence[Part],
        *,
        max_tokens: int,
        final: bool = False,
        show: Show | None = None,
        temperature: float = 0,
        stop: Sequence[str] = (),
        tools: Sequence[dict[str, Any]] = (),
    ) -> Reply:
        """Free text. The `final` answer is streamed to the user, and is allowed when the budget is spent.

        `show` takes over the streaming: it is given the whole text so far, each time that it grows. If it
        returns text, that is the reply, and the model is stopped.
        """
        if not final:
            self.budget.check()
        extra: dict[str, Any] = {name: list(v) for name, v in (("stop", stop), ("tools", tools)) if v}
        request = self._request(
            purpose, parts, max_tokens, temperature, count_tokens(json.dumps(list(tools)))
        )
        request |= extra | {"stream": True, "stream_options": {"include_usage": True}}
        await self._server.client()
        received = await self._complete(request, final, show)
        if final and received.finish == "loop":
            self._emit(Notice("The model kept repeating itself, so it was stopped."))
        made = tuple(ToolCall(call.name, _arguments(call.arguments)) for call in received.calls)
        return Reply(printable(received.text()).strip(), received.finish, made)

    async def structured(
        self,
        purpose: str,
        parts: Sequence[Part],
        shape: type[Shape],
        *,
        max_tokens: int,
        temperature: float = 0,
    ) -> Shape | None:
        """A reply held to a schema, through instructor. None when the one retry is no better."""
        self.budget.check()
        await self._server.client()
        may_retry = self.budget.usage.model_calls + 2 < self.budget.calls
        call = StructuredCall(shape, int(may_retry), self._account_retry)
        # The dialect spells out the schema for a model whose thinking is turned off.
        schema = count_tokens(json.dumps(call.response_format)) if self.profile.thinks else 0
        request = self._request(purpose, parts, max_tokens, temperature, max_tokens + 200 + schema)
        await self._complete(request | {"response_format": call.response_format}, send=call)
        return call.result

    async def _complete(
        self, request: Request, final: bool = False, show: Show | None = None, send: Send = send_plain
    ) -> ReceivedReply:
        """One reply. If reasoning used up its tokens, it is asked for again with room to reason."""
        dialect = self._server.dialect
        had_room = REASONS in dialect.habits
        received = await self._receive(request, final, show, send)
        if lacks_opening(received.raw) and not dialect.habits & {UNOPENED, DIRECT}:
            await self._probe(request, received)
            received.unopened = UNOPENED in dialect.habits
        silent = not (received.text().strip() or received.calls)
        spoilt = received.finish == "length" or (silent and received.reasoned and received.finish is not None)
        if spoilt and not had_room and await self._reasons(request, received):
            received = await self._receive(request, final, show, send)
            silent = not (received.text().strip() or received.calls)
        if silent and received.finish == "length" and REASONS in dialect.habits:
            raise AssistantError(
                "model",
                f"{self._server.settings.model} filled its window with reasoning and gave no answer. "
                "Raise ASSISTANT_CONTEXT, or choose another model.",
            )
        return received

    async def _reasons(self, request: Request, cut: ReceivedReply) -> bool:
        """Reasoning that is hidden, or whose tag was never opened, shows only in a reply that ends."""
        dialect = self._server.dialect
        may_reason = self.profile.thinks or self._server.settings.base_url
        if may_reason and not dialect.habits & {REASONS, DIRECT}:
            await self._probe(request, cut)
        return REASONS in dialect.habits

    async def _probe(self, request: Request, doubtful: ReceivedReply) -> None:
        """Learn how the model reasons from a reply that is short, and cannot be about tags."""
        dialect = self._server.dialect
        probe: Request = {name: request[name] for name in ("model", "reasoning_effort") if name in request}
        probe |= {"messages": [{"role": "user", "content": "Say OK."}], "max_tokens": 1000}
        try:
            received = await self._receive(probe, final=False)
        except BudgetSpent:  # The doubtful reply may be the final answer, which must not be lost.
            return
        if lacks_opening(received.raw):
            dialect.learn(REASONS, UNOPENED)
        elif REASONS not in dialect.habits:
            dialect.learn(DIRECT if doubtful.raw or doubtful.calls else REASONS)

    async def _receive(
        self, request: Request, final: bool, show: Show | None = None, send: Send = send_plain
    ) -> ReceivedReply:
        dialect, wanted = self._server.dialect, request["max_tokens"]
        received, shown = ReceivedReply(UNOPENED in dialect.habits), ""
        if has_room := REASONS in dialect.habits:
            prompt = request_tokens(request)
            request = request | {"max_tokens": max(wanted, self.profile.window - prompt)}
        grace = max(min(self.budget.seconds, _GRACE_SECONDS), _PAUSE_SECONDS)
        left = max(self.budget.seconds_left, grace) if final else self.budget.seconds_left
        most_characters = min(request["max_tokens"], self.budget.tokens) * _MOST_CHARACTERS_A_TOKEN
        self.budget.charge(calls=1)
        try:
            async with asyncio.timeout(left) as limit:
                sent, response = await self._server.send(request, time.monotonic() + left, self._emit, send)
                stops = () if "stop" in sent else request.get("stop", ())
                async with aclosing(self._chunks(response, received, "stream" in sent)) as arrivals:
                    async for _ in arrivals:
                        ended = "stream" in request and _end(
                            received, stops, wanted if has_room else None, most_characters
                        )
                        if final:
                            text = printable(received.text(streaming=True))
                            if show:
                                limit.reschedule(None)
                                if (enough := await show(text)) is not None:
                                    received.cut(enough, "stop")
                                    break
                            else:
                                shown = self._show(shown, text)
                            writing = received.ended - (received.began or received.ended)
                            pause = max(self.budget.seconds_left, min(_PAUSE_SECONDS, grace - writing))
                            if pause <= 0:
                                raise TimeoutError
                            limit.reschedule(asyncio.get_running_loop().time() + pause)
                        if ended:
                            break
        except TimeoutError:
            spent = BudgetSpent(f"the limit of {self.budget.seconds:g} seconds")
            if not received.finish:
                if not (final and received.text()):
                    raise spent from None
                self._emit(Notice(f"The model had not finished, so its reply was stopped at {spent}."))
        if received.reasoned:
            dialect.learn(REASONS)
        self._account(received)
        self._server.record_speeds(received)
        return received

    async def _chunks(
        self, response: Any, received: ReceivedReply, streamed: bool
    ) -> AsyncGenerator[None, None]:
        """Adds to `received`, and yields whenever the model has said more."""
        try:
            if not streamed:
                received.add(response, whole=True)
                received.began, received.finish = None, received.finish or "stop"
                yield
                return
            async with response:
                async for chunk in response:
                    before = received.pieces
                    received.add(chunk)
                    if received.pieces > before:
                        yield
        except Exception as error:
            # A reply that broke off is still worth showing, as incomplete.
            if not received.raw:
                raise self._server.explain(error) from None

    def _request(
        self, purpose: str, parts: Sequence[Part], max_tokens: int, temperature: float, reserve: int
    ) -> dict[str, Any]:
        window = self.profile.window
        max_tokens = min(max_tokens, window // 3)
        if REASONS in self._server.dialect.habits:
            reserve = window // 4
        kept, left_out = fit(parts, window - max_tokens - min(reserve, window // 4))
        shown = tuple(
            PromptPart(part.name, part.role, part.message()["content"], part.tokens) for part in kept
        )
        self._emit(Prompted(purpose, shown, window, tuple(left_out)))
        if left_out and left_out[-1].startswith("about "):
            self._emit(
                Notice(f"Left out {left_out[-1]}, to fit the model's window. ASSISTANT_CONTEXT raises it.")
            )
        return {
            "model": self.profile.name,
            "messages": [part.message() for part in kept],
            "max_tokens": max_tokens,
            "temperature": temperature,
            # Reasoning would use up the few tokens that each step is allowed.
            **({"reasoning_effort": "none"} if self.profile.thinks else {}),
        }

    def _show(self, shown: str, text: str) -> str:
        if not text.startswith(shown):
            self._emit(Delta(text, restart=True))
        elif text != shown:
            self._emit(Delta(text[len(shown) :], restart=not shown))
        return text

    def _account_retry(self, usage: Any) -> None:
        self._account(ReceivedReply(usage=usage))
        self.budget.charge(calls=1)

    def _account(self, received: ReceivedReply) -> None:
        if received.usage is None:
            return
        read, written = received.usage.prompt_tokens or 0, received.usage.completion_tokens or 0
        self.budget.charge(read, written)
        writing = time.monotonic() - received.began if received.began else 0
        self._emit(Generated(read, written, (written - 1) / writing if writing and written > 1 else None))
        if read >= self.profile.window:
            self._emit(
                Notice("The prompt filled the model's window and may have been cut. Raise ASSISTANT_CONTEXT.")
            )


def _end(received: ReceivedReply, stops: Sequence[str], tokens: int | None, most_characters: float) -> bool:
    """Apply the limits that the server was not given, or ignores. True if one has ended the reply."""
    text = received.text()
    if places := [text.index(stop) for stop in stops if stop in text]:
        received.cut(text[: min(places)], "stop")
    elif received.finish:
        return False
    elif is_looping(text):
        received.cut(text, "loop")
    elif tokens and count_tokens(text) > tokens * _ESTIMATE_EXCESS:
        received.cut(text, "length")
    elif received.characters > most_characters:
        received.finish = "length"
    else:
        return False
    return True


def _arguments(text: str) -> dict[str, Any] | str:
    try:
        parsed = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return text
    return parsed if isinstance(parsed, dict) else text
