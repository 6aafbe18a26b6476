#!/usr/bin/env python3
"""Fits the claim check on the first half of every labelled set, and scores both halves. No chat model runs.

DATA is a folder with the sets that claim_cases.py names.
"""

import argparse
import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import answer_cases
import numpy as np
from claim_cases import Case, every_set

from assistant.core.documents import Document
from assistant.models import reranker
from assistant.models.encoders import ENTAILMENT
from assistant.models.entailment import Entailment, Relation
from assistant.verify import answering, remarks
from assistant.verify.assertions import assertion_of
from assistant.verify.commands import is_command, look_up
from assistant.verify.features import Relate
from assistant.verify.fitted import FILE, MODELS, Fitted
from assistant.verify.grounds import Grounds, grounds_in
from assistant.verify.literal import unsourced_figures
from assistant.verify.markup import Statement, statements, without_citations
from assistant.verify.verifier import Verifier

Sets = dict[str, list[Case]]

RIDGE = 4
DENYING = ("closest contradicts, in the same words", "joined contradicts", "words in closest")
# The shares of true claims to keep, and of false ones to catch.
TARGETS = {
    "claims": (0.82, 0.84),
    "paraphrases": (0.96, 0.97),
    "citations": (0.75, 0.78),
    "swaps": (0.97, 0.92),
    "manuals": (0.80, 0.75),
    "translations": (0.82, 0.92),
}


class Remembering(Verifier):
    """Keeps each score of a model on disk."""

    def __init__(self, file: str) -> None:
        super().__init__()
        self._scores = sqlite3.connect(file, check_same_thread=False, isolation_level=None)
        self._scores.executescript(
            "PRAGMA synchronous=OFF; CREATE TABLE IF NOT EXISTS s (key PRIMARY KEY, value)"
        )
        self._writing = threading.Lock()

    def open(self, folder: Path) -> Relate:
        model = Entailment(folder)

        def relate(premise: str, hypothesis: str) -> Relation:
            key = json.dumps([folder.name, premise, hypothesis])
            with self._writing:
                known = self._scores.execute("SELECT value FROM s WHERE key = ?", [key]).fetchone()
            if known:
                return Relation(*json.loads(known[0]))
            relation = model.relation(premise, hypothesis)
            with self._writing:
                self._scores.execute("REPLACE INTO s VALUES (?, ?)", [key, json.dumps(relation)])
            return relation

        return relate


def grounds_of(case: Case) -> Grounds:
    """As `assistant check` reads each passage from a file."""
    documents = []
    for n, text in enumerate(case["passages"]):
        title = text.partition("\n")[0][2:] if text.startswith("# ") else f"{n}.txt"
        documents.append(Document(f"file:///{n}.txt", title, text))
    return grounds_in(documents, case["claim"], case["question"])


def is_vetoed(statement: Statement, grounds: Grounds) -> bool:
    """Code decides it, and the fitted model is not asked."""
    return is_command(statement, grounds) or bool(
        unsourced_figures(statement, grounds) or look_up(statement, grounds).missing
    )


def remark_cases(verifier: Verifier) -> list[Case]:
    relate = verifier.open(ENTAILMENT.folder())
    kinds = Path(__file__).with_name("remarks.txt").read_text("utf-8").partition("\n")[2].split("\n\n")
    said = [
        (line, is_remark)
        for kind, is_remark in zip(kinds, (True, False), strict=True)
        for line in kind.splitlines()
    ]
    return [
        {
            "supported": is_remark,
            "features": [remarks.measure(line, relate)],
            "fails": False,
            "half": 1 + at % 2,
        }
        for at, (line, is_remark) in enumerate(said)
    ]


def measure(case: Case, verifier: Verifier) -> Case:
    """Adds the features of each assertion, and whether the case fails whatever they are."""
    grounds = grounds_of(case)
    said = [found.statement for found in statements(without_citations(case["claim"]))]
    parts = [assertion_of(statement, grounds.question) for statement in said]
    readings = [next(verifier.readings(part, grounds), None) for part in parts]
    fails = not said or None in readings or any(is_vetoed(statement, grounds) for statement in said)
    read = [(part, reading) for part, reading in zip(parts, readings, strict=True) if reading]
    return case | {"features": [reading.features for _, reading in read], "read": read, "fails": fails}


def cost(name: str, true: bool) -> float:
    """An error counts for more, the fewer of its kind that the set's target allows."""
    lost, passed = (1 - share for share in TARGETS.get(name, (0.5, 0.5)))
    return 2 * (passed if true else lost) / (lost + passed)


def regress(sets: Sets) -> dict[str, float]:
    """Logistic regression by Newton's method, in which each set counts by the square root of its size."""
    rows = [
        (features, case["supported"], (200 / len(cases)) ** 0.5 * cost(name, case["supported"]))
        for name, cases in sets.items()
        for case in cases
        # Of a false text in several parts, it is not known which is false, unless the error was planted.
        if not case["fails"] and (case["supported"] or case.get("planted") or len(case["features"]) == 1)
        for features in case["features"]
    ]
    names = sorted({name for features, _, _ in rows for name in features})
    x = np.array([[*(features.get(name, 0) for name in names), 1] for features, _, _ in rows], dtype=float)
    true, share = (np.array([row[at] for row in rows], dtype=float) for at in (1, 2))
    weights, ridge = np.zeros(len(names) + 1), np.diag([*(RIDGE * x.var(axis=0)[:-1] + 0.1), 0])
    for _ in range(25):
        chance = 1 / (1 + np.exp(-x @ weights))
        slope = x.T @ (share * (chance - true)) + ridge @ weights
        weights -= np.linalg.solve((x.T * share * chance * (1 - chance)) @ x + ridge, slope)
    return dict(zip(names, weights[:-1].round(3).tolist(), strict=True))


