"""What happens during a turn. Interfaces render this stream and nothing else."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from assistant.core.answers import Answer, Route, Source, Status
from assistant.core.errors import AssistantError
from assistant.core.remedies import Remedy


@dataclass(frozen=True)
class Progress:
    """What is being waited for. The next one replaces it."""

    text: str
    done: int | None = None
    total: int | None = None


@dataclass(frozen=True)
class Routed:
    """`local` means that the library alone is searched and nothing is sent out."""

    route: Route
    queries: tuple[str, ...] = ()
    local: bool = False
    shape: str = "fact"
    steps: tuple[dict[str, Any], ...] = ()


@dataclass(frozen=True)
class Searched:
    query: str
    provider: str
    results: int


@dataclass(frozen=True)
class PageRead:
    url: str
    title: str
    cached: bool = False


@dataclass(frozen=True)
class PageSkipped:
    url: str
    reason: str


@dataclass(frozen=True)
class Retrieved:
    """Passages that have just been given citation numbers."""

    sources: tuple[Source, ...]


@dataclass(frozen=True)
class Quoted:
    """The best passage, to read while the answer is written."""

    source: Source


@dataclass(frozen=True)
class PromptPart:
    name: str
    role: str
    text: str
    tokens: int


@dataclass(frozen=True)
class Prompted:
    """Exactly what one call sends to the model. Token counts are estimates."""

    purpose: str
    parts: tuple[PromptPart, ...]
    window: int
    left_out: tuple[str, ...] = ()


@dataclass(frozen=True)
class Generated:
    """What the server reported for one call."""

    prompt_tokens: int
    completion_tokens: int
    tokens_per_second: float | None


@dataclass(frozen=True)
class Delta:
    """More of the draft. `restart` discards what came before."""

    text: str
    restart: bool = False


@dataclass(frozen=True)
class Checked(Delta):
    """A delta that has been checked and carries its citations. `answer` is all that is checked so far.

    The final answer holds these pieces in order, but may put more before them (a report's summary), or
    replace them. `unsent` gives what is left to show for an interface that cannot take text back.
    """

    answer: Answer = field(default_factory=lambda: Answer(""))


@dataclass(frozen=True)
class Notice:
    """Something that the user should know. Its `text` is repeated in the answer's `notices`.

    The text names no flag, key or button: each interface shows the `remedy` as its own.
    """

    text: str
    remedy: Remedy | None = None


@dataclass(frozen=True)
class Thought:
    text: str


@dataclass(frozen=True)
class ToolCalled:
    id: int
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class ToolReturned:
    id: int
    tool: str
    observation: str
    ok: bool
    seconds: float


@dataclass(frozen=True)
class Planned:
    """A plan, or its replacement after a step failed."""

    steps: tuple[str, ...]


@dataclass(frozen=True)
class PlanStep:
    number: int
    text: str
    state: Literal["started", "done", "failed"]
    result: str = ""


@dataclass(frozen=True)
class NodeScored:
    """A node of the search tree. The root has id 0 and is not announced."""

    id: int
    parent: int
    label: str
    score: float
    reason: str = ""


@dataclass(frozen=True)
class Timed:
    stage: str
    seconds: float


@dataclass(frozen=True)
class Finished:
    """The last event of every turn. Its checked answer replaces the draft."""

    status: Status
    answer: Answer
    error: AssistantError | None = None


Event = (
    Progress
    | Routed
    | Searched
    | PageRead
    | PageSkipped
    | Retrieved
    | Quoted
    | Prompted
    | Generated
    | Delta
    | Notice
    | Thought
    | ToolCalled
    | ToolReturned
    | Planned
    | PlanStep
    | NodeScored
    | Timed
    | Finished
)
Emit = Callable[[Event], None]


def unsent(sent: str, final: str) -> str:
    """What follows `sent`, the checked pieces so far, to complete the `final` answer."""
    if final.startswith(sent):
        return final[len(sent) :]
    said = set(sent.split("\n\n"))
    return "".join(f"\n\n{block}" for block in final.split("\n\n") if block not in said)


def ignore(event: Event) -> None:
    """The `Emit` of a caller that shows nothing."""
