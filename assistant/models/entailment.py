"""Whether one text follows from another, by the entailment model."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from assistant.models.encoders import open_graph, open_tokenizer
from assistant.models.entailment_model import inputs

_PREMISE_TOKENS, _HYPOTHESIS_TOKENS = 360, 140
_DENIAL = 0.9


class Relation(NamedTuple):
    """Probabilities, which sum to one."""

    entail: float
    neutral: float
    contradict: float

    @property
    def denies(self) -> bool:
        return self.contradict >= _DENIAL


class Entailment:
    """Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        with ThreadPoolExecutor(1) as pool:
            tokenizer = pool.submit(open_tokenizer, folder)
            self._session = open_graph(folder)
            self._tokenizer = tokenizer.result()

    def relation(self, premise: str, hypothesis: str) -> Relation:
        ids = self._ids(premise, _PREMISE_TOKENS) + self._ids(hypothesis, _HYPOTHESIS_TOKENS)[1:]
        return Relation(*self._session.run(None, inputs(ids))[0][0].tolist())

    def _ids(self, text: str, limit: int) -> list[int]:
        ids = self._tokenizer.encode(text[: limit * 10]).ids
        return [*ids[:-1][:limit], ids[-1]]
