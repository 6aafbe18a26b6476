"""Words the router's tasks as tool calls, for a model that cannot call tools itself."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, create_model

from assistant.compute.python import extract_code
from assistant.compute.working import Working, as_expression
from assistant.core.budget import BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.events import Progress
from assistant.core.intent import Task
from assistant.core.trajectory import Call, Step
from assistant.formats.text import decode
from assistant.models.prompt import Part, as_json
from assistant.text.plain import fenced, one_line
from assistant.tools.toolbox import usage
from assistant.turn.turn import Turn

_NEXT_SEARCH = (
    "Do not answer yet. Say what the sources tell so far, in a few words. Then write one web search for what is "
    "still missing ({task}), with the names from the sources in it, or an empty one if nothing is missing."
)
_WORK_OUT = (
    'Begin with "Asked:" and say what is asked. Then work out just that, in a few short lines. Write each '
    "calculation as numbers and signs, with its result."
)
_COPY = (
    "Copy out the calculations that lead to what was asked, with numbers only. "
    'For dates, use days_between("2020-01-31", "2021-03-01").'
)
_PROGRAM = (
    "Write a short Python program for this, using {libraries}. Print the result. Reply with the code alone."
)
_HAS_PANDAS = "import importlib.util as _u; print(all(map(_u.find_spec, ['pandas', 'matplotlib'])))"
_CALL = "Give the arguments for {usage}: {description}\n{arguments}"
_AGAIN = "{error}\nCorrect it, and give the whole of it again."
_TRIES = 3


class NextSearch(BaseModel):
    known: str
    search: str


async def carry_out(tasks: Sequence[Task], turn: Turn) -> None:
    """In order, each with what has been found so far. A spent budget leaves the rest undone."""
    with suppress(BudgetSpent):
        fruitless: set[Task] = set()
        for task in tasks:
            word = {"web_search": _search, "calculator": _sum, "python": _program}.get(task.tool, _call)
            before = len(turn.steps)
            if task not in fruitless:
                await word(task, turn)
            if len(turn.steps) == before:
                fruitless.add(task)


async def _search(task: Task, turn: Turn) -> None:
    parts = _prompt(turn, _NEXT_SEARCH.format(task=task.text))
    reply = await turn.model.structured("step", parts, NextSearch, max_tokens=150)
    if reply and reply.search.strip() and reply.search not in turn.gatherer.queries:
        await turn.take([Call(task.tool, {"query": reply.search})])


async def _sum(task: Task, turn: Turn) -> None:
    """A small model picks the right sum in prose, so it works there first, and its arithmetic is then redone."""
    turn.emit(Progress("Working it out"))
    parts = _prompt(turn, _WORK_OUT)
    given, prose = parts[-1].text, await turn.model.write("working", parts, max_tokens=260)
    parts += [Part("working", "assistant", prose.text), Part("request", "user", _COPY)]
    for _ in range(_TRIES - 1):
        if not (working := await turn.model.structured("expression", parts, Working, max_tokens=250)):
            return
        arguments = {"expression": as_expression(working.calculations, given), "what": task.text}
        [step] = await turn.take([Call(task.tool, arguments)])
        if step.ok:
            return
        parts += _correction(working.model_dump_json(), step)


async def _program(task: Task, turn: Turn) -> None:
    turn.emit(Progress("Starting the sandbox"))
    has_pandas = "True" in (await turn.workspace.run(_HAS_PANDAS)).stdout
    libraries = (
        "pandas; save any chart with plt.savefig" if has_pandas else "only the standard library (no pandas)"
    )
    previews = [_preview(file, name) for file, name in turn.workspace.names.items()]
    parts = _prompt(turn, "\n".join([*previews, _PROGRAM.format(libraries=libraries)]))
    for _ in range(_TRIES):
        turn.emit(Progress("Writing Python"))
        code = extract_code((await turn.model.write("code", parts, max_tokens=600, stop=["\n```\n"])).text)
        [step] = await turn.take([Call(task.tool, {"code": code})])
        if step.ok:
            return
        parts += _correction(fenced(code, "python"), step)


async def _call(task: Task, turn: Turn) -> None:
    """An error often names the right argument, so a tool that only reads gets a second try."""
    tool = turn.toolbox.tools[task.tool]
    described = {
        f.alias or name: f.description for name, f in tool.arguments.model_fields.items() if f.description
    }
    notes = "\n".join(f"{name}: {one_line(text, 100)}" for name, text in described.items())
    parts = _prompt(
        turn, _CALL.format(usage=usage(tool), description=tool.description, arguments=notes).strip()
    )
    shape = create_model("ToolCall", arguments=(tool.arguments, ...))
    for _ in range(2 if tool.effect == "read" else 1):
        if (reply := await turn.model.structured("tool", parts, shape, max_tokens=600)) is None:
            raise AssistantError(
                "model", "The model could not write the tool's call. Say more exactly what to do."
            )
        call = reply.model_dump(mode="json", exclude_unset=True)
        [step] = await turn.take([Call(tool.name, call["arguments"])])
        if step.ok:
            return
        parts += _correction(as_json(call), step)


def _prompt(turn: Turn, instruction: str) -> list[Part]:
    """It begins as the writer's will, so the server reads the sources only once."""
    return [*turn.writer.opening(), turn.writer.request(turn.message.text, turn.sources_shown(), instruction)]


def _correction(attempt: str, failed: Step) -> list[Part]:
    return [
        Part("attempt", "assistant", attempt),
        Part("error", "user", _AGAIN.format(error=failed.observation)),
    ]


def _preview(file: Path, name: str) -> str:
    with file.open("rb") as stream:
        head = stream.read(4096)
    try:
        lines = [one_line(line, 200) for line in decode(head).splitlines()[:4]]
    except AssistantError:
        lines = ["(binary data)"]
    return "\n".join([f'The file "{name}" is in the working folder. It begins:', *lines])
