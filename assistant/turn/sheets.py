"""Whether a question is about a sheet. A few of its rows, read as passages, would give a wrong count or total."""

import asyncio
from urllib.parse import urlsplit

from assistant.core.documents import Document
from assistant.core.intent import Intent
from assistant.formats.kinds import SHEETS
from assistant.retrieve.gatherer import Gatherer


async def sheets_asked_about(intent: Intent, gatherer: Gatherer) -> list[Document]:
    """What is attached, if it is all sheets; or else the one of the user's sheets that has the best passage."""
    attached, research = gatherer.documents, gatherer.research
    if (
        attached
        and all(_is_sheet(document.url) for document in attached)
        and intent.scope.place == "attachments"
    ):
        return list(attached)
    own = await asyncio.to_thread(research.library.items) if "document" in research.origins else []
    if not any(map(_is_sheet, [*(d.url for d in attached), *(item.url for item in own)])):
        return []
    best = [ranking[0].passage for ranking in (await gatherer.find(intent)).rankings if ranking][:1]
    return [
        Document(passage.url, passage.title, text)
        for passage in best
        if _is_sheet(passage.url)
        and (text := (await asyncio.to_thread(gatherer.whole_texts, [passage.url])).get(passage.url))
    ]


def _is_sheet(url: str) -> bool:
    return urlsplit(url).path.lower().endswith(SHEETS)
