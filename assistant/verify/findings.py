"""What a report may say: the sentences that its sources confirm, each once, under one numbering."""

import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import compress

from assistant.core.answers import UNCHECKED, Answer, Claim, Source
from assistant.retrieve.selection import Selector
from assistant.text.words import terms
from assistant.verify.claims import Numbers, by_page, check_answer, claim_text, statements_of
from assistant.verify.excerpts import TABLE_RULE, Excerpt, closest, excerpts_of, keys_of
from assistant.verify.figures import figures
from assistant.verify.literal import shared
from assistant.verify.markup import blocks, statements, without_citations
from assistant.verify.verdict import is_translated
from assistant.verify.verifier import Verifier

_REPEATED = 0.8  # The share of a sentence's words that earlier ones have.
_RETOLD_FROM = 2  # Sentences that a model merges when it says something again.
_FEWEST_KEYS, _MOST_QUOTED = 4, 2
_ENDINGS = (".", "!", '"', "”", "。")  # A date line or a caption has none.
# A failed sentence and its source sentence: in the cross-encoder's logits, and as a share of its words.
_SAME_MATTER, _SAME_WORDS = 3.0, 0.5
_NEAREST, _NEARLY = 3, 0.7
_QUOTATION_MARK = re.compile('["“”]')


@dataclass
class Findings:
    """Every method blocks, so callers use a thread."""

    verifier: Verifier
    selector: Selector
    language: str
    claims: list[Claim] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    left_out: int = 0
    _passages: list[Source] = field(default_factory=list)
    _numbers: Numbers = field(default_factory=dict)

    def add(self, draft: str, sources: Sequence[Source], *, prose: bool = True) -> str:
        """The draft's confirmed part, with citations. Empty if there is none.

        A table or a summary is not `prose`: it may join several pages, and repeat what was said.
        """
        translated = is_translated(draft, sources, self.language)
        draft = draft if translated or not prose else self._mended(draft, sources)
        first = check_answer(draft, sources, "", self.verifier, translated=translated)
        sound = [
            claim.text
            for claim in first.claims
            if claim.reason == UNCHECKED or (self._holds(claim, sources) if prose else claim.supported)
        ]
        self.left_out += len(first.claims) - len(sound)
        said = [terms(claim.text) for claim in self.claims] if prose else []
        new = set()
        for text in sound:
            if not _repeats(terms(text), said):
                said.append(terms(text))
                new.add(text)
        if not new:
            return ""
        kept = check_answer(
            _only(new, draft), sources, "", self.verifier, translated=translated, numbers=self._numbers
        )
        self.claims += kept.claims
        self.notices += kept.notices
        self._passages += sources
        return kept.text

    def add_summary(self, draft: str, points: Sequence[str]) -> str:
        """A sentence that fails gives way to the points that it retold, which have been checked."""
        if is_translated(draft, self.passages, self.language):
            return self.add(draft, self.passages, prose=False)
        ties = set().union(*map(_ties, points))
        kept: list[str] = []
        for claim in self.verifier.check_all(statements_of(draft), self.passages):
            is_sound = claim.supported and _ties(claim.text) <= ties
            opening = [] if kept else points[:1]
            for sentence in [claim.text] if is_sound else [*opening, *_retold(claim.text, points)]:
                if shared(keys_of(sentence), " ".join(kept)) <= _SAME_WORDS:
                    kept.append(sentence)
        return self.add(" ".join(kept), self.passages, prose=False)

    def _mended(self, draft: str, sources: Sequence[Source]) -> str:
        """A sentence that fails still shows which one the model had in mind. That is quoted in its place."""
        claims = self.verifier.check_all(statements_of(draft), sources)
        sound = [claim for claim in claims if self._holds(claim, sources)]
        retold = deciding_sentences(sound)
        lacks_its_opening = False
        for place, claim in enumerate(claims):
            if claim in sound and not lacks_its_opening:
                continue
            # What is left after a lost opening may say "they" of nobody, so that is quoted too.
            meant = self._meant(claim.text, sources)
            quote = _as_written(meant) if meant else ""
            if is_mended := quote and (claim in sound or quote not in retold):
                draft = draft.replace(claim.text, f"“{quote}”")
            lacks_its_opening = (lacks_its_opening or not place) and not (is_mended or claim in sound)
        return draft

    def _meant(self, sentence: str, sources: Sequence[Source]) -> Excerpt | None:
        near = [
            excerpt for excerpt in closest(sentence, sources, "")[0][:_NEAREST] if _can_be_quoted(excerpt)
        ]
        if not near:
            return None
        scores = self.selector.relevance(sentence, [excerpt.text for excerpt in near])
        if scores and max(scores) >= _SAME_MATTER:
            return near[scores.index(max(scores))]
        return near[0] if shared(keys_of(sentence), near[0].text) >= _SAME_WORDS else None

    def _holds(self, claim: Claim, sources: Sequence[Source]) -> bool:
        """Among so many pages, a false sentence finds each of its words somewhere."""
        return claim.supported and (
            len(claim.sources) < 2 or self.verifier.check(claim.text, sources).supported
        )

    def quotations(
        self, sources: Sequence[Source], words: int, belong: Callable[[list[str]], list[bool]]
    ) -> list[str]:
        """Sentences in the sources' own words, those with most that the report lacks first, up to about `words`."""
        retold = deciding_sentences(self.claims)
        waiting = [
            excerpt
            for source in sources
            for excerpt in excerpts_of(source)
            if _can_be_quoted(excerpt) and _as_written(excerpt) not in retold
        ]
        waiting = waiting and list(compress(waiting, belong([excerpt.text for excerpt in waiting])))
        quoted: list[str] = []
        while words > 0 and len(quoted) < _MOST_QUOTED:
            said = [terms(claim.text) for claim in self.claims]
            told = set().union(*said)
            waiting = [excerpt for excerpt in waiting if not _repeats(terms(excerpt.quote), said)]
            if not waiting:
                break
            # A passage's first sentence names its subject, and a better passage is more to the point.
            best = max(
                waiting,
                key=lambda e: len(terms(e.quote) - told) / (2 + e.place + sources.index(e.source) / 2),
            )
            text = _as_written(best)
            quoted.append(f"> {text} [{self.quote(Claim(text, [], True, text), best.source)}]")
            words -= len(text.split())
        return quoted

    @property
    def passages(self) -> list[Source]:
        """Those of the cited pages."""
        return [s for s in dict.fromkeys(self._passages) if (s.url, s.page) in self._numbers]

    def answer(self, text: str) -> Answer:
        pages = (replace(page, n=self._numbers[page.url, page.page]) for page in by_page(self.passages))
        return Answer(text, claims=[*self.claims], sources=sorted(pages, key=lambda page: page.n))

    def quote(self, claim: Claim, source: Source) -> int:
        """Cites a source's own words, which `claim` holds. Returns its number."""
        number = self._numbers.setdefault((source.url, source.page), len(self._numbers) + 1)
        self._passages.append(source)
        self.claims.append(replace(claim, sources=[number]))
        return number


