"""Reads the cited addresses as they are now. A saved copy would hide that one has died."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from assistant.audits import papers
from assistant.audits.addresses import doi_of, page_of
from assistant.config import Settings
from assistant.core.documents import Document
from assistant.core.errors import AssistantError, MissingPageError
from assistant.core.events import Emit, Notice, Progress
from assistant.web.fetch import Fetcher

_SECONDS = 30
_AT_ONCE, _AT_ONCE_A_HOST = 6, 2


@dataclass(frozen=True)
class Cited:
    """`failure` says why the page could not be read. A paper's `document` is then its abstract, if it has one.

    `gone`: the page or its site no longer exists, rather than being closed to programs.
    """

    document: Document | None = None
    failure: str = ""
    gone: bool = False
    retracted_by: tuple[str, ...] = ()


async def read_cited(
    addresses: Sequence[str], settings: Settings, fetcher: Fetcher, emit: Emit
) -> dict[str, Cited]:
    """By the addresses as they were given."""
    pages, read = list(dict.fromkeys(map(page_of, addresses))), dict[str, Cited]()
    overall = asyncio.Semaphore(_AT_ONCE)
    hosts: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_AT_ONCE_A_HOST))

    async def take(page: str) -> None:
        async with hosts[page.split("/")[2]], overall:
            cited = await _read(page, fetcher)
        read[page] = await _as_paper(page, cited, settings, fetcher, emit)
        emit(Progress("Reading the sources", len(read), len(pages)))

    emit(Progress("Reading the sources", 0, len(pages)))
    await asyncio.gather(*map(take, pages))
    return {address: read[page_of(address)] for address in addresses}


async def _read(page: str, fetcher: Fetcher) -> Cited:
    try:
        fetched = await fetcher.fetch(page, seconds=_SECONDS)
    except AssistantError as error:
        gone = isinstance(error, MissingPageError) or error.code == "network"
        return Cited(failure=error.message.partition(". ")[0].rstrip("."), gone=gone)
    assert fetched, "only a stored page can be unchanged"
    return Cited(fetched.document)


async def _as_paper(page: str, cited: Cited, settings: Settings, fetcher: Fetcher, emit: Emit) -> Cited:
    """A DOI is cited as such, or declared by a publisher's page."""
    declared = cited.document and cited.document.citation
    if not (doi := doi_of(page) or (declared.doi if declared else None)):
        return cited
    if not (answers := await papers.look_up(settings, fetcher, doi)):
        emit(
            Notice(f"Neither Crossref nor OpenAlex answered, so it is not known whether {doi} was retracted.")
        )
    document = cited.document
    if records := [record for record, _ in answers.values() if record and record.abstract]:
        record = max(records, key=lambda record: len(record.abstract))
        document = document or Document(page, record.title, "", record.published, citation=record.citation)
        document = replace(document, text=f"{document.text}\n\n{record.abstract}".strip())
    retracted_by = tuple(index for index, (_, is_retracted) in answers.items() if is_retracted)
    return replace(cited, document=document, retracted_by=retracted_by)
