"""Whether sources support a statement. `Verifier._decide` is all that decides it.

Code can veto. Otherwise a logistic model weighs the entailment model's scores with the words that claim and
source share, and a second tells "contradicted" from "unsupported". `scripts/bench/claims.py --fit` fits them.
"""

import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from assistant.core.answers import Claim, Source, Verdict
from assistant.models.encoders import ENTAILMENT, MULTILINGUAL_ENTAILMENT, load_once
from assistant.models.entailment import Entailment, Relation
from assistant.text.language import is_english, language_of
from assistant.verify.assertions import Assertion, assertion_of
from assistant.verify.excerpts import Excerpt, Search, excerpts_in, keys_of, plain, premise
from assistant.verify.features import Reading, Relate, read, read_across
from assistant.verify.fitted import MODELS
from assistant.verify.grounds import Grounds
from assistant.verify.literal import verbatim, veto
from assistant.verify.markup import Statement

NOT_READ = "no source has this very sentence, and its meaning could not be read"


class Verifier:
    """Cheap to make and safe to share between threads. Every method blocks, so callers use a thread."""

    def __init__(self) -> None:
        # Whether the multilingual model was offered, so that a refusal is not met with the same question.
        self.offered = False
        self._models: dict[Path, Relate] = {}
        self._lock = threading.Lock()
        # An answer is checked again each time that it grows.
        self._decided = lru_cache(maxsize=256)(self._decide)

    def _decide(self, statement: Statement, grounds: Grounds, readable: tuple[bool, bool]) -> Claim:
        """`readable` says which models there are, so that a verdict is not remembered past a download."""
        # Code alone asserts nothing but itself.
        is_bare_code = statement.code and not statement.lead_in
        if (is_bare_code or not self._model(is_english(statement.text))) and (
            same := verbatim(statement, grounds)
        ):
            return _claim(statement, "supported", same)
        supported, contradicted = MODELS["supported"], MODELS["contradicted"]
        doubt, assertion = veto(statement, grounds), assertion_of(statement, grounds.question, grounds.known)
        refused = []
        for reading in self.readings(assertion, grounds):
            if not doubt and supported.margin(reading.features) > 0:
                return _claim(statement, "supported", reading.quoted)
            refused.append(reading)
        # A name, an item or a command says nothing by itself that a source could deny.
        is_fragment = assertion.bare and not statement.text.endswith((".", "。"))
        for reading in () if is_fragment else refused:
            is_likely = contradicted.margin(reading.features) > 0 >= supported.margin(reading.features)
            if is_likely and (doubt or self.exclude_each_other(assertion, reading.closest)):
                return _claim(statement, "contradicted", [reading.closest], "the source says otherwise")
        unread = self.lacks(assertion.framed, *(source.text for source in grounds.sources))
        reason = doubt or (NOT_READ if unread and not refused else "no source says this")
        return _claim(statement, "unsupported", [], reason if grounds.sources else "there is no source")

    def exclude_each_other(self, assertion: Assertion, excerpt: Excerpt) -> bool:
        """A real contradiction holds both ways. One way, the model finds one between any "not" and the same names."""
        said = plain(assertion.text)
        relations = (self.relation(*pair) for pair in ((premise([excerpt]), said), (said, excerpt.text)))
        return all(relation and relation.contradict == max(relation) for relation in relations)

    def check(self, statement: str, sources: Sequence[Source], question: str = "") -> Claim:
        """A supported or contradicted claim names the sources that decide it, and quotes them."""
        return self.check_all([Statement(statement)], Grounds(sources, question))[0]

    def check_all(self, statements: Sequence[Statement], grounds: Grounds) -> list[Claim]:
        readable = ENTAILMENT.installed(), MULTILINGUAL_ENTAILMENT.installed()
        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            return list(pool.map(partial(self._decided, grounds=grounds, readable=readable), statements))

    def denial(self, statement: str, grounds: Grounds) -> Claim | None:
        """The verdict, if it is "contradicted". Most statements are let go after one look at the closest sentence."""
        ranked = Search(
            excerpts_in(grounds.sources, grounds.whole), keys_of(plain(statement)), keys_of(grounds.question)
        ).ranked
        relation = self.relation(premise(ranked[:1]), plain(statement)) if ranked else None
        if not relation or relation.contradict < max(relation):
            return None
        [claim] = self.check_all([Statement(statement)], replace(grounds, sources=[ranked[0].source]))
        return claim if claim.verdict == "contradicted" else None

    def readings(self, assertion: Assertion, grounds: Grounds) -> Iterator[Reading]:
        """Of the sources in the assertion's own language, and then of the others."""
        own = [source for source in grounds.sources if language_of(source.text) == assertion.language]
        others = [source for source in grounds.sources if source not in own]
        for reader, sources, english in (
            (read, own, assertion.language == "en"),
            (read_across, others, False),
        ):
            relate = self._model(english) if sources else None
            if relate and (reading := reader(assertion, sources, grounds, relate)):
                yield reading

    def relation(self, premise: str, hypothesis: str) -> Relation | None:
        """None where no installed model can judge."""
        relate = self._model(is_english(premise) and is_english(hypothesis))
        return relate(premise, hypothesis) if relate else None

    def lacks(self, *texts: str) -> str:
        """The name of the model that these texts need and that is missing or damaged. Empty if there is none."""
        if all(map(is_english, texts)):
            return "" if self._model(english=True) else "entailment model"
        return "" if MULTILINGUAL_ENTAILMENT.installed() else MULTILINGUAL_ENTAILMENT.name

    def load(self) -> None:
        self._model(english=True)

    def open(self, folder: Path) -> Relate:
        return lru_cache(maxsize=2048)(load_once(Entailment, folder).relation)

    def _model(self, english: bool) -> Relate | None:
        files = ENTAILMENT if english else MULTILINGUAL_ENTAILMENT
        with self._lock:
            if files.folder() not in self._models and files.installed():
                with suppress(Exception):  # A damaged file raises onnxruntime's own errors.
                    self._models[files.folder()] = self.open(files.folder())
            return self._models.get(files.folder())


def _claim(statement: Statement, verdict: Verdict, excerpts: Sequence[Excerpt], reason: str = "") -> Claim:
    quote = "\n".join(dict.fromkeys(" ".join(excerpt.quote.split()) for excerpt in excerpts))
    numbers = sorted({excerpt.source.n for excerpt in excerpts})
    return Claim(statement.text, numbers, verdict == "supported", quote, reason, verdict)
