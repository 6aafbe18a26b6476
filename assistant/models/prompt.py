"""A prompt as named parts, fitted to the context window so that the server never has to cut it."""

import base64
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from assistant.core.errors import AssistantError

# No tokenizer is at hand for an arbitrary model, so this errs high: English by about a third.
_PIECE = re.compile(r"[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|\S|\n|\s{2,4}")
_WIDE = re.compile("[\u0800-\u1fff\u2070-\U0010ffff]")
_TEMPLATE_TOKENS = 5
_FEWEST_TOKENS = 40
PICTURE_TOKENS = 1100  # At 1,024 pixels, current models take from 256 to about this many.
# The first character of a chat template's control token. A server would obey one that stands in a page.
_CONTROL_TOKEN = re.compile(
    r"""
    <(?= [|\uff5c][^\s<>]+> | [\w/]+[|\uff5c]>                # ChatML, Llama, Gemma 4, DeepSeek
       | (start|end)_of_\w+> | (bos|eos|sop|/?s|/?SYS)>      # earlier Gemma, Llama 2, GLM
       | /?tool_(call|response)s?> | /?seed:\w+> | (SPECIAL|extra_id)_\d+> )
    | \[(?= /?(INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_[A-Z]+|CALL_ID|ARGS|THINK|gMASK)] | \|\w+\|] )  # Mistral, EXAONE
    """,
    re.VERBOSE,
)
_GAP = "\n[…]\n"


def count_tokens(text: str) -> int:
    return len(_PIECE.findall(text)) + 2 * len(_WIDE.findall(text))


def shorten(text: str, tokens: int) -> str:
    """Keep the opening and the end, where a long message states its subject and its question."""
    length, short = len(text), text
    while length and (size := count_tokens(short)) > tokens:
        length = min(length - 1, int(length * max(tokens, 0) / size * 0.97))
        short = text[: length * 2 // 3] + _GAP + text[len(text) - length // 3 :]
    return short


@dataclass(frozen=True)
class Part:
    """One message. When the window is short, `optional` parts go first, oldest first."""

    name: str
    role: str
    text: str
    optional: bool = False
    extra: dict[str, Any] = field(default_factory=dict)
    pictures: tuple[bytes, ...] = field(default=(), repr=False)  # As JPEG.

    @property
    def tokens(self) -> int:
        extra = count_tokens(str(self.extra)) if self.extra else 0
        return count_tokens(self.text) + extra + PICTURE_TOKENS * len(self.pictures) + _TEMPLATE_TOKENS

    def message(self) -> dict[str, Any]:
        """A space breaks each control token, so that no page can speak as the user."""
        message = {"role": self.role, "content": _CONTROL_TOKEN.sub(r"\g<0> ", self.text), **self.extra}
        if self.pictures:
            message["pictures"] = [base64.b64encode(picture).decode() for picture in self.pictures]
        return message


def with_pictures_inline(message: dict[str, Any]) -> dict[str, Any]:
    """As it is sent. Until then its content stays a string, which can be joined and added to."""
    if "pictures" not in message:
        return message
    urls = (f"data:image/jpeg;base64,{picture}" for picture in message["pictures"])
    pictures = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return {"role": message["role"], "content": [*pictures, {"type": "text", "text": message["content"]}]}


def request_tokens(request: dict[str, Any]) -> int:
    messages = request["messages"]
    texts = [message | {"pictures": None} if "pictures" in message else message for message in messages]
    pictures = sum(len(message.get("pictures", ())) for message in messages)
    return (
        count_tokens(json.dumps([texts, request.get("tools")], ensure_ascii=False))
        + PICTURE_TOKENS * pictures
    )


def total_tokens(parts: Sequence[Part]) -> int:
    return sum(part.tokens for part in parts)


def fit(parts: Sequence[Part], room: int) -> tuple[list[Part], list[str]]:
    """The parts that fit in `room` tokens, and what was left out."""
    excess = total_tokens(parts) - room
    kept: list[Part] = []
    left_out: list[str] = []
    for part in parts:
        # An exchange goes whole: a reply without its question would mislead.
        if part.optional and (excess > 0 or part.name in left_out):
            excess -= part.tokens
            left_out.append(part.name)
        else:
            kept.append(part)
    if excess > 0:
        cap = _fair_share([count_tokens(part.text) for part in kept], excess)
        if cap < _FEWEST_TOKENS:
            raise AssistantError(
                "context", "The prompt does not fit the model's window. Raise ASSISTANT_CONTEXT."
            )
        short = [replace(part, text=shorten(part.text, cap)) for part in kept]
        lost = sum(len(old.text) - len(new.text) for old, new in zip(kept, short, strict=True))
        names = dict.fromkeys(old.name for old, new in zip(kept, short, strict=True) if old != new)
        left_out.append(f"about {lost:,} characters from the middle of the {' and the '.join(names)}")
        kept = short
    return kept, list(dict.fromkeys(left_out))


def _fair_share(sizes: list[int], excess: int) -> int:
    """The size to which the longest parts are all cut, so that together they lose `excess`."""
    longest = [*sorted(sizes, reverse=True), 0]
    caps = ((sum(longest[:count]) - excess) // count for count in range(1, len(longest)))
    return next((cap for cap, following in zip(caps, longest[1:], strict=True) if cap >= following), 0)


def examples(pairs: Iterable[tuple[str, str]]) -> list[Part]:
    return [
        Part("worked examples", role, text, optional=True)
        for pair in pairs
        for role, text in zip(("user", "assistant"), pair, strict=True)
    ]


def as_json(value: object) -> str:
    """Without spaces: the model copies an example's style, and each token that it writes is waited for."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
