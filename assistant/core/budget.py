"""What one turn may spend."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from assistant.core.answers import Usage


class BudgetSpent(Exception):
    """The turn must stop exploring and answer from what it has. The text names the limit."""


@dataclass
class Budget:
    calls: int
    tokens: float
    seconds: float
    usage: Usage = field(default_factory=Usage)
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds_left(self) -> float:
        return self.started + self.seconds - time.monotonic()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For reading what the user gave, which takes as long as it takes: a recording may need many minutes."""
        began, started = time.monotonic(), self.started
        try:
            yield
        finally:
            self.started = max(self.started, started + time.monotonic() - began)

    def check(self) -> None:
        """Allow one more call, keeping the last one for the final answer."""
        if self.usage.model_calls >= self.calls - 1:
            raise BudgetSpent(f"the limit of {self.calls} model calls")
        if self.usage.prompt_tokens + self.usage.completion_tokens >= self.tokens:
            raise BudgetSpent(f"the limit of {self.tokens:,} tokens")
        if self.seconds_left <= 0:
            raise BudgetSpent(f"the limit of {self.seconds:g} seconds")

    def charge(self, prompt_tokens: int = 0, completion_tokens: int = 0, calls: int = 0) -> None:
        self.usage = Usage(
            self.usage.prompt_tokens + prompt_tokens,
            self.usage.completion_tokens + completion_tokens,
            self.usage.model_calls + calls,
        )
