"""Adds the check's citations, marks and notes to a text. No word of the text is changed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from assistant.core.answers import NONE_CONFIRMED, UNVERIFIED, Claim, Source
from assistant.core.events import Notice
from assistant.core.remedies import Remedy
from assistant.core.wording import count
from assistant.text.citations import CONTRADICTED, NOT_CONFIRMED
from assistant.text.plain import one_line
from assistant.verify.answering import answers
from assistant.verify.disputes import rival_of
from assistant.verify.grounds import by_page
from assistant.verify.markup import Placed
from assistant.verify.review import Review
from assistant.verify.sums import working_of
from assistant.verify.verifier import NOT_READ, Verifier

# The citation number of each page, by its `Source.link`.
Numbers = dict[str, int]

_MAY_NOT_ANSWER = "The sources say this, but may not answer the question."
_CLOSING = re.compile(r"(?:[.!?。！？]|[:：]\**)?$")


@dataclass(frozen=True)
class Verdict:
    """`sources` are the pages that decide a claim, numbered in order of use.

    It is `grounded` if every claim is supported, and the text answers the question, if there is one.
    """

    text: str
    claims: list[Claim]
    sources: list[Source]
    notices: list[Notice]
    grounded: bool


def mark(review: Review, verifier: Verifier) -> Verdict:
    """For the user's own text: a citation or a mark after each claim, and nothing else. This blocks."""
    cited = _Cited(_with_workings(review), {})
    return cited.verdict(_inserted(review.text, _marks(cited.claims, review.text)), verifier)


def annotate(review: Review, verifier: Verifier, numbers: Numbers | None = None) -> Verdict:
    """For an answer: also the quote that contradicts a claim, and where sources disagree. This blocks.

    `numbers` are those of earlier parts of the same answer. New ones are added to it.
    """
    cited = _Cited(_with_workings(review), {} if numbers is None else numbers)
    claims, text = cited.claims, review.text
    if review.to_send:
        return cited.verdict(text, verifier)
    notes = list(_notes(claims))
    if claims and not any(claim.verdict in ("supported", "documented") for claim in claims.values()):
        denied = {found: claim for found, claim in claims.items() if claim.verdict == "contradicted"}
        return cited.verdict(f"{NONE_CONFIRMED}\n\n{_inserted(text, _marks(denied, text) + notes)}", verifier)
    text = _inserted(text, _marks(claims, text) + notes)
    sides = [side for claim in cited.review.claims.values() for side in cited.dispute(claim, verifier)]
    disagreement = ["The sources disagree.", "\n".join(dict.fromkeys(sides))] if sides else []
    return cited.verdict("\n\n".join([text, *disagreement]), verifier)


class _Cited:
    """A review whose claims cite pages, in place of passages."""

    def __init__(self, review: Review, numbers: Numbers) -> None:
        self.review, self._numbers = review, numbers
        self._passages = {source.n: source for source in review.grounds.sources}
        self._rivals: list[Claim] = []
        self.claims = {
            found: replace(claim, sources=sorted({self._number(self._passages[n]) for n in claim.sources}))
            for found, claim in review.claims.items()
        }

    def dispute(self, claim: Claim, verifier: Verifier) -> list[str]:
        """Who says which, and when. Of two notes of the user's, the newer leads."""
        if not claim.supported or not (found := rival_of(claim, self.review.grounds, verifier)):
            return []
        (rival, quote), ours = found, self._passages[claim.sources[0]]
        self._rivals.append(Claim(quote, [self._number(rival)], True, quote, verdict="supported"))
        sides = [(ours, claim.quote), (rival, quote)]
        if rival.origin == ours.origin == "document":
            sides.sort(key=lambda side: side[0].published or "", reverse=True)
        return [
            f"- {_who(source)}: “{one_line(said, 400)}” [{self._number(source)}]" for source, said in sides
        ]

    def verdict(self, text: str, verifier: Verifier) -> Verdict:
        review, claims = self.review, list(self.claims.values())
        grounded = bool(claims) and all(claim.supported for claim in claims)
        notices = list(_notices(review, verifier))
        if grounded and not self._answers():
            grounded = False
            notices.append(Notice(_MAY_NOT_ANSWER))
        pages = {page.link: page for page in by_page(review.grounds.sources)}
        if all(claim.reason == NOT_READ for claim in claims):  # Then the user has to read the pages.
            for page in pages.values() if claims else ():
                self._number(page)
        sources = [replace(pages[link], n=n) for link, n in self._numbers.items() if link in pages]
        return Verdict(text.strip(), [*claims, *self._rivals], sources, notices, grounded)

    def _number(self, source: Source) -> int:
        return self._numbers.setdefault(source.link, len(self._numbers) + 1)

    def _answers(self) -> bool:
        review, claims = self.review, list(self.review.claims.values())
        if review.answers is not None:
            return review.answers
        cited = [self._passages[n] for claim in claims for n in claim.sources]
        # The reranker judges whether prose answers a question. It can make nothing of a sum or of a letter.
        if not review.grounds.question or review.to_send or any(s.origin == "computed" for s in cited):
            return True
        return answers(review.grounds.question, claims, list(dict.fromkeys(cited)))


