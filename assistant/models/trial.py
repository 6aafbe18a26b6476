"""Finds whether the chat model calls tools well, by one short errand that code can judge.

Each step's prompt is fixed, whatever the model replied before, so recorded replies can be played again.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from assistant.core.budget import Budget, BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Progress, ignore
from assistant.models.model import Model, Reply
from assistant.models.profile import Profile, note_trial
from assistant.models.prompt import Part, as_json
from assistant.models.server import ChatServer

_REPLY_TOKENS = 200


def _tool(name: str, description: str, **parameters: tuple[str, str]) -> dict[str, Any]:
    properties = {key: {"type": kind, "description": text} for key, (kind, text) in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


TOOLS = [
    _tool("flight_status", "Whether a flight is on time.", flight=("string", "The flight's number.")),
    _tool("find_booking", "The flights of a booking.", reference=("string", "The booking's reference.")),
    _tool(
        "baggage_fee",
        "The charge for a bag that is too heavy.",
        flight=("string", "The flight's number."),
        excess_kg=("integer", "Kilograms above that flight's allowance."),
    ),
]
_REQUEST = [
    Part("instructions", "system", "Use the tools for what you do not know. Then answer in one sentence."),
    Part(
        "message",
        "user",
        "I live in Leeds, and my booking is KX42. What will my 27 kg bag cost on the flight home?",
    ),
]
_FLIGHTS = [
    {"flight": "NV310", "from": "Leeds", "to": "Porto", "allowance_kg": 23},
    {"flight": "NV587", "from": "Porto", "to": "Leeds", "allowance_kg": 20},
]


@dataclass(frozen=True)
class _Call:
    """A call that the errand needs, and what it returns."""

    name: str
    arguments: dict[str, Any]
    result: object

    def is_made_by(self, reply: Reply) -> bool:
        """A number may come as text, as some templates give every argument."""
        if len(reply.calls) != 1 or not isinstance(given := reply.calls[0].arguments, dict):
            return False
        return reply.calls[0].name == self.name and all(
            given.get(key) in (value, str(value)) for key, value in self.arguments.items()
        )

    def exchange(self) -> list[Part]:
        call_id = self.name.replace("_", "")[:9]  # Mistral's template wants nine letters or digits.
        function = {"name": self.name, "arguments": as_json(self.arguments)}
        calls = [{"id": call_id, "type": "function", "function": function}]
        return [
            Part("tool call", "assistant", "", extra={"tool_calls": calls}),
            Part("tool result", "tool", as_json(self.result), extra={"tool_call_id": call_id}),
        ]


_BOOKING = _Call("find_booking", {"reference": "KX42"}, _FLIGHTS)
_FEE = _Call("baggage_fee", {"flight": "NV587", "excess_kg": 7}, {"total_eur": 91})
# What has happened so far, and what the next reply must be.
_STEPS: list[tuple[list[Part], Callable[[Reply], bool]]] = [
    ([], _BOOKING.is_made_by),
    (_BOOKING.exchange(), _FEE.is_made_by),
    ([*_BOOKING.exchange(), *_FEE.exchange()], lambda reply: "91" in reply.text and not reply.calls),
]


async def tried(server: ChatServer, profile: Profile, emit: Emit) -> Profile:
    """The profile with `capable` known. The trial runs only if neither a setting nor an earlier one tells.

    A server that fails gives no result, so the trial runs again next time. The turn reports the failure.
    """
    if profile.capable is not None:
        return profile
    emit(Progress("Trying the model, once"))
    try:
        return replace(profile, capable=await run_trial(server, profile))
    except (AssistantError, BudgetSpent):
        return profile


async def run_trial(server: ChatServer, profile: Profile) -> bool:
    """Whether the model passes, which is noted. It has a budget of its own, and ends at the first miss."""
    budget = Budget(calls=4 * len(_STEPS), tokens=100_000, seconds=server.settings.max_seconds / 2)
    passed = profile.tools and await _passes(Model(server, profile, budget, ignore))
    note_trial(server.settings, profile, passed)
    return passed


async def _passes(model: Model) -> bool:
    for so_far, is_right in _STEPS:
        reply = await model.write("trial", [*_REQUEST, *so_far], max_tokens=_REPLY_TOKENS, tools=TOOLS)
        if reply.finish is None:
            raise AssistantError("model_server", "The model's reply broke off. See the server's log.")
        if not is_right(reply):
            return False
    return True
