"""How one server wants its requests, learnt from what it refuses and from how its model replies."""

import json
import re
from typing import Any

from assistant.config import Settings
from assistant.models.notes import note, noted
from assistant.models.ollama import is_nearby
from assistant.models.prompt import with_pictures_inline

Request = dict[str, Any]

# The model reasons whatever it is told; it does not; its template opens the <think> tag for it.
REASONS, DIRECT, UNOPENED = "reasons", "direct", "unopened"

# Each fallback, the parameter that it changes, and how servers name that parameter in a refusal.
_FALLBACKS = (
    ("max_completion_tokens", "max_tokens", "max_completion_tokens|(unsupported|unknown).*max_tokens"),
    ("no temperature", "temperature", "temperature"),
    ("no presence_penalty", "presence_penalty", "presence_?penalty|penalty"),
    ("no frequency_penalty", "frequency_penalty", "frequency_?penalty|penalty"),
    ("no stream_options", "stream_options", "stream_options|include_usage"),
    ("no extra_body", "extra_body", "chat_template_kwargs|enable_thinking"),
    ("no reasoning_effort", "reasoning_effort", "reasoning_?effort|think|thinking"),
    ("json_object", "response_format", "response_format|json_schema|schema|grammar"),
    ("no response_format", "response_format", "response_format|json_object|json mode"),
    ("no stop", "stop", "stop"),
    ("no stream", "stream", "stream|streaming"),
    ("alternate", "messages", "alternate"),
    ("no system", "messages", "system (role|messages?|prompts?)|developer instruction|role\\W.*system"),
)
# What servers most often refuse without saying so. None of these changes what an answer says.
_SUSPECTS = ("no extra_body", "no reasoning_effort", "no stream_options", "json_object", "no response_format")
# A model's own penalties stay in force unless others are sent, and they work against copying a figure or a command.
_NO_PENALTIES = {"presence_penalty": 0, "frequency_penalty": 0}


class Dialect:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.habits = frozenset(map(str, noted(settings, "dialect", list) or ()))

    def learn(self, *habits: str) -> None:
        if not self.habits.issuperset(habits):
            self.habits = self.habits.union(habits)
            note(self._settings, "dialect", sorted(self.habits))

    def phrase(self, request: Request, trying: frozenset[str] = frozenset()) -> Request:
        """The request as this server takes it, with the fallbacks that we are `trying` as well."""
        habits, base_url, sent = self.habits | trying, self._settings.base_url, dict(request)
        if not base_url or is_nearby(base_url):  # a hosted service has none of its own
            sent |= _NO_PENALTIES
        if REASONS in habits:
            sent["reasoning_effort"] = "low"
            sent.pop("stop", None)  # it would end the reasoning too
            if base_url and is_nearby(base_url):  # llama.cpp's and vLLM's switch
                sent["extra_body"] = {"chat_template_kwargs": {"enable_thinking": False}}
        if "max_completion_tokens" in habits:
            sent["max_completion_tokens"] = sent.pop("max_tokens")
        if "response_format" in sent and habits & {"json_object", "no response_format"}:
            sent = with_schema_in_words(sent) | {"response_format": {"type": "json_object"}}
        elif "response_format" in sent and sent.get("reasoning_effort") == "none":
            sent = with_schema_in_words(sent)  # before 0.31.2, Ollama then drops the grammar
        if base_url or habits & {"alternate", "no system"}:  # Ollama joins such messages itself
            sent["messages"] = alternating(sent["messages"], system="no system" not in habits)
        sent["messages"] = [with_pictures_inline(message) for message in sent["messages"]]
        if "no stream" in habits:
            sent.pop("stream_options", None)
        return {name: value for name, value in sent.items() if f"no {name}" not in habits}

    def fallback(self, sent: Request, trying: frozenset[str], status: int, reason: str) -> str | None:
        """What to try after a refusal. It is learnt only if the server then answers."""
        if status not in (400, 422, 500, 501):
            return None
        untried = {
            name: words
            for name, parameter, words in _FALLBACKS
            if parameter in sent and name not in self.habits | trying
        }
        named = [name for name, words in untried.items() if re.search(rf"(?i)\b({words})\b", reason)]
        guess = self._settings.base_url and status < 500
        return next(iter(named or [name for name in _SUSPECTS if guess and name in untried]), None)


def with_schema_in_words(request: Request) -> Request:
    """For a server that does not hold the model to the schema. It goes last, to keep the cached prefix."""
    schema = json.dumps(request["response_format"]["json_schema"]["schema"], ensure_ascii=False)
    *earlier, last = request["messages"]
    wish = f"\n\nReply with one JSON object that fits this schema:\n{schema}"
    content = last["content"].removesuffix(wish) + wish
    return request | {"messages": [*earlier, last | {"content": content}]}


def alternating(messages: list[dict[str, Any]], *, system: bool = True) -> list[dict[str, Any]]:
    """At most one system message, first; then user and assistant in turn, as Gemma and Mistral demand."""
    joined: list[dict[str, Any]] = []
    for message in messages:
        role, before = message["role"], joined[-1]["role"] if joined else "system"
        if role == "system" and not (system and before == "system"):
            role = "user"
        if joined and role == before != "tool" and "tool_calls" not in joined[-1]:
            earlier = joined.pop()
            message = earlier | message | {"content": f"{earlier['content']}\n\n{message['content']}"}
        elif (before, role) == ("system", "assistant"):
            joined.append({"role": "user", "content": "Go on."})
        elif (before, role) == ("tool", "user"):
            joined.append({"role": "assistant", "content": "Noted."})
        joined.append(message | {"role": role})
    return joined