def _with_workings(review: Review) -> Review:
    """Each sum in a quote becomes a source, which its claim cites."""
    workings = {
        found: list(filter(None, map(working_of, claim.quote.splitlines())))
        for found, claim in review.claims.items()
    }
    grounds = review.grounds.with_sources(source for sources in workings.values() for source in sources)
    numbers = {source.text: source.n for source in grounds.sources}
    claims = {
        found: replace(claim, sources=[*(numbers[source.text] for source in workings[found]), *claim.sources])
        for found, claim in review.claims.items()
    }
    return replace(review, grounds=grounds, claims=claims)


def _marks(claims: dict[Placed, Claim], text: str) -> list[tuple[int, str]]:
    """Each stands before its sentence's full stop. A documented command has none."""
    marks = []
    for found, claim in claims.items():
        closing = _CLOSING.search(text, found.start, found.end)
        if closing and found.end > found.start and claim.verdict != "documented":
            marks.append((closing.start(), f" {_citations(claim) if claim.supported else UNVERIFIED}"))
    return marks


def _notes(claims: dict[Placed, Claim]) -> Iterator[tuple[int, str]]:
    for found, claim in claims.items():
        if claim.verdict == "contradicted":
            yield found.after, f"\n\n{CONTRADICTED}“{one_line(claim.quote, 600)}” {_citations(claim)}"
        elif claim.verdict == "unsupported" and found.statement.code:
            yield found.after, f"\n\n{NOT_CONFIRMED}{one_line(claim.reason, 300)}."


def _citations(claim: Claim) -> str:
    return "".join(f"[{n}]" for n in claim.sources)


def _inserted(text: str, additions: Sequence[tuple[int, str]]) -> str:
    pieces, done = [], 0
    for at, addition in sorted(dict.fromkeys(additions), key=lambda found: found[0]):
        # A line straight after a note would be read as part of it.
        is_crowded = addition.startswith("\n") and re.match(r"\n?[^\n]", text[at : at + 2])
        pieces += [text[done:at], f"{addition}\n" if is_crowded else addition]
        done = at
    return "".join([*pieces, text[done:]])


def _notices(review: Review, verifier: Verifier) -> Iterator[Notice]:
    failed = [claim for claim in review.claims.values() if claim.verdict in ("unsupported", "contradicted")]
    if failed and review.to_send:
        yield Notice(
            f"Before you send it, look at the {count(len(failed), 'statement')} that no source confirms."
        )
    pages = by_page(review.grounds.passages)
    if failed and pages and (model := verifier.lacks(review.text, *(page.text for page in pages))):
        remedy = Remedy("setup" if model == "entailment model" else "approve")
        yield Notice(f"Some of this could only be compared word for word: the {model} is missing.", remedy)


def _who(source: Source) -> str:
    return one_line(source.title, 60) + (f" ({source.published[:10]})" if source.published else "")
