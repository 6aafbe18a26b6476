"""A report: a first search, an outline, a search and a checked draft for each section, and the summary last."""

from dataclasses import replace

from assistant.core.answers import Answer, Claim, Source
from assistant.core.approval import ApprovalRequest
from assistant.core.events import Checked, Notice, Planned, PlanStep, Progress
from assistant.reports import prompts
from assistant.reports.outline import MOST_SECTIONS, Outline, Section, plan
from assistant.turn import results
from assistant.turn.turn import Turn
from assistant.verify.marking import Numbers

NOTHING_FOUND = "I found no sources for this."
_SECTION_WORDS, _MOST_SECTION_WORDS = 130, 400
_CALLS_A_SECTION = 4
_SUMMARISED_FROM = 300  # Words. In a shorter report, a summary would say each thing twice.


async def report(turn: Turn) -> Answer:
    budget = turn.model.budget
    budget.calls = max(budget.calls, _CALLS_A_SECTION * (MOST_SECTIONS + 2))
    budget.tokens, budget.seconds = budget.tokens * _CALLS_A_SECTION, turn.settings.report_seconds
    steps = await turn.take(turn.intent.steps)
    if not (found := turn.gatherer.evidence.sources):
        return results.without_writing(turn, calls_tools=False) or Answer(NOTHING_FOUND)
    outline = await plan(turn.message.text, [source.title for source in found], turn.model)
    with budget.paused():  # The time that the user takes does not count against the report.
        approved = await _approved(outline, turn)
    if not (approved and approved.sections):
        return Answer("The outline was not approved, so no report was written.", status="declined")
    tools = {step.tool for step in steps}
    return await _Report(turn, approved, "web_search" if "web_search" in tools else "search_library").write()


async def _approved(outline: Outline, turn: Turn) -> Outline | None:
    while (approval := await turn.approve(ApprovalRequest("outline", str(outline)))).granted:
        if approval.edited is not None:
            outline = outline.edited(approval.edited)
        if len(outline.sections) <= MOST_SECTIONS:
            return outline
        turn.emit(Notice(f"A report has at most {MOST_SECTIONS} sections. Shorten the outline."))
        if not turn.attended:
            break
    return None


class _Report:
    def __init__(self, turn: Turn, outline: Outline, tool: str) -> None:
        self._turn, self._outline, self._tool = turn, outline, tool
        self._title, self._body = f"# {outline.title}", ""
        self._drafts: list[str] = []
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
        summary = ""
        if len(self._body.split()) >= _SUMMARISED_FROM:
            self._turn.model.budget.check()
            emit(Progress("Summary"))
            summary = await self._written("", prompts.SUMMARY)
        if missing:
            self._show("What could not be found", "\n".join(f"- {section}" for section in missing))
        answer = self._answer(self._title + (summary and f"\n\n{summary}") + self._body)
        is_confirmed = bool(self._claims) and all(claim.supported for claim in self._claims)
        return replace(answer, grounded=is_confirmed and not missing)

    async def _section(self, section: Section, left: int) -> str:
        """Empty if nothing was found. What one section falls short of its share of the words, the next may make up."""
        turn, asked = self._turn, self._outline.words
        turn.gatherer.characters = turn.policy.evidence(turn.shape.seconds) // max(1, len(section.sides))
        turn.gatherer.seen = frozenset()
        queries = section.sides or (section.query,)
        steps = [await turn.toolbox.explore(self._tool, {"query": query}) for query in queries]
        turn.record.add(*steps)
        if not (found := [item for item in turn.toolbox.findings(steps) if isinstance(item, Source)]):
            return ""
        words = (
            min((asked - len(self._body.split())) // left, _MOST_SECTION_WORDS) if asked else _SECTION_WORDS
        )
        form = prompts.PARAGRAPH.format(words=max(words, 40))
        if section.sides:
            form = prompts.TABLE.format(sides=" | ".join(section.sides))
        hint = prompts.SECTION.format(heading=section.heading, question=section.query, form=form)
        return await self._written(turn.toolbox.render([*found]), hint)

    async def _written(self, sources: str, hint: str) -> str:
        """The writer is shown the report so far, so that it does not repeat it."""
        turn, writer = self._turn, self._turn.writer
        so_far = prompts.SO_FAR.format(text="\n\n".join(self._drafts)) if self._drafts else ""
        hint = "\n\n".join(filter(None, [so_far, f"{hint} {writer.language(turn.message.text)}".strip()]))
        parts = [*writer.opening(), writer.request(turn.message.text, sources, hint)]
        draft = writer.draft(await writer.write(parts, _hold_back))
        self._drafts.append(draft.text)
        verdict = await turn.checker.check(draft, numbers=self._numbers)
        self._claims += verdict.claims
        self._sources |= {source.n: source for source in verdict.sources}
        for notice in verdict.notices:
            turn.emit(notice)
        return verdict.text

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
