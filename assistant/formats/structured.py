"""What a page says about itself in JSON-LD."""

import json
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from typing import Any

from lxml.html import HtmlElement

_HOLDERS = ("@graph", "mainEntity")
_TEXTS = ("articleBody", "text", "recipeIngredient")
_PARTS = ("acceptedAnswer", "suggestedAnswer", "comment", "step", "recipeInstructions", "liveBlogUpdate")
_DEEPEST = 6


class Structured:
    def __init__(self, root: HtmlElement) -> None:
        self._things: list[dict[str, Any]] = []
        for script in root.iter("script"):
            if script.get("type", "").lower().startswith("application/ld+json"):
                with suppress(ValueError, RecursionError):
                    self._things += _things(json.loads(script.text or "", strict=False), _HOLDERS)
        self.types = set(self.values("@type"))
        self.is_news = any(kind.endswith("NewsArticle") for kind in self.types)

    def values(self, name: str, within: tuple[str, ...] = ()) -> list[str]:
        """Of the page's own things, and of those `within` these properties of theirs."""
        return [value for thing in _things(self._things, within) for value in _strings(thing.get(name))]

    def markup(self) -> str:
        """The articles, questions, answers and steps that it holds, as HTML. Their text often is HTML."""
        blocks = []
        for thing in _things(self._things, _PARTS):
            texts = [text for name in _TEXTS for text in _strings(thing.get(name))]
            if texts or any(part in thing for part in _PARTS):
                names = _strings(thing.get("headline") or thing.get("name"))
                blocks += [f"<h2>{escape(name)}</h2>" for name in names if name not in texts]
            for text in texts + _strings(thing.get("recipeInstructions")):
                blocks += [f"<div>{part}</div>" for part in ([text] if "</" in text else text.splitlines())]
        return "".join(blocks)


def _things(value: object, within: tuple[str, ...], depth: int = 0) -> Iterator[dict[str, Any]]:
    for thing in value if isinstance(value, list) else [value]:
        if isinstance(thing, dict) and depth < _DEEPEST:
            yield thing
            for name in within:
                yield from _things(thing.get(name), within, depth + 1)


def _strings(value: object) -> list[str]:
    """JSON can spell half of a surrogate pair, which cannot be stored."""
    items = value if isinstance(value, list) else [value]
    return [item.encode(errors="ignore").decode() for item in items if isinstance(item, str)]
