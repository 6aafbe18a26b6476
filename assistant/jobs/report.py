"""A report: a first search, an outline, one round of the answer loop for each section, and the summary last."""

import asyncio
from dataclasses import replace

from assistant.core.answers import Answer, Claim, Source
from assistant.core.approval import ApprovalRequest
from assistant.core.errors import UsageError
from assistant.core.events import Checked, Notice, Planned, PlanStep, Progress
from assistant.core.intent import Intent
from assistant.jobs.outline import MOST_SECTIONS, Outline, Section, plan
from assistant.prompts.answers import SHAPES, Shape
from assistant.prompts.reports import SUMMARY
from assistant.retrieve.packing import pack
from assistant.turn.pipeline import NO_ANSWER, NOTHING_FOUND, offer_other_ways
from assistant.turn.turn import Turn
from assistant.verify.claims import Numbers, without_citations
from assistant.verify.settle import Verdict

_SECTION_WORDS, _MOST_SECTION_WORDS, _WORDS_A_SENTENCE = 130, 400, 24
_SUMMARISED_FROM = 300  # Words. In a shorter report, a summary would say each thing twice.


async def report(turn: Turn) -> Answer:
    budget = turn.model.budget
    budget.calls, budget.seconds = max(budget.calls, MOST_SECTIONS + 8), turn.settings.report_seconds
    found = await turn.gatherer.find(turn.intent)
    if not (titles := [item.passage for ranking in found.rankings for item in ranking]):
        return Answer(NOTHING_FOUND)
    for passage in titles:
        (turn.gate.withhold if passage.origin == "document" else turn.gate.publish)(passage.title)
    outline = await plan(turn.intent.question, [p.title for p in titles], turn.model, turn.writer.opening)
    approval = await turn.approve(ApprovalRequest("outline", str(outline)))
    if approval.edited is not None:
        outline = outline.edited(approval.edited)
    if len(outline.sections) > MOST_SECTIONS:
        raise UsageError(f"A report has at most {MOST_SECTIONS} sections. Split it in two.")
    if not (approval.granted and outline.sections):
        return Answer("The outline was not approved, so no report was written.", status="declined")
    return await _Report(turn, outline).write()


class _Report:
    def __init__(self, turn: Turn, outline: Outline) -> None:
        self._turn, self._outline = turn, outline
        self._title, self._body = f"# {outline.title}", ""
        self._numbers: Numbers = {}
        self._claims: list[Claim] = []
        self._sources: dict[int, Source] = {}

    async def write(self) -> Answer:
        emit, sections = self._turn.emit, self._outline.sections
        emit(Planned(tuple(section.heading for section in sections)))
        missing = []
        for number, section in enumerate(sections, 1):
            self._turn.model.budget.check()
            emit(PlanStep(number, section.heading, "started"))
            emit(Progress(f"Section {number} of {len(sections)}"))
            if text := await self._section(section, left=len(sections) - number + 1):
                self._show(section.heading, text)
            else:
                missing.append(section)
            emit(PlanStep(number, section.heading, "done" if text else "failed"))
        if not self._body:
            offer_other_ways(self._turn)
            return Answer(NO_ANSWER)
        summary = await self._summary() if len(self._body.split()) >= _SUMMARISED_FROM else ""
        if missing:
            self._show("What could not be found", "\n".join(f"- {section}" for section in missing))
        answer = self._answer(self._title + (summary and f"\n\n{summary}") + self._body)
        return replace(answer, grounded=not missing and all(claim.supported for claim in self._claims))

    async def _section(self, section: Section, left: int) -> str:
        """Each gets its best passage, and others that no earlier one had, so that the report repeats little."""
        turn, queries = self._turn, section.sides or (section.query,)
        intent = replace(
            turn.intent, question=section.query, queries=queries, sides=section.sides, personal=False
        )
        shape = SHAPES["compare"] if section.sides else self._paragraph(left)
        found, used = (
            await turn.gatherer.find(intent, again=True),
            {s.text for s in turn.gatherer.evidence.sources},
        )
        rankings = [
            [*best[:1], *(item for item in best[1:] if item.passage.text not in used)]
            for best in found.rankings
        ]
        room = turn.writer.policy.characters(shape.characters)
        if not (
            sources := turn.gatherer.keep(
                await asyncio.to_thread(pack, replace(found, rankings=rankings), room)
            )
        ):
            return ""
        return await self._written(intent, turn.gatherer.evidence.render(sources, dated=True), shape)

    def _paragraph(self, left: int) -> Shape:
        """What one section falls short of its share, the next may make up."""
        asked, shape = self._outline.words, SHAPES["report"]
        words = (
            min((asked - len(self._body.split())) // left, _MOST_SECTION_WORDS) if asked else _SECTION_WORDS
        )
        instruction = shape.instruction.format(sentences=max(2, round(words / _WORDS_A_SENTENCE)))
        more = max(1.0, words / _SECTION_WORDS)
        return Shape(instruction, int(shape.characters * more), int(shape.tokens * more))

    async def _summary(self) -> str:
        self._turn.model.budget.check()
        self._turn.emit(Progress("Summary"))
        said = "\n".join(claim.text for claim in self._claims if claim.supported)
        shape = replace(SHAPES["fact"], instruction=SUMMARY, fuller="")
        return await self._written(self._turn.intent, without_citations(said), shape)

    async def _written(self, intent: Intent, sources: str, shape: Shape) -> str:
        """Empty if nothing of it is confirmed."""
        draft = await self._turn.writer.from_sources(intent, sources, shape, _hold_back)
        numbers = dict(self._numbers)
        verdict = await self._turn.checker.check(draft, numbers=numbers)
        if verdict.is_refused:
            return ""
        self._numbers = numbers
        self._note(verdict)
        return verdict.text

    def _note(self, verdict: Verdict) -> None:
        self._claims += verdict.claims
        self._sources |= {source.n: source for source in verdict.sources}
        for notice in verdict.notices:
            self._turn.emit(Notice(notice))

    def _answer(self, text: str) -> Answer:
        return Answer(text, claims=[*self._claims], sources=[self._sources[n] for n in sorted(self._sources)])

    def _show(self, heading: str, text: str) -> None:
        opening, piece = "" if self._body else self._title, f"\n\n## {heading}\n\n{text}"
        self._body += piece
        self._turn.emit(
            Checked(opening + piece, restart=bool(opening), answer=self._answer(self._title + self._body))
        )


async def _hold_back(draft: str) -> None:
    """A section is shown whole, once it has been checked."""
