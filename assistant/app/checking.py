"""Checks any text against files, pages or a search."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from assistant.app.services import Services
from assistant.core.answers import Answer, Usage
from assistant.core.approval import ApprovalRequest, Approver, refuse
from assistant.core.budget import BudgetSpent
from assistant.core.documents import Document
from assistant.core.errors import AssistantError, UsageError
from assistant.core.events import Emit, Event, Notice, Progress, ignore
from assistant.core.remedies import Remedy
from assistant.retrieve.screen import Screen
from assistant.text.plain import one_line, printable
from assistant.verify import opinion
from assistant.verify.grounds import Grounds, by_page, grounds_in
from assistant.verify.marking import mark
from assistant.verify.missing import fetch_missing
from assistant.verify.review import manuals_wanted, review

MOST_CHARACTERS = 50_000
MOST_SEARCHES = 8


async def check_text(
    services: Services,
    text: str,
    *,
    against: Sequence[str | Document] = (),
    question: str = "",
    second_opinion: bool = False,
    emit: Emit = ignore,
    approve: Approver | None = None,
) -> Answer:
    """`against` holds paths, addresses or documents. Only without any is the text searched for.

    `approve` is asked before a download, and before a search that may carry something private.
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

    verifier, search = services.verifier, _Search(services, report, approve)
    if against:
        documents = [
            await services.read(item, report, approve or refuse) if isinstance(item, str) else item
            for item in against
        ]
        for notice in (notice for document in documents for notice in document.notices):
            report(Notice(notice))
        grounds = await asyncio.to_thread(grounds_in, documents, text, question)
    else:
        grounds = await search.grounds(text, question)

    if approve and not services.settings.offline:
        await fetch_missing(
            [text, *(page.text for page in by_page(grounds.sources))], verifier, approve, report
        )
    report(Progress("Checking"))
    checked, usage = await asyncio.to_thread(review, text, grounds, verifier, is_own=True), Usage()
    if second_opinion:
        model = await services.model(report)
        checked, usage = await opinion.second_opinion(checked, model, report), model.budget.usage
    verdict = await asyncio.to_thread(mark, checked, verifier)
    for remark in verdict.notices:
        report(remark)
    if not verdict.claims:
        report(Notice("The text makes no claim: headings, greetings, questions and advice are not checked."))
    return Answer(
        verdict.text,
        "search",
        search.queries,
        verdict.grounded,
        verdict.sources,
        verdict.claims,
        notices,
        usage=usage,
        sent=[] if services.settings.offline else search.queries,
    )


@dataclass
class _Search:
    """Finds sources for a text, which is private: each query is screened by the chat model, or else by the user."""

    services: Services
    emit: Emit
    approve: Approver | None
    queries: list[str] = field(default_factory=list)

    async def grounds(self, text: str, question: str) -> Grounds:
        """The question is searched first, then each claim that the pages so far do not decide."""
        services, grounds = self.services, Grounds([], question)
        claims = (await asyncio.to_thread(review, text, grounds, services.verifier, is_own=True)).claims
        said = {f"{f.statement.text} {question}": f.statement for f in claims if not f.statement.code}
        wanted = [question, *manuals_wanted(text, grounds), *said] if claims else []
        screen = None
        if wanted and not services.settings.offline:
            screen = await services.screen(f"{text}\n{question}", self.emit, self.approve)
            if not (screen or await self._may_send(wanted)):
                return grounds
        for query in dict.fromkeys(filter(None, wanted)):
            if query in said:
                [claim] = await asyncio.to_thread(services.verifier.check_all, [said[query]], grounds)
                if claim.verdict != "unsupported":
                    continue
            if len(self.queries) == MOST_SEARCHES:
                self.emit(
                    Notice(
                        f"After {MOST_SEARCHES} searches, the rest was checked against the pages already read."
                    )
                )
                break
            if (public := await self._screened(one_line(query, 300), screen)) and public not in self.queries:
                self.queries.append(public)
                grounds = grounds.with_sources(await services.search(public, self.emit))
        pages = {source.url: services.research.whole_text(source.url) for source in grounds.sources}
        return Grounds(grounds.sources, question, whole={url: page for url, page in pages.items() if page})

    async def _screened(self, query: str, screen: Screen | None) -> str | None:
        if not screen:
            return query
        with suppress(BudgetSpent, AssistantError):
            return screen.gate.release(public) if (public := await screen(query)) else None
        return query if await self._may_send([query]) else None

    async def _may_send(self, queries: Sequence[str]) -> bool:
        shown = "\n".join(one_line(query, 300) for query in queries if query)
        if self.approve and (await self.approve(ApprovalRequest("search", shown))).granted:
            return True
        said = "The text was not searched for, as no chat model could take private names out of it. Name its sources."
        self.emit(Notice(said, Remedy("approve")))
        return False
