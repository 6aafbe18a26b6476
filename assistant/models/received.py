"""One reply, put together from whatever pieces the server sends it in."""

import json
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from assistant.models.reasoning import CLOSE, OPEN, split_thought

if TYPE_CHECKING:
    from openai.types import CompletionUsage


@dataclass
class ReceivedCall:
    index: int | None
    id: str | None
    name: str = ""
    arguments: str = ""


@dataclass
class ReceivedReply:
    """`unopened`: the model is known to start inside a thought. `began` is when its first piece came.

    `characters` counts all that it wrote, with reasoning and calls.
    """

    unopened: bool = False
    raw: str = ""
    finish: str | None = None
    usage: "CompletionUsage | None" = None
    began: float | None = None
    ended: float = 0
    pieces: int = 0
    characters: int = 0
    calls: list[ReceivedCall] = field(default_factory=list)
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
        self.characters += len(content) + len(str(thought or ""))
        for piece in part.tool_calls or ():
            if piece.function:
                self._add_call(piece)
        if thought or content or part.tool_calls:
            self.ended = time.monotonic()
            self.began, self.pieces = self.began or self.ended, self.pieces + 1

    def _add_call(self, piece: Any) -> None:
        """Some servers give every call the index 0, or none. A name with an id of its own starts a new call."""
        index, name, arguments = getattr(piece, "index", None), piece.function.name, piece.function.arguments
        call = next((call for call in reversed(self.calls) if call.index == index), None)
        if call is None or (name and (index is None or piece.id not in (None, "", call.id))):
            call = ReceivedCall(index, piece.id)
            self.calls.append(call)
        text = json.dumps(arguments) if isinstance(arguments, dict) else arguments or ""
        call.name = call.name or name or ""
        call.arguments += text
        self.characters += len(name or "") + len(text)

    def cut(self, text: str, finish: str) -> None:
        self.raw, self.finish, self.unopened = text, finish, False

    @property
    def reasoned(self) -> bool:
        """An empty pair of tags is how some models say that they did not reason."""
        return self._reasoned_apart or bool(split_thought(self.raw, unopened=self.unopened)[0])

    def text(self, *, streaming: bool = False) -> str:
        """The answer. While `streaming`, a start that may become a tag is held back."""
        in_thought = self.unopened and not self._reasoned_apart and CLOSE not in self.raw
        if in_thought and self.finish in (None, "length"):
            return ""
        if streaming and OPEN.startswith(self.raw.lstrip()):
            return ""
        return split_thought(self.raw, unopened=self.unopened)[1]
