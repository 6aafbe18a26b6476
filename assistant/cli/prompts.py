"""Questions to the user, asked on the terminal even when input is piped."""

import asyncio
import os
import sys
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import click

from assistant.cli.piped import is_piped, read_chunk
from assistant.cli.reporter import Reporter
from assistant.core.approval import ASKED_EACH_TIME, EDITABLE, OPTIONAL, QUESTIONS, Approval, ApprovalRequest
from assistant.core.errors import UsageError
from assistant.core.events import Notice
from assistant.text.plain import printable

if TYPE_CHECKING:
    from assistant.setup.choices import Confirm


class Prompts:
    def __init__(self, report: Reporter, *, yes: bool) -> None:
        self._report = report
        self._yes = yes
        self._one_at_a_time = asyncio.Lock()

    @cached_property
    def _keyboard(self) -> int | None:
        if not sys.stderr.isatty():
            return None
        if sys.stdin and sys.stdin.isatty():
            return sys.stdin.fileno()
        try:
            return os.open("CONIN$" if os.name == "nt" else "/dev/tty", os.O_RDONLY) if is_piped() else None
        except OSError:
            return None

    @property
    def attended(self) -> bool:
        return not self._yes and self._keyboard is not None

    @property
    def confirmer(self) -> "Confirm | None":
        """What the first run asks before a download, or None when there is nobody to ask."""
        return self._confirm_download if self._yes or self._keyboard is not None else None

    async def _confirm_download(self, question: str) -> bool:
        self._report.log_progress = True  # a download of minutes should not look like a hang in a log
        return self._yes or await self._ask(f"{question} [Y/n]") in ("", "y", "yes")

    async def confirm(self, question: str) -> bool:
        """For what cannot be undone: no, unless the user says yes."""
        return self._yes or await self._ask(f"{question} [y/N]") in ("y", "yes")

    async def allow_replacing(self, output: Path) -> None:
        """Raises unless there is no such file, or the user gives it up."""
        if output.exists() and not await self.confirm(f"Replace {output}?"):
            if self._keyboard is None:
                raise UsageError(f"Replace {output}? Pass --yes to confirm.")
            raise UsageError(f"{output} was left as it is. Name another file.")

    async def approve(self, request: ApprovalRequest) -> Approval:
        unasked = self._yes or (request.kind == "outline" and self._keyboard is None)
        if not unasked and self._keyboard is None:
            self._report(
                Notice(f"There is no terminal to ask “{QUESTIONS[request.kind][0]}”. --yes approves.")
            )
            return Approval(granted=False)
        async with self._one_at_a_time:
            await asyncio.sleep(0.01)  # lets the events that led here be shown first
            with self._report.asking():
                self._report.say(_indented(request.text), "cyan")
                if request.optional:
                    return await self._choose(request)
                return Approval(granted=True) if unasked else await self._decide(request)

    async def _choose(self, request: ApprovalRequest) -> Approval:
        """For a request with optional things. --yes takes them all."""
        places = {str(at + 1): at for at in range(len(request.optional))}
        self._report.say("These still mention it, and go too:" if self._yes else OPTIONAL)
        for number, line in zip(places, request.optional, strict=True):
            self._report.say(_indented(f"{number}. {line}"))
        choices = "y: yes, and keep those; a: with all of them; 1 2…: with these; N: no"
        reply = "all" if self._yes else await self._ask(f"{QUESTIONS[request.kind][0]} [{choices}]") or ""
        numbers = list(places) if reply in ("a", "all") else reply.replace(",", " ").split()
        if numbers and all(number in places for number in numbers):
            return Approval(granted=True, ticked=frozenset(places[number] for number in numbers))
        return Approval(granted=reply in ("y", "yes"))

    async def _decide(self, request: ApprovalRequest) -> Approval:
        is_outline = request.kind == "outline"
        editable = request.kind in EDITABLE
        choices = ["Y: yes", "n: no"] if is_outline else ["y: yes", "N: no"]
        if request.kind not in ASKED_EACH_TIME:
            choices.append("a: always in this conversation")
        if editable:
            choices.append("e: edit")
        reply = await self._ask(f"{QUESTIONS[request.kind][0]} [{', '.join(choices)}]")
        if reply in ("e", "edit") and editable:
            edited = await self._edit(request.text)
            return Approval(granted=bool(edited), edited=edited or None)
        always = reply in ("a", "always") and request.kind not in ASKED_EACH_TIME
        return Approval(
            granted=always or reply in ("y", "yes") or (is_outline and reply == ""), always=always
        )

    async def _edit(self, plan: str) -> str:
        if os.environ.get("VISUAL") or os.environ.get("EDITOR"):
            edited = await asyncio.to_thread(click.edit, printable(plan) + "\n", require_save=False)
            return (edited or "").strip()
        self._report.say("Type it anew, one step or section a line. An empty line ends it.")
        steps: list[str] = []
        while step := await self._read_line(f"{len(steps) + 1}."):
            steps.append(step)
        return "\n".join(steps)

    async def _ask(self, question: str) -> str | None:
        reply = await self._read_line(question)
        return reply and reply.lower()

    async def _read_line(self, prompt: str) -> str | None:
        """None at the end of input, or when there is no terminal."""
        if self._keyboard is None:
            return None
        self._report.pause()
        print(printable(prompt), end=" ", file=sys.stderr, flush=True)
        line = b""
        try:
            line = await read_chunk(self._keyboard)
        finally:
            if not line.endswith(b"\n"):
                self._report.say("")
        return line.decode(sys.stderr.encoding, "replace").strip() if line else None


def _indented(text: str) -> str:
    return "\n".join(f"    {line}" for line in printable(text).splitlines())
