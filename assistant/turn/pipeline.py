"""A turn from end to end: understand, gather, write, verify."""

import asyncio
from collections.abc import Callable

from assistant.agents.registry import Agent
from assistant.compute.solve import compute
from assistant.core.answers import Answer, Source
from assistant.turn import calling, earlier, fact, learning, premise, remembering, stages
from assistant.turn.report import report
from assistant.turn.state import Turn
from assistant.verify.verdict import Verdict
from assistant.write.sourced import from_sources, reworked
from assistant.write.summaries import summarise
from assistant.write.unsourced import from_conversation, from_own_knowledge


async def run(turn: Turn, agent: Agent, unsave: Callable[[], None]) -> Answer:
    """`unsave` erases the saved copy of the message."""
    answer = await _answer(turn, agent, unsave)
    await learning.learn(turn)
    return answer


async def _answer(turn: Turn, agent: Agent, unsave: Callable[[], None]) -> Answer:
    intent = await stages.understand(turn, [tool.name for tool in agent.tools])
    if intent.shape == "report":
        return await report(turn)
    if agent.takes_over(turn):
        return stages.answer(turn, await _by_strategy(turn, agent))
    match intent.action:
        case "search":
            return await _search(turn)
        case "remember":
            return Answer(await remembering.remember(turn))
        case "earlier":
            return await earlier.from_earlier_conversations(turn)
        case "forget":
            await asyncio.to_thread(unsave)  # It repeats what is to be forgotten.
            return Answer(await remembering.forget(turn))
        case "tool":
            return await calling.call_tool(turn, agent.tools)
        case "summarise":
            draft = await summarise(turn, await stages.gather_whole(turn))
        case "rework":
            draft = await reworked(turn)
        case "compute":
            draft = await compute(turn)
        case _:
            draft = await from_conversation(turn)
    return stages.answer(turn, await stages.verify(turn, draft))


async def _by_strategy(turn: Turn, agent: Agent) -> Verdict:
    sources = await stages.gather(turn) if agent.tries_directly(turn) else []
    direct = await _fact(turn, sources) if sources else None
    if direct and direct.grounded:
        return direct
    verdict = await stages.verify(turn, await agent.run(turn))
    return direct if direct and direct.answered and not verdict.grounded else verdict


async def _search(turn: Turn) -> Answer:
    sources = await stages.gather_enough(turn)
    if not sources and not (turn.intent.is_local or turn.intent.scope.within):
        return stages.answer(turn, await stages.verify(turn, await from_own_knowledge(turn)))
    if turn.intent.shape == "fact":
        verdict = await _fact(turn, sources)
        assumed = await premise.of_a_fact(turn, verdict)
    else:
        # A long answer is shown as it is written, so its premise is examined first.
        assumed = await premise.examine(turn) if sources else premise.Premise()
        verdict = assumed.correction or await _checked(turn, sources)
    verdict = assumed.applied_to(verdict)
    if not verdict.answered:
        stages.offer_other_ways(turn)
    return stages.answer(turn, verdict)


async def _fact(turn: Turn, sources: list[Source]) -> Verdict:
    return await fact.from_sure_sentences(turn, sources) or await _checked(turn, sources)


async def _checked(turn: Turn, sources: list[Source]) -> Verdict:
    verdict = await _written(turn, sources)
    is_fact = turn.intent.shape == "fact"
    if verdict.corrections and is_fact:
        again = await _written(turn, verdict.corrections)
        verdict = again if again.grounded else verdict
    has_gap = not verdict.answered or (is_fact and verdict.doubted)
    if has_gap and (sources := await stages.next_step(turn, sources, verdict.draft.text)):
        again = await fact.confirmed_guess(turn, verdict) or await _written(turn, sources)
        verdict = again if again.grounded or not verdict.answered else verdict
    return verdict


async def _written(turn: Turn, sources: list[Source]) -> Verdict:
    if turn.intent.shape == "fact":
        return await fact.written(turn, sources)
    return await stages.verify(turn, await from_sources(turn, sources))
