"""What is different from an earlier answer."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Change:
    """`was` is None for a new claim, and `now` for one that is gone. `quote` is of the source at `url`."""

    kind: Literal["changed", "new", "gone"]
    was: str | None
    now: str | None
    quote: str
    url: str


@dataclass(frozen=True)
class WatchResult:
    """A watch whose sources could not be reached has an `error` and no changes."""

    id: int
    question: str
    changes: list[Change] = field(default_factory=list)
    error: str | None = None
