"""What is measured of an assertion and its sources. Nothing is decided here."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import log

from assistant.core.answers import Source
from assistant.models.entailment import Relation
from assistant.text.sentences import sentences
from assistant.text.words import stem, words
from assistant.verify.assertions import Assertion
from assistant.verify.excerpts import Excerpt, Search, excerpts_in, keys_of, plain, premise
from assistant.verify.figures import figures, with_figures_of
from assistant.verify.grounds import Grounds
from assistant.verify.literal import missing_figures
from assistant.verify.markup import INLINE_CODE

Relate = Callable[[str, str], Relation]

_CAPITALISED = re.compile(r"(?<=[\w,;:] )[A-Z][^\W_]+|^[A-Z][^\W_]+(?= [A-Z]|\W*$)")
# The model takes a claim followed by its retraction for the claim, so it is asked about the retraction alone.
_TAKEN_BACK = "What was said was taken back."
# What the model makes of a source's very sentence, and how sure it must be for more context to change nothing.
_COPIED, _SETTLED = Relation(0.98, 0.019, 0.001), 0.9
_PASSAGES_ACROSS, _SENTENCES_ACROSS = 8, 6


@dataclass(frozen=True)
class Reading:
    """`closest` is the one excerpt that bears most on the assertion, and `quoted` all that it rests on."""

    closest: Excerpt
    quoted: Sequence[Excerpt]
    features: dict[str, float]


def read(assertion: Assertion, sources: Sequence[Source], grounds: Grounds, relate: Relate) -> Reading | None:
    """For sources in the assertion's language. None if they have no word of it."""
    said = keys_of(plain(assertion.text))
    asked = keys_of(plain(f"{assertion.frame} {grounds.question}"))
    excerpts = excerpts_in(sources, grounds.whole)
    search = Search(excerpts, said, asked, subject=keys_of(_hypothesis(assertion)))
    if not any(said & excerpt.keys for excerpt in search.ranked):
        return None
    cover = search.cover()
    # The model takes 2.3 million and 2,300,000 for different amounts.
    assertion = replace(assertion, text=with_figures_of(premise(cover, before=True), assertion.text))
    known = frozenset().union(*(e.keys | keys_of(e.topic) for e in excerpts))
    found = _meaning(assertion, cover, grounds.typed, relate) | _wording(assertion, cover, known)
    found |= _roles(assertion, cover[0], search)
    # The model also finds contradictions between unrelated sentences.
    found["closest contradicts, in the same words"] = (
        found["closest contradicts"] * found["words in closest"] ** 2
    )
    if not (assertion.bare or assertion.column or "`" in assertion.text):
        found["not entailed, in the same words"] = (
            max(0, 2 - found["best entails"]) * found["words in closest"] ** 4
        )
    found["taken back"] = _taken_back(cover[0], relate) * found["words in closest"] ** 2
    is_enough = found["closest entails"] >= max(0, found["best entails"] - 1)
    return Reading(cover[0], cover[:1] if is_enough else cover, found)


def read_across(
    assertion: Assertion, sources: Sequence[Source], grounds: Grounds, relate: Relate
) -> Reading | None:
    """Two languages share only names and figures, so the model itself finds the passage and the sentence."""
    wanted, text = keys_of(f"{assertion.framed} {grounds.question}"), _hypothesis(assertion)

    def likeliest(groups: list[Sequence[Excerpt]], most: int) -> Sequence[Excerpt]:
        groups = sorted(groups, key=lambda group: -len(wanted & keys_of(premise(group))))[:most]
        return groups[0] if len(groups) == 1 else max(groups, key=lambda g: relate(premise(g), text).entail)

    passages = [excerpts_in([source], grounds.whole) for source in sources]
    if not any(passages):
        return None
    passage = likeliest([passage for passage in passages if passage], _PASSAGES_ACROSS)
    [closest] = likeliest([[excerpt] for excerpt in passage], _SENTENCES_ACROSS)
    alone, together = relate(premise([closest]), text), relate(premise(passage), text)
    found = {
        "across": 1,
        "across, closest entails": _logit(alone.entail),
        "across, passage entails": _logit(together.entail),
        "taken back": _taken_back(closest, relate),
    }
    return Reading(closest, [closest] if alone.entail >= min(0.5, together.entail) else passage, found)


def names_in(text: str) -> frozenset[str]:
    return keys_of(" ".join(_CAPITALISED.findall(text)))


def _hypothesis(assertion: Assertion) -> str:
    return plain(assertion.framed if assertion.bare else assertion.text)


def _taken_back(closest: Excerpt, relate: Relate) -> float:
    return relate(closest.after, _TAKEN_BACK).entail if closest.after else 0


