"""The strategies by name, and the endings that they all share."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from assistant.agents import code, plan, react, tree
from assistant.agents.run import Run
from assistant.core.answers import Answer, Draft
from assistant.core.budget import BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.events import Notice, Progress
from assistant.core.remedies import Remedy
from assistant.tools.evaluator import Evaluator
from assistant.tools.toolbox import Declined
from assistant.turn import loop, results
from assistant.turn.turn import Turn

# One that returns None leaves the answer to be written from what it found.
_SOLVERS: dict[str, Callable[[Run], Awaitable[Draft | None]]] = {
    "react": react.solve,
    "code": code.solve,
    "plan": plan.solve,
    "greedy": tree.greedy,
    "astar": tree.astar,
    "mcts": tree.mcts,
}
STRATEGIES = ("direct", "tools", *_SOLVERS)
# The answer loop with more rounds. It never waits for a plan to be approved.
DEEP = "deep"
# Chosen as a strategy is, but it is a shape of answer and uses no tools.
REPORT = "report"
# Likewise: a table with a row for each document.
EACH = "each"
_ANSWER_TOKENS = 300


async def respond(turn: Turn, strategy: str, evaluator: Evaluator | None = None) -> Answer:
    """Offered tools, a model calls one even for "hi". So what needs no step is answered directly by every strategy."""
    if strategy == DEEP and evaluator:
        strategy = "mcts"
    needs_steps = bool(turn.intent.tools or turn.custom) and turn.message.mode != "chat"
    try:
        if strategy in ("direct", DEEP) or turn.intent.as_computed or not needs_steps:
            return await loop.answer(turn, calls_tools=turn.policy.capable, deep=strategy == DEEP)
        if strategy == "tools":
            return await _with_function_calling(turn)
        return await _steered(Run(turn, evaluator), strategy)
    except Declined as refusal:
        turn.emit(Notice("It needs your approval.", Remedy("approve")))
        return Answer(str(refusal), status="declined")


async def _with_function_calling(turn: Turn) -> Answer:
    """The usual loop, with every tool on offer, whatever the trial found. Without tool support, JSON stands in."""
    if turn.model.profile.tools:
        try:
            return await loop.answer(turn, calls_tools=True, guards=False)
        except AssistantError as error:
            if error.code != "no_tools":
                raise
    return await _steered(Run(turn, None), "react")


async def _steered(run: Run, strategy: str) -> Answer:
    turn = run.turn
    turn.emit(Progress("Thinking"))
    turn.gatherer.characters = min(turn.policy.evidence(), turn.policy.room // 4)
    try:
        draft = await _within_the_time(run, strategy)
        answer = results.ending(turn, turn.steps) or await results.checked(
            turn, draft or await run.conclude()
        )
    except BudgetSpent as limit:
        turn.emit(Notice(f"Stopped by {limit}. This is the best answer so far."))
        answer = await results.checked(turn, replace(await run.conclude(), status="limited"))
    if run.score is None:
        return answer
    return replace(
        answer, score=run.score, is_solution=bool(turn.steps) and run.score >= turn.settings.tree_threshold
    )


async def _within_the_time(run: Run, strategy: str) -> Draft | None:
    """It ends early enough for the answer to be written within the turn's seconds."""
    budget, policy = run.model.budget, run.turn.policy
    reserve = min(policy.call_seconds(2 * policy.evidence(), _ANSWER_TOKENS), budget.seconds / 2)
    try:
        async with asyncio.timeout(budget.seconds_left - reserve):
            return await _SOLVERS[strategy](run)
    except TimeoutError:
        raise BudgetSpent(f"the limit of {budget.seconds:g} seconds") from None
