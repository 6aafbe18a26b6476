"""What each action leads to, and how a verdict is put to the user."""

import asyncio
from dataclasses import replace

from assistant.agents.registry import Agent
from assistant.agents.run import Run
from assistant.agents.single_call import call_once
from assistant.compute.querying import from_sheets
from assistant.compute.solve import Solver
from assistant.core.answers import Answer, Draft
from assistant.core.events import Notice
from assistant.core.intent import Intent
from assistant.prompts.answers import SHAPES
from assistant.text.plain import one_line
from assistant.tools.builtin import Builtins
from assistant.tools.tool import Tool
from assistant.tools.toolbox import Toolbox
from assistant.turn import earlier
from assistant.turn.loop import search_and_write
from assistant.turn.sheets import sheets_asked_about
from assistant.turn.summary import summarise
from assistant.turn.turn import Turn
from assistant.verify.claims import by_page
from assistant.verify.settle import Verdict
from assistant.write.unsourced import from_conversation, from_own_knowledge, reworked

NOTHING_FOUND = "I found no sources for this."
NO_ANSWER = "The sources I found do not answer this."
_SHOWN_WHEN_UNANSWERED = 3
_OWN_KNOWLEDGE = "--mode chat (/chat in the chat) gives the model's own knowledge, unchecked."
_COVERAGE = (
    "This is from passages of {read:,} of {held:,} documents. --each (/each in the chat) reads every one."
)
_WEB_NOT_ASKED = "The web was not searched. --mode search (/search in the chat) asks it."
_TRY_DEEP = "--deep (/deep in the chat) researches in more steps, and may do better."


async def respond(turn: Turn, agent: Agent) -> Answer:
    intent, writer = turn.intent, turn.writer
    if agent.takes_over(intent, handed_over=bool(turn.gatherer.documents and turn.message.attached)):
        typed = [turn.message.text, *(exchange.message for exchange in turn.history.exchanges)]
        built_in = Builtins(intent, turn.gatherer, writer, turn.workspace, typed).tools()
        return await _checked(
            turn, await agent.run(_run(turn, _toolbox(turn, agent, built_in))), intent.question
        )
    if (
        SHAPES[intent.shape].computable
        and intent.action == "search"
        and intent.is_local
        and not intent.kept_local
    ):
        sheets = await sheets_asked_about(intent, turn.gatherer)
        if sheets and (
            answer := await from_sheets(
                intent.question, sheets, turn.model, writer.opening, turn.gate, turn.emit
            )
        ):
            return answer
    match intent.action:
        case "search":
            return await _searched(turn, intent, agent.rounds(writer.policy))
        case "summarise":
            draft = await summarise(intent, writer, turn.checker)
        case "earlier":
            if not (sources := await earlier.said_earlier(intent, turn.message, turn.memory, turn.gatherer)):
                return _nothing_of_the_user_s(turn, earlier.NOTHING_SAID)
            shown = turn.gatherer.evidence.render(sources, dated=True)
            draft = await writer.from_sources(intent, shown, SHAPES[intent.shape], turn.checker.stream())
        case "tool":
            return await _from_a_tool(turn, agent)
        case "rework":
            last = next(exchange for exchange in reversed(turn.history.exchanges) if exchange.answer)
            sources = turn.gatherer.admit([source for source in last.sources if source.url])
            draft = await reworked(writer, intent, last.answer, cites=bool(sources))
        case "compute":
            solver = Solver(turn.model, turn.conversation, turn.workspace, turn.record, turn.emit)
            draft = await solver.solve(intent, turn.message.attached)
        case _:
            documents = turn.gatherer.documents
            turn.gate.withhold(" ".join(document.text for document in documents))
            draft = await from_conversation(
                writer, intent, turn.conversation, turn.history, documents, turn.settings.temperature
            )
    return await _checked(turn, draft)


async def _searched(turn: Turn, intent: Intent, rounds: int) -> Answer:
    result = await search_and_write(intent, turn.writer, turn.checker, rounds)
    if (since := intent.scope.within.since) != (asked := turn.message.within.since):
        # The model read this date from the message, and the user may misremember it.
        if not result:
            turn.emit(
                Notice(f"Nothing was found in files dated {since} or later, so older ones were searched.")
            )
            scope = replace(intent.scope, within=replace(intent.scope.within, since=asked))
            return await _searched(turn, replace(intent, scope=scope), rounds)
        turn.emit(Notice(f"Only files dated {since} or later were searched."))
    if result:
        if result[1].is_refused:
            offer_other_ways(turn)
        await asyncio.to_thread(_state_coverage, turn, intent, result[1])
        return _worded(turn, *result)
    if (intent.is_local and not intent.kept_local) or intent.scope.within:
        return _nothing_of_the_user_s(turn, NOTHING_FOUND)
    return await _checked(turn, await from_own_knowledge(turn.writer, intent))


