"""The `plan` strategy: plan, let the user approve, carry out each step, and replan after a failure."""

import asyncio
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from pydantic import Field, create_model

from assistant.agents import example, reading
from assistant.agents.run import Run, sources_of
from assistant.core.answers import Draft, Source
from assistant.core.approval import ApprovalRequest
from assistant.core.budget import BudgetSpent
from assistant.core.events import Planned, PlanStep
from assistant.core.trajectory import Step
from assistant.models.preamble import NOT_FOUND
from assistant.models.prompt import Part
from assistant.text.plain import one_line
from assistant.text.words import terms
from assistant.tools.builtin import LOOKUPS
from assistant.tools.toolbox import Declined, listing
from assistant.verify.claims import statements_of
from assistant.write.sourced import from_sources

REPLANS = 2
MOST_STEPS = 6
_REFERENCE = re.compile(r"#\d\b")


@dataclass(frozen=True)
class Task:
    task: str
    tool: str

    def __str__(self) -> str:
        return f"{self.tool}: {self.task}"


@dataclass(frozen=True)
class Outcome:
    """`task` is as it was carried out. `checked`: the result is a sentence that its sources confirm."""

    task: Task
    result: str
    found: bool
    name: str = ""
    checked: bool = False


async def solve(run: Run) -> Draft:
    done: list[Outcome] = []
    failure = ""
    for _ in range(REPLANS + 1):
        ending = await follow(run, await _approved(run, await planned(run, done, failure)), done)
        if isinstance(ending, Draft):
            return ending
        if not (failure := ending):
            return await answer(run, done)
    raise BudgetSpent(f"the limit of {REPLANS} replans")


async def follow(run: Run, tasks: list[Task], done: list[Outcome]) -> Draft | str:
    """Adds each finished step to `done`. Returns the answer of a tool that ends the run, or what failed, if any."""
    run.turn.emit(Planned(tuple(str(task) for task in [*(outcome.task for outcome in done), *tasks])))
    # The "#1" of a question about a "#1 hit" stands for itself.
    names = {mark: mark for mark in _REFERENCE.findall(run.turn.question)}
    for at, task in enumerate(tasks, 1):
        number = len(done) + 1
        run.turn.emit(PlanStep(number, task.task, "started"))
        is_referred_to = any(f"#{at}" in _REFERENCE.findall(later.task) for later in tasks[at:])
        step, outcome = await _carry_out(run, task, names, is_referred_to)
        run.turn.emit(
            PlanStep(number, outcome.task.task, "done" if outcome.found else "failed", outcome.result)
        )
        if step and run.toolbox.ends_run(step):
            return run.ended_by(step)
        if not outcome.found:
            return f'"{outcome.task.task}" failed: {outcome.result}'
        done.append(outcome)
        names.setdefault(f"#{at}", outcome.name)
    return ""


async def answer(run: Run, done: list[Outcome], more: Sequence[Source] = ()) -> Draft:
    """A conclusion that joins several facts may have no source of its own. Each step's sentence then follows it."""
    turn, intent = run.turn, run.turn.intent
    if intent.shape != "fact" or intent.language != "en" or not (done and all(o.checked for o in done)):
        return await run.conclude()
    found = list(dict.fromkeys(outcome.result for outcome in done))
    if len(found) > 1 or more:
        said = statements_of((await from_sources(turn, more, " ".join(found))).text)[:1]
        if said and said[0] != NOT_FOUND:
            check = partial(turn.verifier.check, said[0], turn.evidence.sources, turn.question)
            if (await asyncio.to_thread(check)).supported:
                return run.answer(said[0])
            found = [*said, *(sentence for sentence in found if not terms(sentence) <= terms(said[0]))]
    return run.answer(" ".join(found))


