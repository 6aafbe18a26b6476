"""Steer a tree search with a rule of your own. Run with `uv run examples/custom_evaluator.py`."""

import re

from assistant import Assistant, Evaluator, Trajectory


class FindsAYear(Evaluator):
    def evaluate(self, trajectory: Trajectory) -> tuple[float, str]:
        if re.search(r"\b(1\d|20)\d\d\b", trajectory.steps[-1].observation):
            return 1.0, "A year was found."
        return 0.2, "No year yet."


assistant = Assistant(strategy="astar", evaluator=FindsAYear(), incognito=True)
answer = assistant.ask_sync("When did the Forth Bridge open?")
print(answer)
print(f"score {answer.score}, solution: {answer.is_solution}")
