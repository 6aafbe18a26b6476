"""Whether sources support a statement: the entailment model reads the meaning, and code checks the figures."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import permutations
from math import log

from assistant.core.answers import Claim, Source, Verdict
from assistant.models import entailment_model, reranker_model
from assistant.models.entailment import Entailment, Relation
from assistant.models.reranker import Reranker, shared
from assistant.text.language import is_english
from assistant.verify import fragments, literal
from assistant.verify.excerpts import Excerpt, closest, keys_of, plain, premise
from assistant.verify.figures import with_figures_of

# Fitted by scripts/bench/claims.py: one weight for each of `Reading.features`, then the bias.
WEIGHTS = (0.278, 3.187, -0.538, -0.4)
# The share of a statement's words that its excerpts must have, where no model reads them. From the same script.
WORDS_ALONE = 0.67

# Probabilities of entailment.
_CERTAIN, _SURE, _LIKELY, _RULED_OUT = 0.98, 0.9, 0.5, 0.05
# Probabilities of contradiction: by the closest sentence, and by another that has part of the statement.
_CONTRADICTS, _DENIES = 0.97, 0.99
_SAME_SUBJECT, _NEARLY_ALL = 0.6, 0.9  # Shares of a statement's words.
_FEW_SHARED, _MANY_UNKNOWN = 0.4, 5
_MOST_PAGES = 2
# The model reads a short statement well, and loses the thread of one that joins many facts or holds code.
_ONE_FACT_KEYS = 8
_NOT_SAID = "no source says this"
_NOT_THE_ANSWER = "the source has this, but not as the answer to the question"


@dataclass(frozen=True)
class Reading:
    """What was found for one statement. `objection` is a reason against it that no score can outweigh."""

    excerpts: Sequence[Excerpt] = ()
    shared: float = 0.0
    unknown_words: int = 0
    entail: float | None = None
    objection: str = ""
    contradicted: bool = False

    @property
    def features(self) -> tuple[float, ...]:
        entail = min(max(self.entail or 0, 0.002), 0.998)
        return log(entail / (1 - entail)), self.shared, log(1 + self.unknown_words), 1.0

    def holds(self, weights: Sequence[float] = WEIGHTS, words_alone: float = WORDS_ALONE) -> bool:
        if self.objection:
            return False
        if self.entail is None:
            return self.shared >= words_alone
        # The model agrees with any stock sentence that suits a page's title.
        if self.shared < _FEW_SHARED and self.unknown_words >= _MANY_UNKNOWN:
            return False
        # A free paraphrase shares few words, so the model's certainty is enough by itself.
        return self.entail >= _CERTAIN or sum(w * x for w, x in zip(weights, self.features, strict=True)) >= 0


class Verifier:
    """Cheap to make and safe to share between threads. Every method blocks, so callers use a thread."""

    def __init__(self, model: Entailment | None = None) -> None:
        self._model = model
        self._reranker: Reranker | None = None
        self._lock = threading.Lock()
        self._relation = lru_cache(maxsize=1024)(self._ask_model)
        # An answer is checked again each time that it grows.
        self._checked = lru_cache(maxsize=256)(self.check)

    def load(self) -> Entailment | None:
        """The entailment model, if it is installed and whole."""
        with self._lock:
            if self._model is None and entailment_model.installed():
                with suppress(Exception):  # A damaged file raises onnxruntime's own errors.
                    self._model = Entailment()
            return self._model

    def relation(self, premise: str, hypothesis: str) -> Relation | None:
        """None where the model cannot judge."""
        return None if self.limitation(premise, hypothesis) else self._relation(premise, hypothesis)

    def limitation(self, *texts: str) -> str:
        """Why these texts can be compared only by their words; empty if their meaning can be read."""
        if not is_english(" ".join(texts)):
            return "the entailment model reads only English"
        return "" if self.load() else "the entailment model is not installed (`assistant setup` gets it)"

    def check(
        self, statement: str, sources: Sequence[Source], question: str = "", *, alone: bool = True
    ) -> Claim:
        """A supported or contradicted claim names the sources that decide it, and quotes them.

        `alone`: the statement is the whole answer, and not one item of several.
        """
        reading = self.read(statement, sources, question, alone=alone)
        supported = reading.holds()
        if not supported and not reading.contradicted:
            return Claim(statement, [], False, reason=reading.objection or _NOT_SAID)
        verdict: Verdict = "supported" if supported else "contradicted"
        numbers = sorted({excerpt.source.n for excerpt in reading.excerpts})
        quote = "\n".join(" ".join(excerpt.quote.split()) for excerpt in reading.excerpts)
        return Claim(statement, numbers, supported, quote, reading.objection, verdict)

    def check_all(
        self, statements: Sequence[str], sources: Sequence[Source], question: str = ""
    ) -> list[Claim]:
        check = partial(self._checked, sources=tuple(sources), question=question, alone=len(statements) == 1)
        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            return list(pool.map(check, statements))

    def read(
        self, statement: str, sources: Sequence[Source], question: str = "", *, alone: bool = True
    ) -> Reading:
        text = plain(statement)
        ranked, cover = closest(text, sources, question)
        if not ranked:
            return Reading(objection=_NOT_SAID if sources else "there is no source")
        said, near = keys_of(text), premise(cover, lead_in=True)
        given, asked = keys_of(literal.whole_text(sources)), keys_of(question)
        # It repeats something that the question assumed, and that the sources to be cited lack.
        echoes = bool(said & (asked - keys_of(literal.whole_text([excerpt.source for excerpt in cover]))))
        reading = Reading(cover, literal.shared(said, near), len(said - given - asked))
        if candidates := fragments.holders(text, question, ranked):
            found = self._answering(text, question, candidates, sources, alone)
            reading = Reading([found], 1.0) if found else replace(reading, objection=_NOT_THE_ANSWER)
        elif not self.limitation(text, near):
            # The model takes 2.3 million and 2,300,000 for different amounts.
            hypothesis = with_figures_of(near, text)
            is_one_fact = len(said) <= _ONE_FACT_KEYS and "`" not in statement
            reading = self._by_meaning(reading, hypothesis, said, ranked, is_one_fact)
            # An item or a row may draw on several places. A whole answer that does needs more than shared words.
            if alone and (reading.entail or 0) < _needed(said, reading.excerpts, is_one_fact):
                reading = replace(reading, objection=reading.objection or _NOT_SAID)
            if echoes and cover[0].source.origin == "document" and not reading.contradicted:
                reading = self._as_own_notes(reading, near, hypothesis)
        if reading.contradicted:
            return reading
        used = [*reading.excerpts, *cover]
        cited = list(dict.fromkeys(excerpt.source for excerpt in used))
        objection = literal.missing_figure(statement, cited) or literal.missing_option(statement, sources)
        if alone and echoes and reading.entail is not None and reading.entail < _RULED_OUT:
            objection = objection or _NOT_SAID
        if (reading.entail or 0) < _SURE:
            objection = objection or literal.misplaced_figure(statement, used, question)
            objection = objection or literal.missing_name(statement, sources, question)
        return replace(reading, objection=objection or reading.objection)

    def _by_meaning(
        self,
        reading: Reading,
        hypothesis: str,
        said: frozenset[str],
        ranked: list[Excerpt],
        is_one_fact: bool,
    ) -> Reading:
        """Tries the closest sentence, then the sentences that complete it, then its nearest rival."""
        best = ranked[0]
        trials = [([best], False), (list(reading.excerpts), True)]
        trials += [([e], False) for e in ranked[1:2] if len(e.keys & said) >= 0.7 * len(best.keys & said)]
        tried: list[tuple[Relation, list[Excerpt]]] = []
        for excerpts, lead_in in trials:
            tried.append((self._relation(premise(excerpts, lead_in=lead_in), hypothesis), excerpts))
            if tried[-1][0].entail >= _SURE:
                break
        relation, excerpts = max(tried, key=lambda trial: trial[0].entail)
        cover, reading = reading.excerpts, replace(reading, entail=relation.entail)
        if relation.entail >= _LIKELY:
            reading = replace(reading, excerpts=excerpts)
        else:
            denial = min(trial[0].contradict for trial in tried[:2])
            # The model also calls unrelated sentences a contradiction. So the two must share their subject,
            # and no other sentence may have what this one lacks.
            same_subject = len(said) > 2 and literal.shared(said, premise([best])) >= _SAME_SUBJECT
            if denial >= _CONTRADICTS and same_subject and len(cover) == 1:
                return replace(reading, objection="the source says otherwise", contradicted=True)
            if denial >= _SURE or (is_one_fact and relation.entail < _RULED_OUT):
                return replace(reading, objection=_NOT_SAID)
        if is_one_fact and self._is_stitched(hypothesis, cover):
            return replace(reading, objection="the source says this only in parts, and one of them differs")
        return reading

    def _as_own_notes(self, reading: Reading, near: str, hypothesis: str) -> Reading:
        """What "my notes say" follows from a file only for a reader who knows whose file it is."""
        if (reading.entail or 0) >= _RULED_OUT and not reading.objection:
            return reading
        entail = self._relation(f"The sources, which are my notes, say: {near}", hypothesis).entail
        return replace(reading, entail=entail, objection="") if entail >= _SURE else reading

    def _answering(
        self, fragment: str, question: str, candidates: list[Excerpt], sources: Sequence[Source], alone: bool
    ) -> Excerpt | None:
        def denied_by(sentence: str) -> bool:
            relation = self.relation(sentence, f"{question.rstrip('?. ')}: {fragment.rstrip('.')}.")
            return bool(relation and relation.contradict >= _CONTRADICTS)

        reranker = self._load_reranker() if is_english(f"{question} {premise(candidates)}") else None
        return fragments.answering(question, candidates, sources, reranker, alone=alone, denied_by=denied_by)

    def _is_stitched(self, hypothesis: str, parts: Sequence[Excerpt]) -> bool:
        """Whether one fact was made of two, such as "captured in Lisbon" and "landed in Boston"."""
        said = keys_of(hypothesis)
        return any(
            (part.keys & said) - other.keys - keys_of(other.topic)
            and len(part.keys & said) >= max(2, len(said) / 2)
            and self._relation(premise([part]), hypothesis).contradict >= _DENIES
            for part, other in permutations(parts[:2], 2)
        )

    def _load_reranker(self) -> Reranker | None:
        with self._lock:
            if self._reranker is None and reranker_model.installed():
                with suppress(Exception):  # as in `load`
                    self._reranker = shared()
            return self._reranker

    def _ask_model(self, premise: str, hypothesis: str) -> Relation:
        assert self._model
        return self._model.relation(premise, hypothesis)


def _needed(said: frozenset[str], excerpts: Sequence[Excerpt], is_one_fact: bool) -> float:
    """The least entailment, by how scattered the words are. The model reads pasted sentences as one story."""
    if len({excerpt.source.url for excerpt in excerpts}) > _MOST_PAGES:
        return _CERTAIN
    is_in_one_place = literal.shared(said, premise(excerpts[:1], lead_in=True)) >= _NEARLY_ALL
    return _LIKELY if is_one_fact and not is_in_one_place else 0
