"""ask, search and route."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import click

from assistant.cli.options import Command, conversation_flags, joined, space_flag, words
from assistant.core.errors import AssistantError, UsageError

if TYPE_CHECKING:
    from assistant.cli.invocation import Invocation
    from assistant.core.answers import Answer, Mode
    from assistant.core.events import Finished

# Spelt out so that --help imports no strategy; a test keeps it equal to the registry.
STRATEGY_NAMES = ("direct", "tools", "react", "code", "plan", "greedy", "astar", "mcts")
STDIN = Path("-")
history_flag = click.option(
    "--history",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Earlier messages: a JSON list of {role, content}.",
)
in_flag = click.option(
    "--in",
    "paths",
    metavar="PATH",
    multiple=True,
    help="Only this file or folder, in the library or not; may be repeated.",
)
site_flag = click.option(
    "--site", "sites", metavar="DOMAIN", multiple=True, help="Only this site; may be repeated."
)
since_flag = click.option(
    "--since", metavar="DATE", help="Only what is this recent: 2025-03-01, 2025, or 7d."
)


@click.command(cls=Command)
@click.argument("text", nargs=-1)
@click.option(
    "--mode",
    type=click.Choice(["auto", "chat", "search", "library", "compute"]),
    default="auto",
    help="Answer this way, whatever the router would choose.",
)
@click.option("--strategy", type=click.Choice(STRATEGY_NAMES), help="How to work towards the answer.")
@click.option("--deep", is_flag=True, help="Research in several steps. Slower.")
@click.option("--report", is_flag=True, help="Write a research report. It takes minutes.")
@click.option("--each", is_flag=True, help="Answer once for each document, as a table.")
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    help="Also save the answer: FILE.md, .html or .docx; a table also as .csv or .xlsx.",
)
@click.option(
    "--file",
    "files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
    help="Attach a file; may be repeated. - waits for standard input.",
)
@in_flag
@site_flag
@since_flag
@history_flag
@conversation_flags
async def ask(
    cli: Invocation,
    text: tuple[str, ...],
    mode: Mode,
    strategy: str | None,
    deep: bool,
    report: bool,
    each: bool,
    output: Path | None,
    files: tuple[Path, ...],
    paths: tuple[str, ...],
    sites: tuple[str, ...],
    since: str | None,
    history: Path | None,
    resume: bool,
    conversation: str | None,
    space: str | None,
) -> int:
    """Answer one message. Piped input is attached to it."""
    from assistant.cli.piped import is_the_text, read_input
    from assistant.core.events import Notice, Progress

    if resume + bool(conversation) + bool(history) > 1:
        raise UsageError("Pass only one of --continue, --conversation and --history.")
    if report and strategy:
        raise UsageError("A report has its own way of working. Leave out --strategy.")
    if each and (report or deep or strategy):
        raise UsageError("A table has its own way of working. Leave out --report, --deep and --strategy.")
    if output:
        from assistant.export.saving import check_destination

        check_destination(output)
        await cli.prompts.allow_replacing(output)
    earlier = _read_history(history) if history else []
    if is_the_text(text):
        message, attached = joined((await read_input(cli.report, wait=bool(text)),), "message"), ""
    else:
        message = joined(text, "message")
        attached = await read_input(cli.report, wait=STDIN in files)

    cli.report(Progress("Starting"))
    services = await cli.with_models(chat=True, reranker=mode not in ("chat", "compute"))
    from assistant.app.session import Session, outcome
    from assistant.app.values import History

    space = space and services.spaces.get(space).name
    if conversation:
        conversation = services.conversations.resolve(conversation)
    elif resume and not (conversation := services.conversations.latest(space)):
        cli.report(Notice("There is no conversation to continue, so this starts one."))
    session = Session(
        services,
        conversation=conversation,
        approve=cli.prompts.approve,
        given=History.of_messages(earlier).exchanges,
        attended=cli.prompts.attended,
        learns_later=not cli.json,
        space=space,
    )
    cli.opened.push_async_callback(session.aclose)
    events = session.stream(
        message,
        mode=mode,
        strategy="report" if report else "each" if each else strategy,
        deep=deep,
        files=[file for file in files if file != STDIN],
        attached=attached,
        within=services.filter(sites, paths, since),
    )
    cli.on_interrupt = session.cancel
    finished = await outcome(events, cli.report)
    unsaved = _save(cli, finished.answer, output) if output else None
    _print_answer(cli, finished, unsaved)
    if session.learning:
        cli.on_interrupt = None
        await session.learning(cli.report, cli.prompts.approve)
    return unsaved.exit_status if unsaved else 0


def _save(cli: Invocation, answer: Answer, output: Path) -> AssistantError | None:
    """A failure is returned, since it must not cost the user the answer."""
    from assistant.export.saving import save

    if not answer.answer:
        return None
    if answer.status in ("failed", "cancelled") and output.exists():
        cli.report.say(f"The answer is unfinished, so {output} was left as it is.")
        return None
    try:
        save(answer, output)
    except AssistantError as error:
        return error
    cli.report.say(f"Saved to {output}")
    return None


def _show_charts(cli: Invocation, files: list[str]) -> None:
    for file in files:
        from assistant.sheets.drawing import Chart

        if cli.on_terminal and (chart := Chart.read(Path(file))):
            cli.report.say(chart.as_text(min(shutil.get_terminal_size().columns - 1, 120)))
        cli.report.say(f"The chart is in {file}")


def _print_answer(cli: Invocation, finished: Finished, unsaved: AssistantError | None) -> None:
    answer, error = finished.answer, finished.error
    if not error or (not cli.json and answer.answer not in error.message):
        data = answer.to_json() | {"notices": cli.report.notices}
        if unsaved:
            data["error"] = {"code": unsaved.code, "message": str(unsaved)}
        cli.answer(data, answer)
        _show_charts(cli, [] if cli.json else answer.files)
    if unsaved:
        cli.remark(f"assistant: {unsaved}")
    if error:
        raise error


@click.command(cls=Command)
@words("query")
@click.option("--local", is_flag=True, help="Search the library alone.")
@in_flag
@site_flag
@since_flag
@space_flag
async def search(
    cli: Invocation,
    query: str,
    local: bool,
    paths: tuple[str, ...],
    sites: tuple[str, ...],
    since: str | None,
    space: str | None,
) -> None:
    """Show the passages that `ask` would give the model."""
    from assistant.core.answers import passages_json

    services = await cli.with_models(reranker=True)
    sources = await services.search(
        query, cli.report, local=local, within=services.filter(sites, paths, since), space=space
    )
    cli.cited({"passages": passages_json(sources), "notices": cli.report.notices}, "", sources, quote=True)
    if not sources:
        cli.remark("Nothing was found.")


@click.command(cls=Command)
@words("message")
@history_flag
async def route(cli: Invocation, message: str, history: Path | None) -> None:
    """Show what `ask` would do, without searching."""
    earlier = _read_history(history) if history else []
    services = await cli.with_models(chat=True)
    routed = await services.route(message, earlier, cli.report)
    cli.result(vars(routed), "\n".join([routed.route, *routed.queries]))


def _read_history(file: Path) -> list[dict[str, object]]:
    import json

    from assistant.formats.text import decode

    try:
        loaded = json.loads(decode(file.read_bytes()))
        entries = loaded["messages"] if isinstance(loaded, dict) else loaded  # as `history show` prints it
        messages = [{"role": entry["role"], "content": entry["content"]} for entry in entries]
        if all(isinstance(value, str) for message in messages for value in message.values()):
            # An export has the mark on its turns too, and an older one only there.
            turns = loaded.get("turns") if isinstance(loaded, dict) else None
            private = (
                {turn["message"] for turn in turns if turn["private"]} if isinstance(turns, list) else ()
            )
            return [
                message | {"private": bool(entry.get("private")) or message["content"] in private}
                for message, entry in zip(messages, entries, strict=True)
            ]
    except (ValueError, LookupError, TypeError, RecursionError, AssistantError):
        pass
    raise UsageError(f'{file} must hold a JSON list such as [{{"role": "user", "content": "Hello"}}].')
