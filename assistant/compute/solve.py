"""The compute route: the model writes an expression or a program, and the result is computed, never guessed."""

import re
from pathlib import Path

from assistant.compute.calculator import bare_expression, calculate
from assistant.compute.python import describe, extract_code, run_approved
from assistant.compute.working import COPY, Working, as_expression, request
from assistant.core.answers import Draft
from assistant.core.errors import AssistantError
from assistant.core.events import Notice, Progress, ToolCalled, ToolReturned
from assistant.core.timing import timed
from assistant.core.trajectory import Step
from assistant.formats.text import decode
from assistant.models.prompt import Part
from assistant.text.plain import one_line
from assistant.turn.state import Turn

RETRIES = 2
_HAS_PANDAS = "import importlib.util as _u; print(all(map(_u.find_spec, ['pandas', 'matplotlib'])))"


async def compute(turn: Turn) -> Draft:
    with timed("compute", turn.emit):
        if turn.intent.program or turn.message.attached.files:
            return await _with_python(turn)
        if expression := bare_expression(turn.question):
            return _calculated(turn, expression)
        return await _with_calculator(turn)


def _calculated(turn: Turn, expression: str) -> Draft:
    arguments = {"expression": expression}
    result = calculate(expression)
    turn.emit(ToolCalled(0, "calculator", arguments))
    turn.emit(ToolReturned(0, "calculator", result, True, 0))
    turn.trajectory = turn.trajectory.then(Step("calculator", arguments, result, result))
    return Draft(f"`{expression}` = **{result}**")


async def _with_calculator(turn: Turn) -> Draft:
    problem = "\n".join([turn.message.attached.piped, turn.question]).strip()
    parts = turn.prompt(request(problem))
    turn.emit(Progress("Working it out"))
    reasoning = await turn.model.write("working", parts, max_tokens=220)
    parts += [Part("working", "assistant", reasoning.text), COPY]
    for _ in range(RETRIES):
        if not (working := await turn.model.structured("expression", parts, Working, max_tokens=250)):
            break
        try:
            return _calculated(turn, as_expression(working.calculations, problem))
        except AssistantError as error:
            parts.append(Part("attempt", "assistant", working.model_dump_json()))
            parts.append(Part("error", "user", f"{error.message} Give them again, solved for any unknown."))
    try:
        return await _with_python(turn)
    except AssistantError as error:
        if error.code != "sandbox":
            raise
        raise AssistantError(
            "calculator", "No sum could be made of this. Write it out, such as 17% * 2340."
        ) from None


async def _with_python(turn: Turn) -> Draft:
    if turn.sandbox is None:
        raise AssistantError("sandbox", "This needs Python, and running code is switched off here.")
    turn.emit(Progress("Starting the sandbox"))
    probe = await turn.sandbox().run(_HAS_PANDAS, emit=turn.emit)
    for notice in probe.notices:
        turn.emit(Notice(notice))
    parts = turn.prompt(Part("request", "user", _program_request(turn, "True" in probe.stdout)))
    for attempt in range(RETRIES + 1):
        turn.emit(Progress("Writing Python"))
        reply = await turn.model.write("code", parts, max_tokens=600, stop=["\n```\n"])
        code = extract_code(reply.text)
        shown = f"```python\n{code}\n```"
        turn.emit(ToolCalled(attempt, "python", {"code": code}))
        result = await run_approved(turn, code)
        outcome = describe(result) if result else "The user did not approve this code."
        worked = bool(result and result.success and (result.stdout.strip() or result.result or result.files))
        turn.emit(ToolReturned(attempt, "python", outcome, worked, 0))
        turn.trajectory = turn.trajectory.then(Step("python", {"code": code}, outcome, result, worked))
        if result is None:
            return Draft(
                f"This code was not approved, so it was not run. `--yes` approves it.\n\n{shown}", "declined"
            )
        if worked:
            return Draft(f"{_as_markdown(outcome)}\n\nComputed with:\n\n{shown}")
        parts.append(Part("attempt", "assistant", shown))
        parts.append(Part("error", "user", f"{outcome[-600:]}\nWrite the whole program again, corrected."))
    return Draft(
        f"The code failed {RETRIES + 1} times. The last try:\n\n{shown}\n\n{_as_markdown(outcome)}", "limited"
    )


def _program_request(turn: Turn, has_pandas: bool) -> str:
    tools = (
        "pandas; save any chart with plt.savefig" if has_pandas else "only the standard library (no pandas)"
    )
    return "\n".join(
        [
            *map(_preview, turn.files),
            f"Task: {turn.question}",
            f"Write a short Python program for this, using {tools}. Print the result. Reply with the code alone.",
        ]
    )


def _preview(file: Path) -> str:
    with file.open("rb") as stream:
        head = stream.read(4096)
    try:
        lines = [one_line(line, 200) for line in decode(head).splitlines()[:4]]
    except AssistantError:
        lines = ["(binary data)"]
    return "\n".join([f'The file "{file.name}" is in the working folder. It begins:', *lines])


def _as_markdown(output: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", output)), default=0))
    return f"{fence}text\n{output}\n{fence}"
