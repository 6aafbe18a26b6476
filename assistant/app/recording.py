"""Saving a turn's request and steps, and reading a turn back so that it can be shown or asked again."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from assistant.app.services import Services
from assistant.app.turn_state import StepLine, TurnState, is_detail, step_line
from assistant.app.turns import Request
from assistant.core import events
from assistant.core.answers import Answer
from assistant.core.filter import EVERYWHERE, Filter
from assistant.memory.conversations import SavedTurn

_KEPT = (events.Routed, events.Searched, events.Retrieved)


@dataclass(frozen=True)
class PastTurn:
    id: int
    request: Request
    state: TurnState


def past_turns(
    services: Services,
    conversation: str,
    last: int | None = None,
    *,
    before: int | None = None,
    after: int = 0,
) -> list[PastTurn]:
    """Oldest first. `before` and `after` are ids of turns."""
    saved = services.conversations.turns(conversation, last, before=before, after=after)
    return [_past(services, turn) for turn in saved]


def steps_to_keep(state: TurnState) -> Iterator[tuple[str, str | None]]:
    """Each line with the address that it names. Thoughts and results are left out: they quote what was read."""
    for event in state.trail:
        if isinstance(event, events.PageRead | events.PageSkipped):
            yield step_line(event), event.url
        elif isinstance(event, events.ToolCalled) or (isinstance(event, _KEPT) and is_detail(event)):
            yield step_line(event), None


def _past(services: Services, turn: SavedTurn) -> PastTurn:
    record, answer = services.records.get(turn.id), turn.answer or Answer("", status="cancelled")
    state = TurnState(steps=[StepLine(line) for line in record.steps])
    if not record.steps and turn.answer and answer.status != "failed":
        state.take(events.Routed(answer.route, tuple(answer.queries)))
    state.take(events.Finished(answer.status, answer, record.error))
    return PastTurn(turn.id, _request(turn, record.options), state)


def _request(turn: SavedTurn, options: dict[str, Any] | None) -> Request:
    files, piped = turn.attached.files, turn.attached.piped
    if options is None:
        return Request(turn.message, turn.mode, "direct", files, piped, EVERYWHERE)
    since = date.fromisoformat(options["since"]) if options["since"] else None
    within = Filter(tuple(options["sites"]), tuple(options["paths"]), since)
    return Request(
        turn.message, options["mode"], options["strategy"], files, piped, within, options["only_searches"]
    )
