"""The one place where tools are called: validated, approved, timed, and their results made sources."""

import asyncio
import itertools
import json
import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from assistant.core.answers import Answer, Source
from assistant.core.approval import ApprovalRequest, Approver
from assistant.core.budget import Budget, BudgetSpent
from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.core.events import Progress, ToolCalled, ToolReturned
from assistant.core.intent import LOOKUPS
from assistant.core.trajectory import Call, Step
from assistant.retrieve.gatherer import Gatherer, passages_of
from assistant.store.database import now
from assistant.store.failures import FATAL
from assistant.text.plain import fenced, one_line, printable
from assistant.tools.tool import Tool, call_either

# No tool of the user's may have one of these names. One that has another built-in tool's name replaces it.
RESERVED = frozenset(
    {"web_search", "read_page", "search_library", "recall_memory", "calculator", "python", "final_answer"}
)
# A model that has gone round in a circle twice will not leave it.
_MOST_REPEATS = 2
_CALLS_PER_MODEL_CALL = 4

# What a call gave: sources, and lines that are for the model alone.
Findings = list[Source | str]


class Declined(Exception):
    """The user refused something that the run needed."""


class Toolbox:
    def __init__(
        self,
        built_in: Sequence[Tool],
        custom: Sequence[Tool],
        gatherer: Gatherer,
        approve: Approver,
        budget: Budget,
        question: str,
        *,
        detailed: bool,
    ) -> None:
        """A long result is cut down to what bears on the `question`. `detailed` is for `Evidence.render`."""
        self.tools = {tool.name: tool for tool in (*built_in, *custom)}
        self.custom, self.detailed = custom, detailed
        self.withdrawn: set[str] = set()
        self._gatherer, self._approve, self._emit = gatherer, approve, gatherer.emit
        self._budget, self._question = budget, question
        self._ids = itertools.count(1)
        self._results: dict[str, asyncio.Task[Step]] = {}
        self._findings: dict[str, Findings] = {}
        self._repeats = 0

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

    async def call_all(self, calls: Sequence[Call]) -> list[Step]:
        """At once, with the results in the order of the calls."""
        tasks = [asyncio.create_task(self.call(call.tool, call.arguments)) for call in calls]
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

    def findings(self, steps: Sequence[Step]) -> Findings:
        found = (self._findings.get(signature(step.tool, step.arguments), []) for step in steps)
        return list(dict.fromkeys(itertools.chain(*found)))

    def render(self, findings: Findings) -> str:
        sources = [item for item in findings if isinstance(item, Source)]
        text = self._gatherer.evidence.render(sources, detailed=self.detailed)
        return "\n\n".join([text, *(item for item in findings if isinstance(item, str))]).strip()

    async def _announced(self, name: str, arguments: dict[str, Any] | str) -> Step:
        number, began = next(self._ids), time.monotonic()
        shown = arguments if isinstance(arguments, dict) else {"input": arguments}
        self._emit(ToolCalled(number, name, shown))
        try:
            output = await self._run(name, arguments)
            findings, observation = await self._observed(self.tools[name], shown, output)
        except (Declined, BudgetSpent):
            self._emit(ToolReturned(number, name, "It was not run.", False, 0))
            raise
        except Exception as error:  # A tool may raise anything, and the model can often work around it.
            if isinstance(error, AssistantError) and error.code in FATAL:
                raise
            reason = (
                error.message if isinstance(error, AssistantError) else f"{type(error).__name__}: {error}"
            )
            output, observation = error, f"Error: {one_line(reason, 1500)}"
            findings = [f"{name} failed. {observation}"]
        ok = not isinstance(output, Exception)
        self._findings[signature(name, shown)] = findings
        self._emit(ToolReturned(number, name, observation, ok, time.monotonic() - began))
        self._emit(Progress("Thinking"))
        return Step(name, shown, observation, output, ok)

    async def _observed(self, tool: Tool, arguments: dict[str, Any], output: Any) -> tuple[Findings, str]:
        """A result as sources that can be cited, and as the text that the model is shown."""
        gatherer, is_built_in = self._gatherer, tool not in self.custom
        findings: Findings
        if is_built_in and isinstance(output, Answer):
            findings = [*gatherer.admit([s for s in output.sources if s.origin == "computed"])]
            return findings, self.render(findings) or output.answer
        if is_built_in and tool.name in LOOKUPS:
            return output, self.render(output) or "Nothing new was found."
        text = printable(str(tool.format_output(output))).strip()
        title = one_line(f"{tool.name}({', '.join(map(str, arguments.values()))})", 140)
        if len(text) > gatherer.characters:
            findings = [
                *await gatherer.read(await passages_of(Document(tool.url, title, text)), self._question)
            ]
            return findings, self.render(findings)
        if is_built_in and tool.name == "calculator":
            label = one_line(arguments.get("what") or "Calculation", 140)
            source = Source(0, tool.url, label, f"{arguments['expression']} = {text}", origin="computed")
        else:
            source = Source(0, tool.url, title, text, retrieved=now(), origin="document")
        if not is_built_in:  # It may name someone, so a query with its words is screened.
            gatherer.gate.note_said(text)
        keep = gatherer.admit if tool.is_private else gatherer.evidence.keep
        return [*keep([source] if text else [])], text

    async def _run(self, name: str, arguments: dict[str, Any] | str) -> Any:
        if name not in (offered := [name for name in self.tools if name not in self.withdrawn]):
            raise AssistantError("tool", f"There is no tool {name}. The tools are: {', '.join(offered)}.")
        tool = self.tools[name]
        try:
            valid = dict(tool.arguments.model_validate(arguments))
        except ValidationError as error:
            problems = "; ".join(f"{'.'.join(map(str, p['loc']))} {p['msg']}".strip() for p in error.errors())
            raise AssistantError("tool", f"Bad arguments ({problems}). Use {usage(tool)}.") from None
        call = f"{name}({json.dumps(arguments, ensure_ascii=False)})"
        # There is no telling where a custom tool sends its arguments.
        if tool in self.custom and (private := self._gatherer.gate.private_words(_values(arguments))):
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
                refusal = f"The call of {name} was not approved, so it was not run."
                raise Declined(f"{refusal}\n\n{fenced(valid['code'], 'python')}" if is_code else refusal)
        try:
            async with asyncio.timeout(tool.timeout if tool.timeout < math.inf else None):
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


def declaration(tool: Tool) -> dict[str, Any]:
    """The tool as the OpenAI API offers it to a model."""
    schema = tool.arguments.model_json_schema()
    schema.pop("title", None)
    for argument in schema.get("properties", {}).values():
        argument.pop("title", None)
    function = {"name": tool.name, "description": tool.description, "parameters": schema}
    return {"type": "function", "function": function}


def listing(tools: Iterable[Tool]) -> str:
    """A plain list: given JSON schemas, small models echo them back as arguments."""
    return "\n".join(f"- {usage(tool)}: {one_line(tool.description, 300)}" for tool in tools)
