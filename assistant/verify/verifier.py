"""Whether sources support a statement. `Verifier._decide` is all that decides it without a chat model.

A command is read against its manual, and a sum is worked out again. For prose, code can veto a figure or an option.
Otherwise a logistic model weighs the entailment model's scores with the words that claim and source share, and a
second tells "contradicted" from "unsupported". `scripts/bench/claims.py --fit` fits them.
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
from assistant.verify import remarks
from assistant.verify.assertions import Assertion, assertion_of
from assistant.verify.code import code_in
from assistant.verify.commands import Lookup, is_command, look_up
from assistant.verify.context import in_its_words
from assistant.verify.excerpts import Excerpt, Search, excerpts_in, keys_of, plain, premise
from assistant.verify.features import Reading, Relate, names_in, read, read_across
from assistant.verify.figures import Figure, figures
from assistant.verify.fitted import MODELS
from assistant.verify.grounds import Grounds
from assistant.verify.literal import not_among, prose_of, unsourced_figures, verbatim
from assistant.verify.markup import Statement
from assistant.verify.sums import Proof, proof, wrong_sum

NOT_READ = "no source has this very sentence, and its meaning could not be read"
# A passage is read for many statements.
_language_of = lru_cache(maxsize=4096)(language_of)


class Verifier:
    """Cheap to make and safe to share between threads. Every method blocks, so callers use a thread."""

    def __init__(self) -> None:
        # Whether the multilingual model was offered, so that a refusal is not met with the same question.
        self.offered = False
        self._models: dict[Path, Relate] = {}
        self._lock = threading.Lock()

    def _decide(self, statement: Statement, grounds: Grounds) -> Claim:
        missing = unsourced_figures(statement, grounds)
        found = look_up(statement, grounds) if code_in(statement) else Lookup()
        if is_command(statement, grounds):
            return _of_command(statement, found, missing, grounds)
        if right := wrong_sum(statement, missing, grounds):
            return Claim(statement.text, [], False, str(right), "the sum comes out otherwise", "contradicted")
        claim = self._of_prose(statement, grounds, missing, found.fault if found.missing else "")
        if claim.supported or found.missing:
            return claim
        if (proved := proof(statement, missing, grounds)) and _says_no_more(statement, proved, grounds):
            quoted = _claim(statement, "supported", proved.excerpts)
            return replace(quoted, quote="\n".join([*map(str, proved.sums), quoted.quote]).strip())
        if claim.verdict == "unsupported" and found.lines and any(" " in c for c in code_in(statement)):
            return _of_command(statement, found, missing, grounds)
        return claim

    def _of_prose(
        self, statement: Statement, grounds: Grounds, missing: Sequence[Figure], fault: str
    ) -> Claim:
        if not self._model(is_english(statement.text)) and (
            same := verbatim(statement, excerpts_in(grounds.near(statement.text), grounds.whole))
        ):
            return _claim(statement, "supported", [same])
        supported, contradicted = MODELS["supported"], MODELS["contradicted"]
        doubt, assertion = _doubt(missing) or fault, assertion_of(statement, grounds.question)
        refused = []
        for reading in self.readings(assertion, grounds):
            if not doubt and supported.margin(reading.features) > 0:
                return _claim(statement, "supported", reading.quoted)
            refused.append(reading)
        # A name or an item says nothing by itself that a source could deny.
        is_fragment = assertion.bare and not statement.text.endswith((".", "。"))
        for reading in () if is_fragment else refused:
            is_likely = contradicted.margin(reading.features) > 0 >= supported.margin(reading.features)
            # A figure that is in no source may be the writer's sum. Only another in its place denies it.
            has_rival = not_among(figures(reading.closest.text), figures(statement.text))
            if is_likely and (has_rival if missing else self.exclude_each_other(assertion, reading.closest)):
                return _claim(statement, "contradicted", [reading.closest], "the source says otherwise")
        unread = not refused and self.lacks(
            assertion.framed, *(s.text for s in grounds.near(assertion.framed))
        )
        reason = doubt or (NOT_READ if unread else "no source says this")
        return _claim(statement, "unsupported", [], reason if grounds.sources else "there is no source")

    def is_remark(self, sentence: str) -> bool:
        """Whether an English sentence claims nothing. Without the model, every one is a claim."""
        relate = self._model(english=True)
        return bool(relate and remarks.is_remark(sentence, relate))

    def exclude_each_other(self, assertion: Assertion, excerpt: Excerpt) -> bool:
        """A real contradiction holds both ways. One way, the model finds one between any "not" and the same names."""
        said = plain(assertion.text)
        relations = (self.relation(*pair) for pair in ((premise([excerpt]), said), (said, excerpt.text)))
        return all(relation and relation.contradict == max(relation) for relation in relations)

    def check(self, statement: str, sources: Sequence[Source], question: str = "") -> Claim:
        """A supported or contradicted claim names the sources that decide it, and quotes them."""
        return self.check_all([Statement(statement)], Grounds(sources, question))[0]

    def check_all(self, statements: Sequence[Statement], grounds: Grounds) -> list[Claim]:
        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            return list(pool.map(partial(self._decide, grounds=grounds), statements))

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
        """Of the sources in the assertion's own language, of those that word its date otherwise, and of the rest."""
        languages = {source: _language_of(source.text) for source in grounds.near(assertion.framed)}
        own = [source for source, language in languages.items() if language == assertion.language]
        others = [source for source, language in languages.items() if language != assertion.language]
        wordings: dict[str, list[Source]] = {assertion.text: own}
        for source in own:
            if (text := in_its_words(assertion.text, source)) != assertion.text:
                wordings.setdefault(text, []).extend(other for other in own if other.url == source.url)
        relate = self._model(assertion.language == "en") if own else None
        for text, sources in wordings.items():
            if relate and (reading := read(replace(assertion, text=text), sources, grounds, relate)):
                yield reading
        relate = self._model(english=False) if others else None
        if relate and (reading := read_across(assertion, others, grounds, relate)):
            yield reading

    def relation(self, premise: str, hypothesis: str) -> Relation | None:
        """None where no installed model can judge."""
        relate = self._model(is_english(premise) and is_english(hypothesis))
        return relate(premise, hypothesis) if relate else None

    def lacks(self, *texts: str) -> str:
        """The name of the model that these texts need and that is missing or damaged. Empty if there is none."""
        if all(_language_of(text) == "en" for text in texts):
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


