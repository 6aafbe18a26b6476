"""Adding to what is kept: documents and sites, facts, and the exports of other programs."""

import asyncio
import ipaddress
import os
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from assistant.app.services import Services
from assistant.core.approval import Approver, refuse
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice
from assistant.core.remedies import Remedy
from assistant.core.wording import count
from assistant.library.importing import add_to_library, sync_library
from assistant.library.syncing import Report
from assistant.memory import importing
from assistant.memory.facts import Fact, checked
from assistant.text.plain import one_line

_FAILURES_NAMED = 10


async def add(
    services: Services,
    targets: Sequence[str],
    emit: Emit,
    *,
    crawl: bool = False,
    max_pages: int | None = None,
    approve: Approver = refuse,
) -> Report:
    """Add files, folders and pages to the library. With `crawl`, an address stands for the site under it."""
    parts = await asyncio.to_thread(lambda: (services.library, services.vectors, services.fetcher))
    if crawl:
        targets = [site_address(target) for target in targets]
    return await add_to_library(*parts, targets, emit, crawl=crawl, max_pages=max_pages, approve=approve)


async def sync(services: Services, emit: Emit, approve: Approver = refuse) -> Report:
    """Bring the library's folders, files and sites up to date."""
    library, vectors = await asyncio.to_thread(lambda: (services.library, services.vectors))
    return await sync_library(library, vectors, emit, approve)


def site_address(target: str) -> str:
    """Complete "example.org/guide" as an address bar does. A path, or a whole address, stays as it is."""
    if "://" in target or target.startswith(("/", ".", "~")) or os.path.exists(target):  # noqa: PTH110
        return target
    try:
        host = urlsplit(f"//{target}").hostname or ""
        is_local = host == "localhost" or (host[-1:].isdigit() and ipaddress.ip_address(host).is_private)
    except ValueError:
        return target
    if is_local:
        return f"http://{target}"
    return f"https://{target}" if "." in host and " " not in host else target


def outcome(report: Report) -> str:
    """What an addition or a sync did, for a person to read."""
    told = [f"Added {count(len(report.added), 'document')} to the library."]
    for word, names in (("changed", report.changed), ("unchanged", report.unchanged)):
        if names:
            told.append(f"{len(names):,} {word}.")
    lines = [" ".join([*told, *report.remarks()])]
    for target, reason in report.failed[:_FAILURES_NAMED]:
        lines.append(f"Could not add {one_line(target)}: {one_line(reason, 400)}")
    if len(report.failed) > _FAILURES_NAMED:
        lines.append(f"{len(report.failed) - _FAILURES_NAMED:,} more failed.")
    return "\n".join(lines)


async def remember(services: Services, text: str, emit: Emit) -> str:
    """Keep a fact that the user typed, and say what it replaces."""
    judge = partial(services.outdated_by, emit=emit)
    saved = await services.memory.keep(checked(text), judge, emit, source="added by you")
    if not services.settings.memory:
        emit(Notice("Memory is off, so no answer will use it.", Remedy("setting", "memory")))
    told = "Remembered." if services.settings.memory else "Saved."
    return "\n".join([told, *(f"It replaces: {old.text}" for old in saved.replaced)])


async def take_back(services: Services, fact: Fact) -> str:
    """Undo the keeping of a fact, and say what holds again."""
    restored = await asyncio.to_thread(services.facts.undo, fact)
    return " ".join([f"Took back “{fact.text}”.", *(f"“{old.text}” holds again." for old in restored)])


def import_facts(services: Services, file: Path) -> importing.Imported:
    return importing.import_facts(services.facts, file)


async def import_conversations(services: Services, file: Path, emit: Emit) -> importing.Imported:
    stop = threading.Event()
    try:
        report = await asyncio.to_thread(importing.import_conversations, services.conversations, file, emit)
        try:
            await asyncio.to_thread(services.memory.messages.index.add_vectors, emit, stop=stop)
        except AssistantError as error:
            emit(
                Notice(f"{error.message} Until then, messages are found by their words alone.", error.remedy)
            )
    finally:
        stop.set()
    return report