def _meaning(assertion: Assertion, cover: list[Excerpt], typed: str, relate: Relate) -> dict[str, float]:
    """The model reads the closest excerpt alone, and with the others."""
    passage = premise(cover, before=True)
    own = set(missing_figures(assertion.text, passage))
    told = [s for s in sentences(typed) if s[-1] != "?" and own - set(missing_figures(assertion.text, s))]
    passage = " ".join([passage, *told[:1]])
    text = with_figures_of(passage, _hypothesis(assertion))
    is_copy = text == cover[0].text and not (":" in cover[0].label or assertion.frame)
    closest = _COPIED if is_copy else relate(premise(cover[:1]), text)
    joined = closest if closest.entail > _SETTLED and not told else relate(passage, text)
    found = {
        "closest entails": _logit(closest.entail),
        "closest contradicts": _logit(closest.contradict),
        "best entails": _logit(max(closest.entail, joined.entail)),
        "joined contradicts": _logit(joined.contradict),
    }
    if assertion.frame and not assertion.bare:
        led = relate(passage, with_figures_of(passage, plain(assertion.framed)))
        found["contradicts with its lead-in"] = max(0, led.contradict - joined.contradict)
    if assertion.rival:
        rival = relate(passage, plain(assertion.rival))
        found["next column fits better"] = _logit(rival.entail) - _logit(joined.entail)
    return found


def _wording(assertion: Assertion, cover: list[Excerpt], known: frozenset[str]) -> dict[str, float]:
    """Which of its words the source has, and in what order."""
    text, joined = plain(assertion.text), premise(cover, before=True)
    said = keys_of(text)
    ours, closest = _stems(with_figures_of(joined, text)), _stems(cover[0].text)
    marked = {*names_in(text), *(word for figure in figures(text) for word in words(figure.written))}
    order = [closest.index(word) for word in dict.fromkeys(ours) if word in marked and word in closest]
    names = marked | names_in(cover[0].text)
    blanked = [
        re.sub(r"(?:_ )+", "_ ", "".join("_ " if w in names else f"{w} " for w in ws))
        for ws in (ours, closest)
    ]
    # A copy of a sentence has no reason to change or move its words, as a paraphrase has.
    copied = (len(set(ours) & set(closest)) / max(1, len({*ours, *closest}))) ** 4
    return {
        "words in closest": len(said & keys_of(premise(cover[:1]))) / len(said),
        "words in joined": len(said & keys_of(joined)) / len(said),
        "words unknown": log(1 + len(said - known)),
        "figures astray": bool(missing_figures(INLINE_CODE.sub(" ", assertion.text), joined)),
        "length": log(1 + len(ours)),
        "length, if bare": log(1 + len(ours)) * assertion.bare,
        "copied": copied,
        "copied, but changed": copied * (set(ours) != set(closest)),
        "copied, but a name has new neighbours": copied * _has_moved(ours, closest, marked),
        "copied, but with names exchanged": copied * (order != sorted(order) and blanked[0] in blanked[1]),
    }


def _roles(assertion: Assertion, closest: Excerpt, search: Search) -> dict[str, float]:
    """Whether its figures, names, code and column stand where the source says the rest."""
    text, near = plain(assertion.text), premise([closest])
    found: dict[str, float] = {
        "record lacks a figure": closest.is_record and bool(missing_figures(text, near)),
        "record lacks a name": closest.is_record and bool(names_in(text) - keys_of(near)),
    }
    if assertion.bare:
        found["bare, and not in closest"] = len(search.said - keys_of(near)) / len(search.said)
    if code := keys_of(plain(" ".join([*INLINE_CODE.findall(assertion.text), assertion.column]))):
        holder, said = search.holder(code), keys_of(_hypothesis(assertion))
        found["code"] = not assertion.column
        found["code or column stands elsewhere"] = holder is not closest
        found["code or column stands without the rest"] = len(said - keys_of(premise([holder]))) / len(said)
    return found


def _has_moved(ours: list[str], theirs: list[str], marked: set[str]) -> bool:
    """Whether the source has one of the marked names or figures, but beside neither of the words that we have."""
    runs = [
        piece
        for is_marked, run in groupby(ours, marked.__contains__)
        for piece in ([" ".join(run)] if is_marked else run)
    ]
    padded, source = ["^", *runs, "$"], f" ^ {' '.join(theirs)} $ "
    return any(
        run.split()[0] in marked
        and f" {run} " in source
        and f" {left} {run} " not in source
        and f" {run} {right} " not in source
        for left, run, right in zip(padded, padded[1:], padded[2:], strict=False)
    )


def _stems(text: str) -> list[str]:
    return [stem(word) for word in words(text)]


def _logit(chance: float) -> float:
    chance = min(max(chance, 0.001), 0.999)
    return log(chance / (1 - chance))
