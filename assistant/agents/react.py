"""ReAct: thought, action, observation, until a final answer."""

from assistant.agents.run import FINAL, Run
from assistant.core.answers import Draft
from assistant.core.budget import BudgetSpent
from assistant.text.plain import printable


async def solve(run: Run) -> Draft | None:
    tools = list(run.toolbox.tools.values())
    while True:
        trajectory = run.record.trajectory
        # Left to itself, a small model answers a question of fact without looking anything up.
        may_finish = bool(trajectory.steps) or not run.turn.intent.tools
        action = await run.next_action(trajectory, tools, thinking=True, may_finish=may_finish)
        if action is None:
            raise BudgetSpent("a reply that could not be understood")
        if action.tool == FINAL:
            return Draft(printable(action.arguments["answer"]).strip())
        step = await run.toolbox.call(action.tool, action.arguments, action.thought)
        run.record.add(step)
        if run.toolbox.ends_run(step):
            return None
