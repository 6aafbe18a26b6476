"""One run of one command: its flags, its output and its interruption."""

import asyncio
import json
import logging
import signal
import sys
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assistant.cli.prompts import Prompts
from assistant.cli.reporter import Reporter
from assistant.config import Settings, load_settings
from assistant.core.answers import Claim, Source
from assistant.core.errors import UsageError
from assistant.core.events import Emit
from assistant.core.timing import timed
from assistant.text.plain import printable

if TYPE_CHECKING:
    from assistant.app.services import Services

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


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

    @cached_property
    def settings(self) -> Settings:
        return load_settings(home=self.home, model=self.model, offline=self.offline or None)

    @asynccontextmanager
    async def services(self, settings: Settings | None = None) -> AsyncIterator["Services"]:
        """The assistant's parts, with no model server made ready."""
        from assistant.app.services import Services

        services = Services(settings or self.settings, incognito=self.incognito)
        try:
            yield services
        finally:
            await services.aclose()

    @asynccontextmanager
    async def services_with_models(
        self, *, chat: bool, reranker: bool, emit: Emit | None = None
    ) -> AsyncIterator["Services"]:
        from assistant.setup.first_run import ready

        prepared = ready(
            self.settings,
            confirm=self.prompts.confirmer,
            emit=emit or self.report,
            chat=chat,
            reranker=reranker,
            save_choices=not self.yes and not self.incognito,
        )
        async with AsyncExitStack() as stack:
            with timed("start", self.report):
                settings = await stack.enter_async_context(prepared)
                services = await stack.enter_async_context(self.services(settings))
            yield services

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

    def listing(self, items: Sequence[dict[str, Any]], lines: Sequence[str], empty: str) -> None:
        self.result({"items": items}, "\n".join(lines))
        if not items and not self.json:
            self.report.say(empty)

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
            from assistant.cli.sources import plain_sources, verdict_lines
            from assistant.core.wording import unmarked_doubts

            doubted = claims if verdicts or unmarked_doubts(claims, markdown) else ()
            parts = [
                markdown,
                plain_sources(sources, quote, doubted),
                "\n".join(verdict_lines(doubted, markdown)),
            ]
            self.result(data, "\n\n".join(filter(None, parts)))

    def run(self, work: Awaitable[int | None]) -> int:
        """Not asyncio.run, which would wait for abandoned threads before returning."""
        if not self.verbose:  # libraries' own warnings mean nothing to the user
            logging.getLogger().addHandler(logging.NullHandler())
            warnings.simplefilter("ignore")
        loop = asyncio.new_event_loop()
        task = asyncio.ensure_future(work, loop=loop)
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
