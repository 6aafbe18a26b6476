"""One run of one command: its flags, what it has opened, its output and its interruption."""

import asyncio
import json
import logging
import signal
import sys
import warnings
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assistant.cli.prompts import Prompts
from assistant.cli.reporter import Reporter
from assistant.cli.sources import plain_sources, verdict_lines
from assistant.config import Settings, load_settings
from assistant.core.answers import Answer, Claim, Source, worth_listing
from assistant.core.approval import Approval, ApprovalRequest
from assistant.core.errors import UsageError
from assistant.core.events import Emit
from assistant.core.timing import timed
from assistant.core.wording import unmarked_doubts
from assistant.text.plain import one_line, printable

if TYPE_CHECKING:
    from assistant.app.erasing import Erasure
    from assistant.app.services import Services
    from assistant.app.values import Imported

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_MENTIONS_SHOWN = 20


@dataclass
class Invocation:
    json: bool
    yes: bool
    offline: bool
    model: str | None
    home: Path | None
    incognito: bool
    verbose: bool

    def __post_init__(self) -> None:
        self.on_terminal = sys.stdout.isatty() and not self.json
        self.report = Reporter(verbose=self.verbose, drafts=self.on_terminal)
        self.prompts = Prompts(self.report, yes=self.yes)
        # What the first Ctrl+C does instead of cancelling the whole command.
        self.on_interrupt: Callable[[], None] | None = None
        self.opened = AsyncExitStack()  # Closed when the command ends.

    @cached_property
    def settings(self) -> Settings:
        return load_settings(home=self.home, model=self.model, offline=self.offline or None)

    @cached_property
    def services(self) -> "Services":
        """The assistant's parts, with no model server made ready."""
        return self._open(self.settings)

    async def with_models(
        self, *, chat: bool = False, reranker: bool = False, downloads: bool = True, emit: Emit | None = None
    ) -> "Services":
        """The parts, with their models made ready. Memory works without any, so its commands offer no `downloads`."""
        from assistant.setup.first_run import ready

        prepared = ready(
            self.settings,
            confirm=self.prompts.confirmer if downloads else None,
            emit=emit or self.report,
            chat=chat,
            reranker=reranker,
            save_choices=downloads and not self.yes and not self.incognito,
        )
        with timed("start", self.report):
            return self._open(await self.opened.enter_async_context(prepared))

    def _open(self, settings: Settings) -> "Services":
        from assistant.app.services import Services

        services = Services(settings, incognito=self.incognito)
        self.opened.push_async_callback(services.aclose)
        return services

    def refuse_incognito(self) -> None:
        if self.incognito:
            raise UsageError("This command changes what is saved, so it cannot run with --incognito.")

    def result(self, data: Any, text: str) -> None:
        """Print `data` under --json, and `text` otherwise."""
        self.report.pause()
        output = json.dumps(data, ensure_ascii=False) if self.json else text
        if self.json:  # JSON escapes most control characters by itself; these are the rest
            output = output.translate({code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)})
        elif not (output := printable(output).rstrip("\n")):
            return
        with suppress(BrokenPipeError):  # `| head` has seen enough
            print(output, flush=True)

    def remark(self, text: str) -> None:
        """Tell a person what the result under --json says by itself."""
        if not self.json:
            self.report.say(text)

    def listing(self, items: Sequence[dict[str, Any]], lines: Sequence[str], empty: str) -> None:
        self.result({"items": items}, "\n".join(lines))
        if not items:
            self.remark(empty)

    def taken_in(self, verb: str, failed: Sequence[tuple[str, str]], data: dict[str, Any], text: str) -> int:
        """The result and the status of adding several things, of which some may have failed."""
        for target, reason in failed:
            self.report.say(one_line(f"Could not {verb} {target}: {reason}", 1000), "yellow")
        self.result(data | {"failed": [{"target": target, "reason": why} for target, why in failed]}, text)
        return 1 if failed else 0

    def imported(self, report: "Imported") -> int:
        text = f"Added {report.added:,}, unchanged {report.unchanged:,}, failed {len(report.failed):,}."
        return self.taken_in(
            "import", report.failed, {"added": report.added, "unchanged": report.unchanged}, text
        )

    def answer(self, data: Any, answer: Answer) -> None:
        self.cited(data, answer.answer, worth_listing(answer), claims=answer.claims)

    def cited(
        self,
        data: Any,
        markdown: str,
        sources: Sequence[Source] = (),
        quote: bool = False,
        *,
        claims: Sequence[Claim] = (),
        verdicts: bool = False,
    ) -> None:
        """Like `result`, for Markdown and its sources, which a terminal gets formatted and clickable.

        A terminal also gets the quotes and verdicts of `claims`; a pipe only with `verdicts`, or in place of marks.
        """
        if self.on_terminal:
            from assistant.cli.terminal import print_cited

            self.report.pause()
            print_cited(markdown, sources, quote, claims)
        else:
            doubted = claims if verdicts or unmarked_doubts(claims, markdown) else ()
            parts = [
                markdown,
                plain_sources(sources, quote, doubted),
                "\n".join(verdict_lines(doubted, markdown)),
            ]
            self.result(data, "\n\n".join(filter(None, parts)))

    async def erase(self, erasure: "Erasure", *, is_exact: bool = True, yes_ticks: bool = True) -> None:
        """A program is taken at its word if what it named `is_exact`. With `yes_ticks`, --yes deletes the mentions too."""

        async def approve(request: ApprovalRequest) -> Approval:
            if self.prompts.attended or (self.yes and yes_ticks):
                return await self.prompts.approve(request)
            if not (is_exact or self.yes):
                self.report.say(request.text)
                raise UsageError("Erase all of this? Pass --yes to confirm.")
            return Approval(granted=True)

        erased = await self.services.eraser.erase(erasure, approve)
        if erased.kept and not self.prompts.attended:
            self.report.say("These still mention it, and were kept:")
            for mention in erased.kept[:_MENTIONS_SHOWN]:
                self.report.say(f"  {mention.conversation or mention.id}  {mention.line}")
        lines = [f"Deleted {id}: {one_line(name)}" for id, name in erased.names.items()]
        self.result(erased.to_json(), "\n".join([*lines, *erased.remarks]) or erased.summary)

    def run(self, work: Awaitable[int | None]) -> int:
        """Not asyncio.run, which would wait for abandoned threads before returning."""
        if not self.verbose:  # libraries' own warnings mean nothing to the user
            logging.getLogger().addHandler(logging.NullHandler())
            warnings.simplefilter("ignore")
        loop = asyncio.new_event_loop()
        task = loop.create_task(self._closing(work))
        interrupted = False

        def interrupt(*_: object) -> None:
            nonlocal interrupted
            if interrupted:
                raise KeyboardInterrupt
            interrupted = True
            loop.call_soon_threadsafe(self.on_interrupt or task.cancel)

        # A signal that our parent ignores, as nohup does, stays ignored.
        heeded = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
        previous = {number: signal.signal(number, interrupt) for number in heeded}
        try:
            with timed("total", self.report):
                status = loop.run_until_complete(task)
            loop.run_until_complete(loop.shutdown_asyncgens())
            return 130 if interrupted else status or 0
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
            self.report.pause()
            loop.close()

    async def _closing(self, work: Awaitable[int | None]) -> int | None:
        async with self.opened:
            return await work