def _nothing_of_the_user_s(turn: Turn, text: str) -> Answer:
    """The router can take a public question for one about the user's files. Only the user may send it out."""
    message = turn.message
    was_chosen = message.mode != "auto" or message.within or message.attached or turn.settings.offline
    if turn.intent.is_local and not (was_chosen or turn.intent.kept_local):
        turn.emit(Notice(_WEB_NOT_ASKED))
    return Answer(text)


def _state_coverage(turn: Turn, intent: Intent, verdict: Verdict) -> None:
    """An answer from the best few passages must not pass for one from all the user's files."""
    read = {source.url for source in turn.gatherer.evidence.sources if source.url.startswith("file:")}
    # A search of the web looks through the library too, and its answer may rest on that alone.
    rests_on_files = bool(verdict.sources) and all(source.url in read for source in verdict.sources)
    if read and (intent.scope.place == "library" or (intent.scope.place == "web" and rests_on_files)):
        files = (item for item in turn.research.library.items() if item.url.startswith("file:"))
        if (held := sum(intent.scope.within.admits(f.url, f.published) for f in files)) > 1:
            turn.emit(Notice(_COVERAGE.format(read=len(read), held=held)))


async def _from_a_tool(turn: Turn, agent: Agent) -> Answer:
    """What the tool gave stands as it is, unless the model can answer from it."""
    quoted, draft = await call_once(_run(turn, _toolbox(turn, agent, [])))
    verdict = await turn.checker.check(draft) if draft else None
    return _worded(turn, draft, verdict) if draft and verdict and verdict.grounded else quoted


def _toolbox(turn: Turn, agent: Agent, built_in: list[Tool]) -> Toolbox:
    room = turn.writer.policy.observation_characters
    return Toolbox(built_in, agent.tools, turn.gate, turn.approve, turn.emit, turn.model.budget, room)


def _run(turn: Turn, toolbox: Toolbox) -> Run:
    parts = (turn.settings, turn.conversation, turn.writer, turn.gatherer, turn.workspace, turn.record)
    return Run(turn.intent, toolbox, *parts)


async def _checked(turn: Turn, draft: Draft, question: str = "") -> Answer:
    if not draft.cites:
        return Answer(draft.text, status=draft.status, score=draft.score, is_solution=draft.is_solution)
    return _worded(turn, draft, await turn.checker.check(draft, question))


def _worded(turn: Turn, draft: Draft, verdict: Verdict) -> Answer:
    answer = Answer(
        verdict.text,
        grounded=verdict.grounded,
        sources=verdict.sources or by_page(turn.gatherer.evidence.sources),
        claims=verdict.claims,
        status=draft.status,
        score=draft.score,
        is_solution=draft.is_solution,
    )
    if not verdict.is_refused:
        for notice in verdict.notices:
            turn.emit(Notice(notice))
        left_open = draft.open_question and f"\n\nThe sources I found leave this open: {draft.open_question}"
        return replace(
            answer, answer=verdict.text + left_open + (_as_of(verdict) if turn.intent.recent else "")
        )
    if not (read := turn.gatherer.evidence.sources):
        return replace(answer, answer=NOTHING_FOUND)
    # The model's guess is withheld. The claims still record it, and why it failed.
    for claim in verdict.claims[:1]:
        turn.emit(Notice(f"The model's answer was withheld: {claim.reason}."))
    return replace(
        answer,
        answer=f"{NO_ANSWER} The closest passage:\n\n> {one_line(read[0].text, 600)} [1]",
        sources=by_page(read)[:_SHOWN_WHEN_UNANSWERED],
    )


def _as_of(verdict: Verdict) -> str:
    newest = max((source.published or "" for source in verdict.sources), default="")
    return newest and f"\n\nAs of {newest[:10]}."


def offer_other_ways(turn: Turn) -> None:
    """Neither helps with a question about the user's own text, and more steps cannot find pages offline."""
    if (turn.intent.is_local and not turn.intent.kept_local) or turn.intent.scope.urls:
        return
    turn.emit(Notice(_OWN_KNOWLEDGE))
    if not (turn.settings.offline or turn.intent.kept_local):
        turn.emit(Notice(_TRY_DEEP))
