"""`--deep`: one plan, which needs no approval, and a search for the question as a whole.

A small model's plan often misses a link that the whole question finds, and a second plan seldom mends the first.
"""

from assistant.agents import plan
from assistant.agents.run import Run, sources_of
from assistant.core.answers import Draft, Source


async def solve(run: Run) -> Draft:
    done: list[plan.Outcome] = []
    if isinstance(ending := await plan.follow(run, await plan.planned(run), done), Draft):
        return ending
    found: list[Source] = []
    for query in run.turn.intent.queries[:1]:
        step = await run.toolbox.explore(run.search_tool, {"query": query})
        run.record(step)
        found = sources_of(step)
    return await (run.conclude() if ending else plan.answer(run, done, found))