def deciding_sentences(claims: Sequence[Claim]) -> set[str]:
    """The source sentence that each claim mostly rests on."""
    return {claim.quote.partition("\n")[0] for claim in claims if claim.quote}


def _ties(sentence: str) -> set[tuple[str, str]]:
    """Each figure with the word before it. In shortening, a model gives one event the date of another."""
    ties = set()
    for figure in figures(sentence):
        before = [word for word in map(terms, sentence.partition(figure.written)[0].split()) if word]
        if before and not figure.optional:
            ties.add((min(before[-1]), str(figure.number or figure.written)))
    return ties


def _retold(sentence: str, points: Sequence[str]) -> list[str]:
    """One of them alone could give half of a sentence that weighs two things."""
    shares = {point: shared(keys_of(sentence), point) for point in points}
    best = sorted(shares, key=lambda point: -shares[point])[:_RETOLD_FROM]
    return [point for point in points if point in best and shares[point] > _NEARLY * shares[best[0]]]


def _can_be_quoted(excerpt: Excerpt) -> bool:
    is_sentence = len(excerpt.keys) >= _FEWEST_KEYS and excerpt.quote.endswith(_ENDINGS)
    return is_sentence and not _lacks_its_speaker(excerpt)


def _lacks_its_speaker(excerpt: Excerpt) -> bool:
    """Whether it is part of a longer quotation, or a quotation and nothing else."""
    earlier = excerpt.source.text.rpartition(excerpt.quote)[0].rpartition("\n")[2]
    pieces = _QUOTATION_MARK.split(excerpt.quote)
    is_cut = len(_QUOTATION_MARK.findall(earlier)) % 2 or len(pieces) % 2 == 0
    return bool(is_cut) or not "".join(pieces[::2]).strip(" .")


def _as_written(excerpt: Excerpt) -> str:
    return " ".join(without_citations(excerpt.quote).split())


def _repeats(words: Set[str], earlier: Sequence[Set[str]]) -> bool:
    """A new figure is news, however familiar its sentence."""
    new = set(words)
    for _ in range(_RETOLD_FROM):
        new -= max(earlier, key=lambda old: len(new & old), default=set())
    return len(words) - len(new) >= _REPEATED * len(words) and not any(word[0].isdigit() for word in new)


def _only(wanted: set[str], draft: str) -> str:
    """The draft with no other statements, and none twice. Its headings go: the outline has given them."""
    wanted, pieces = set(wanted), []
    for text, code in blocks(without_citations(draft)):
        if code is not None:
            pieces.append(text.strip("\n"))
            continue
        found, offset, lines = statements(text), 0, []
        for line in text.split("\n"):
            start, offset = offset, offset + len(line) + 1
            own = [s for s in found if start <= s.start < offset]
            kept = []
            for statement in own:
                if claim_text(statement) in wanted:
                    wanted.remove(claim_text(statement))
                    kept.append(text[statement.start : statement.end])
            if kept:
                lines.append(text[start : own[0].start] + " ".join(kept))
            elif not own and ("|" in line or not (line.strip() and not TABLE_RULE.fullmatch(line))):
                lines.append(line)
        pieces.append("\n".join(lines))
    return "\n\n".join(filter(None, (p.strip("\n") for p in "\n".join(pieces).split("\n\n"))))
