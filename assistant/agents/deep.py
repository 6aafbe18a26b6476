"""`--deep`: one plan, which needs no approval, and a search for the whole question with what it learnt.

A small model's plan often misses a link that the whole question finds, and a second plan seldom mends the first.
"""

from assistant.agents import plan
from assistant.agents.run import Run, sources_of
from assistant.core.answers import Draft, Source
from assistant.text.words import terms

_LEARNT_WORDS = 10


async def solve(run: Run) -> Draft:
    done: list[plan.Outcome] = []
    if isinstance(ending := await plan.follow(run, await plan.planned(run), done), Draft):
        return ending
    found: list[Source] = []
    for query in run.turn.intent.queries[:1]:
        step = await run.toolbox.explore(run.search_tool, {"query": _with_learnt(query, done)})
        run.record(step)
        found = sources_of(step)
    return await (run.conclude() if ending else plan.answer(run, done, found))


def _with_learnt(query: str, done: list[plan.Outcome]) -> str:
    """The page with the answer seldom has the question's description of someone, and mostly has their name."""
    said = " ".join(outcome.name or outcome.result for outcome in done if outcome.checked)
    new = dict.fromkeys(word.strip(".,“”") for word in said.split() if terms(word) - terms(query))
    return " ".join([query, *list(new)[-_LEARNT_WORDS:]])
