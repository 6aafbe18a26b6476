"""Makes the answer: from the writer's draft and its check, or from a result that needs no writing."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from assistant.core.answers import Answer, Draft, Source
from assistant.core.errors import AssistantError
from assistant.core.events import Notice
from assistant.core.remedies import Remedy
from assistant.core.trajectory import Step
from assistant.text.citations import citation_runs
from assistant.text.plain import fenced, printable
from assistant.turn.turn import Turn
from assistant.web.urls import find_urls

NOTHING_FOUND = "I found nothing about this in your files or conversations."
_OWN_TEXT = {"search_library", "search_chats"}
_RECEIPT_CHARACTERS = 4000


def without_writing(turn: Turn, *, calls_tools: bool) -> Answer | None:
    """The answer where the first steps leave the writer nothing to do. Raises their error if all have failed."""
    steps, found = turn.steps, turn.gatherer.evidence.sources
    failures = [step.output for step in steps if isinstance(step.output, AssistantError)]
    # With no connection there is only nothing to read, as when offline.
    if (
        failures
        and not found
        and len(failures) == len(steps)
        and failures[-1].code not in ("network", "sheet")
    ):
        raise failures[-1]
    for failure in failures:
        if failure.code not in ("calculator", "code"):
            turn.emit(Notice(failure.message, failure.remedy))
    if not steps or (calls_tools and not turn.intent.as_computed):
        return ending(turn, steps)
    if not (found or turn.recall.shown or turn.history.exchanges) and {s.tool for s in steps} <= _OWN_TEXT:
        # The router can take a public question for one about the user's files. Only the user may send it out.
        if turn.message.mode == "auto" and not (turn.message.within or turn.settings.offline):
            turn.emit(Notice("The web was not searched.", Remedy("ask_web")))
        return Answer(NOTHING_FOUND)
    # A small model adds nothing to a computed result, and may copy it wrongly.
    is_whole_job = len({step.tool for step in steps if step.ok}) == 1 and not turn.shape.to_send
    return ending(turn, steps) or (_as_computed(turn, [s for s in steps if s.ok]) if is_whole_job else None)


def ending(turn: Turn, steps: Sequence[Step]) -> Answer | None:
    """The output of a tool that ends the run, untrimmed, or a table that the user declined."""
    for step in steps:
        if turn.toolbox.ends_run(step):
            return Answer(printable(turn.toolbox.tools[step.tool].format_output(step.output)))
        if isinstance(step.output, Answer) and step.output.status == "declined":
            return step.output
    return None


def _as_computed(turn: Turn, steps: Sequence[Step]) -> Answer | None:
    step, tool = steps[-1], turn.toolbox.tools[steps[-1].tool]
    if len(steps) > 1:
        return None
    if tool in turn.toolbox.custom:
        if tool.effect == "read" and turn.intent.shape != "list":
            return None
        text = printable(tool.format_output(step.output)).strip()
        shown, rest = text[:_RECEIPT_CHARACTERS], len(text) - _RECEIPT_CHARACTERS
        more = f"\n\n{rest:,} more characters are left out. Ask about a part of it." if rest > 0 else ""
        source = Source(1, tool.url, tool.name, shown, origin="document")
        return Answer(f"`{tool.name}` gave [1]:\n\n{fenced(shown)}{more}", sources=[source])
    if step.tool == "calculator":
        return Answer(f"`{step.arguments['expression']}` = **{step.output}**")
    if step.tool == "python":
        return Answer(
            f"{fenced(step.output)}\n\nComputed with:\n\n{fenced(step.arguments['code'], 'python')}"
        )
    return step.output if isinstance(step.output, Answer) else None


def is_checked(turn: Turn, text: str) -> bool:
    """Small talk and a poem claim nothing, unless they draw on a search. Nor does what only repeats the user."""
    if any(step.tool in ("web_search", "read_page", *_OWN_TEXT) for step in turn.steps):
        return True
    may_repeat = turn.shape.to_send or turn.history.exchanges or turn.recall.drawn_on(text, turn.message.text)
    return turn.shape.checked and bool(turn.gatherer.evidence.sources or not may_repeat)


async def checked(turn: Turn, draft: Draft) -> Answer:
    """The draft, word for word, with the check's marks and with what the steps computed."""
    answer = Answer(draft.text, status=draft.status)
    if is_checked(turn, draft.text):
        verdict = await turn.checker.check(draft, _question(turn))
        for notice in verdict.notices:
            turn.emit(notice)
        answer = replace(
            answer,
            answer=verdict.text,
            grounded=verdict.grounded,
            sources=verdict.sources,
            claims=verdict.claims,
        )
        await asyncio.to_thread(_state_coverage, turn, answer)
    else:
        _point_out_invented_sources(turn, draft.text)
    for result in (step.output for step in turn.steps if isinstance(step.output, Answer)):
        answer = replace(
            answer,
            query=result.query or answer.query,
            table=result.table or answer.table,
            files=[*answer.files, *result.files],
        )
    return answer


def _question(turn: Turn) -> str:
    """What the answer must answer. A summary has no question, and the reranker cannot read a follow-up alone."""
    if turn.intent.shape == "summary":
        return ""
    queries = set(turn.gatherer.queries)
    is_restated = turn.history.exchanges and len(queries) == 1 and not turn.policy.capable
    return queries.pop() if is_restated else turn.message.text


def _point_out_invented_sources(turn: Turn, text: str) -> None:
    given = "\n".join([turn.message.text, *(source.text for source in turn.gatherer.evidence.sources)])
    prose = " ".join(text.split("```")[::2])
    if (citation_runs(prose) and not citation_runs(given)) or any(u not in given for u in find_urls(prose)):
        said = "Nothing was looked up: the citations and addresses here are from the model's memory."
        turn.emit(Notice(said, Remedy("ask_web")))


def _state_coverage(turn: Turn, answer: Answer) -> None:
    """An answer from the best few passages must not pass for one from all the user's files. This blocks."""
    read = {source.url for source in turn.gatherer.evidence.sources if source.origin == "document"}
    if turn.gatherer.documents or not answer.sources or any(s.url not in read for s in answer.sources):
        return
    files = [item for item in turn.research.library.items() if item.url.startswith("file:")]
    held = {file.url for file in files if turn.gatherer.within.admits(file.url, file.published)}
    if read & held and held - read:
        said = f"This is from passages of {len(read & held):,} of {len(held):,} documents."
        turn.emit(Notice(said, Remedy("ask_each")))
