"""The second stage: the passages that an intent calls for."""

import asyncio
from collections.abc import Container, Sequence
from dataclasses import replace

from assistant.core.documents import Document, Passage
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, PageSkipped
from assistant.core.intent import Intent
from assistant.library.chunking import chunk
from assistant.privacy.gate import PrivacyGate
from assistant.retrieve.found import Found
from assistant.retrieve.research import RELEVANT, Research
from assistant.store.database import now

_MOST_URLS = 8


async def find(
    research: Research,
    intent: Intent,
    gate: PrivacyGate,
    emit: Emit,
    *,
    attached: Sequence[Document] = (),
    seen: Container[str] = (),
    read: Sequence[str] = (),
) -> Found:
    """Passages whose text was `seen` are passed over.

    `read` are the addresses of pages that the conversation has drawn on. They compete with what is found.
    """
    given = await given_passages(research, intent, attached, emit)
    found = await _find(research, intent, gate, emit, given, read)
    rankings = [[item for item in ranking if item.passage.text not in seen] for ranking in found.rankings]
    found = replace(found, rankings=rankings)
    return found.as_one() if len(rankings) > len(intent.sides) > 0 else found


async def _find(
    research: Research,
    intent: Intent,
    gate: PrivacyGate,
    emit: Emit,
    given: list[Passage],
    read: Sequence[str],
) -> Found:
    if not given and not intent.scope.urls and intent.scope.place != "attachments":
        return await research.find(intent, gate, emit, read)
    in_hand = await research.choose(intent, given, emit)
    if intent.scope.urls or intent.scope.place == "attachments":
        return in_hand
    # A file from an earlier message may have the answer, and then the web is not asked.
    if not gate.asks_for_the_web and (best := in_hand.best) is not None and best > RELEVANT:
        return in_hand
    found = await research.find(intent, gate, emit, read)
    return replace(in_hand.beside(found.rankings), in_hand=[*found.in_hand, *given])


async def given_passages(
    research: Research, intent: Intent, attached: Sequence[Document], emit: Emit
) -> list[Passage]:
    """The passages of what the user attached or linked."""
    passages = [
        replace(passage, origin="document", retrieved=now())
        for document in attached
        for passage in await asyncio.to_thread(chunk, document)
    ]
    urls = intent.scope.urls[:_MOST_URLS]
    opened = await asyncio.gather(*(research.open(url, emit) for url in urls), return_exceptions=True)
    passages += [passage for page in opened if not isinstance(page, BaseException) for passage in page[1]]
    for url, page in zip(urls, opened, strict=True):
        if isinstance(page, BaseException):
            if not passages or not isinstance(page, AssistantError):
                raise page
            emit(PageSkipped(url, page.message))
            emit(Notice(page.message))
    return passages
