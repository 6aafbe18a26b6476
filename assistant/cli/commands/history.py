"""history: saved conversations."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from assistant.cli.options import Group, space_flag, words
from assistant.text.plain import one_line

if TYPE_CHECKING:
    from assistant.cli.invocation import Invocation


@click.group(cls=Group, no_args_is_help=False)
def history() -> None:
    """Saved conversations. The start of an id is enough."""


@history.command("list")
@space_flag
async def list_conversations(cli: Invocation, space: str | None) -> None:
    """List conversations, newest first."""
    from assistant.core.wording import age

    items = cli.services.conversations.items(space and cli.services.spaces.get(space).name)
    lines = [
        f"{item.id}  {age(item.updated):<14}  {item.title}" + (f" ({item.space})" if item.space else "")
        for item in items
    ]
    cli.listing([vars(item) for item in items], lines, "There are no conversations yet.")


@history.command()
@click.argument("conversation", metavar="ID")
async def show(cli: Invocation, conversation: str) -> None:
    """Print a conversation, with its sources."""
    from assistant.core.answers import worth_listing

    conversation = cli.services.conversations.resolve(conversation)
    if cli.json:
        cli.result({"id": conversation, "messages": cli.services.conversations.messages(conversation)}, "")
        return
    cli.services.watches.mark_read(conversation)
    for index, turn in enumerate(cli.services.conversations.turns(conversation)):
        cli.result(None, ("\n" if index else "") + f"You: {turn.message}")
        if answer := turn.answer:
            ending = f" ({answer.status})" if answer.status != "complete" else ""
            cli.result(None, f"Assistant{ending}:")
            cli.cited(None, answer.answer, worth_listing(answer))


@history.command()
@words("query")
@space_flag
async def search(cli: Invocation, query: str, space: str | None) -> None:
    """Find messages by their words and meaning, best first."""
    services = await cli.with_models(downloads=False)
    memory = services.memory.in_space(services.spaces.get(space).name) if space else services.memory
    found = memory.messages.search(query, emit=cli.report, conversations=memory.conversations())
    keys = ("conversation", "title", "turn", "role", "created", "text")
    items = [{"id": item.conversation} | {key: getattr(item, key) for key in keys} for item in found]
    lines = [
        f"{m.conversation}  {m.created[:10]}  {one_line(m.title, 40)}: {one_line(m.text)}" for m in found
    ]
    cli.listing(items, lines, "No message matches.")


@history.command()
@click.argument("conversation", metavar="ID")
async def recheck(cli: Invocation, conversation: str) -> None:
    """Check a conversation's last answer against its sources as they are now."""
    from assistant.app.watching import UNCHANGED, Watcher, in_plain_text

    changes = await Watcher(cli.services, cli.report).recheck(conversation)
    cli.result({"changes": list(map(vars, changes))}, in_plain_text(changes))
    if not changes:
        cli.remark(UNCHANGED)


@history.command("import", saves=True)
@click.argument("file", type=click.Path(path_type=Path, readable=False))
async def import_file(cli: Invocation, file: Path) -> int:
    """Add the conversations of an export: ours, ChatGPT's or Open WebUI's."""
    from assistant.app.adding import import_conversations

    services = await cli.with_models(downloads=False)
    return cli.imported(await import_conversations(services, file, cli.report))


@history.command()
@click.argument("conversation", metavar="ID")
@click.option("--format", "form", type=click.Choice(["markdown", "json"]), default="markdown")
async def export(cli: Invocation, conversation: str, form: Literal["markdown", "json"]) -> None:
    """Print a conversation as a Markdown or JSON document."""
    import json

    from assistant.export.history import export

    text = export(cli.services.conversations, conversation, "json" if cli.json else form)
    cli.result(json.loads(text) if cli.json else None, text)


@history.command(saves=True)
@click.argument("conversation", metavar="ID")
@words("title", "TITLE...")
async def rename(cli: Invocation, conversation: str, title: str) -> None:
    """Give a conversation a new title."""
    conversation = cli.services.conversations.resolve(conversation)
    cli.services.conversations.rename(conversation, title)
    renamed = cli.services.conversations.get(conversation)
    cli.result(vars(renamed), f"{renamed.id}  {renamed.title}")


@history.command(saves=True)
@click.argument("conversation", metavar="ID")
async def delete(cli: Invocation, conversation: str) -> None:
    """Erase a conversation from the disk."""
    await cli.erase(cli.services.eraser.plan_conversation(conversation))
