"""history: saved conversations."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from assistant.cli.options import command, joined, space_flag

if TYPE_CHECKING:
    from assistant.cli.invocation import Invocation


@click.group(no_args_is_help=False)
def history() -> None:
    """Saved conversations. The start of an id is enough."""


@history.command("list")
@space_flag
@command
async def list_conversations(cli: Invocation, space: str | None) -> None:
    """List conversations, newest first."""
    from assistant.core.wording import age

    async with cli.services() as services:
        items = services.conversations.items(space and services.spaces.get(space).name)
    lines = [
        f"{item.id}  {age(item.updated):<14}  {item.title}" + (f" ({item.space})" if item.space else "")
        for item in items
    ]
    cli.listing([vars(item) for item in items], lines, "There are no conversations yet.")


@history.command()
@click.argument("conversation", metavar="ID")
@command
async def show(cli: Invocation, conversation: str) -> None:
    """Print a conversation, with its sources."""
    from assistant.core.answers import worth_listing

    async with cli.services() as services:
        conversation = services.conversations.resolve(conversation)
        if cli.json:
            cli.result({"id": conversation, "messages": services.conversations.messages(conversation)}, "")
            return
        services.watches.mark_read(conversation)
        for index, turn in enumerate(services.conversations.turns(conversation)):
            cli.result(None, ("\n" if index else "") + f"You: {turn.message}")
            if answer := turn.answer:
                ending = f" ({answer.status})" if answer.status != "complete" else ""
                cli.result(None, f"Assistant{ending}:")
                cli.cited(None, answer.answer, worth_listing(answer))


@history.command()
@click.argument("text", nargs=-1, required=True)
@space_flag
@command
async def search(cli: Invocation, text: tuple[str, ...], space: str | None) -> None:
    """Find messages by their words and meaning, best first."""
    from assistant.cli.memories import with_installed_models
    from assistant.text.plain import one_line

    async with with_installed_models(cli) as services:
        memory = services.memory.in_space(services.spaces.get(space).name) if space else services.memory
        found = memory.messages.search(
            joined(text, "query"), emit=cli.report, conversations=memory.conversations()
        )
    keys = ("conversation", "title", "turn", "role", "created", "text")
    items = [{"id": item.conversation} | {key: getattr(item, key) for key in keys} for item in found]
    lines = [
        f"{m.conversation}  {m.created[:10]}  {one_line(m.title, 40)}: {one_line(m.text)}" for m in found
    ]
    cli.listing(items, lines, "No message matches.")


@history.command()
@click.argument("conversation", metavar="ID")
@command
async def recheck(cli: Invocation, conversation: str) -> None:
    """Check a conversation's last answer against its sources as they are now."""
    from assistant.app.watching import Watcher, in_plain_text

    async with cli.services() as services:
        changes = await Watcher(services, cli.report).recheck(conversation)
    cli.result({"changes": list(map(vars, changes))}, in_plain_text(changes))
    if not changes and not cli.json:
        cli.report.say("The sources still say this.")


@history.command("import")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@command
async def import_file(cli: Invocation, file: Path) -> int:
    """Add the conversations of an export: ours, ChatGPT's or Open WebUI's."""
    from assistant.app.adding import import_conversations
    from assistant.cli.memories import finish_import, with_installed_models

    cli.refuse_incognito()
    async with with_installed_models(cli) as services:
        report = await import_conversations(services, file, cli.report)
    return finish_import(cli, report)


@history.command()
@click.argument("conversation", metavar="ID")
@click.option("--format", "form", type=click.Choice(["markdown", "json"]), default="markdown")
@command
async def export(cli: Invocation, conversation: str, form: Literal["markdown", "json"]) -> None:
    """Print a conversation as a Markdown or JSON document."""
    import json

    from assistant.export.history import export

    async with cli.services() as services:
        text = export(services.conversations, conversation, "json" if cli.json else form)
    cli.result(json.loads(text) if cli.json else None, text)


@history.command()
@click.argument("conversation", metavar="ID")
@click.argument("title", nargs=-1, required=True)
@command
async def rename(cli: Invocation, conversation: str, title: tuple[str, ...]) -> None:
    """Give a conversation a new title."""
    cli.refuse_incognito()
    async with cli.services() as services:
        conversation = services.conversations.resolve(conversation)
        services.conversations.rename(conversation, joined(title, "title"))
        renamed = services.conversations.get(conversation)
    cli.result(vars(renamed), f"{renamed.id}  {renamed.title}")


@history.command()
@click.argument("conversation", metavar="ID")
@command
async def delete(cli: Invocation, conversation: str) -> None:
    """Erase a conversation from the disk."""
    from assistant.cli.erasing import erase

    cli.refuse_incognito()
    async with cli.services() as services:
        await erase(cli, services.eraser, services.eraser.plan_conversation(conversation))