def margins(cases: list[Case], model: Fitted) -> Any:
    return np.array([-np.inf if c["fails"] else min(map(model.margin, c["features"])) for c in cases])


def rates(cases: list[Case], passed: Any) -> Any:
    """The shares of true cases kept and of false ones caught."""
    true = np.array([case["supported"] for case in cases])
    return np.array([passed[true].mean(), 1 - passed[~true].mean()])


def fit_supported(sets: Sets) -> Fitted:
    """The threshold is the one that falls least short of the targets."""
    model = Fitted(regress(sets), 0)
    scores = {name: margins(sets[name], model) for name in TARGETS}

    def shortfall(threshold: float) -> float:
        gaps = np.array([TARGETS[name] - rates(sets[name], scores[name] > threshold) for name in TARGETS])
        return float(np.exp(10 * gaps).sum())

    return Fitted(model.weights, round(float(min(np.arange(-8, 8, 0.05), key=shortfall)), 2))


def fit_contradicted(sets: Sets) -> Fitted:
    """Tells planted errors from claims that are true or only unsaid, of which one in fifty may be taken for one.

    It is shown only what the closest excerpt says, since that is what will be quoted.
    """
    denied = {
        name: [
            {
                "supported": bool(case.get("planted")) and not case["supported"],
                "features": [{key: found.get(key, 0) for key in DENYING} for found in case["features"]],
                "planted": True,
                "fails": False,
            }
            for case in cases
            # The false claims of these sets are of both kinds.
            if case["supported"] or name not in ("claims", "citations", "bare_answers")
        ]
        for name, cases in sets.items()
    }
    model = Fitted(regress(denied), 0)
    others = [f for cases in denied.values() for c in cases if not c["supported"] for f in c["features"]]
    return Fitted(model.weights, round(float(np.quantile([*map(model.margin, others)], 0.98)), 2))


def fit_answers(sets: Sets) -> Fitted:
    """Nine in ten of the texts that answer are to pass."""
    model = Fitted(regress(sets), 0)
    true = [case for cases in sets.values() for case in cases if case["supported"]]
    return Fitted(model.weights, round(float(np.quantile(margins(true, model), 0.1)), 2))


def fit_remark(sets: Sets) -> Fitted:
    """One claim in fifty may be taken for a remark."""
    model = Fitted(regress(sets), 0)
    claims = [case for cases in sets.values() for case in cases if not case["supported"]]
    return Fitted(model.weights, round(float(np.quantile(margins(claims, model), 0.98)), 2))


def half(sets: Sets, which: int) -> Sets:
    return {name: [case for case in cases if case["half"] == which] for name, cases in sets.items()}


def report(sets: Sets, model: Fitted) -> None:
    for name in sets:
        halves = [half(sets, which)[name] for which in (1, 2)]
        shown = ["{:.2f}; {:.2f} of {}".format(*rates(c, margins(c, model) > 0), len(c)) for c in halves]
        print(f"{name:13} kept; caught: first half {shown[0]:18} second half {shown[1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", action="store_true", help="write verify/weights.json anew")
    parser.add_argument(
        "--cache", default=":memory:", help="a file that keeps the models' scores between runs"
    )
    options = parser.parse_args()
    verifier, ranker = Remembering(options.cache), reranker.shared()
    if not ranker or verifier.lacks("This is English.") or verifier.lacks("Das ist Deutsch."):
        parser.error("the reranker and both entailment models must be installed")
    with ThreadPoolExecutor(2) as pool:
        claims = {
            name: list(pool.map(lambda case: measure(case, verifier), cases))
            for name, cases in every_set(options.data).items()
        }
    replies = answer_cases.every_set(options.data)
    for case in (case for cases in replies.values() for case in cases):
        features = answering.measure(case["question"], case["text"], case["text"], case["cited"], ranker)
        case |= {"features": [features], "fails": False}
    chat = {"remarks": remark_cases(verifier)}
    if options.fit:
        MODELS["remark"] = fit_remark(half(chat, 1))
        MODELS["supported"] = fit_supported(half(claims, 1))
        MODELS["contradicted"] = fit_contradicted(half(claims, 1))
        MODELS["answers"] = fit_answers(half(replies, 1))
        FILE.write_text(json.dumps({name: vars(model) for name, model in MODELS.items()}, indent=2) + "\n")
    report(claims, MODELS["supported"])
    denied = [
        (
            case["supported"],
            any(
                MODELS["contradicted"].margin(reading.features)
                > 0
                >= MODELS["supported"].margin(reading.features)
                and verifier.exclude_each_other(part, reading.closest)
                for part, reading in case["read"]
            ),
        )
        for cases in half(claims, 2).values()
        for case in cases
    ]
    print(
        f"Called contradicted, of {len(denied)}: {denied.count((True, True))} true, {denied.count((False, True))} false"
    )
    print("Whether a true text answers its question:")
    report(replies, MODELS["answers"])
    report(chat, MODELS["remark"])


if __name__ == "__main__":
    main()
