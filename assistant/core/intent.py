"""A message, and what it was understood to want."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from assistant.core.answers import Mode, Route
from assistant.core.events import Routed
from assistant.core.filter import EVERYWHERE, Filter

# chat is small talk; write is a text to compose or work on; rework is the last answer in another form.
# recall asks about the user or this conversation, and earlier about past ones; tell is news of the user's own life.
Action = Literal[
    "search",
    "chat",
    "write",
    "compute",
    "summarise",
    "rework",
    "remember",
    "forget",
    "recall",
    "tell",
    "earlier",
    "tool",
]
# A key of `prompts.answers.SHAPES`.
ShapeName = str
Place = Literal["web", "library", "attachments"]
# A longer message is pasted text, which stays on the machine.
PASTED_CHARACTERS = 1500


@dataclass(frozen=True)
class Attached:
    files: tuple[Path, ...] = ()
    piped: str = ""

    def __bool__(self) -> bool:
        return bool(self.files or self.piped.strip())


@dataclass(frozen=True)
class Message:
    text: str
    mode: Mode = "auto"
    attached: Attached = Attached()
    within: Filter = EVERYWHERE
    report: bool = False
    each: bool = False
    only_searches: bool = False


@dataclass(frozen=True)
class Scope:
    """Where to look. `urls` are read in place of a search."""

    place: Place = "web"
    urls: tuple[str, ...] = ()
    within: Filter = EVERYWHERE


@dataclass(frozen=True)
class Intent:
    """`question` stands alone; for remember and forget it is the fact. `language` is an ISO 639-1 code.

    `recent`: the answer changes with time. `program`: a calculator would not do. `sides` are the things that
    each need evidence of their own, as in a comparison. `personal`: it holds the user's own particulars.
    `kept_local`: it was meant for the web, but its query is private. `each`: every document in scope must be read.
    """

    action: Action
    question: str
    queries: tuple[str, ...] = ()
    scope: Scope = Scope()
    shape: ShapeName = "fact"
    language: str = "en"
    recent: bool = False
    program: bool = False
    sides: tuple[str, ...] = ()
    personal: bool = False
    kept_local: bool = False
    each: bool = False

    @property
    def route(self) -> Route:
        if self.action in ("search", "summarise", "earlier"):
            return "search"
        return "compute" if self.action == "compute" else "chat"

    @property
    def is_local(self) -> bool:
        return self.scope.place != "web"

    def event(self) -> Routed:
        return Routed(self.route, self.scope.urls or self.queries, self.is_local, self.shape)
