"""The strategies by name, and the endings that they all share."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from assistant.agents import code, deep, function_calling, plan, react, tree_search
from assistant.agents.run import Run
from assistant.agents.tree import Tree
from assistant.core.answers import Draft
from assistant.core.budget import BudgetSpent
from assistant.core.events import Notice, Progress
from assistant.tools.builtin import Builtins
from assistant.tools.evaluator import Evaluator, ModelJudge
from assistant.tools.tool import Tool
from assistant.tools.toolbox import Declined, Toolbox
from assistant.turn.state import Turn

Strategy = Callable[[Run], Awaitable[Draft]]


def _searching(walk: Callable[[Tree], Awaitable[None]]) -> Strategy:
    async def solve(run: Run) -> Draft:
        tree = Tree(run)
        try:
            await walk(tree)
        except BudgetSpent as limit:
            return await _best_so_far(run.turn, limit, tree.answer)
        return await tree.answer()

    return solve


_WITH_TOOLS: dict[str, Strategy] = {
    "tools": function_calling.solve,
    "react": react.solve,
    "code": code.solve,
    "plan": plan.solve,
    "greedy": _searching(tree_search.greedy),
    "astar": _searching(tree_search.astar),
    "mcts": _searching(tree_search.mcts),
}
STRATEGIES = ("direct", *_WITH_TOOLS)
# Whichever does best on real questions. It never waits for a plan to be approved.
DEEP = "deep"
# Chosen as a strategy is, but it is a shape of answer and uses no tools.
REPORT = "report"


@dataclass(frozen=True)
class Agent:
    """A strategy with the user's own tools. It stands in for the stages that gather and write."""

    strategy: str
    tools: Sequence[Tool] = ()
    evaluator: Evaluator | None = None

    def takes_over(self, turn: Turn) -> bool:
        """Offered tools, a model calls one even for "hi". A poem, or text that was handed over, needs no finding."""
        if self.strategy == "direct" or (turn.documents and turn.message.attached):
            return False
        return turn.intent.action in (
            "search",
            "compute",
            *(("tool", "write", "recall") if self.tools else ()),
        )

    def tries_directly(self, turn: Turn) -> bool:
        """No measured strategy beats the default turn, so `--deep` plans only where it falls short."""
        is_fact = turn.intent.action == "search" and turn.intent.shape == "fact"
        return self.strategy == DEEP and is_fact and not self.evaluator

    async def run(self, turn: Turn) -> Draft:
        toolbox = Toolbox(turn, Builtins(turn).tools(), custom=self.tools)
        judge = self.evaluator or ModelJudge(turn.model, turn.prompt())
        run = Run(turn, toolbox, judge)
        turn.emit(Progress("Thinking"))
        try:
            return await self._algorithm()(run)
        except Declined as refusal:
            return Draft(str(refusal), "declined")
        except BudgetSpent as limit:
            return await _best_so_far(turn, limit, run.conclude)

    def _algorithm(self) -> Strategy:
        if self.strategy != DEEP:
            return _WITH_TOOLS[self.strategy]
        # Only a tree search can follow the caller's evaluator.
        return _WITH_TOOLS["mcts"] if self.evaluator else deep.solve


async def _best_so_far(turn: Turn, limit: BudgetSpent, answer: Callable[[], Awaitable[Draft]]) -> Draft:
    turn.emit(Notice(f"Stopped by {limit}. This is the best answer so far."))
    return replace(await answer(), status="limited")
