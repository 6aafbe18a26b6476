"""The `code` strategy: the model writes Python that calls the tools, which the host serves."""

import ast
from collections.abc import Awaitable, Callable
from typing import Any

from assistant.agents import prompts
from assistant.agents.run import Run
from assistant.compute import python
from assistant.core.answers import Draft
from assistant.core.approval import ApprovalRequest
from assistant.core.budget import BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.events import ToolCalled, ToolReturned
from assistant.core.intent import LOOKUPS
from assistant.core.trajectory import Step
from assistant.models.prompt import Part, shorten
from assistant.text.plain import printable
from assistant.tools.tool import Tool
from assistant.tools.toolbox import Declined, listing

_OUTPUT_TOKENS = 1500


async def solve(run: Run) -> Draft | None:
    toolbox = run.toolbox
    tools = [tool for tool in toolbox.tools.values() if tool.name != "python"]
    # Raised in a served call, these would only reach the sandboxed code, which could carry on.
    stops: list[Exception] = []
    functions = {tool.name: _served(run, tool, stops) for tool in tools}
    parts = [*_lesson(run, tools), run.question()]
    written: list[str] = []
    while True:
        reply = await run.model.write("code", [*run.opening, *parts], max_tokens=500, stop=["\n```\n"])
        code = python.extract_code(reply.text)
        if code in written or not _is_python(code):
            toolbox.notice_repeat()
            parts += _exchange(code, prompts.NEW_CODE)
            continue
        written.append(code)
        number, before = -len(written), len(run.turn.steps)
        run.emit(ToolCalled(number, "python", {"code": code}))
        if not (await run.turn.approve(ApprovalRequest("code", code))).granted:
            run.emit(ToolReturned(number, "python", "It was not run.", False, 0))
            raise Declined("The code was not approved, so it was not run.")
        result = await run.turn.workspace.run(code, functions)
        output = shorten(python.describe(result), _OUTPUT_TOKENS)
        run.emit(ToolReturned(number, "python", output, result.success, 0))
        if stops:
            raise stops[0]
        steps = run.turn.steps[before:]
        if any(map(toolbox.ends_run, steps)):
            return None
        if not steps:
            run.record.add(Step("python", {"code": code}, result.final or output, result, result.success))
        if result.final is not None:
            return None if _is_blind(run, result.final) else Draft(printable(result.final).strip())
        if steps and result.success and not (result.stdout or result.result):
            output = "\n".join(step.observation for step in steps)
        parts += _exchange(code, output)


def _served(run: Run, tool: Tool, stops: list[Exception]) -> Callable[..., Awaitable[Any]]:
    async def call(*values: Any, **keywords: Any) -> Any:
        if stops:
            raise AssistantError("tool", "The run has ended.")
        arguments = dict(zip(tool.arguments.model_fields, values, strict=False)) | keywords
        try:
            step = await run.toolbox.explore(tool.name, arguments)
        except (Declined, BudgetSpent) as stop:
            stops.append(stop)
            raise
        run.record.add(step)
        if not step.ok:
            raise AssistantError("tool", step.observation)
        return step.output if isinstance(step.output, str | int | float | dict) else step.observation

    return call


def _is_blind(run: Run, answer: str) -> bool:
    """Whether the answer was written before the model saw what was found, as in `final_answer(f"It is {found}")`."""
    lookups = [step for step in run.turn.steps if step.tool in LOOKUPS]
    return any(step.observation in answer for step in lookups)


def _lesson(run: Run, tools: list[Tool]) -> list[Part]:
    rules = prompts.CODE.format(tools=listing(tools))
    parts = [Part("tools", "user", f"{rules}\n\n{prompts.QUESTION}")]
    for thought, query, found in prompts.STEPS:
        parts += _exchange(f'# {thought}\nprint({run.search_tool}("{query}"))', found)
    return [*parts, _exchange(f'final_answer("{prompts.ANSWER}")', "")[0]]


def _exchange(code: str, output: str) -> list[Part]:
    return [
        Part("code", "assistant", f"```python\n{code}\n```"),
        Part("observation", "user", f"Output: {output}"),
    ]


def _is_python(code: str) -> bool:
    try:
        return any(isinstance(node, ast.Call | ast.Assign) for node in ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
