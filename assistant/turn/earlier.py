"""The messages of earlier conversations as sources, each cited by its date."""

import asyncio
from collections.abc import Sequence

from assistant.core.answers import Source
from assistant.core.citing import conversation_url
from assistant.core.events import Emit, Notice, Progress, Quoted
from assistant.core.intent import Intent, Message
from assistant.memory.memory import Memory
from assistant.memory.message_search import Found
from assistant.prompts.answers import SHAPES
from assistant.retrieve.gatherer import Gatherer
from assistant.retrieve.research import RELEVANT

NOTHING_SAID = "I found nothing about this in our saved conversations."

_MOST_FOUND = 4


async def said_earlier(
    intent: Intent, message: Message, memory: Memory | None, gatherer: Gatherer
) -> list[Source]:
    gatherer.emit(Progress("Searching earlier conversations"))
    if memory is None:
        return []
    found = await asyncio.to_thread(_find, intent, message.text, memory, gatherer.emit)
    if sources := gatherer.admit(_as_sources(found, SHAPES[intent.shape].characters)):
        gatherer.emit(Quoted(sources[0]))
    return sources


def _find(intent: Intent, typed: str, memory: Memory, emit: Emit) -> list[Found]:
    """The best messages, each with what followed it: a decision seldom repeats its subject."""
    since, messages, among = intent.scope.within.since, memory.messages, memory.conversations()
    found = messages.search(intent.question, since=since, emit=emit, besides=typed, conversations=among)
    if since and not any(item.relevance is None or item.relevance > RELEVANT for item in found):
        # The model read this period from the message, and the user may misremember it.
        older = messages.search(intent.question, besides=typed, conversations=among)
        if older and older[0].created[:10] < since.isoformat():
            emit(Notice(f"The best match is from before {since}."))
            found = older
    return [item for match in found[:_MOST_FOUND] for item in (match, *messages.after(match, besides=typed))]


def _as_sources(found: Sequence[Found], room: int) -> list[Source]:
    kept: dict[int, Found] = {}
    for item in found:
        if item.piece not in kept and (not kept or len(item.text) <= room):
            kept[item.piece], room = item, room - len(item.text)
    return [
        Source(
            *(0, conversation_url(item.conversation, item.turn), item.title, item.text),
            published=item.created,
            heading=f"{'I' if item.role == 'user' else 'You'} said, on {item.created[:10]}",
            origin="document",
        )
        for item in kept.values()
    ]
