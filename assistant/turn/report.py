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
from assistant.text.plain import one_line
from assistant.turn import stages
from assistant.turn.state import Turn
from assistant.verify.claims import statements_of
from assistant.verify.disagreement import rival_of, who
from assistant.verify.findings import Findings
from assistant.verify.markup import without_citations
from assistant.verify.verdict import NO_ANSWER, NOTHING_FOUND
from assistant.write.outline import MOST_SECTIONS, Outline, Section, plan
from assistant.write.sections import section_text, summary_text

_SECTION_WORDS, _MOST_SECTION_WORDS = 130, 400
_SUMMARY_WORDS = 66
_SHORTEST_SECTION = 55
_QUOTED_WORDS, _A_SENTENCE = 30, 25
_BESIDE_THE_POINT = -6.0  # In the cross-encoder's logits. From such passages a model makes a section up.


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
        self._findings = Findings(turn.verifier, outline.language)
        self._title = f"# {outline.title}"
        self._body = ""
        self._texts: list[str] = []
        self._disputes: list[str] = []
        self._missing: list[Section] = []
        self._used: set[str] = set()
        self._emit, turn.emit = turn.emit, self._with_place
        self._done = 0

    async def write(self) -> Answer:
        turn, sections = self._turn, self._outline.sections
        self._emit(Planned(tuple(section.heading for section in sections)))
        for number, section in enumerate(sections, 1):
            turn.model.budget.check()
            self._emit(PlanStep(number, section.heading, "started"))
            if text := await self._section(section):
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

    async def _section(self, section: Section) -> str:
        turn, findings = self._turn, self._findings
        intent = replace(
            turn.intent,
            # The heading keeps the user's words, from which the model's query may have strayed.
            question=str(section) if self._outline.language == "en" else section.query,
            queries=section.sides or (section.query,),
            shape="compare" if section.sides else "report",
            # The queries are in English, whatever the report is in.
            language="en",
        )
        # One short page may have to serve several sections.
        sources = await stages.gather_more(turn, intent, self._used)
        if not (sources := sources or (await stages.gather_more(turn, intent, ()) if self._used else [])):
            return ""
        if (fit := turn.evidence.relevance(sources)) is not None and fit < _BESIDE_THE_POINT:
            return ""
        if not (draft := await section_text(turn, section, sources, words := self._words())):
            return ""
        turn.emit(Progress("Checking"))
        before = len(findings.claims)
        text = await asyncio.to_thread(findings.add, draft, sources, may_repeat=bool(section.sides))
        claims = findings.claims[before:]
        await asyncio.to_thread(self._note_disputes, claims, sources)
        if own := without_citations(text):
            self._texts.append(own)
        # A small model passes over half of what its sources give, and quoting takes no time.
        room = words - len(own.split()) + (_QUOTED_WORDS if self._outline.words is None else -_A_SENTENCE)
        relevant = [source for source in sources if (turn.evidence.relevance([source]) or 0) > 0]
        score = partial(turn.research.selector.relevance, section.query)
        quotations = (
            [] if section.sides else await asyncio.to_thread(findings.quotations, relevant, room, score)
        )
        # A first sentence that was left out may have named the subject.
        leading = 0 if claims and claims[0].text in statements_of(draft)[:1] else 1
        text = "\n\n".join(filter(None, [*quotations[:leading], text, *quotations[leading:]]))
        quoted = [line for claim in findings.claims[before:] for line in claim.quote.splitlines()]
        self._used |= {s.text for s in sources if any(line in " ".join(s.text.split()) for line in quoted)}
        return text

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
            cited = [source for source in findings.answer("").sources if source.n in claim.sources]
            if dispute := rival_of(claim, cited, sources, claim.text, turn.verifier, turn.research.selector):
                rival, theirs = dispute
                ours = f"{who(cited[0])}: “{one_line(claim.quote, 400)}” [{cited[0].n}]"
                number = findings.quote(theirs, rival)
                self._disputes.append(f"- {ours}\n- {who(rival)}: “{one_line(theirs.quote, 400)}” [{number}]")

    async def _summary(self) -> str:
        findings = self._findings
        if len(self._texts) < 2:
            return ""
        self._turn.model.budget.check()
        draft = await summary_text(self._turn, self._outline.title, self._texts, self._summary_words())
        return await asyncio.to_thread(findings.add, draft, findings.passages, may_repeat=True)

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
