"""The logistic models in weights.json, which scripts/bench/claims.py fits and writes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

FILE = Path(__file__).with_name("weights.json")


@dataclass(frozen=True)
class Fitted:
    weights: Mapping[str, float]
    threshold: float

    def margin(self, features: Mapping[str, float]) -> float:
        """Above zero for yes."""
        return sum(self.weights.get(name, 0) * value for name, value in features.items()) - self.threshold


MODELS = {name: Fitted(**model) for name, model in json.loads(FILE.read_text("utf-8")).items()}
