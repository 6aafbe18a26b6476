"""What a report may say: the sentences that its sources confirm, each once, under one numbering."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field, replace

from assistant.core.answers import UNCHECKED, Answer, Claim, Source
from assistant.text.words import terms
from assistant.verify.claims import Numbers, by_page, check_answer, claim_text
from assistant.verify.excerpts import TABLE_RULE, excerpts_of
from assistant.verify.markup import blocks, statements, without_citations
from assistant.verify.verdict import is_translated
from assistant.verify.verifier import Verifier

_REPEATED = 0.8  # The share of a sentence's words that earlier ones have.
_RETOLD_FROM = 2  # Sentences that a model merges when it says something again.
_FEWEST_KEYS, _MOST_QUOTED = 4, 2
_STANDS_ALONE = 0.0  # In the cross-encoder's logits.
_ENDINGS = (".", "!", '"', "”", "。")  # A date line or a caption has none.


@dataclass
class Findings:
    """Every method blocks, so callers use a thread."""

    verifier: Verifier
    language: str
    claims: list[Claim] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    left_out: int = 0
    _passages: list[Source] = field(default_factory=list)
    _numbers: Numbers = field(default_factory=dict)

    def add(self, draft: str, sources: Sequence[Source], *, may_repeat: bool = False) -> str:
        """The draft's confirmed part, with citations. Empty if there is none."""
        translated = is_translated(draft, sources, self.language)
        first = check_answer(draft, sources, "", self.verifier, translated=translated)
        sound = [claim.text for claim in first.claims if claim.supported or claim.reason == UNCHECKED]
        self.left_out += len(first.claims) - len(sound)
        said = [] if may_repeat else [terms(claim.text) for claim in self.claims]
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

    def quotations(
        self, sources: Sequence[Source], words: int, relevance: Callable[[list[str]], list[float] | None]
    ) -> list[str]:
        """Sentences in the sources' own words, those with most that the report lacks first, up to about `words`.

        Each is scored without its passage, since the reader will see it so.
        """
        waiting = [
            excerpt
            for source in sources
            for excerpt in excerpts_of(source)
            if len(excerpt.keys) >= _FEWEST_KEYS and excerpt.quote.endswith(_ENDINGS)
        ]
        if scores := waiting and relevance([excerpt.text for excerpt in waiting]):
            waiting = [e for e, score in zip(waiting, scores, strict=True) if score > _STANDS_ALONE]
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
            text = " ".join(without_citations(best.quote).split())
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
