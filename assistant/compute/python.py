"""Model-written Python: found in a reply, approved by the user, run in the sandbox."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice
from assistant.privacy.gate import PrivacyGate
from assistant.text.plain import printable
from assistant.web.urls import short_names

if TYPE_CHECKING:
    from assistant.sandbox.execution import Functions
    from assistant.sandbox.sandbox import RunResult, Sandbox

_FENCED = re.compile(r"```[a-z0-9]*[ \t]*\n(.*?)(?:```|\Z)", re.DOTALL)


def extract_code(reply: str) -> str:
    fenced = _FENCED.search(reply)
    return (fenced[1] if fenced else reply).strip()


@dataclass
class Workspace:
    """The conversation's sandbox, with the files that the user attached. `sandbox` is None where code is off."""

    sandbox: "Callable[[], Sandbox] | None"
    files: Sequence[Path]
    gate: PrivacyGate
    emit: Emit

    @property
    def names(self) -> dict[Path, str]:
        """Where each file lies in the sandbox. Namesakes keep the folders that tell them apart."""
        files = {(file.parent.resolve() / file.name).as_uri(): file for file in self.files}
        return {files[url]: name.lstrip("/") for url, name in short_names([*files]).items()}

    async def run(self, code: str, functions: "Functions | None" = None) -> "RunResult":
        if self.sandbox is None:
            raise AssistantError("sandbox", "This needs Python, and running code is switched off here.")
        names = self.names
        result = await self.sandbox().run(
            code, files=[*names], names=names, functions=functions, emit=self.emit
        )
        for notice in result.notices:
            self.emit(Notice(notice))
        if self.files:
            self.gate.withhold(describe(result))
        return result


def describe(result: "RunResult") -> str:
    files = [f"Saved {file}" for file in result.files]
    shown = [result.stdout.rstrip(), result.result or "", result.error or "", *files]
    return printable("\n".join(filter(None, shown))) or "The code printed nothing."
