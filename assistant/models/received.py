"""One reply, put together from whatever pieces the server sends it in."""

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from assistant.models.reasoning import has_reasoning, lacks_opening, without_reasoning

if TYPE_CHECKING:
    from openai.types import CompletionUsage


@dataclass
class ReceivedReply:
    """`unopened`: the model is known to start inside a thought. `began` is when its first piece came."""

    unopened: bool = False
    raw: str = ""
    finish: str | None = None
    usage: "CompletionUsage | None" = None
    began: float | None = None
    ended: float = 0
    pieces: int = 0
    calls: dict[object, list[str]] = field(default_factory=dict)
    _reasoned_apart: bool = False

    @classmethod
    def of(cls, completion: Any) -> Self:
        reply = cls()
        reply.add(completion, whole=True)
        return reply

    def add(self, chunk: Any, *, whole: bool = False) -> None:
        """A chunk of a stream, or a `whole` completion."""
        self.usage = chunk.usage or self.usage
        details = self.usage and self.usage.completion_tokens_details
        self._reasoned_apart |= bool(details and details.reasoning_tokens)
        for choice in chunk.choices or ():
            self.finish = choice.finish_reason or self.finish
            if part := choice.message if whole else choice.delta:
                self._add_part(part)

    def _add_part(self, part: Any) -> None:
        thought = getattr(part, "reasoning", None) or getattr(part, "reasoning_content", None)
        content = part.content or ""
        if isinstance(content, list):  # Mistral sends typed blocks
            thought = thought or any(block.get("type") == "thinking" for block in content)
            content = "".join(block.get("text", "") for block in content)
        self.raw += content
        self._reasoned_apart |= bool(thought)
        for call in filter(lambda call: call.function, part.tool_calls or ()):
            index = getattr(call, "index", None)
            name_and_arguments = self.calls.setdefault(len(self.calls) if index is None else index, ["", ""])
            name_and_arguments[0] += call.function.name or ""
            name_and_arguments[1] += call.function.arguments or ""
        if thought or content or part.tool_calls:
            self.ended = time.monotonic()
            self.began, self.pieces = self.began or self.ended, self.pieces + 1

    def cut(self, text: str, finish: str) -> None:
        self.raw, self.finish, self.unopened = text, finish, False

    @property
    def reasoned(self) -> bool:
        return self._reasoned_apart or has_reasoning(self.raw)

    @property
    def began_in_thought(self) -> bool:
        return lacks_opening(self.raw)

    def text(self, *, streaming: bool = False) -> str:
        if self.unopened and not self.reasoned and self.finish in (None, "length"):
            return ""
        return without_reasoning(self.raw, streaming=streaming)
