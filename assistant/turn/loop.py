"""The turn: run the router's steps, then let the writer answer or take more."""

from dataclasses import replace

from assistant.core.answers import Answer
from assistant.core.budget import BudgetSpent
from assistant.core.events import Notice
from assistant.core.intent import Task
from assistant.core.trajectory import Call
from assistant.models.prompt import Part
from assistant.turn import results
from assistant.turn.sight import Sight
from assistant.turn.tasks import carry_out
from assistant.turn.turn import Turn
from assistant.turn.writer import LAST_ROUND, exchange

_ROUNDS, _DEEP_ROUNDS = 6, 12
_DEEP_SEARCHES = (Task("web_search", "anything that the full answer needs"),) * 4
_DEEP_HINT = Part("hint", "user", "Research this thoroughly, from several sources, before you answer.")


async def answer(turn: Turn, *, calls_tools: bool, deep: bool = False, guards: bool = True) -> Answer:
    """A model that `calls_tools` does the router's tasks itself. For another, they are worded one by one."""
    intent, writer = turn.intent, turn.writer
    turn.carry_over()
    await turn.take(intent.steps)
    if not calls_tools:
        more = _DEEP_SEARCHES if deep and "web_search" in intent.tools else ()
        await carry_out([*more, *intent.tasks], turn)
    if ready := results.without_writing(turn, calls_tools=calls_tools):
        return ready
    sight = Sight(turn.gatherer, turn.policy, turn.model.profile.window)
    parts = [
        *writer.opening(with_tools=calls_tools),
        await sight.added_to(turn.request(with_tasks=calls_tools)),
    ]
    if deep and calls_tools:
        parts.append(_DEEP_HINT)
    temperature = 0 if turn.shape.checked else turn.settings.temperature
    try:
        for _ in range(_DEEP_ROUNDS if deep else _ROUNDS):
            tools = turn.offer_tools(guards=guards) if calls_tools else []
            reply = await writer.write(parts, tools=tools, temperature=temperature)
            if not (tools and reply.calls):
                return await results.checked(turn, writer.draft(reply, to_send=turn.shape.to_send))
            steps = await turn.take([Call(call.name, call.arguments) for call in reply.calls])
            if ending := results.ending(turn, steps):
                return ending
            parts += exchange(reply.text, steps, len(parts))
            if (seen := await sight.added_to(Part("pictures", "user", ""))).pictures:
                parts.append(seen)
            turn.model.budget.check()
        raise BudgetSpent("the limit on rounds of tool calls")
    except BudgetSpent as limit:
        if not calls_tools:
            raise
        turn.emit(Notice(f"Stopped by {limit}. This is the best answer so far."))
    draft = writer.draft(await writer.write([*parts, LAST_ROUND]), to_send=turn.shape.to_send)
    return await results.checked(turn, replace(draft, status="limited"))
