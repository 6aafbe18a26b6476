"""memory: long-term facts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from assistant.cli.options import command, joined
from assistant.core.errors import AssistantError, UsageError

if TYPE_CHECKING:
    from assistant.cli.invocation import Invocation
    from assistant.memory.facts import Fact


@click.group(no_args_is_help=False)
def memory() -> None:
    """Facts about you that last across conversations."""


@memory.command()
@click.argument("text", nargs=-1, required=True)
@command
async def add(cli: Invocation, text: tuple[str, ...]) -> None:
    """Remember a fact."""
    cli.refuse_incognito()
    async with cli.services() as services:
        saved = services.facts.add(joined(text, "fact"), source="added by you")
    lines = [f"Remembered {_line(saved.fact)}", *(f"It replaces: {old.text}" for old in saved.replaced)]
    cli.result(vars(saved.fact) | {"replaced": [vars(old) for old in saved.replaced]}, "\n".join(lines))


@memory.command("list")
@command
async def list_facts(cli: Invocation) -> None:
    """List every fact, with when and how it was learnt."""
    async with cli.services() as services:
        _list(cli, services.facts.items(), "Nothing is remembered. `assistant memory add TEXT` adds a fact.")


@memory.command()
@click.argument("text", nargs=-1, required=True)
@command
async def search(cli: Invocation, text: tuple[str, ...]) -> None:
    """Find facts."""
    async with cli.services() as services:
        _list(cli, services.facts.search(joined(text, "query"), limit=20), "No fact matches.")


@memory.command()
@click.argument("fact", metavar="ID")
@click.argument("text", nargs=-1, required=True)
@command
async def edit(cli: Invocation, fact: str, text: tuple[str, ...]) -> None:
    """Replace the text of a fact."""
    cli.refuse_incognito()
    async with cli.services() as services:
        found = services.facts.resolve(fact)
        if not found:
            raise AssistantError(
                "not_found", f"No fact matches “{fact}”. `assistant memory list` shows them."
            )
        if len(found) > 1:
            raise UsageError(f"{len(found)} facts match “{fact}”. Give an id from `assistant memory list`.")
        edited = services.facts.edit(found[0].id, joined(text, "fact"))
    cli.result(vars(edited), f"Remembered {_line(edited)}")


@memory.command()
@click.argument("which", metavar="ID_OR_WORDS", nargs=-1, required=True)
@command
async def forget(cli: Invocation, which: tuple[str, ...]) -> None:
    """Erase a fact from the disk."""
    from assistant.cli.mentions import finish_deletion

    cli.refuse_incognito()
    async with cli.services() as services:
        facts = services.facts.resolve(joined(which, "fact"))
        if len(facts) > 1:
            cli.report.say("\n".join(map(_line, facts)))
            if not await cli.prompts.confirm_or_fail(f"Forget all {len(facts)} facts that match?"):
                facts = []
        mentions = [mention for fact in facts for mention in services.eraser.forget_fact(fact.id)]
        await finish_deletion(cli, services, {fact.id: fact.text for fact in facts}, mentions)


def _line(fact: Fact) -> str:
    return f"{fact.id}: {' '.join(fact.text.split())}"


def _list(cli: Invocation, facts: list[Fact], empty: str) -> None:
    lines = [f"{_line(fact)}  ({fact.learnt[:10]}, {fact.source})" for fact in facts]
    cli.listing([vars(fact) for fact in facts], lines, empty)