async def planned(run: Run, done: Sequence[Outcome] = (), failure: str = "") -> list[Task]:
    tools = run.toolbox.tools
    hint: Any = Literal[tuple(tools)]
    step = create_model("PlannedStep", task=(str, ...), tool=(hint, ...))
    shape = create_model("Plan", steps=(list[step], Field(min_length=1, max_length=MOST_STEPS)))  # type: ignore[valid-type]
    rules = (
        "Plan the fewest steps that answer the question, one fact a step. #1 stands for the answer of step 1. "
        f"Tools:\n{listing(list(tools.values()))}\n\n"
    )
    parts: list[Part] = []
    for question, steps in example.PLANS.items():
        shown = {"steps": [{"task": task, "tool": run.search_tool} for task in steps]}
        parts += [
            Part("tools", "user", question if parts else rules + question),
            Part("example", "assistant", json.dumps(shown, separators=(",", ":"))),
        ]
    parts.append(run.question())
    if failure:
        known = "".join(f"{outcome.task.task} {outcome.result}\n" for outcome in done)
        parts.append(Part("progress", "user", f"{known}{failure}\nPlan only what remains, in another way."))
    plan = await run.turn.model.structured("plan", run.turn.prompt(*parts), shape, max_tokens=400)
    tasks = [Task(one_line(s["task"]), s["tool"]) for s in plan.model_dump()["steps"]] if plan else []
    # A step that another refers to must keep its number. Its search is not made twice.
    if any(_REFERENCE.search(task.task) for task in tasks):
        return tasks
    finished = [outcome.task for outcome in done]
    return [task for task in dict.fromkeys(tasks) if task not in finished] or [
        Task(run.turn.question, run.search_tool)
    ]


async def _approved(run: Run, tasks: list[Task]) -> list[Task]:
    approval = await run.turn.approve(ApprovalRequest("plan", "\n".join(map(str, tasks))))
    if approval.edited is not None:
        tasks = [_parsed(run, line) for line in approval.edited.splitlines() if line.strip()]
    if not (approval.granted and tasks):
        raise Declined("The plan was not approved, so it was not carried out.")
    return tasks


def _parsed(run: Run, line: str) -> Task:
    line = re.sub(r"^\s*(?:\d+[.)]|[-*])\s+", "", line).strip()
    tool, _, task = line.partition(":")
    return Task(task.strip(), tool) if tool in run.toolbox.tools else Task(line, run.search_tool)


async def _carry_out(
    run: Run, task: Task, names: dict[str, str], is_referred_to: bool
) -> tuple[Step | None, Outcome]:
    turn, as_planned = run.turn, task
    task = replace(task, task=_REFERENCE.sub(lambda found: names.get(found[0], ""), task.task))
    is_first = not any(step.ok for step in turn.trajectory.steps)
    # Any other step may speak of "that person", so the model words its call.
    if task.tool == run.search_tool and (is_first or task != as_planned):
        arguments = {"query": task.task}
    else:
        hint, tool = f"Next step: {task.task} Use the names found so far.", run.toolbox.tools[task.tool]
        action = await run.next_action(turn.trajectory, [tool], thinking=False, may_finish=False, hint=hint)
        if action is None:
            return None, Outcome(task, "No usable call was written.", found=False)
        arguments = action.arguments
    step = await run.toolbox.explore(task.tool, arguments)
    is_new = step not in turn.trajectory.steps
    run.record(step)
    if not step.ok or step.output == []:
        return step, Outcome(task, step.observation, found=False)
    if step.tool not in LOOKUPS or not (is_referred_to or (is_new and turn.intent.shape == "fact")):
        return step, Outcome(task, one_line(step.observation, 300), found=True)
    sources = sources_of(step)
    if not (said := await reading.finding(turn, task.task, sources)):
        # A new plan is slow to write. It is worth it only where the next step cannot go on.
        return step, Outcome(task, one_line(step.observation, 300), found=not is_referred_to)
    name = await reading.name_in(turn, said, task.task, sources) if is_referred_to else ""
    return step, Outcome(task, said, found=True, name=name, checked=True)
