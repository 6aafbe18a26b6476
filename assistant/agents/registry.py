"""The strategies by name, and the endings that they all share."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from assistant.agents import code, function_calling, plan, react, tree_search
from assistant.agents.run import Run
from assistant.agents.tree import Tree
from assistant.core.answers import Draft
from assistant.core.budget import BudgetSpent
from assistant.core.events import Notice, Progress
from assistant.core.intent import Intent
from assistant.models.policy import Policy
from assistant.prompts.answers import SHAPES
from assistant.tools.evaluator import Evaluator, ModelJudge
from assistant.tools.tool import Tool
from assistant.tools.toolbox import Declined

# One that returns None leaves the answer to be written from what it found.
_LOOPS: dict[str, Callable[[Run], Awaitable[Draft | None]]] = {
    "tools": function_calling.solve,
    "react": react.solve,
    "code": code.solve,
    "plan": plan.solve,
}
_TREES = {"greedy": tree_search.greedy, "astar": tree_search.astar, "mcts": tree_search.mcts}
STRATEGIES = ("direct", *_LOOPS, *_TREES)
# The answer loop with more rounds. It never waits for a plan to be approved.
DEEP = "deep"
_DEEP_ROUNDS = 5
# Chosen as a strategy is, but it is a shape of answer and uses no tools.
REPORT = "report"
# Likewise: a table with a row for each document.
EACH = "each"


@dataclass(frozen=True)
class Agent:
    """A strategy with the user's own tools. It stands in for the answer loop."""

    strategy: str
    tools: Sequence[Tool] = ()
    evaluator: Evaluator | None = None

    def rounds(self, policy: Policy) -> int:
        return _DEEP_ROUNDS if self.strategy == DEEP else policy.rounds

    def takes_over(self, intent: Intent, *, handed_over: bool) -> bool:
        """Offered tools, a model calls one even for "hi". A poem, or text that was handed over, needs no finding."""
        actions = ("search", "compute", *(("tool", "write", "recall") if self.tools else ()))
        return self._algorithm != "direct" and not handed_over and intent.action in actions

    async def run(self, run: Run) -> Draft:
        run.emit(Progress("Thinking"))
        try:
            draft = await self._within_the_time(run) or await run.conclude()
        except Declined as refusal:
            return Draft(str(refusal), "declined")
        except BudgetSpent as limit:
            run.emit(Notice(f"Stopped by {limit}. This is the best answer so far."))
            draft = replace(await run.conclude(), status="limited")
        if run.score is None:
            return draft
        return replace(
            draft, score=run.score, is_solution=bool(run.steps) and run.score >= run.settings.tree_threshold
        )

    @property
    def _algorithm(self) -> str:
        """The answer loop can neither follow an evaluator nor call a tool."""
        if self.strategy != DEEP:
            return self.strategy
        return "mcts" if self.evaluator else "react" if self.tools else "direct"

    async def _within_the_time(self, run: Run) -> Draft | None:
        """It ends early enough for the answer to be written within the turn's seconds."""
        budget, shape, policy = run.model.budget, SHAPES[run.intent.shape], run.writer.policy
        reserve = min(policy.seconds(2 * shape.characters, shape.tokens), budget.seconds / 2)
        try:
            async with asyncio.timeout(budget.seconds_left - reserve):
                if self._algorithm in _LOOPS:
                    return await _LOOPS[self._algorithm](run)
                tree = Tree(run, self.evaluator or ModelJudge(run.model, run.opening))
                await _TREES[self._algorithm](tree)
                return tree.ending()
        except TimeoutError:
            raise BudgetSpent(f"the limit of {budget.seconds:g} seconds") from None
