"""Ask each configured provider in turn until one has results."""

import asyncio
from importlib import import_module

from assistant.config import Settings
from assistant.core.documents import Hit
from assistant.core.errors import AssistantError, UsageError
from assistant.core.events import Emit, Notice, Searched
from assistant.core.remedies import Remedy
from assistant.text.plain import one_line
from assistant.web.fetch import Fetcher
from assistant.web.urls import canonical

# These wait for their turn, and time each request themselves.
_PAPERS = ("arxiv", "openalex", "pubmed")
PROVIDER_SECONDS = 10
QUERY_CHARACTERS = 400

# When providers fail in different ways, the first of these that applies names the failure.
_FIXES = {
    "blocked": "Wait a while, or add another search provider.",
    "network": "Check the connection.",
    "config": "Correct that, or choose another search provider.",
}


async def search(settings: Settings, fetcher: Fetcher, query: str, emit: Emit) -> list[Hit]:
    """An empty list means that a provider answered and had nothing. A block is never that: it raises."""
    if settings.offline:
        raise AssistantError("offline", "Offline mode is on. Turn it off to search the web.")
    if not (query := one_line(query, QUERY_CHARACTERS)):
        raise UsageError("The query is empty. Say what to search for.")
    failures: dict[str, AssistantError] = {}
    hits: list[Hit] = []
    for name in settings.search:
        try:
            hits = await _ask(name, settings, fetcher, query)
        except AssistantError as error:
            failures[name] = error
            continue
        emit(Searched(query, name, len(hits)))
        if hits:
            break
    # What a narrower provider lacks, the one that was blocked may well have had.
    blocked = not hits and any(failure.code == "blocked" for failure in failures.values())
    if blocked or failures.keys() == set(settings.search):
        raise _all_failed(failures)
    for failed, failure in failures.items():
        emit(Notice(f"Search with {failed} failed: {failure.message.rstrip('.')}."))
    return hits


async def _ask(name: str, settings: Settings, fetcher: Fetcher, query: str) -> list[Hit]:
    provider = import_module(f"assistant.web.providers.{name}")
    try:
        async with asyncio.timeout(None if name in _PAPERS else PROVIDER_SECONDS):
            hits = await provider.find(settings, fetcher, query)
    except TimeoutError:
        raise AssistantError("network", f"no reply in {PROVIDER_SECONDS} s") from None
    distinct: dict[str, Hit] = {}
    for hit in hits:
        distinct.setdefault(canonical(hit.url), hit)
    return list(distinct.values())


def _all_failed(failures: dict[str, AssistantError]) -> AssistantError:
    codes = {error.code for error in failures.values()}
    code = next((code for code in _FIXES if code in codes), "network")
    reasons = "; ".join(f"{name}: {error.message.rstrip('.')}" for name, error in failures.items())
    remedy = Remedy("go_offline") if code == "network" else Remedy("setting", "search")
    return AssistantError(code, f"The web search failed ({reasons}). {_FIXES[code]}", remedy)
