"""Whether a question is about a sheet. A few of its rows, read as passages, would give a wrong count or total."""

import asyncio
from urllib.parse import urlsplit

from assistant.core.documents import Document
from assistant.core.intent import Intent
from assistant.formats.kinds import SHEETS
from assistant.retrieve.gatherer import Gatherer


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


def _is_sheet(url: str) -> bool:
    return urlsplit(url).path.lower().endswith(SHEETS)
