"""The compute route: the model writes an expression or a program, and the result is computed, never guessed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from assistant.compute.calculator import bare_expression, calculate
from assistant.compute.python import Workspace, describe, extract_code
from assistant.compute.working import Working, as_expression
from assistant.core.answers import Draft
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Progress, ToolCalled, ToolReturned
from assistant.core.intent import Attached, Intent
from assistant.core.timing import timed
from assistant.core.trajectory import Record, Step
from assistant.formats.text import decode
from assistant.models.model import Model
from assistant.models.prompt import Part
from assistant.prompts import computing as prompts
from assistant.text.plain import fenced, one_line

RETRIES = 2
_HAS_PANDAS = "import importlib.util as _u; print(all(map(_u.find_spec, ['pandas', 'matplotlib'])))"


@dataclass
class Solver:
    model: Model
    opening: Sequence[Part]
    workspace: Workspace
    record: Record
    emit: Emit

    async def solve(self, intent: Intent, attached: Attached) -> Draft:
        with timed("compute", self.emit):
            if intent.program or attached.files:
                return await self._with_python(intent.question)
            if expression := bare_expression(intent.question):
                return self._calculated(expression)
            return await self._with_calculator(intent.question, attached.piped)

    def _calculated(self, expression: str) -> Draft:
        arguments = {"expression": expression}
        result = calculate(expression)
        self.emit(ToolCalled(0, "calculator", arguments))
        self.emit(ToolReturned(0, "calculator", result, True, 0))
        self.record.add(Step("calculator", arguments, result, result))
        return Draft(f"`{expression}` = **{result}**")

    async def _with_calculator(self, question: str, piped: str) -> Draft:
        problem = f"{piped}\n{question}".strip()
        parts = [*self.opening, Part("message", "user", prompts.SOLVE.format(problem=problem))]
        self.emit(Progress("Working it out"))
        reasoning = await self.model.write("working", parts, max_tokens=220)
        parts += [Part("working", "assistant", reasoning.text), Part("request", "user", prompts.COPY)]
        for _ in range(RETRIES):
            if not (working := await self.model.structured("expression", parts, Working, max_tokens=250)):
                break
            try:
                return self._calculated(as_expression(working.calculations, problem))
            except AssistantError as error:
                parts.append(Part("attempt", "assistant", working.model_dump_json()))
                parts.append(Part("error", "user", prompts.COPY_AGAIN.format(error=error.message)))
        try:
            return await self._with_python(question)
        except AssistantError as error:
            if error.code != "sandbox":
                raise
            raise AssistantError(
                "calculator", "No sum could be made of this. Write it out, such as 17% * 2340."
            ) from None

    async def _with_python(self, task: str) -> Draft:
        self.emit(Progress("Starting the sandbox"))
        has_pandas = "True" in (await self.workspace.run(_HAS_PANDAS)).stdout
        libraries = prompts.WITH_PANDAS if has_pandas else prompts.WITHOUT_PANDAS
        request = [
            *map(_preview, self.workspace.files),
            prompts.PROGRAM.format(task=task, libraries=libraries),
        ]
        parts = [*self.opening, Part("request", "user", "\n".join(request))]
        for attempt in range(RETRIES + 1):
            self.emit(Progress("Writing Python"))
            reply = await self.model.write("code", parts, max_tokens=600, stop=["\n```\n"])
            code = extract_code(reply.text)
            shown = f"```python\n{code}\n```"
            self.emit(ToolCalled(attempt, "python", {"code": code}))
            result = await self.workspace.run_approved(code)
            outcome = describe(result) if result else "The user did not approve this code."
            worked = bool(
                result and result.success and (result.stdout.strip() or result.result or result.files)
            )
            self.emit(ToolReturned(attempt, "python", outcome, worked, 0))
            self.record.add(Step("python", {"code": code}, outcome, result, worked))
            if result is None:
                return Draft(
                    f"This code was not approved, so it was not run. `--yes` approves it.\n\n{shown}",
                    "declined",
                )
            if worked:
                return Draft(f"{fenced(outcome)}\n\nComputed with:\n\n{shown}")
            parts.append(Part("attempt", "assistant", shown))
            parts.append(Part("error", "user", prompts.PROGRAM_AGAIN.format(error=outcome[-600:])))
        return Draft(
            f"The code failed {RETRIES + 1} times. The last try:\n\n{shown}\n\n{fenced(outcome)}",
            "limited",
        )


def _preview(file: Path) -> str:
    with file.open("rb") as stream:
        head = stream.read(4096)
    try:
        lines = [one_line(line, 200) for line in decode(head).splitlines()[:4]]
    except AssistantError:
        lines = ["(binary data)"]
    return "\n".join([prompts.FILE.format(name=file.name), *lines])
