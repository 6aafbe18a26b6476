"""The one place where tools are called: validated, approved, timed, trimmed and remembered."""

import asyncio
import itertools
import json
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from assistant.core.approval import ApprovalRequest, Approver
from assistant.core.budget import Budget, BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Progress, ToolCalled, ToolReturned
from assistant.core.trajectory import Step
from assistant.privacy.gate import PrivacyGate
from assistant.text.plain import one_line, printable
from assistant.tools.tool import Tool, call_either

# A model that has gone round in a circle twice will not leave it.
_MOST_REPEATS = 2
_CALLS_PER_MODEL_CALL = 4


class Declined(Exception):
    """The user refused something that the run needed."""


class Toolbox:
    def __init__(
        self,
        built_in: Sequence[Tool],
        custom: Sequence[Tool],
        gate: PrivacyGate,
        approve: Approver,
        emit: Emit,
        budget: Budget,
        room: int,
    ) -> None:
        """`room` is the characters of a result that the model is shown."""
        self.tools = {tool.name: tool for tool in (*custom, *built_in)}
        self._custom = custom
        self._gate, self._approve, self._emit = gate, approve, emit
        self._budget, self._room = budget, room
        self._ids = itertools.count(1)
        self._results: dict[str, asyncio.Task[Step]] = {}
        self._repeats = 0

    @property
    def harmless(self) -> list[Tool]:
        return [tool for tool in self.tools.values() if tool.effect == "read"]

    def ends_run(self, step: Step) -> bool:
        return step.ok and self.tools[step.tool].ends_run

    async def call(self, name: str, arguments: dict[str, Any] | str, thought: str = "") -> Step:
        """A call that the model means. Repeating one is pointed out, and soon ends the run."""
        key = signature(name, arguments)
        if key not in self._results:
            return replace(await self.explore(name, arguments), thought=thought)
        self.notice_repeat()
        step = await self.explore(name, arguments)
        reminder = "You already made this call. Use its result, or try something else."
        return replace(step, thought=thought, observation=f"{step.observation}\n{reminder}")

    async def call_all(self, calls: Sequence[tuple[str, dict[str, Any] | str]]) -> list[Step]:
        """At once, with the results in the order of the calls."""
        tasks = [asyncio.create_task(self.call(name, arguments)) for name, arguments in calls]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def explore(self, name: str, arguments: dict[str, Any] | str) -> Step:
        """A call that may be one of several alternatives. An identical call is answered from the first."""
        key = signature(name, arguments)
        if key not in self._results:
            if len(self._results) >= (most := _CALLS_PER_MODEL_CALL * self._budget.calls):
                raise BudgetSpent(f"the limit of {most} tool calls")
            self._results[key] = asyncio.create_task(self._announced(name, arguments))
        return await self._results[key]

    def notice_repeat(self) -> None:
        self._repeats += 1
        if self._repeats >= _MOST_REPEATS:
            raise BudgetSpent("a model that kept repeating itself")

    async def _announced(self, name: str, arguments: dict[str, Any] | str) -> Step:
        number, began = next(self._ids), time.monotonic()
        shown = arguments if isinstance(arguments, dict) else {"input": arguments}
        self._emit(ToolCalled(number, name, shown))
        output = None
        try:
            output = await self._run(name, arguments)
            text, ok = str(self.tools[name].format_output(output)), True
            if self.tools[name].is_private:
                self._gate.withhold(text)
        except (Declined, BudgetSpent):
            self._emit(ToolReturned(number, name, "It was not run.", False, 0))
            raise
        except Exception as error:  # A tool may raise anything, and the model can often work around it.
            reason = (
                error.message if isinstance(error, AssistantError) else f"{type(error).__name__}: {error}"
            )
            text, ok = f"Error: {reason}", False
        observation = self.trimmed(text)
        self._emit(ToolReturned(number, name, observation, ok, time.monotonic() - began))
        self._emit(Progress("Thinking"))
        return Step(name, shown, observation, output, ok)

    def trimmed(self, text: str) -> str:
        text, room = printable(text).strip(), self._room
        return text if len(text) <= room else f"{text[:room]}… ({len(text) - room:,} more characters)"

    async def _run(self, name: str, arguments: dict[str, Any] | str) -> Any:
        if name not in self.tools:
            raise AssistantError("tool", f"There is no tool {name}. The tools are: {', '.join(self.tools)}.")
        tool = self.tools[name]
        try:
            valid = dict(tool.arguments.model_validate(arguments))
        except ValidationError as error:
            problems = "; ".join(f"{'.'.join(map(str, p['loc']))} {p['msg']}".strip() for p in error.errors())
            raise AssistantError("tool", f"Bad arguments ({problems}). Use {usage(tool)}.") from None
        call = f"{name}({json.dumps(arguments, ensure_ascii=False)})"
        # There is no telling where a custom tool sends its arguments.
        if tool in self._custom and (private := self._gate.private_words(_values(arguments))):
            asking = f"{call}\nThis hands the tool words from your private text: {' '.join(private)}"
            if not (await self._approve(ApprovalRequest("tool", asking, f"private {name}"))).granted:
                raise AssistantError(
                    "private", "The call holds words from the user's private text. Leave them out."
                )
        elif tool.needs_approval:
            is_code = tool.effect == "execute" and list(valid) == ["code"]
            request = (
                ApprovalRequest("code", valid["code"]) if is_code else ApprovalRequest("tool", call, name)
            )
            if not (await self._approve(request)).granted:
                raise Declined(f"The call of {name} was not approved, so it was not run.")
        try:
            async with asyncio.timeout(tool.timeout):
                return await call_either(tool.run, **valid)
        except TimeoutError:
            raise AssistantError("tool", f"{name} gave no result in {tool.timeout:g} seconds.") from None


def _values(argument: Any) -> str:
    """The text in a call's arguments, however they are nested."""
    inner = argument.values() if isinstance(argument, dict) else argument
    return " ".join(map(_values, inner)) if isinstance(argument, dict | list) else str(argument)


def signature(name: str, arguments: dict[str, Any] | str) -> str:
    return json.dumps([name, arguments], sort_keys=True, default=str)


def usage(tool: Tool) -> str:
    names = (field.alias or name for name, field in tool.arguments.model_fields.items())
    return f"{tool.name}({', '.join(names)})"


def listing(tools: Sequence[Tool]) -> str:
    """A plain list: given JSON schemas, small models echo them back as arguments."""
    return "\n".join(f"- {usage(tool)}: {one_line(tool.description, 300)}" for tool in tools)
