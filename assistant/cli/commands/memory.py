"""memory: long-term facts."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from assistant.cli.options import Group, words
from assistant.core.errors import AssistantError, UsageError

if TYPE_CHECKING:
    from assistant.app.values import Fact
    from assistant.cli.invocation import Invocation


@click.group(cls=Group, no_args_is_help=False)
def memory() -> None:
    """Facts about you that last across conversations."""


@memory.command(saves=True)
@words("fact")
async def add(cli: Invocation, fact: str) -> None:
    """Remember a fact. One that it puts out of date is kept, marked as replaced."""

    async def judge(text: str, suspects: Sequence[Fact]) -> list[Fact]:
        with_chat = await cli.with_models(chat=True, downloads=False)
        return await with_chat.outdated_by(text, suspects, cli.report)

    services = await cli.with_models(downloads=False)
    saved = await services.memory.keep(fact, judge, cli.report, source="added by you")
    lines = [f"Remembered {_line(saved.fact)}"]
    lines += [
        f"It replaces: {old.text} (`assistant memory restore {old.id}` keeps both)" for old in saved.replaced
    ]
    cli.result(
        saved.fact.to_json() | {"replaced": [old.to_json() for old in saved.replaced]}, "\n".join(lines)
    )


@memory.command("list")
@click.option("--all", "everything", is_flag=True, help="Also those that were replaced.")
async def list_facts(cli: Invocation, everything: bool) -> None:
    """List the facts, with when and how each was learnt."""
    facts = cli.services.facts.items(superseded=everything)
    _list(cli, facts, "Nothing is remembered. `assistant memory add TEXT` adds a fact.")


@memory.command()
@words("query")
async def search(cli: Invocation, query: str) -> None:
    """Find facts by their words and meaning."""
    services = await cli.with_models(downloads=False)
    _list(cli, services.memory.fact_search.search(query, limit=20), "No fact matches.")


@memory.command(saves=True)
@click.argument("which", metavar="ID")
@words("fact")
async def edit(cli: Invocation, which: str, fact: str) -> None:
    """Replace the text of a fact. The old wording is kept, marked as replaced."""
    found = cli.services.memory.fact_search.named(which)
    found = [each for each in found if not each.superseded] or found
    if not found:
        raise AssistantError("not_found", f"No fact matches “{which}”. `assistant memory list` shows them.")
    if len(found) > 1:
        raise UsageError(f"{len(found)} facts match “{which}”. Give an id from `assistant memory list`.")
    edited = cli.services.facts.edit(found[0].id, fact)
    for old in cli.services.facts.earlier_versions(edited.id)[: edited.text != found[0].text]:
        cli.report.say(f"The old wording is kept. `assistant memory forget {old.id}` erases it.")
    cli.result(edited.to_json(), f"Remembered {_line(edited)}")


@memory.command(saves=True)
@click.argument("fact", metavar="ID")
async def restore(cli: Invocation, fact: str) -> None:
    """Use a replaced fact again."""
    restored = cli.services.facts.restore(fact)
    cli.result(restored.to_json(), f"Restored {_line(restored)}")


@memory.command(saves=True)
async def undo(cli: Invocation) -> None:
    """Take back the fact that was saved last."""
    if not (fact := cli.services.facts.undoable()):
        raise AssistantError(
            "not_found", "There is nothing to undo. `assistant memory forget` erases any fact."
        )
    restored = cli.services.facts.undo(fact)
    lines = [f"Took back {_line(fact)}", *(f"Restored {_line(old)}" for old in restored)]
    cli.result({"deleted": [fact.id], "restored": [old.id for old in restored]}, "\n".join(lines))


@memory.command(saves=True)
@words("fact", "ID_OR_WORDS")
async def forget(cli: Invocation, fact: str) -> None:
    """Erase a fact from the disk, with its earlier versions."""
    from assistant.app.erasing import Erased

    if facts := cli.services.memory.fact_search.named(fact):
        erasure = cli.services.eraser.plan_facts(found.id for found in facts)
        await cli.erase(erasure, is_exact=fact.isdecimal())
        return
    cli.report.say("No fact has that id or all those words. `assistant memory search` also finds by meaning.")
    cli.result(Erased().to_json(), Erased().summary)


@memory.command()
async def export(cli: Invocation) -> None:
    """Print every fact, replaced ones too, as JSON."""
    import json

    from assistant.export.history import export_facts

    data = export_facts(cli.services.facts)
    cli.result(data, json.dumps(data, ensure_ascii=False, indent=2))


@memory.command("import", saves=True)
@click.argument("file", type=click.Path(path_type=Path, readable=False))
async def import_file(cli: Invocation, file: Path) -> int:
    """Add the facts of an export, or of a text file with one a line."""
    from assistant.app.adding import import_facts

    return cli.imported(import_facts(cli.services, file))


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
