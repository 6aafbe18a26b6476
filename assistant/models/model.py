"""The chat model as one turn uses it: every call is fitted to the window, announced and charged."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel

from assistant.core.budget import Budget, BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.events import Delta, Emit, Generated, Notice, Prompted, PromptPart
from assistant.models.dialect import DIRECT, REASONS, UNOPENED, Request, with_schema_in_words
from assistant.models.heard import Heard
from assistant.models.imports import with_instructor
from assistant.models.profile import Profile
from assistant.models.prompt import Part, count_tokens, fit
from assistant.models.server import ChatServer
from assistant.text.plain import printable
from assistant.text.sentences import sentence_spans

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletion

Shape = TypeVar("Shape", bound=BaseModel)
Show = Callable[[str], Awaitable[str | None]]
_ESTIMATE_EXCESS = 1.3
# Past the turn's time limit, the final answer may take this long to start, and then pause this long.
_LAST_READING_SECONDS, _PAUSE_SECONDS = 120, 5


@dataclass(frozen=True)
class ToolCall:
    """`arguments` is left as the model wrote it when it is not a JSON object."""

    name: str
    arguments: dict[str, Any] | str


@dataclass(frozen=True)
class Reply:
    """`finish` is the server's finish reason: None when the stream broke off."""

    text: str
    finish: str | None = "stop"
    calls: tuple[ToolCall, ...] = ()

    @property
    def whole_sentences(self) -> str:
        """The text, without a last sentence that the length limit cut."""
        spans = sentence_spans(self.text) if self.finish == "length" else []
        return self.text[: spans[-2][1]] if len(spans) > 1 else self.text


