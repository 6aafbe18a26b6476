"""A chat completion request, read as a turn and the conversation before it."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from assistant.agents.registry import DEEP
from assistant.app.turns import MESSAGE_CHARACTERS
from assistant.serve.open_webui import TASK, AttachedFile, split_context
from assistant.serve.replies import Refusal
from assistant.text.plain import one_line, printable

MODELS = {"assistant": "direct", "assistant-deep": DEEP, "assistant-report": "report"}


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[_Part] | None = None

    @property
    def text(self) -> str:
        whole = self.content or ""
        return printable(whole if isinstance(whole, str) else "\n".join(part.text for part in whole)).strip()


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class _Body(BaseModel):
    model: str
    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    n: Literal[1] | None = None


@dataclass(frozen=True)
class Asked:
    model: str
    text: str
    earlier: list[dict[str, str]]
    stream: bool
    wants_usage: bool
    is_task: bool
    files: list[AttachedFile]


def known_model(name: str) -> str:
    if name not in MODELS:
        message = f"There is no model “{one_line(name, 60)}”. Choose from: {', '.join(MODELS)}."
        raise Refusal(404, "model_not_found", message, "model")
    return name


def read_request(data: bytes) -> Asked:
    try:
        body = _Body.model_validate_json(data.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"][:3]))
        raise Refusal(400, "usage", f"{where or 'The body'}: {problem['msg']}.", where or None) from None
    model = known_model(body.model)
    said = [message for message in body.messages if message.role in ("user", "assistant")]
    if not said or said[-1].role != "user":
        raise Refusal(400, "usage", "The last message must be the user's.", "messages")
    *earlier, last = said
    if isinstance(last.content, list) and any(part.type != "text" for part in last.content):
        raise Refusal(
            400, "usage", "Only text can be read. Send the message without pictures or files.", "messages"
        )
    context = split_context(last.text)
    files, text = context or (_files_in_system(body.messages), last.text)
    if not 0 < len(text) <= MESSAGE_CHARACTERS:
        raise Refusal(400, "usage", f"A message holds 1 to {MESSAGE_CHARACTERS:,} characters.", "messages")
    return Asked(
        model,
        text,
        [{"role": message.role, "content": message.text} for message in earlier if message.text],
        bool(body.stream),
        bool(body.stream_options and body.stream_options.include_usage),
        is_task=not context and text.startswith(TASK),
        files=files,
    )


def _files_in_system(messages: list[_Message]) -> list[AttachedFile]:
    """With RAG_SYSTEM_CONTEXT, Open WebUI appends its prompt for attached files to the system message."""
    system = messages[0].text if messages[0].role == "system" else ""
    context = split_context("".join(system.partition(TASK)[1:]))
    return context[0] if context else []
