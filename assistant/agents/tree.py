"""Searching a tree of tool-call trajectories: best child, best first, or Monte Carlo."""

import heapq
import math
from dataclasses import dataclass, field

from assistant.agents.prompts import TRIED
from assistant.agents.run import Run
from assistant.core.budget import BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.events import NodeScored
from assistant.core.trajectory import Trajectory
from assistant.text.plain import one_line
from assistant.tools.evaluator import ModelJudge
from assistant.tools.tool import call_either
from assistant.tools.toolbox import signature

_STEP_COST = 0.05
_EXPLORATION = math.sqrt(2)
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
    def __init__(self, run: Run) -> None:
        self._run = run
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
        stalled = isinstance(self._run.evaluator, ModelJudge) and self._fruitless >= _MOST_FRUITLESS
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
        harmless = [tool for tool in run.toolbox.tools.values() if tool.effect == "read"]
        temperature = _VARIED if node.attempts > 1 else 0
        action = await run.next_action(node.trajectory, harmless, hint=hint, temperature=temperature)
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
            score, reason = await call_either(self._run.evaluator.evaluate, trajectory)
            if not 0 <= score <= 1:
                raise ValueError(f"the score {score} is not between 0 and 1")
        except (AssistantError, BudgetSpent):
            raise
        except Exception as error:
            raise AssistantError(
                "evaluator", f"The evaluator failed: {error}. It must return (score, reason)."
            ) from error
        return float(score), one_line(str(reason))


async def greedy(run: Run) -> None:
    """Follow the best child, and never go back."""
    tree = Tree(run)
    node = tree.root
    while not tree.solved and (children := await tree.expand(node)):
        node = max(children, key=lambda child: child.score)


async def astar(run: Run) -> None:
    """Expand the cheapest node anywhere: steps taken, plus what its score says is left."""
    tree = Tree(run)
    frontier = [(0.0, tree.root.id, tree.root)]
    while frontier and not tree.solved:
        _, _, node = heapq.heappop(frontier)
        for child in await tree.expand(node):
            heapq.heappush(frontier, (_STEP_COST * child.depth + 1 - child.score, child.id, child))


async def mcts(run: Run) -> None:
    """Select by UCT, expand, roll out to the depth limit, and pass the reward back up."""
    tree = Tree(run)
    while not tree.solved and _is_open(tree, tree.root):
        node = tree.root
        while not tree.can_grow(node):
            node = max((child for child in node.children if _is_open(tree, child)), key=_upper_bound)
        while tree.can_grow(node) and not tree.solved and (child := await tree.grow(node)):
            node = child
        _backpropagate(node, node.score)


def _is_open(tree: Tree, node: Node) -> bool:
    return tree.can_grow(node) or any(_is_open(tree, child) for child in node.children)


def _upper_bound(node: Node) -> float:
    assert node.parent, "the root is never a candidate"
    return node.value / node.visits + _EXPLORATION * math.sqrt(math.log(node.parent.visits) / node.visits)


def _backpropagate(node: Node | None, reward: float) -> None:
    while node:
        node.visits += 1
        node.value += reward
        node = node.parent