class Model:
    def __init__(self, server: ChatServer, profile: Profile, budget: Budget, emit: Emit) -> None:
        self.profile = profile
        self.budget = budget
        self._server = server
        self._emit = emit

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
        heard = await self._complete(request, final, show)
        made = tuple(ToolCall(name, _arguments(text)) for name, text in heard.calls.values())
        return Reply(printable(heard.text()).strip(), heard.finish, made)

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
        request = self._request(purpose, parts, max_tokens, temperature, max_tokens + 200)
        await self._server.client()
        tries = 0

        async def complete(**arguments: Any) -> "ChatCompletion":
            nonlocal tries
            self.budget.check()
            tries += 1
            # A reply that failed suggests a server that ignores the schema, so the model is shown it.
            return _completion(
                await self._complete(with_schema_in_words(arguments) if tries > 1 else arguments)
            )

        create = with_instructor(complete)
        from instructor.core import IncompleteOutputException, InstructorRetryException

        try:
            result: Shape = await create(response_model=shape, max_retries=1, **request)
        except IncompleteOutputException:
            return None
        except InstructorRetryException as error:
            # instructor wraps the failures of the call itself too; those are not the model's fault.
            if isinstance(error.__cause__, AssistantError | BudgetSpent):
                raise error.__cause__ from None
            return None
        return result

    async def _complete(self, request: Request, final: bool = False, show: Show | None = None) -> Heard:
        """One reply. If reasoning used up its tokens, it is asked for again with room to reason."""
        dialect = self._server.dialect
        had_room = REASONS in dialect.habits
        heard = await self._listen(request, final, show)
        silent = not (heard.text().strip() or heard.calls)
        spoilt = heard.finish == "length" or (silent and heard.reasoned and heard.finish is not None)
        if spoilt and not had_room and await self._reasons(request, heard):
            heard = await self._listen(request, final, show)
            silent = not (heard.text().strip() or heard.calls)
        if silent and heard.finish == "length" and REASONS in dialect.habits:
            raise AssistantError(
                "model",
                f"{self._server.settings.model} filled its window with reasoning and gave no answer. "
                "Raise ASSISTANT_CONTEXT, or choose another model.",
            )
        return heard

    async def _reasons(self, request: Request, cut: Heard) -> bool:
        """Reasoning that is hidden, or whose tag was never opened, shows only in a reply that ends."""
        dialect = self._server.dialect
        may_reason = self.profile.thinks or self._server.settings.base_url
        if may_reason and not dialect.habits & {REASONS, DIRECT}:
            trial: Request = {
                name: request[name] for name in ("model", "reasoning_effort") if name in request
            }
            trial |= {"messages": [{"role": "user", "content": "Say OK."}], "max_tokens": 1000}
            await self._listen(trial, final=False)
            if REASONS not in dialect.habits:
                dialect.learn(DIRECT if cut.raw or cut.calls else REASONS)
        return REASONS in dialect.habits

    async def _listen(self, request: Request, final: bool, show: Show | None = None) -> Heard:
        dialect, wanted = self._server.dialect, request["max_tokens"]
        heard, shown = Heard(UNOPENED in dialect.habits), ""
        if has_room := REASONS in dialect.habits:
            prompt = count_tokens(json.dumps([request["messages"], request.get("tools")], ensure_ascii=False))
            request = request | {"max_tokens": max(wanted, self.profile.window - prompt)}
        left = self._seconds_left()
        if final:
            left = max(left, min(self.budget.seconds, _LAST_READING_SECONDS), _PAUSE_SECONDS)
        self.budget.charge(calls=1)
        try:
            async with asyncio.timeout(left) as limit:
                sent, response = await self._server.send(request, time.monotonic() + left, self._emit)
                stops = () if "stop" in sent else request.get("stop", ())
                async with aclosing(self._chunks(response, heard, "stream" in sent)) as arrivals:
                    async for _ in arrivals:
                        ended = "stream" in request and _end(heard, stops, wanted if has_room else None)
                        if final:
                            text = printable(heard.text(streaming=True))
                            if show:
                                limit.reschedule(None)
                                if (enough := await show(text)) is not None:
                                    heard.cut(enough, "stop")
                                    break
                            else:
                                shown = self._show(shown, text)
                            pause = max(self._seconds_left(), _PAUSE_SECONDS)
                            limit.reschedule(asyncio.get_running_loop().time() + pause)
                        if ended:
                            break
        except TimeoutError:
            spent = BudgetSpent(f"the limit of {self.budget.seconds:g} seconds")
            if not heard.finish:
                if not (final and heard.text()):
                    raise spent from None
                self._emit(Notice(f"The model server fell silent, so the reply was stopped at {spent}."))
        if heard.reasoned:
            dialect.learn(REASONS, *[UNOPENED] * heard.began_in_thought)
        self._account(heard)
        self._server.record_speeds(heard)
        return heard

    async def _chunks(self, response: Any, heard: Heard, streamed: bool) -> AsyncGenerator[None, None]:
        """Adds to `heard`, and yields whenever the model has said more."""
        try:
            if not streamed:
                heard.add(response, whole=True)
                heard.began, heard.finish = None, heard.finish or "stop"
                yield
                return
            async with response:
                async for chunk in response:
                    before = heard.pieces
                    heard.add(chunk)
                    if heard.pieces > before:
                        yield
        except Exception as error:
            # A reply that broke off is still worth showing, as incomplete.
            if not heard.raw:
                raise self._server.explain(error) from None

    def _seconds_left(self) -> float:
        return self.budget.started + self.budget.seconds - time.monotonic()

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

    def _account(self, heard: Heard) -> None:
        if heard.usage is None:
            return
        read, written = heard.usage.prompt_tokens or 0, heard.usage.completion_tokens or 0
        self.budget.charge(read, written)
        writing = time.monotonic() - heard.began if heard.began else 0
        self._emit(Generated(read, written, (written - 1) / writing if writing and written > 1 else None))
        if read >= self.profile.window:
            self._emit(
                Notice("The prompt filled the model's window and may have been cut. Raise ASSISTANT_CONTEXT.")
            )


def _end(heard: Heard, stops: Sequence[str], tokens: int | None) -> bool:
    """Apply the limits that the server was not given. True if one has ended the reply."""
    if not (stops or tokens):
        return False
    text = heard.text()
    if places := [text.index(stop) for stop in stops if stop in text]:
        heard.cut(text[: min(places)], "stop")
    elif tokens and not heard.finish and count_tokens(text) > tokens * _ESTIMATE_EXCESS:
        heard.cut(text, "length")
    else:
        return False
    return True


def _completion(heard: Heard) -> "ChatCompletion":
    from openai.types.chat import ChatCompletion

    message = {"role": "assistant", "content": _first_object(heard.text())}
    choice: Any = {"index": 0, "message": message, "finish_reason": heard.finish}
    return ChatCompletion.construct(choices=[choice])


def _first_object(text: str) -> str:
    """Servers that ignore the schema wrap the JSON in prose."""
    try:
        return json.dumps(json.JSONDecoder().raw_decode(text, text.index("{"))[0])
    except (ValueError, RecursionError):
        return text


def _arguments(text: str) -> dict[str, Any] | str:
    try:
        parsed = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return text
    return parsed if isinstance(parsed, dict) else text
