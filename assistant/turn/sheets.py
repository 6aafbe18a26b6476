"""Whether a question is about a sheet. A few of its rows, read as passages, would give a wrong count or total."""

import asyncio
from typing import Any
from urllib.parse import urlsplit

from assistant.core.answers import Answer
from assistant.core.documents import Document
from assistant.core.intent import Intent
from assistant.formats.kinds import SHEETS
from assistant.retrieve.gatherer import Gatherer
from assistant.tables import scope
from assistant.tables.job import tabulate


async def sheets_asked_about(intent: Intent, gatherer: Gatherer, passages: int = 1) -> list[Document]:
    """What is attached, if it is all sheets; or else the one of the user's sheets that has the best `passages`."""
    attached, research = gatherer.documents, gatherer.research
    is_all_sheets = attached and all(_is_sheet(document.url) for document in attached)
    if is_all_sheets and intent.scope.place == "attachments":
        return list(attached)
    own = await asyncio.to_thread(research.library.items) if "document" in research.origins else []
    if not any(map(_is_sheet, [*(d.url for d in attached), *(item.url for item in own)])):
        return []
    rankings = (await gatherer.find(intent)).rankings
    best = {item.passage.url: item.passage.title for ranking in rankings[:1] for item in ranking[:passages]}
    if len(best) != 1 or not _is_sheet(url := min(best)):
        return []
    text = (await asyncio.to_thread(gatherer.whole_texts, [url])).get(url)
    return [Document(url, best[url], text)] if text else []


async def table(turn: Any) -> Answer | None:
    """None where the router asked for a table, and there is only one document or one sheet to ask."""
    within, attached = turn.intent.scope.within, turn.intent.scope.place == "attachments"
    entries = turn.gatherer.documents if attached else scope.in_library(turn.research.library, within)[0]
    if not turn.message.each and (
        len(entries) < 2 or await sheets_asked_about(turn.intent, turn.gatherer, 5)
    ):
        return None
    answer = await tabulate(
        turn.intent.question,
        turn.gatherer.documents if attached else within,
        research=turn.research,
        model=turn.model,
        policy=turn.writer.policy,
        verifier=turn.verifier,
        emit=turn.emit,
        approve=turn.approve if turn.attended or not turn.message.each else None,
        earlier=[question for last in turn.history.exchanges[-1:] for question in last.columns],
    )
    turn.gate.withhold(" ".join(source.text for source in answer.sources))
    return answer


def _is_sheet(url: str) -> bool:
    return urlsplit(url).path.lower().endswith(SHEETS)
