"""The `tools` strategy: the model's own function calling, in a loop."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from assistant.agents import react
from assistant.agents.run import Run
from assistant.core.answers import Draft
from assistant.core.budget import BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.trajectory import Step, tool_call
from assistant.models.prompt import Part
from assistant.prompts import agents as prompts
from assistant.tools.builtin import NAMES
from assistant.tools.tool import Tool
from assistant.tools.toolbox import listing, signature


async def solve(run: Run) -> Draft:
    if run.model.profile.tools:
        try:
            return await _native(run)
        except AssistantError as error:
            if error.code != "no_tools":
                raise
    return await react.solve(run, thinking=False)


async def _native(run: Run) -> Draft:
    toolbox = run.toolbox
    offered = [_declaration(tool) for tool in toolbox.tools.values()]
    parts = [Part("example", "user", prompts.QUESTION)]
    for _, query, found in prompts.STEPS:
        parts += _exchange([Step(run.search_tool, {"query": query}, found)], len(parts))
    parts += [Part("example", "assistant", prompts.ANSWER), run.question()]
    # Tools change the server's cached prefix anyway, and the router's examples would only mislead here.
    system, *conversation = (part for part in run.opening if part.name != "worked examples")
    listed = prompts.TOOLS_AGAIN.format(tools=listing(list(toolbox.tools.values())))
    opening = [replace(system, text=f"{system.text}\n{listed}"), *conversation]
    while True:
        reply = await run.model.write("step", [*opening, *parts], max_tokens=500, tools=offered)
        calls = list({signature(c.name, c.arguments): (c.name, c.arguments) for c in reply.calls}.values())
        must_look = run.intent.queries and not run.steps and toolbox.tools.keys() <= NAMES
        if not calls and must_look:
            calls = [(run.search_tool, {"query": run.intent.queries[0]})]
        if not calls:
            if reply.finish != "stop" or not reply.text or reply.text.startswith(("{", "<tool_call>")):
                raise BudgetSpent("a reply that could not be understood")
            return run.answer(reply.text)
        steps = await toolbox.call_all(calls)
        run.record.add(*steps)
        if last := next(filter(toolbox.ends_run, steps), None):
            return run.ended_by(last)
        parts += _exchange(steps, len(parts))


def _declaration(tool: Tool) -> dict[str, Any]:
    schema = tool.arguments.model_json_schema()
    return {
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": schema},
    }


def _exchange(steps: Sequence[Step], first_id: int) -> list[Part]:
    calls = [tool_call(step, number) for number, step in enumerate(steps, first_id)]
    results = [
        Part("observation", "tool", step.observation, extra={"tool_call_id": call["id"]})
        for step, call in zip(steps, calls, strict=True)
    ]
    return [Part("action", "assistant", "", extra={"tool_calls": calls}), *results]
