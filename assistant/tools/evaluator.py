"""Scores how close a trajectory is to answering its question."""

from collections.abc import Awaitable


class Evaluator:
    def evaluate(self, trajectory: object) -> tuple[float, str] | Awaitable[tuple[float, str]]:
        raise NotImplementedError
