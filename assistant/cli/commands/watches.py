"""watch: questions that are asked again."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from assistant.cli.commands.questions import in_flag, since_flag, site_flag
from assistant.cli.options import Group, space_flag, words
from assistant.core.errors import AssistantError, UsageError
from assistant.core.remedies import Remedy
from assistant.text.plain import one_line

if TYPE_CHECKING:
    from assistant.cli.invocation import Invocation
    from assistant.core.answers import Mode


@click.group(cls=Group, no_args_is_help=False)
def watch() -> None:
    """Keep a question, and be told when its answer changes."""


@watch.command(saves=True)
@words("question")
@click.option(
    "--mode", type=click.Choice(["auto", "search", "library"]), default="auto", help="Where to look."
)
@in_flag
@site_flag
@since_flag
@space_flag
async def add(
    cli: Invocation,
    question: str,
    mode: Mode,
    paths: tuple[str, ...],
    sites: tuple[str, ...],
    since: str | None,
    space: str | None,
) -> None:
    """Answer a question now, and keep it."""
    approve = cli.prompts.approve if cli.prompts.attended else None
    services = await cli.with_models(chat=True, reranker=True)
    from assistant.app.watching import Watcher

    kept, answer = await Watcher(services, cli.report).add(
        question, mode=mode, sites=sites, paths=paths, since=since, space=space, approve=approve
    )
    data = kept.to_json() | {"answer": answer.to_json() | {"notices": cli.report.notices}}
    cli.answer(data, answer)
    cli.remark(f"Kept as watch {kept.id}. `assistant watch run` looks again.")


@watch.command("list")
async def list_watches(cli: Invocation) -> None:
    """List the watches."""
    from assistant.core.wording import age

    items = cli.services.watches.items()
    lines = []
    for item in items:
        unread = f" ({item.unread} unread)" if item.unread else ""
        lines.append(f"{item.id:>4}  {age(item.checked):<14}  {one_line(item.question)}{unread}")
        if item.error:
            lines.append(f"      {item.error}")
    cli.listing(
        [w.to_json() for w in items],
        lines,
        'There are no watches. `assistant watch add "QUESTION"` adds one.',
    )


@watch.command(saves=True)
@click.argument("which", metavar="ID")
async def remove(cli: Invocation, which: str) -> None:
    """Stop watching. Its conversation stays, unless you choose it too."""
    await cli.erase(cli.services.eraser.plan_watch(which), yes_ticks=False)


@watch.command(saves=True)
@click.argument("which", metavar="[ID]", required=False)
async def run(cli: Invocation, which: str | None) -> int:
    """Look again, and tell only what has changed."""
    from assistant.app.watching import Watcher, WatchResult, announce, in_plain_text
    from assistant.core.events import ignore

    # cron mails whatever is printed, a notice too.
    emit = cli.report if cli.on_terminal or cli.verbose else ignore
    results, unsent = [], []
    watches = [cli.services.watches.get(which)] if which else cli.services.watches.items()
    try:
        if watches:
            prepared = await cli.with_models(chat=True, reranker=True, emit=emit)
            results = await Watcher(prepared, emit).run(watches)
    except AssistantError as error:
        for item in watches:
            cli.services.watches.note_error(item.id, str(error))
        results = [WatchResult(item.id, item.question, error=str(error)) for item in watches]
        raise
    finally:
        if not cli.on_terminal:
            unsent = await announce(cli.services, watches, results)
    for item in watches if cli.on_terminal else ():
        if item.unread:
            cli.report.say(
                f"{item.id}: earlier changes wait in `assistant history show {item.conversation}`."
            )
        else:
            cli.services.watches.mark_read(item.conversation)
    told = [f"{r.id}: {one_line(r.question)}\n{in_plain_text(r.changes)}" for r in results if r.changes]
    cli.result({"items": list(map(asdict, results))}, "\n\n".join(told))
    failed = [f"watch {r.id} could not look again: {r.error}" for r in results if r.error and not cli.json]
    for problem in (*failed, *unsent):
        cli.report.say(one_line(f"assistant: {problem}", 1000))
    return int(bool(unsent) or any(result.error for result in results))


@watch.command()
async def notify(cli: Invocation) -> None:
    """Send a trial notice to each place in the setting `notify`."""
    import asyncio

    from assistant.watches import notifying

    if not cli.settings.notify:
        raise UsageError("Notices are off.", Remedy("setting", "notify"))
    trial = "Assistant", "Your watches will reach you here."
    if failures := await asyncio.to_thread(notifying.notify, cli.settings, *trial):
        reasons = " ".join(f"No notice reached {place}: {why}." for place, why in failures.items())
        raise AssistantError("notify", reasons, Remedy("setting", "notify"))
    cli.result({"sent": len(cli.settings.notify)}, "Sent.")


@watch.command()
@click.option("--every", type=click.Choice(["hour", "day", "week"]), default="day", show_default=True)
async def schedule(cli: Invocation, every: str) -> None:
    """Print a timer that runs the watches, and offer to install it."""
    import asyncio

    from assistant.watches import schedule

    timer = schedule.schedule(cli.settings.home, every)
    if not cli.json:
        cli.result(None, str(timer))
    if names := sorted(
        name for name in os.environ if name.startswith("ASSISTANT_") and name != "ASSISTANT_HOME"
    ):
        cli.report.say(f"A timer will not see {', '.join(names)}. Put these in config.toml.")
    if installed := not cli.incognito and await cli.prompts.confirm("Install this?"):
        await asyncio.to_thread(timer.install)
        cli.report.say("Installed. `assistant watch notify` tries the notice that a change will send.")
    if cli.json:
        cli.result({"schedule": str(timer), "installed": installed}, "")
