"""Watches, as the interfaces use them."""

import asyncio
from collections.abc import Sequence

from assistant.app.services import Services
from assistant.text.plain import one_line
from assistant.watches.changes import WatchResult as WatchResult
from assistant.watches.changes import in_plain_text as in_plain_text
from assistant.watches.job import Watcher as Watcher
from assistant.watches.notifying import DESKTOP, notify
from assistant.watches.storage import Watch as Watch

UNCHANGED = "The sources still say this."


def summary(results: Sequence[WatchResult]) -> str:
    """What a run has found, and which watches could not look, as plain text."""
    told = [f"{r.question}\n{r.error or in_plain_text(r.changes)}" for r in results if r.error or r.changes]
    return "\n\n".join(told) or "Nothing has changed."


async def announce(services: Services, before: Sequence[Watch], results: Sequence[WatchResult]) -> list[str]:
    """Send a notice of each change, and of each watch that has begun to fail. Returns those that were not sent.

    That there is no desktop is no failure, unless the user asked for one.
    """
    settings, failing, problems = services.settings, {watch.id for watch in before if watch.error}, []
    for result in results:
        if result.changes:
            body = in_plain_text(result.changes).strip()
        elif result.error and result.id not in failing:
            body = f"It could not look again: {result.error}"
        else:
            continue
        failures = await asyncio.to_thread(notify, settings, f"Watch: {result.question}", body)
        if "notify" not in settings.model_fields_set:
            failures.pop(DESKTOP, None)
        unsent = [one_line(f"No notice reached {place}: {why}.", 300) for place, why in failures.items()]
        if unsent:
            services.watches.note_error(result.id, " ".join(filter(None, [result.error, *unsent])))
        problems += unsent
    return problems
