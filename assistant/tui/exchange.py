"""A turn as the chat shows it. It outlives its widgets, which come and go with scrolling."""

from dataclasses import dataclass, field

from assistant.app.turn_state import TurnState
from assistant.app.turns import Request


@dataclass
class Exchange:
    request: Request
    state: TurnState = field(default_factory=TurnState)
    seconds: float | None = None
    unfolded: bool | None = None

    @property
    def shows_trail(self) -> bool:
        """Until the user chooses, the steps fill the wait and then make room for the answer."""
        return self.state.running and not self.state.draft if self.unfolded is None else self.unfolded
