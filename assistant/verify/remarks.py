"""Tells a remark, such as a greeting or a piece of advice, from a claim. `scripts/bench/claims.py` fits it."""

from math import log

from assistant.verify.features import Relate
from assistant.verify.fitted import MODELS

# What the entailment model is asked about a sentence, as it stands or as reported speech.
_OF_THE_SENTENCE = ("This is a fact.", "This is advice.", "It is so.")
_OF_THE_SPEAKER = ("She stated a fact.", "She was being polite.", "She described something.")
_LONGEST = 18  # Words. It was fitted on short sentences, and each takes six readings.


def is_remark(sentence: str, relate: Relate) -> bool:
    return len(sentence.split()) <= _LONGEST and MODELS["remark"].margin(measure(sentence, relate)) > 0


def measure(sentence: str, relate: Relate) -> dict[str, float]:
    found = {
        "exclaims": float(sentence.endswith("!")),
        "ends in a comma": float(sentence.endswith(",")),
        "length": log(max(1, len(sentence.split()))),
    }
    for premise, probes in ((sentence, _OF_THE_SENTENCE), (f'She said: "{sentence}"', _OF_THE_SPEAKER)):
        for probe in probes:
            entail, neutral, contradict = (log(max(chance, 1e-4)) for chance in relate(premise, probe))
            found |= {f"entails: {probe}": entail - neutral, f"contradicts: {probe}": contradict - neutral}
    return found
