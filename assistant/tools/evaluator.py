"""Scores how close a trajectory has come to answering its question."""

from collections.abc import Awaitable
from typing import Literal

from pydantic import BaseModel

from assistant.core.trajectory import Trajectory
from assistant.models.model import Model
from assistant.models.prompt import Part, as_json

_JUDGE = f"""\
Judge whether the notes answer the question: "yes", "partly" if one more fact must be looked up, or "no".
Question: Where was the builder of the Petrel born?
Notes: The Petrel was built by Anna Holm.
{as_json({"reason": "Her birthplace is missing.", "answered": "partly"})}
Question: Where was the builder of the Petrel born?
Notes: The Petrel was built by Anna Holm. Anna Holm was born in Visby.
{as_json({"reason": "She was born in Visby.", "answered": "yes"})}
"""
_SCORES = {"no": 0.1, "partly": 0.5, "yes": 1.0}


class Evaluator:
    """Subclass this to steer a tree search."""

    def evaluate(self, trajectory: Trajectory) -> tuple[float, str] | Awaitable[tuple[float, str]]:
        """Return a score from 0 to 1 and a reason. It may be sync or async."""
        raise NotImplementedError(f"{type(self).__name__} needs an evaluate method")


class Judgement(BaseModel):
    reason: str
    answered: Literal["yes", "partly", "no"]


class ModelJudge(Evaluator):
    def __init__(self, model: Model) -> None:
        self._model = model

    async def evaluate(self, trajectory: Trajectory) -> tuple[float, str]:
        *earlier, last = trajectory.steps
        if not last.ok:
            return 0.0, "The call failed."
        if any(step.observation == last.observation for step in earlier):
            return 0.0, "The call found nothing new."
        notes = " ".join(dict.fromkeys(step.observation for step in trajectory.steps if step.ok))
        request = f"{_JUDGE}Question: {trajectory.question}\nNotes: {notes}"
        parts = [Part("trajectory", "user", request)]
        verdict = await self._model.structured("judge", parts, Judgement, max_tokens=120)
        if verdict is None:
            return 0.0, "The judge gave no verdict."
        return _SCORES[verdict.answered], verdict.reason
