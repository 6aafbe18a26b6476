"""A call whose reply is held to a schema. instructor sends it, validates the reply and asks again."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel

from assistant.models.dialect import Request, with_schema_in_words
from assistant.models.reasoning import split_thought
from assistant.models.received import ReceivedReply

if TYPE_CHECKING:
    import instructor
    import openai
    from openai.types.chat import ChatCompletion

Shape = TypeVar("Shape", bound=BaseModel)


def structured_client(client: "openai.AsyncOpenAI") -> "instructor.AsyncInstructor":
    import instructor

    # Retries are expected of small models, and instructor would log each one to the terminal.
    logging.getLogger("instructor").setLevel(logging.CRITICAL)
    return instructor.from_openai(client, mode=instructor.Mode.JSON_SCHEMA)


class StructuredCall(Generic[Shape]):
    """`result` is None until a reply fits. `on_retry` is given the usage of one that did not."""

    def __init__(self, shape: type[Shape], retries: int, on_retry: Callable[[Any], None]) -> None:
        self.result: Shape | None = None
        self.response_format = {"type": "json_schema", "json_schema": {"schema": shape.model_json_schema()}}
        self._shape = shape
        self._retries = retries
        self._on_retry = on_retry

    async def __call__(self, client: "openai.AsyncOpenAI", request: Request) -> "ChatCompletion":
        """The server's last reply. Its refusals are raised as the plain client raises them."""
        from instructor.core import IncompleteOutputException, InstructorRetryException

        replies: list[ChatCompletion] = []

        def before_sending(messages: list[dict[str, Any]], **_: Any) -> None:
            if replies:
                self._on_retry(getattr(replies.pop(), "usage", None))
                # A reply that failed suggests a server that ignores the schema, so the model is shown it.
                shown = with_schema_in_words({"messages": messages, "response_format": self.response_format})
                messages[:] = shown["messages"]

        def before_parsing(completion: "ChatCompletion") -> None:
            replies.append(deepcopy(completion))
            with suppress(AttributeError, LookupError, TypeError):  # no completion: the caller explains that
                completion.choices[0].message.content = _first_object(ReceivedReply.of(completion).text())

        structured = structured_client(client)
        structured.on("completion:kwargs", before_sending)
        structured.on("completion:response", before_parsing)
        try:
            self.result = await structured.create(
                self._shape, max_retries=self._retries, **_arguments(request)
            )
        except (IncompleteOutputException, InstructorRetryException) as error:
            # instructor wraps the failures of the call itself too; those are not the model's fault.
            if not replies:
                raise error.__cause__ or error from None
        return replies[-1]


def _arguments(request: Request) -> Request:
    """instructor sets `response_format`. For a server that refuses a schema, `extra_body` overrides that."""
    import openai

    arguments = dict(request)
    wanted = arguments.pop("response_format", openai.omit)
    if not wanted or wanted["type"] != "json_schema":
        arguments["extra_body"] = arguments.get("extra_body", {}) | {"response_format": wanted}
    return arguments


def _first_object(text: str) -> str:
    """Servers that ignore the schema wrap the JSON in prose, or put reasoning before it."""
    if not text.startswith("{"):
        text = split_thought(text, unopened=True)[1]
    try:
        return json.dumps(json.JSONDecoder().raw_decode(text, text.index("{"))[0])
    except (ValueError, RecursionError):
        return text