def _doubt(missing: Sequence[Figure]) -> str:
    return f"the source does not give {missing[0].written}" if missing else ""


def _of_command(statement: Statement, found: Lookup, missing: Sequence[Figure], grounds: Grounds) -> Claim:
    """Real options can still make a wrong command, so it is never more than documented."""
    in_code = figures(" ".join([*code_in(statement), grounds.question]))
    reason = found.fault or _doubt(not_among(missing, in_code))
    reason = reason or ("" if found.lines else "no manual that was read has any of it")
    passages = {(source.url, source.text): source.n for source in grounds.sources}
    numbers = sorted({passages.get((line.source.url, line.detail), line.source.n) for line in found.lines})
    quote = "\n".join(dict.fromkeys(line.quote for line in found.lines))
    return Claim(statement.text, numbers, False, quote, reason, "unsupported" if reason else "documented")


def _says_no_more(statement: Statement, proved: Proof, grounds: Grounds) -> bool:
    """A right sum vouches for no strange name, and for no sentence that is mostly about something else."""
    said = keys_of(prose_of(statement))
    days = " ".join(one.day_in_words for one in proved.sums)
    known = keys_of(f"{grounds.typed} {grounds.question} {days}").union(
        *(keys_of(f"{source.title} {source.heading} {source.text}") for source in grounds.sources)
    )
    strange = {key for key in said - known if key[0] != "#"}
    return not strange & names_in(statement.text) and 2 * len(strange) <= len(said)


def _claim(statement: Statement, verdict: Verdict, excerpts: Sequence[Excerpt], reason: str = "") -> Claim:
    quote = "\n".join(dict.fromkeys(" ".join(excerpt.quote.split()) for excerpt in excerpts))
    numbers = sorted({excerpt.source.n for excerpt in excerpts})
    return Claim(statement.text, numbers, verdict == "supported", quote, reason, verdict)
