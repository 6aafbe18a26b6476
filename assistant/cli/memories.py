"""What the memory and history commands share."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from assistant.setup.first_run import ready
from assistant.text.plain import one_line

if TYPE_CHECKING:
    from assistant.app.services import Services
    from assistant.app.values import Imported
    from assistant.cli.invocation import Invocation


@asynccontextmanager
async def with_installed_models(cli: "Invocation", *, chat: bool = False) -> AsyncIterator["Services"]:
    """Memory works without models, only less well, so these commands never offer a download."""
    prepared = ready(cli.settings, confirm=None, emit=cli.report, chat=chat, reranker=False)
    async with prepared as settings, cli.services(settings) as services:
        yield services


def finish_import(cli: "Invocation", report: "Imported") -> int:
    for target, reason in report.failed:
        cli.report.say(one_line(f"Could not import {target}: {reason}", 1000), "yellow")
    failed = [{"target": target, "reason": reason} for target, reason in report.failed]
    cli.result(
        {"added": report.added, "unchanged": report.unchanged, "failed": failed},
        f"Added {report.added:,}, unchanged {report.unchanged:,}, failed {len(failed):,}.",
    )
    return 1 if failed else 0
