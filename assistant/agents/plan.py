"""The `plan` strategy: plan, let the user approve, carry out each step, and replan after a failure."""

import re
from typing import Any, Literal

from pydantic import Field, create_model

from assistant.agents import prompts
from assistant.agents.run import Run
from assistant.core.answers import Draft
from assistant.core.approval import ApprovalRequest
from assistant.core.budget import BudgetSpent
from assistant.core.events import Planned, PlanStep
from assistant.core.intent import Task
from assistant.core.trajectory import Step
from assistant.models.prompt import Part, as_json
from assistant.text.plain import one_line
from assistant.tools.toolbox import Declined, listing

REPLANS = 2
MOST_STEPS = 6


async def solve(run: Run) -> Draft | None:
    done: dict[Task, str] = {}
    failure = ""
    for _ in range(REPLANS + 1):
        tasks = await _approved(run, await _planned(run, done, failure))
        run.emit(Planned(tuple(map(_line, [*done, *tasks]))))
        for task in tasks:
            number = len(done) + 1
            run.emit(PlanStep(number, task.text, "started"))
            step = await _carry_out(run, task)
            result, found = one_line(step.observation, 300), step.ok and step.output != []
            run.emit(PlanStep(number, task.text, "done" if found else "failed", result))
            if run.toolbox.ends_run(step):
                return None
            if not found:
                failure = f'"{task.text}" failed: {result}'
                break
            done[task] = result
        else:
            return None
    raise BudgetSpent(f"the limit of {REPLANS} replans")


async def _planned(run: Run, done: dict[Task, str], failure: str) -> list[Task]:
    tools = run.toolbox.tools
    hint: Any = Literal[tuple(tools)]
    step = create_model("PlannedStep", task=(str, ...), tool=(hint, ...))
    shape = create_model("Plan", steps=(list[step], Field(min_length=1, max_length=MOST_STEPS)))  # type: ignore[valid-type]
    rules = prompts.PLAN.format(tools=listing(tools.values()))
    parts: list[Part] = []
    for question, steps in prompts.PLANS.items():
        shown = {"steps": [{"task": task, "tool": run.search_tool} for task in steps]}
        parts += [
            Part("tools", "user", question if parts else f"{rules}\n\n{question}"),
            Part("example", "assistant", as_json(shown)),
        ]
    parts.append(run.question())
    if failure:
        known = "\n".join(f"{task.text} {result}" for task, result in done.items())
        parts.append(Part("progress", "user", prompts.REPLAN.format(done=known, failure=failure).strip()))
    plan = await run.model.structured("plan", [*run.opening, *parts], shape, max_tokens=400)
    tasks = [Task(s["tool"], one_line(s["task"])) for s in plan.model_dump()["steps"]] if plan else []
    remaining = [task for task in dict.fromkeys(tasks) if task not in done]
    return remaining or [Task(run.search_tool, run.turn.message.text)]


async def _approved(run: Run, tasks: list[Task]) -> list[Task]:
    approval = await run.turn.approve(ApprovalRequest("plan", "\n".join(map(_line, tasks))))
    if approval.edited is not None:
        tasks = [_parsed(run, line) for line in approval.edited.splitlines() if line.strip()]
    if not (approval.granted and tasks):
        raise Declined("The plan was not approved, so it was not carried out.")
    return tasks


def _line(task: Task) -> str:
    return f"{task.tool}: {task.text}"


def _parsed(run: Run, line: str) -> Task:
    line = re.sub(r"^\s*(?:\d+[.)]|[-*])\s+", "", line).strip()
    tool, _, task = line.partition(":")
    return Task(tool, task.strip()) if tool in run.toolbox.tools else Task(run.search_tool, line)


async def _carry_out(run: Run, task: Task) -> Step:
    """A later step may speak of "#1" or "that person", so the model words its call from what was found."""
    arguments: dict[str, Any] = {"query": task.text}
    if task.tool != run.search_tool or any(step.ok for step in run.turn.steps):
        hint, tools = prompts.NEXT_STEP.format(task=task.text), [run.toolbox.tools[task.tool]]
        action = await run.next_action(run.record.trajectory, tools, hint=hint)
        if action is None:
            return Step(task.tool, {}, "No usable call was written.", ok=False)
        arguments = action.arguments
    run.record.add(step := await run.toolbox.explore(task.tool, arguments))
    return step
