"""Checks any text against files, pages or a search. No chat model is called."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from assistant.app.services import Services
from assistant.core.answers import Answer, Source
from assistant.core.approval import Approver
from assistant.core.documents import Document
from assistant.core.errors import UsageError
from assistant.core.events import Emit, Event, Notice, Progress, ignore
from assistant.text.plain import one_line, printable
from assistant.verify.claims import by_page, statements_of
from assistant.verify.grounds import Grounds, grounds_in
from assistant.verify.marking import mark
from assistant.verify.missing import fetch_missing
from assistant.verify.verifier import Verifier

MOST_CHARACTERS = 50_000
MOST_SEARCHES = 8


async def check_text(
    services: Services,
    text: str,
    *,
    against: Sequence[str | Document] = (),
    question: str = "",
    emit: Emit = ignore,
    approve: Approver | None = None,
) -> Answer:
    """`against` holds paths, addresses or documents. Only without any is the text searched for.

    `approve` is asked before the multilingual model is downloaded.
    """
    text = printable(text).strip()
    if not text:
        raise UsageError("The text is empty. Give the text to check.")
    if len(text) > MOST_CHARACTERS:
        raise UsageError(f"The text is over {MOST_CHARACTERS:,} characters. Check it in parts.")
    notices: list[str] = []

    def report(event: Event) -> None:
        if isinstance(event, Notice) and event.text not in notices:
            notices.append(event.text)
        emit(event)

    verifier, said = services.verifier, statements_of(text)
    queries: list[str] = []
    if against:
        documents = [await services.read(item, report) if isinstance(item, str) else item for item in against]
        for notice in (notice for document in documents for notice in document.notices):
            report(Notice(notice))
        grounds = await asyncio.to_thread(grounds_in, documents, text, question)
    else:
        sources, queries = await _search(services, said, question, verifier, report)
        grounds = Grounds(sources, question)

    if approve and not services.settings.offline:
        await fetch_missing(
            [text, *(page.text for page in by_page(grounds.sources))], verifier, approve, report
        )
    report(Progress("Checking"))
    checked = await asyncio.to_thread(mark, text, grounds, verifier)
    for notice in checked.notices:
        report(Notice(notice))
    if not said:
        report(Notice("The text makes no claim: headings, lead-ins and code are not claims."))
    grounded = bool(said) and checked.grounded
    return Answer(checked.text, "search", queries, grounded, checked.sources, checked.claims, notices)


async def _search(
    services: Services, said: Sequence[str], question: str, verifier: Verifier, emit: Emit
) -> tuple[list[Source], list[str]]:
    """The question is searched first, then each statement that the pages so far do not decide."""
    sources: list[Source] = []
    queries: list[str] = []

    async def search(query: str) -> None:
        queries.append(query := one_line(query, 300))
        known = {(source.url, source.text) for source in sources}
        new = [found for found in await services.search(query, emit) if (found.url, found.text) not in known]
        sources.extend([replace(found, n=n) for n, found in enumerate(new, len(sources) + 1)])

    if question and said:
        await search(question)
    for statement in dict.fromkeys(said):
        if (await asyncio.to_thread(verifier.check, statement, sources, question)).verdict != "unsupported":
            continue
        if len(queries) == MOST_SEARCHES:
            emit(
                Notice(
                    f"After {MOST_SEARCHES} searches, the rest was checked against the pages already read."
                )
            )
            break
        await search(f"{statement} {question}")
    return sources, queries
