"""memory: long-term facts."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from assistant.cli.options import command, joined
from assistant.core.errors import AssistantError, UsageError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from assistant.app.values import Fact
    from assistant.cli.invocation import Invocation


@click.group(no_args_is_help=False)
def memory() -> None:
    """Facts about you that last across conversations."""


@memory.command()
@click.argument("text", nargs=-1, required=True)
@command
async def add(cli: Invocation, text: tuple[str, ...]) -> None:
    """Remember a fact. One that it puts out of date is kept, marked as replaced."""
    from assistant.cli.memories import with_installed_models

    async def judge(text: str, suspects: Sequence[Fact]) -> list[Fact]:
        async with with_installed_models(cli, chat=True) as services:
            return await services.outdated_by(text, suspects, cli.report)

    cli.refuse_incognito()
    async with with_installed_models(cli) as services:
        saved = await services.memory.keep(joined(text, "fact"), judge, cli.report, source="added by you")
    lines = [f"Remembered {_line(saved.fact)}"]
    lines += [
        f"It replaces: {old.text} (`assistant memory restore {old.id}` keeps both)" for old in saved.replaced
    ]
    cli.result(
        saved.fact.to_json() | {"replaced": [old.to_json() for old in saved.replaced]}, "\n".join(lines)
    )


@memory.command("list")
@click.option("--all", "everything", is_flag=True, help="Also those that were replaced.")
@command
async def list_facts(cli: Invocation, everything: bool) -> None:
    """List the facts, with when and how each was learnt."""
    async with cli.services() as services:
        facts = services.facts.items(superseded=everything)
    _list(cli, facts, "Nothing is remembered. `assistant memory add TEXT` adds a fact.")


@memory.command()
@click.argument("text", nargs=-1, required=True)
@command
async def search(cli: Invocation, text: tuple[str, ...]) -> None:
    """Find facts by their words and meaning."""
    from assistant.cli.memories import with_installed_models

    async with with_installed_models(cli) as services:
        _list(cli, services.memory.fact_search.search(joined(text, "query"), limit=20), "No fact matches.")


@memory.command()
@click.argument("fact", metavar="ID")
@click.argument("text", nargs=-1, required=True)
@command
async def edit(cli: Invocation, fact: str, text: tuple[str, ...]) -> None:
    """Replace the text of a fact. The old wording is kept, marked as replaced."""
    cli.refuse_incognito()
    async with cli.services() as services:
        found = services.memory.fact_search.named(fact)
        found = [each for each in found if not each.superseded] or found
        if not found:
            raise AssistantError(
                "not_found", f"No fact matches “{fact}”. `assistant memory list` shows them."
            )
        if len(found) > 1:
            raise UsageError(f"{len(found)} facts match “{fact}”. Give an id from `assistant memory list`.")
        edited = services.facts.edit(found[0].id, joined(text, "fact"))
        for old in services.facts.earlier_versions(edited.id)[: edited.text != found[0].text]:
            cli.report.say(f"The old wording is kept. `assistant memory forget {old.id}` erases it.")
    cli.result(edited.to_json(), f"Remembered {_line(edited)}")


@memory.command()
@click.argument("fact", metavar="ID")
@command
async def restore(cli: Invocation, fact: str) -> None:
    """Use a replaced fact again."""
    cli.refuse_incognito()
    async with cli.services() as services:
        restored = services.facts.restore(fact)
    cli.result(restored.to_json(), f"Restored {_line(restored)}")


@memory.command()
@command
async def undo(cli: Invocation) -> None:
    """Take back the fact that was saved last."""
    cli.refuse_incognito()
    async with cli.services() as services:
        if not (fact := services.facts.undoable()):
            raise AssistantError(
                "not_found", "There is nothing to undo. `assistant memory forget` erases any fact."
            )
        restored = services.facts.undo(fact)
    lines = [f"Took back {_line(fact)}", *(f"Restored {_line(old)}" for old in restored)]
    cli.result({"deleted": [fact.id], "restored": [old.id for old in restored]}, "\n".join(lines))


@memory.command()
@click.argument("which", metavar="ID_OR_WORDS", nargs=-1, required=True)
@command
async def forget(cli: Invocation, which: tuple[str, ...]) -> None:
    """Erase a fact from the disk, with its earlier versions."""
    from assistant.app.erasing import Erased
    from assistant.cli.erasing import erase

    cli.refuse_incognito()
    name = joined(which, "fact")
    async with cli.services() as services:
        if facts := services.memory.fact_search.named(name):
            erasure = services.eraser.plan_facts(fact.id for fact in facts)
            await erase(cli, services.eraser, erasure, is_exact=name.isdecimal())
            return
    cli.report.say("No fact has that id or all those words. `assistant memory search` also finds by meaning.")
    cli.result(Erased().to_json(), Erased().summary)


@memory.command()
@command
async def export(cli: Invocation) -> None:
    """Print every fact, replaced ones too, as JSON."""
    import json

    from assistant.export.history import export_facts

    async with cli.services() as services:
        data = export_facts(services.facts)
    cli.result(data, json.dumps(data, ensure_ascii=False, indent=2))


@memory.command("import")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@command
async def import_file(cli: Invocation, file: Path) -> int:
    """Add the facts of an export, or of a text file with one a line."""
    from assistant.app.adding import import_facts
    from assistant.cli.memories import finish_import

    cli.refuse_incognito()
    async with cli.services() as services:
        return finish_import(cli, import_facts(services, file))


def _line(fact: Fact) -> str:
    return f"{fact.id}: {' '.join(fact.text.split())}"


def _details(fact: Fact) -> str:
    details = [fact.learnt[:10], fact.source]
    details += [f"last used {fact.used[:10]}"] if fact.used else []
    if fact.superseded:
        details.append(
            f"replaced {fact.superseded[:10]}" + (f" by {fact.superseded_by}" if fact.superseded_by else "")
        )
    return ", ".join(details)


def _list(cli: Invocation, facts: list[Fact], empty: str) -> None:
    cli.listing([fact.to_json() for fact in facts], [f"{_line(f)}  ({_details(f)})" for f in facts], empty)
