"""A report: a first search, an outline, then the four stages for each section, and the summary last."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from assistant.core.answers import Answer, Claim, Source
from assistant.core.approval import ApprovalRequest
from assistant.core.errors import UsageError
from assistant.core.events import Checked, Event, Notice, Planned, PlanStep, Progress, Quoted
from assistant.core.wording import count
from assistant.retrieve.ranking import Ranked
from assistant.text.plain import one_line
from assistant.turn import report_search, stages
from assistant.turn.state import Turn
from assistant.verify.claims import statements_of
from assistant.verify.disagreement import rival_of, who
from assistant.verify.excerpts import plain
from assistant.verify.findings import Findings, deciding_sentences
from assistant.verify.markup import without_citations
from assistant.verify.verdict import NO_ANSWER, NOTHING_FOUND
from assistant.write.outline import MOST_SECTIONS, Outline, Section, plan
from assistant.write.sections import section_text, summary_text

_SECTION_WORDS, _MOST_SECTION_WORDS = 130, 400
_SUMMARY_WORDS = 66
_SHORTEST_SECTION = 55
_QUOTED_WORDS, _A_SENTENCE = 30, 25
# In the cross-encoder's logits.
_BESIDE_THE_POINT = -6.0  # From such passages a model makes a section up.
_STANDS_ALONE, _AS_GOOD, _A_PLACE = 0.0, 1.0, 2.0


async def report(turn: Turn) -> Answer:
    budget = turn.model.budget
    budget.calls, budget.seconds = max(budget.calls, MOST_SECTIONS + 8), turn.settings.report_seconds
    if not (found := await stages.gather(turn)):
        return Answer(NOTHING_FOUND)
    outline = await _approved(turn, _fitted(await plan(turn, found)))
    if outline is None:
        return Answer("The outline was not approved, so no report was written.", status="declined")
    turn.intent = replace(turn.intent, language=outline.language)
    return await _Report(turn, outline).write()


def _fitted(outline: Outline) -> Outline:
    """A short report has fewer sections, not sections of one line."""
    room = max(2, (outline.words or 0) // _SHORTEST_SECTION) if outline.words else MOST_SECTIONS
    return replace(outline, sections=outline.sections[:room])


async def _approved(turn: Turn, outline: Outline) -> Outline | None:
    approval = await turn.approve(ApprovalRequest("outline", str(outline)))
    if approval.edited is not None:
        outline = outline.edited(approval.edited)
    if len(outline.sections) > MOST_SECTIONS:
        raise UsageError(f"A report has at most {MOST_SECTIONS} sections. Split it in two.")
    return outline if approval.granted and outline.sections else None


class _Report:
    def __init__(self, turn: Turn, outline: Outline) -> None:
        self._turn, self._outline = turn, outline
        self._findings = Findings(turn.verifier, turn.research.selector, outline.language)
        self._title = f"# {outline.title}"
        self._body = ""
        self._main_points: list[str] = []
        self._disputes: list[str] = []
        self._missing: list[Section] = []
        self._emit = turn.emit
        self._done = 0
        self._shares: list[list[Ranked]] = []

    async def write(self) -> Answer:
        turn, sections = self._turn, self._outline.sections
        self._emit(Planned(tuple(section.heading for section in sections)))
        self._shares = await report_search.shares(turn, self._outline)
        turn.emit = self._with_place
        for number, (section, share) in enumerate(zip(sections, self._shares, strict=True), 1):
            turn.model.budget.check()
            self._emit(PlanStep(number, section.heading, "started"))
            if text := await self._section(section, share):
                self._show(section.heading, text)
            else:
                self._missing.append(section)
            self._emit(PlanStep(number, section.heading, "done" if text else "failed"))
            self._done = number
        if not self._body:
            stages.offer_other_ways(turn)
            return Answer(NO_ANSWER)
        if self._disputes:
            self._show("Where the sources disagree", "\n".join(self._disputes))
        if self._missing:
            self._show("What could not be found", "\n".join(f"- {section}" for section in self._missing))
        return self._finished(await self._summary())

    async def _section(self, section: Section, share: Sequence[Ranked]) -> str:
        turn = self._turn
        sources = (
            await report_search.for_a_table(turn, section) if section.sides else stages.keep(turn, share)
        )
        if not sources or (turn.evidence.relevance(sources) or 0) < _BESIDE_THE_POINT:
            return ""
        if not (draft := await section_text(turn, section, sources, words := self._words())):
            return ""
        turn.emit(Progress("Checking"))
        return await asyncio.to_thread(self._checked, section, draft, sources, words)

    def _checked(self, section: Section, draft: str, sources: Sequence[Source], words: int) -> str:
        findings, before = self._findings, len(self._findings.claims)
        text = findings.add(draft, sources, prose=not section.sides)
        claims = findings.claims[before:]
        self._note_disputes(claims, sources)
        if said := [claim.text for claim in claims]:
            # A later sentence may lean on those before it, so it never opens the summary.
            choices = said if self._main_points else said[:1]
            scores = self._turn.research.selector.relevance(section.query, choices) or [0.0]
            scores = [score - _A_PLACE * place for place, score in enumerate(scores)]
            self._main_points.append(said[scores.index(max(scores))])
        if section.sides:
            return text
        # A small model passes over half of what its sources give, and quoting takes no time.
        spare = _QUOTED_WORDS if self._outline.words is None else -_A_SENTENCE
        room = words + spare - len(without_citations(text).split())
        quotations = findings.quotations(
            self._to_quote(sources, claims), room, partial(self._belong, section)
        )
        # A first sentence that was left out may have named the subject.
        leading = 0 if said and (said[0] in statements_of(draft)[:1] or text.startswith("“")) else 1
        return "\n\n".join(filter(None, [*quotations[:leading], text, *quotations[leading:]]))

    def _to_quote(self, sources: Sequence[Source], claims: Sequence[Claim]) -> list[Source]:
        """The model can tell which pages are about the subject, where the ranking often cannot.

        A claim's second page may only have lent it a word.
        """
        deciding = deciding_sentences(claims)
        used = [s for s in sources if any(quote in " ".join(s.text.split()) for quote in deciding)]
        drawn_on = {source.url for source in used or sources}
        return [s for s in sources if s.url in drawn_on and (self._turn.evidence.relevance([s]) or 0) > 0]

    def _belong(self, section: Section, sentences: list[str]) -> list[bool]:
        """Each is scored without its passage, as the reader will see it. Another section's are left to it."""
        relevance = self._turn.research.selector.relevance
        to_come = plain(
            " ".join(item.passage.text for share in self._shares[self._done + 1 :] for item in share)
        )
        if (own := relevance(section.query, sentences)) is None:
            return [sentence not in to_come for sentence in sentences]
        rivals = [
            relevance(other.query, sentences) or own for other in self._outline.sections[self._done + 1 :]
        ]
        return [
            sentences[at] not in to_come
            and score > max([_STANDS_ALONE, *(rival[at] - _AS_GOOD for rival in rivals)])
            for at, score in enumerate(own)
        ]

    def _cited(self, claims: Sequence[Claim]) -> list[Source]:
        return [s for s in self._findings.answer("").sources if any(s.n in claim.sources for claim in claims)]

    def _words(self) -> int:
        """What the check took from one section, the next may make up."""
        if (asked := self._outline.words) is None:
            return _SECTION_WORDS
        left = asked - self._summary_words() - len(self._body.split())
        return min(left // (len(self._outline.sections) - self._done), _MOST_SECTION_WORDS)

    def _summary_words(self) -> int:
        return min(_SUMMARY_WORDS, (self._outline.words or 1000) // 6)

    def _note_disputes(self, claims: Sequence[Claim], sources: Sequence[Source]) -> None:
        turn, findings = self._turn, self._findings
        for claim in (claim for claim in claims if claim.supported):
            cited = self._cited([claim])
            if dispute := rival_of(claim, cited, sources, claim.text, turn.verifier, turn.research.selector):
                rival, theirs = dispute
                ours = f"{who(cited[0])}: “{one_line(claim.quote, 400)}” [{cited[0].n}]"
                number = findings.quote(theirs, rival)
                self._disputes.append(f"- {ours}\n- {who(rival)}: “{one_line(theirs.quote, 400)}” [{number}]")

    async def _summary(self) -> str:
        if len(self._main_points) < 2:
            return ""
        self._turn.model.budget.check()
        draft = await summary_text(self._turn, self._outline.title, self._main_points, self._summary_words())
        return await asyncio.to_thread(self._findings.add_summary, draft, self._main_points)

    def _finished(self, summary: str) -> Answer:
        findings = self._findings
        for notice in findings.notices:
            self._emit(Notice(notice))
        if findings.left_out:
            self._emit(Notice(f"Left out {count(findings.left_out, 'sentence')} that no source confirmed."))
        answer = findings.answer(self._title + (f"\n\n{summary}" if summary else "") + self._body)
        return replace(answer, grounded=not self._missing and all(claim.supported for claim in answer.claims))

    def _show(self, heading: str, text: str) -> None:
        opening, piece = "" if self._body else self._title, f"\n\n## {heading}\n\n{text}"
        self._body += piece
        answer = self._findings.answer(self._title + self._body)
        self._emit(Checked(opening + piece, restart=bool(opening), answer=answer))

    def _with_place(self, event: Event) -> None:
        total = len(self._outline.sections)
        if isinstance(event, Progress):
            place = f"Section {self._done + 1} of {total}" if self._done < total else "Summary"
            self._emit(Progress(f"{place}: {event.text}"))
        elif not isinstance(event, Quoted):
            self._emit(event)
