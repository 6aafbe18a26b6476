"""The tree of tool-call trajectories that the greedy, A* and Monte Carlo searches walk."""

from dataclasses import dataclass, field

from assistant.agents.prompts import TRIED
from assistant.agents.run import Run
from assistant.core.budget import BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.events import NodeScored
from assistant.core.trajectory import Trajectory
from assistant.text.plain import one_line
from assistant.tools.evaluator import Evaluator, ModelJudge
from assistant.tools.tool import call_either
from assistant.tools.toolbox import signature

_VARIED = 0.8
# Tries in a row that score no higher. Without an end, a model that is never content spends the whole budget.
_MOST_FRUITLESS = 3


@dataclass(eq=False)
class Node:
    """`attempts` counts proposals for a child, usable or not, so that a stuck model cannot stall a search."""

    id: int
    trajectory: Trajectory
    score: float = 0
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    attempts: int = 0
    visits: int = 0
    value: float = 0

    @property
    def depth(self) -> int:
        return len(self.trajectory.steps)


class Tree:
    def __init__(self, run: Run, evaluator: Evaluator) -> None:
        self._run, self._evaluator = run, evaluator
        self._settings = run.turn.settings
        self.root = self.best = Node(0, Trajectory(run.turn.message.text))
        run.score = 0
        self._size = 1
        self._fruitless = 0

    @property
    def solved(self) -> bool:
        return self.best is not self.root and self.best.score >= self._settings.tree_threshold

    def can_grow(self, node: Node) -> bool:
        ended = bool(node.depth) and self._run.toolbox.ends_run(node.trajectory.steps[-1])
        stalled = isinstance(self._evaluator, ModelJudge) and self._fruitless >= _MOST_FRUITLESS
        return (
            not (ended or stalled)
            and node.depth < self._settings.tree_depth
            and node.attempts < self._settings.tree_breadth
        )

    async def expand(self, node: Node) -> list[Node]:
        while self.can_grow(node) and not self.solved:
            await self.grow(node)
        return node.children

    async def grow(self, node: Node) -> Node | None:
        """Propose, run and score one more child. Only tools without side effects are offered."""
        run = self._run
        tried = [child.trajectory.steps[-1] for child in node.children]
        hint = " ".join(TRIED.format(call=f"{step.tool}({step.arguments})") for step in tried)
        node.attempts += 1
        self._fruitless += 1
        action = await run.next_action(
            node.trajectory,
            run.toolbox.harmless,
            thinking=False,
            may_finish=False,
            hint=hint,
            temperature=_VARIED if node.attempts > 1 else 0,
        )
        made = {signature(step.tool, step.arguments) for step in (*tried, *node.trajectory.steps)}
        if action is None or signature(action.tool, action.arguments) in made:
            return None
        trajectory = node.trajectory.then(await run.toolbox.explore(action.tool, action.arguments))
        if self.best is self.root:
            # If the budget ends before the first verdict, this is still something to answer from.
            run.record.trajectory = trajectory
        score, reason = await self._evaluate(trajectory)
        child = Node(self._size, trajectory, score, node)
        self._size += 1
        node.children.append(child)
        label = one_line(f"{action.tool}: {', '.join(map(str, action.arguments.values()))}", 80)
        run.emit(NodeScored(child.id, node.id, label, score, reason))
        if score > self.best.score:
            self._fruitless = 0
        if (score, child.depth) > (self.best.score, self.best.depth):
            self.best, run.record.trajectory, run.score = child, trajectory, score
        return child

    async def _evaluate(self, trajectory: Trajectory) -> tuple[float, str]:
        try:
            score, reason = await call_either(self._evaluator.evaluate, trajectory)
            if not 0 <= score <= 1:
                raise ValueError(f"the score {score} is not between 0 and 1")
        except (AssistantError, BudgetSpent):
            raise
        except Exception as error:
            raise AssistantError(
                "evaluator", f"The evaluator failed: {error}. It must return (score, reason)."
            ) from error
        return float(score), one_line(str(reason))
